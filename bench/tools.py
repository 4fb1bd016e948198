"""How each tool is asked to install a workload. Each peer gets the flags that serve it best."""

import base64
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .objects import Object, path_of, stream_of
from .sandbox import Sandbox
from .workloads import Workload, kind_of

FLOOR_WIDTH = 64


@dataclass(frozen=True)
class Recipe:
    install: list[str]
    then_wait: list[str] | None = None  # For a tool that does not wait by itself.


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


TOOLS: dict[str, Callable[[Sandbox, Workload, int], Recipe]] = {
    "keelson": keelson, "kubectl": kubectl, "helm": helm, "floor": floor,
}
