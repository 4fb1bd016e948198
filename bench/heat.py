"""One tool, one workload, one cluster: an install, the same command again, and for charts a changed value."""

import os
import signal
import subprocess
import time
from dataclasses import dataclass

from .charts import Charts
from .objects import plural_of
from .sandbox import Sandbox
from .tools import Recipe, recipe_for
from .workloads import Workload

MOST_RUNS = 30
STEPS = ("install", "no-op", "one change")


@dataclass(frozen=True)
class Measure:
    seconds: float
    runs: float
    cpu_seconds: float
    peak_mib: float


@dataclass(frozen=True)
class Failure:
    why: str


Heat = dict[str, Measure | Failure]  # By step.


def run(sandbox: Sandbox, command: list[str], deadline: float) -> Failure | None:
    with subprocess.Popen(command, env=sandbox.environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True, errors="replace",
                          start_new_session=True) as process:
        try:
            output, _ = process.communicate(timeout=max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            return Failure("it ran out of time")
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode == 0:
        return None
    return Failure(f"exit code {process.returncode}: {' '.join(output.split())[-200:]}")


def until_ready(sandbox: Sandbox, recipe: Recipe, limit: int, most_runs: int) -> Measure | Failure:
    """Runs it again at once whenever it fails."""
    # A child's peak memory starts from its parent's, so the parent must be a small one: GNU time.
    usage = sandbox.folder / "usage"
    timed = ["/usr/bin/time", "--quiet", f"--output={usage}", "--format=%U %S %M", *recipe.install]
    runs, cpu_seconds, peak_mib = 0, 0.0, 0.0
    began = time.monotonic()
    while True:
        runs += 1
        failure = run(sandbox, timed, began + limit)
        if failure and (runs == most_runs or time.monotonic() >= began + limit):
            return failure
        user, system, kib = map(float, usage.read_text().split())
        cpu_seconds, peak_mib = cpu_seconds + user + system, max(peak_mib, kib / 1024)
        if not failure:
            break
    if recipe.then_wait and (failure := run(sandbox, recipe.then_wait, began + limit)):
        return failure
    return Measure(time.monotonic() - began, runs, cpu_seconds, peak_mib)


def count_missing(sandbox: Sandbox, workload: Workload) -> int:
    resources = {f"{plural_of(o['kind'])}.{o['apiVersion'].rpartition('/')[0]}" for o in workload.objects}
    row = '{range .items[*]}{.apiVersion} {.kind} {.metadata.namespace} {.metadata.name}{"\\n"}{end}'
    live = set(sandbox.kubectl("get", ",".join(sorted(name.rstrip(".") for name in resources)),
                               "--all-namespaces", f"--output=jsonpath={row}").splitlines())
    return sum(f"{o['apiVersion']} {o['kind']} {o['metadata'].get('namespace', '')} {o['metadata']['name']}"
               not in live for o in workload.objects)


def run_heat(sandbox: Sandbox, tool: str, workload: Workload | Charts, limit: int, rest: float) -> Heat:
    """Before each step the control plane gets `rest` seconds to fall quiet."""
    recipe = recipe_for(tool, sandbox, workload, limit)
    heat: Heat = {}
    for step in STEPS:
        if step == "one change":
            if not recipe.change:
                break
            recipe.change()
        time.sleep(rest)
        # One run is keelson's promise.
        heat[step] = until_ready(sandbox, recipe, limit, 1 if tool == "keelson" else MOST_RUNS)
        if isinstance(heat[step], Failure):
            return heat
    if isinstance(workload, Charts):
        if not sandbox.kubectl("get", "pods", "--output=name",
                               f"--selector=changed=once,app.kubernetes.io/instance={workload.name}-0"):
            return {"install": Failure("it reported success, but no Pod has the changed value")}
    elif workload.objects and (missing := count_missing(sandbox, workload)):
        return {"install": Failure(f"it reported success, but {missing} of the objects are not there")}
    return heat
