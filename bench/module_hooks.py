"""What the operator's hooks cost: watching many Pods, taking a burst of events, and idling."""

import json
import subprocess
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from .module_operator import LONGEST_WAIT, Operator, count_requests, mib_of, running_operator
from .objects import Object, as_documents, make, stream_of
from .sandbox import Sandbox

NAMESPACE = "watched"
MOST_RUNS = 10

# For each run it logs how many objects it was shown.
HOOK = """#!/bin/sh
if [ "$1" = --config ]; then echo '{config}'; exit; fi
grep -o filterResult "$BINDING_CONTEXT_PATH" | wc -l >> {log}
"""


@dataclass(frozen=True)
class HookCost:
    pods_seen: int
    added_mib: float  # To the operator's own process.
    peak_added_mib: float
    jq_mib: float  # The process that runs jq, less the code that it shares with the operator.
    events_seen: int
    burst_seconds: float
    runs: int
    requests_before: Counter[str]
    requests_while_idle: Counter[str]

    def describe(self, idle_seconds: float) -> str:
        idle = self.requests_while_idle
        return (f"watching {self.pods_seen} Pods: {self.added_mib:.1f} MiB more "
                f"({self.peak_added_mib:.1f} at the peak), and {self.jq_mib:.1f} MiB for jq\n"
                f"burst: {self.events_seen} events in {self.burst_seconds:.1f} s made {self.runs} runs\n"
                f"idle for {idle_seconds:g} s: {idle['watches']} watches, {idle['renewals']} Lease renewals, "
                f"{idle['others']} other requests ({self.requests_before['others']} before)")

    def missed_targets(self) -> list[str]:
        targets = {
            "under 30 MiB for the Pods": self.peak_added_mib + self.jq_mib < 30,
            f"at most {MOST_RUNS} runs for the burst": self.runs <= MOST_RUNS,
            "no requests by idle hooks but watches":
                self.requests_before["others"] > 0 and self.requests_while_idle["others"] == 0,
        }
        return [target for target, is_met in targets.items() if not is_met]


def pod(number: int) -> Object:
    """The sandbox is still starting these while the operator lists them, so their changes must wait."""
    settings = [{"name": f"SETTING_{n}", "value": f"the value of setting {n}"} for n in range(10)]
    container = {"name": "web", "image": "example.com/web:1", "env": settings}
    return make("v1", "Pod", f"web-{number}", NAMESPACE, spec={"containers": [container]})


def write_hook(file: Path, kind: str, **binding: object) -> Path:
    """Returns its log."""
    watch = {"kind": kind, "namespace": {"nameSelector": {"matchNames": [NAMESPACE]}},
             "jqFilter": "{name: .metadata.name, node: .spec.nodeName, phase: .status.phase}",
             "keepFullObjectsInMemory": False, **binding}
    log = file.parents[3] / f"{file.name}.runs"
    log.touch()
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(HOOK.format(config=json.dumps({"configVersion": "v1", "kubernetes": [watch]}), log=log))
    file.chmod(0o755)
    return log


def runs_in(log: Path) -> list[int]:
    return [int(line) for line in log.read_text().split()]


def create(sandbox: Sandbox, objects: list[Object]) -> None:
    subprocess.run([sandbox.keelson, "apply", "--wait=false", "-f", "-"], env=sandbox.environment, text=True,
                   input=stream_of(as_documents(objects)), capture_output=True, check=True)


def take_burst(sandbox: Sandbox, log: Path, events: int) -> float:
    began = time.monotonic()
    create(sandbox, [make("v1", "Secret", f"event-{n}", NAMESPACE) for n in range(events)])
    seconds = time.monotonic() - began
    while sum(runs_in(log)) < events:
        if time.monotonic() > began + LONGEST_WAIT:
            raise RuntimeError(f"the hook was told of only {sum(runs_in(log))} events")
        time.sleep(0.05)
    return seconds


def enable(sandbox: Sandbox, operator: Operator) -> None:
    patch = json.dumps({"data": {"watcherEnabled": "true"}})
    operator.seconds_until('"msg":"converged"', lambda: sandbox.kubectl(
        "-n", "bench-hooks", "patch", "configmap", "addon-operator", "-p", patch))


def measure_hooks(sandbox: Sandbox, pods: int, events: int, idle_seconds: float) -> HookCost:
    root = sandbox.folder / "hook-modules"
    pods_log = write_hook(root / "watcher" / "hooks" / "pods", "Pod")
    events_log = write_hook(root / "watcher" / "hooks" / "events", "Secret",
                            executeHookOnSynchronization=False)
    create(sandbox, [make("v1", "Namespace", NAMESPACE), *map(pod, range(pods))])
    with running_operator(sandbox, root, "bench-hooks") as operator:
        operator.seconds_until_logged('"msg":"converged"', times=1)
        mib_before = operator.mib("VmRSS")
        enable(sandbox, operator)
        added, peak_added = operator.mib("VmRSS") - mib_before, operator.mib("VmHWM") - mib_before
        jq_mib = sum(mib_of(child, "RssAnon") for child in operator.children())

        burst_seconds = take_burst(sandbox, events_log, events)
        before = count_requests(sandbox)
        time.sleep(idle_seconds)
        while_idle = count_requests(sandbox) - before
    runs = runs_in(events_log)
    return HookCost(runs_in(pods_log)[0], added, peak_added, jq_mib, sum(runs), burst_seconds, len(runs),
                    before, while_idle)
