"""What `keelson operator` costs: converging many modules, idling, and getting past a broken CRD."""

import json
import re
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .objects import Object, as_documents, crd, make, settings, stream_of
from .sandbox import Sandbox

KINDS = ("Widget", "Gadget", "Gizmo")
LONGEST_WAIT = 600


@dataclass(frozen=True)
class Cost:
    modules_installed: int
    converging_seconds: float
    peak_mib: float
    idle_mib: float
    requests_before: Counter[str]  # By sort: watches, renewals and others.
    requests_while_idle: Counter[str]
    disabling_seconds: float
    mending_seconds: float

    def describe(self, idle_seconds: float) -> str:
        idle = self.requests_while_idle
        return (f"converged: {self.modules_installed} modules with {len(KINDS)} CRDs each in "
                f"{self.converging_seconds:.1f} s; peak {self.peak_mib:.0f} MiB\n"
                f"idle for {idle_seconds:g} s: {self.idle_mib:.0f} MiB; {idle['watches']} watches, "
                f"{idle['renewals']} Lease renewals, {idle['others']} other requests "
                f"({self.requests_before['others']} before)\n"
                f"past a broken CRD: {self.disabling_seconds:.2f} s once disabled, "
                f"{self.mending_seconds:.2f} s once mended")

    def missed_targets(self) -> list[str]:
        targets = {
            "under 50 MiB when idle": self.idle_mib < 50,
            "no requests when idle but watches and renewals":
                self.requests_before["others"] > 0 and self.requests_while_idle["others"] == 0,
            "past a broken CRD within 2 s": max(self.disabling_seconds, self.mending_seconds) < 2,
        }
        return [target for target, is_met in targets.items() if not is_met]


def write(file: Path, *objects: Object) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(stream_of(as_documents(list(objects))))


def write_modules(root: Path, count: int) -> None:
    """Each has three CRDs, an instance of one and a ConfigMap. Ten share each order."""
    names = {f"m{number}": number - number % 10 for number in range(100, 100 + count)}
    for name, order in names.items():
        folder, group = root / f"{order}-{name}", f"{name}.example.com"
        for kind in KINDS:
            write(folder / "crds" / f"{kind}.yaml", crd(group, kind, settings(20)))
        write(folder / "manifests" / "all.yaml", make(f"{group}/v1", KINDS[0], "w"),
              make("v1", "ConfigMap", name))
    (root / "values.yaml").write_text("".join(f"{name}Enabled: true\n" for name in names))


def sort_requests(sandbox: Sandbox) -> None:
    """The server counts requests by flow schema, so each sort of the operator's gets one."""
    def resources(verb: str, group: str = "*", resource: str = "*") -> Object:
        return {"resourceRules": [{"verbs": [verb], "apiGroups": [group], "resources": [resource],
                                   "clusterScope": True, "namespaces": ["*"]}]}

    sorts = {"watches": resources("watch"),
             "renewals": resources("update", "coordination.k8s.io", "leases"),
             "others": resources("*") | {"nonResourceRules": [{"verbs": ["*"], "nonResourceURLs": ["*"]}]}}
    subjects = [{"kind": "User", "user": {"name": "operator"}}]
    schemas = [make("flowcontrol.apiserver.k8s.io/v1", "FlowSchema", f"bench-{sort}",
                    spec={"matchingPrecedence": precedence, "rules": [{"subjects": subjects, **rules}],
                          "priorityLevelConfiguration": {"name": "workload-low"}})
               for precedence, (sort, rules) in enumerate(sorts.items(), start=10)]
    sandbox.kubectl("apply", "-f", "-", stdin=stream_of(as_documents(schemas)))


def count_requests(sandbox: Sandbox) -> Counter[str]:
    counts: Counter[str] = Counter()
    pattern = r'(?m)^apiserver_flowcontrol_dispatched_requests_total\{flow_schema="bench-(\w+)".* (\S+)$'
    for sort, count in re.findall(pattern, sandbox.kubectl("get", "--raw", "/metrics")):
        counts[sort] += int(float(count))
    return counts


