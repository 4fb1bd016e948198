"""How each tool is asked to install a workload. Each peer gets the flags that serve it best."""

import base64
import json
import os
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .charts import CHANGE, Charts, Release
from .objects import Object, path_of, stream_of
from .sandbox import Sandbox
from .workloads import Workload, kind_of

FLOOR_WIDTH = 64


@dataclass(frozen=True)
class Recipe:
    install: list[str]
    then_wait: list[str] | None = None  # For a tool that does not wait by itself.
    change: Callable[[], None] | None = None  # Edits one value, for a third step.


def bundle_file(sandbox: Sandbox, workload: Workload) -> str:
    file = sandbox.folder / f"{workload.name}.bundle.yaml"
    file.write_text(stream_of(workload.documents), encoding="utf-8")
    return str(file)


def keelson(sandbox: Sandbox, workload: Workload, limit: int) -> Recipe:
    return Recipe([sandbox.keelson, "apply", "-f", bundle_file(sandbox, workload), "--name", "bench",
                   f"--timeout={limit}s"])


def kubectl(sandbox: Sandbox, workload: Workload, limit: int) -> Recipe:
    wait = ["kubectl", "wait", "--for=condition=Available", "deployments", "--all", "--all-namespaces",
            f"--timeout={limit}s"]
    return Recipe(["kubectl", "apply", "--server-side", "--force-conflicts", "-f",
                   bundle_file(sandbox, workload)], wait if workload.has({"Deployment"}) else None)


def helm(sandbox: Sandbox, workload: Workload, limit: int) -> Recipe:
    """The objects become a chart, with the CRDs in crds/, from where Helm installs them first."""
    chart = sandbox.folder / f"{workload.name}.chart"
    for folder in ("crds", "templates"):
        (chart / folder).mkdir(parents=True)
    (chart / "Chart.yaml").write_text(json.dumps({"apiVersion": "v2", "name": "bench", "version": "1.0.0"}))
    for number, text in enumerate(workload.documents):
        is_crd = kind_of(text) == "CustomResourceDefinition"
        file = chart / ("crds" if is_crd else "templates") / f"{number:06}.yaml"
        file.write_text(stream_of([text if is_crd else text.replace("{{", "{{`{{`}}")]), encoding="utf-8")
    return Recipe(["helm", "upgrade", "--install", "bench", str(chart), "--server-side=true",
                   "--force-conflicts", "--take-ownership", "--wait", "--wait-for-jobs",
                   f"--timeout={limit}s"])


def floor(sandbox: Sandbox, workload: Workload, limit: int) -> Recipe:
    """The server's own limit: curl sends ready-made requests side by side, and looks only at the status."""
    config = json.loads(sandbox.kubeconfig.read_text())
    cluster, token = config["clusters"][0]["cluster"], config["users"][0]["user"]["token"]
    authority = sandbox.folder / "authority.crt"
    authority.write_bytes(base64.b64decode(cluster["certificate-authority-data"]))

    def request(manifest: Object) -> str:
        options = [("url", f"{cluster['server']}{path_of(manifest)}?fieldManager=floor"),
                   ("request", "PATCH"), ("cacert", str(authority)), ("output", "/dev/null"),
                   ("header", f"Authorization: Bearer {token}"),
                   ("header", "Content-Type: application/apply-patch+yaml"), ("data", json.dumps(manifest))]
        return "fail\n" + "".join(f"{name} = {json.dumps(value)}\n" for name, value in options)

    batches: list[Path] = []
    for namespaced in (False, True):
        batches.append(sandbox.folder / f"{workload.name}.{len(batches)}.curl")
        batches[-1].write_text("next\n".join(request(manifest) for manifest in workload.objects
                                             if ("namespace" in manifest["metadata"]) == namespaced))
    curl = f"curl --no-progress-meter --parallel --parallel-max {FLOOR_WIDTH} --fail-early --config"
    return Recipe(["sh", "-c", f'{curl} "$0" && {curl} "$1"', *map(str, batches)])


def keelson_on_charts(sandbox: Sandbox, releases: list[Release], limit: int) -> list[str]:
    stack = releases[0].values.with_name("keelson.yaml")
    sources = [{"name": one.name, "chart": str(one.chart), "valuesFiles": [str(one.values)]}
               for one in releases]
    stack.write_text(json.dumps({"apiVersion": "keelson.dev/v1", "kind": "Stack", "name": releases[0].name,
                                 "sources": sources}))
    return [sandbox.keelson, "apply", "--stack", str(stack), f"--timeout={limit}s"]


def helm_on_charts(sandbox: Sandbox, releases: list[Release], limit: int) -> list[str]:
    commands = (["helm", "upgrade", "--install", one.name, str(one.chart), f"--values={one.values}", "--wait",
                 f"--timeout={limit}s"] for one in releases)
    return ["sh", "-c", " && ".join(map(shlex.join, commands))]


def helmfile_on_charts(sandbox: Sandbox, releases: list[Release], limit: int) -> list[str]:
    """It runs all releases at once, unless HELMFILE_CONCURRENCY says how many."""
    file = releases[0].values.with_name("helmfile.yaml")
    settings = {
        "helmDefaults": {"wait": True, "timeout": limit, "createNamespace": False},
        "releases": [{"name": one.name, "chart": str(one.chart), "values": [str(one.values)]}
                     for one in releases]}
    # It looks for these keys at the start of a line.
    file.write_text("".join(f"{key}: {json.dumps(value)}\n" for key, value in settings.items()))
    return ["helmfile", "sync", f"--file={file}", "--skip-deps",
            f"--concurrency={os.environ.get('HELMFILE_CONCURRENCY', 0)}"]


MANIFEST_TOOLS = {"keelson": keelson, "kubectl": kubectl, "helm": helm, "floor": floor}
CHART_TOOLS = {"keelson": keelson_on_charts, "helm": helm_on_charts, "helmfile": helmfile_on_charts}
TOOLS = list(MANIFEST_TOOLS | CHART_TOOLS)


def can_install(tool: str, workload: Workload | Charts) -> bool:
    if isinstance(workload, Charts):
        return tool in CHART_TOOLS
    return tool in MANIFEST_TOOLS and (tool != "floor" or workload.has_floor)


def recipe_for(tool: str, sandbox: Sandbox, workload: Workload | Charts, limit: int) -> Recipe:
    if isinstance(workload, Workload):
        return MANIFEST_TOOLS[tool](sandbox, workload, limit)
    releases = workload.write(sandbox.folder)
    return Recipe(CHART_TOOLS[tool](sandbox, releases, limit), change=lambda: releases[0].add_values(CHANGE))
