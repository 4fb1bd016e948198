"""How the cost of each command grows with the bundle: the same commands, at one size and at ten times it."""

import json
import os
import resource
import shutil
import subprocess
import sys
import time
from dataclasses import astuple, dataclass
from pathlib import Path
from statistics import median

from .objects import Object, as_documents, crd, make, stream_of
from .sandbox import Sandbox
from .table import markdown
from .workloads import RBAC, controller

GROWTH = 10
MOST_RATIO = 12
COMPONENT_OBJECTS = 100


def component(name: str, release: int) -> list[Object]:
    """A team's namespace. From one release to the next a fifth of its data changes, and some is renamed."""
    group = f"{name}.example.com"

    def data(count: int) -> list[tuple[str, str]]:
        return [(f"item-{n or f'of-{release}'}", f"{name}-value-{n}-{release if n % 5 == 1 else 0}")
                for n in range(count)]

    migration = make("batch/v1", "Job", "migrate", name, spec={"template": {"spec": {
        "restartPolicy": "Never", "containers": [{"name": "main", "image": "example.com/migrate:1"}]}}})
    migration["metadata"]["annotations"] = {"helm.sh/hook": "pre-install,pre-upgrade"}
    objects = [
        make("v1", "Namespace", name),
        crd(group, "Widget", {"mode": {"type": "string"}}),
        *(part for n in range(3) for part in controller(f"{name}-{n}", name, group)),
        make(f"{RBAC}/v1", "Role", "reader", name,
             rules=[{"apiGroups": [""], "resources": ["secrets"], "verbs": ["get"]}]),
        make(f"{RBAC}/v1", "RoleBinding", "reader", name,
             roleRef={"apiGroup": RBAC, "kind": "Role", "name": "reader"},
             subjects=[{"kind": "ServiceAccount", "namespace": name, "name": f"{name}-0"}]),
        *(make("v1", "Secret", item, name, stringData={"user": f"{name}-{item}", "password": value})
          for item, value in data(27)),
        *(make("v1", "ConfigMap", item, name, data={"mode": value}) for item, value in data(25)),
        *(make(f"{group}/v1", "Widget", item, name, spec={"mode": value}) for item, value in data(25)),
    ]
    # By these, `adopt` finds the objects.
    for manifest in objects:
        metadata, api_group = manifest["metadata"], manifest["apiVersion"].rpartition("/")[0]
        place = f"{api_group}/{manifest['kind']}:{metadata.get('namespace', name)}/{metadata['name']}"
        metadata["annotations"] = {"argocd.argoproj.io/tracking-id": f"old:{place}"}
    return [*objects, migration]


def write_stack(folder: Path, objects: int, release: int) -> None:
    folder.mkdir()
    names = [f"team-{n}" for n in range(objects // COMPONENT_OBJECTS)]
    for name in names:
        (folder / f"{name}.yaml").write_text(stream_of(as_documents(component(name, release))))
    stack = {"apiVersion": "keelson.dev/v1", "kind": "Stack", "name": "scale",
             "sources": [{"name": name, "path": f"{name}.yaml"} for name in names]}
    (folder / "keelson.yaml").write_text(json.dumps(stack))


@dataclass(frozen=True)
class Step:
    title: str
    words: str
    writes: bool = False  # Then it can run only once.
    exit_code: int = 0


FIRST, SECOND, APP = "--stack 1/keelson.yaml", "--stack 2/keelson.yaml", "--name scale"

# The life of one app, in order.
LIFE = [
    Step("check", f"check {FIRST}"),
    Step("template", f"template {FIRST}"),
    Step("split", f"split {FIRST} --out parts"),
    Step("plan --offline", f"plan {FIRST} --offline"),
    Step("plan, of an install", f"plan {FIRST}"),
    Step("apply, an install", f"apply {FIRST}", writes=True),
    Step("apply, unchanged", f"apply {FIRST}"),
    Step("status", f"status {APP}"),
    Step("list", "list"),
    Step("history", f"history {APP}"),
    Step("get manifest", f"get manifest {APP}"),
    Step("diff", f"diff {SECOND}", exit_code=1),
    Step("diff -o markdown", f"diff {SECOND} -o markdown", exit_code=1),
    Step("plan --out", f"plan {SECOND} --out saved.plan"),
    Step("diff --plan", "diff --plan saved.plan", exit_code=1),
    Step("apply --plan", "apply --plan saved.plan", writes=True),
    Step("rollback", f"rollback {APP}", writes=True),
    Step("apply, an upgrade", f"apply {SECOND}", writes=True),
    Step("adopt", "adopt --argocd old", writes=True),
    Step("forget", "forget --name old", writes=True),
    Step("delete --dry-run", f"delete {APP} --dry-run"),
    Step("delete", f"delete {APP}", writes=True),
]


@dataclass(frozen=True)
class Usage:
    seconds: float
    cpu_seconds: float
    peak_mib: float


Usages = dict[str, Usage]  # By the step's title.


def cpu_of_children() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def run_step(sandbox: Sandbox, folder: Path, step: Step) -> Usage:
    # A child's peak memory starts from its parent's, so the parent must be a small one: GNU time. That
    # rounds processor time too coarsely for the quick commands.
    program = os.path.abspath(shutil.which(sandbox.keelson) or sandbox.keelson)
    command = ["/usr/bin/time", "--quiet", "--output=peak", "--format=%M", program, *step.words.split()]
    with (folder / "errors").open("w") as errors:
        began, cpu_before = time.monotonic(), cpu_of_children()
        exit_code = subprocess.call(command, cwd=folder, env=sandbox.environment, stdin=subprocess.DEVNULL,
                                    stdout=subprocess.DEVNULL, stderr=errors)
        seconds, cpu_seconds = time.monotonic() - began, cpu_of_children() - cpu_before
    if exit_code != step.exit_code:
        raise RuntimeError(f"`keelson {step.words}` ended with exit code {exit_code}:\n"
                           f"{(folder / 'errors').read_text()[-2000:]}")
    return Usage(seconds, cpu_seconds, int((folder / "peak").read_text()) / 1024)


def measure_scale(sandbox: Sandbox, objects: int, repeat: int, rest: float) -> Usages:
    """What writes nothing runs `repeat` times. After a write the control plane gets `rest` seconds."""
    folder = sandbox.folder / "scale"
    folder.mkdir()
    for release in (1, 2):
        write_stack(folder / str(release), objects, release)
    usages: Usages = {}
    for step in LIFE:
        print(f"{objects} objects: {step.title}", file=sys.stderr)
        runs = [astuple(run_step(sandbox, folder, step)) for _ in range(1 if step.writes else repeat)]
        usages[step.title] = Usage(*(float(median(column)) for column in zip(*runs)))
        time.sleep(rest if step.writes else 0)
    return usages


def scale_table(small: Usages, large: Usages) -> str:
    rows = [["Command", "Time", "Ratio", "CPU", "Ratio", "Memory", "Ratio"]]
    for title in small:
        rows.append([title])
        for form, unit, few, many in zip((".2f", ".2f", ".0f"), ("s", "s", "MiB"),
                                         astuple(small[title]), astuple(large[title])):
            rows[-1] += [f"{few:{form}} → {many:{form}} {unit}", f"{many / few:.1f}"]
    return markdown(rows)


def missed_ratios(small: Usages, large: Usages) -> list[str]:
    return [f"{title}: {many / few:.1f} times the {what}" for title in small
            for what, few, many in zip(("time", "CPU", "memory"), astuple(small[title]),
                                       astuple(large[title]))
            if many > few * MOST_RATIO]