def mib_of(pid: int, field: str) -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{field}:")) / 1024


@dataclass(frozen=True)
class Operator:
    process: subprocess.Popen[bytes]
    log: Path

    def times_logged(self, text: str) -> int:
        return self.log.read_text(errors="replace").count(text)

    def mib(self, field: str) -> float:
        return mib_of(self.process.pid, field)

    def children(self) -> list[int]:
        pid = self.process.pid
        return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]

    def seconds_until(self, text: str, deed: Callable[[], object]) -> float:
        """From the end of the deed until the text is logged once more."""
        before = self.times_logged(text)
        deed()
        return self.seconds_until_logged(text, before + 1)

    def seconds_until_logged(self, text: str, times: int) -> float:
        began = time.monotonic()
        while self.times_logged(text) < times:
            if self.process.poll() is not None or time.monotonic() > began + LONGEST_WAIT:
                raise RuntimeError(f"the operator never logged {text}:\n{self.log.read_text()[-2000:]}")
            time.sleep(0.05)
        return time.monotonic() - began


def observe(sandbox: Sandbox, operator: Operator, broken_crd: Path, idle_seconds: float) -> Cost:
    def enabling(is_enabled: bool) -> Callable[[], object]:
        patch = json.dumps({"data": {"lateEnabled": json.dumps(is_enabled)}})
        return lambda: sandbox.kubectl("-n", "bench", "patch", "configmap", "addon-operator", "-p", patch)

    converging = operator.seconds_until('"msg":"converged"', lambda: None)
    modules, peak_mib = operator.times_logged(": changed 2 objects"), operator.mib("VmHWM")

    time.sleep(2)  # The last Events are still on their way.
    before = count_requests(sandbox)
    time.sleep(idle_seconds)
    while_idle, idle_mib = count_requests(sandbox) - before, operator.mib("VmRSS")

    # Timed until modules may run again: how long they then take is measured above.
    blocked, unblocked = '"step":"crds"', '"msg":"all CRDs are established"'
    operator.seconds_until(blocked, enabling(True))
    disabling = operator.seconds_until(unblocked, enabling(False))
    operator.seconds_until(blocked, enabling(True))
    mended = crd("late.example.com", KINDS[0], settings(20))
    mending = operator.seconds_until(unblocked, lambda: write(broken_crd, mended))
    return Cost(modules, converging, peak_mib, idle_mib, before, while_idle, disabling, mending)


@contextmanager
def running_operator(sandbox: Sandbox, modules: Path, namespace: str) -> Iterator[Operator]:
    """As a user of its own, whose requests are counted."""
    sort_requests(sandbox)
    subject = {"apiGroup": "rbac.authorization.k8s.io", "kind": "User", "name": "operator"}
    role = subject | {"kind": "ClusterRole", "name": "cluster-admin"}
    sandbox.kubectl("apply", "-f", "-", stdin=stream_of(as_documents([
        make("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "operator", subjects=[subject],
             roleRef=role),
        make("v1", "Namespace", namespace), make("v1", "ConfigMap", "addon-operator", namespace)])))
    log = sandbox.folder / f"{namespace}.log"
    command = [sandbox.keelson, "operator", "--modules", str(modules), "-n", namespace, "--as", "operator",
               "--listen", "127.0.0.1:0"]
    with log.open("w") as errors, subprocess.Popen(command, env=sandbox.environment, stderr=errors) as child:
        try:
            yield Operator(child, log)
        finally:
            child.terminate()


def measure_operator(sandbox: Sandbox, modules: int, idle_seconds: float) -> Cost:
    root = sandbox.folder / "modules"
    write_modules(root, modules)
    broken_crd = root / "late" / "crds" / "late.yaml"
    broken_crd.parent.mkdir(parents=True)
    broken_crd.write_text("kind: [\n")
    with running_operator(sandbox, root, "bench") as operator:
        return observe(sandbox, operator, broken_crd, idle_seconds)
