"""What is installed: generated bundles, and the user's own."""

import json
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from .objects import Object, as_documents, crd, make, plural_of, settings, stream_of

RBAC = "rbac.authorization.k8s.io"
WORKLOAD_KINDS = {"Deployment", "StatefulSet", "DaemonSet", "Job"}


@dataclass(frozen=True)
class Workload:
    name: str
    documents: list[str]  # YAML, of one object each.
    tools: tuple[str, ...] = ("keelson", "kubectl", "helm")  # Unless others are asked for.
    objects: list[Object] = field(default_factory=list)  # The same, if they were generated.

    def has(self, kinds: set[str]) -> bool:
        return any(kind_of(text) in kinds for text in self.documents)

    @property
    def has_floor(self) -> bool:
        """Whether its objects are known, and need only the cluster-scoped ones to come first."""
        return bool(self.objects) and not self.has(WORKLOAD_KINDS)


def kind_of(document: str) -> str:
    try:
        return str(json.loads(document)["kind"])
    except (ValueError, LookupError, TypeError):
        found = re.search(r"""(?m)^["']?kind["']?:[ \t]*["']?(\w+)""", document)
        return found[1] if found else ""


def fleet(name: str, crds: int, config_maps: int, instances: int, tools: tuple[str, ...]) -> Workload:
    """Many small objects, and no Pods."""
    group = f"{name}.example.com"
    kinds = [f"Part{n}Item" for n in range(crds)]
    objects = [
        make("v1", "Namespace", name),
        *(crd(group, kind, {"size": {"type": "integer"}}) for kind in kinds),
        *(make("v1", "ConfigMap", f"map-{n}", name, data={"n": str(n)}) for n in range(config_maps)),
        *(make(f"{group}/v1", kinds[n % crds], f"item-{n}", name, spec={"size": n})
          for n in range(instances)),
    ]
    return Workload(name, as_documents(objects), tools, objects)


def controller(name: str, namespace: str, group: str) -> list[Object]:
    labels = {"app": name}
    container = {"name": "main", "image": f"example.com/{name}:1", "ports": [{"containerPort": 8443}],
                 "envFrom": [{"configMapRef": {"name": name}}]}
    pod = {"metadata": {"labels": labels}, "spec": {"serviceAccountName": name, "containers": [container]}}
    return [
        make("v1", "ServiceAccount", name, namespace),
        make(f"{RBAC}/v1", "ClusterRole", name,
             rules=[{"apiGroups": [group], "resources": ["*"], "verbs": ["*"]}]),
        make(f"{RBAC}/v1", "ClusterRoleBinding", name,
             roleRef={"apiGroup": RBAC, "kind": "ClusterRole", "name": name},
             subjects=[{"kind": "ServiceAccount", "namespace": namespace, "name": name}]),
        make("v1", "ConfigMap", name, namespace, data={"LOG_LEVEL": "info"}),
        make("v1", "Service", name, namespace,
             spec={"selector": labels, "ports": [{"port": 443, "targetPort": 8443}]}),
        make("apps/v1", "Deployment", name, namespace,
             spec={"selector": {"matchLabels": labels}, "template": pod}),
    ]


def webhook(service: str, namespace: str, group: str, kinds: list[str]) -> Object:
    rule = {"apiGroups": [group], "apiVersions": ["v1"], "operations": ["CREATE", "UPDATE"],
            "resources": [plural_of(kind) for kind in kinds]}
    hook = {"name": f"validate.{group}", "admissionReviewVersions": ["v1"], "sideEffects": "None",
            "failurePolicy": "Fail", "rules": [rule],
            "clientConfig": {"service": {"namespace": namespace, "name": service}}}
    return make("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", service, webhooks=[hook])


def platform(name: str, operators: int, crds_each: int, sections: int, instances_each: int) -> Workload:
    """Operators as they are published: large CRDs, a controller, a fail-closed webhook, and instances."""
    schema = {f"section{n}": {"type": "object", "properties": settings(50)} for n in range(sections)}
    kinds = [f"Part{n}Item" for n in range(crds_each)]
    objects: list[Object] = []
    for number in range(operators):
        namespace = f"{name}-{number}"
        group = f"{namespace}.example.com"
        objects += [
            make("v1", "Namespace", namespace),
            *(crd(group, kind, schema) for kind in kinds),
            *controller(f"{namespace}-controller", namespace, group),
            *controller(f"{namespace}-webhook", namespace, group),
            webhook(f"{namespace}-webhook", namespace, group, kinds),
            *(make(f"{group}/v1", kinds[n % crds_each], f"item-{n}", namespace,
                   spec={"section0": {"setting0": str(n)}}) for n in range(instances_each)),
        ]
    return Workload(name, as_documents(objects), objects=objects)


GENERATED: dict[str, Callable[[], Workload]] = {
    "fleet": lambda: fleet("fleet", 20, 480, 500, ("keelson", "kubectl", "helm", "floor")),
    "fleet-x10": lambda: fleet("fleet-x10", 200, 4800, 5000, ("keelson", "floor")),
    "platform": lambda: platform("platform", operators=3, crds_each=4, sections=12, instances_each=12),
}


def published(path: Path) -> Workload:
    """A file of manifests, or all that lie below a folder."""
    below = sorted(file for file in path.rglob("*") if file.suffix in {".yaml", ".yml", ".json"})
    texts = [file.read_text(encoding="utf-8") for file in (below if path.is_dir() else [path])]
    documents = [part for text in texts for part in re.split(r"(?m)^---[ \t]*(?:#.*)?$\n?", text)]
    documents = [text for text in documents if re.search(r"(?m)^[ \t]*[^#\s]", text)]
    if not documents:
        raise ValueError(f"{path} holds no manifests")
    return Workload(path.resolve().name, documents)


def with_slow_pods(workload: Workload, seconds: float) -> Workload:
    """Has each of its Pods take that long to start. Documents without Pods stay as they were written."""
    annotations = {"sandbox.keelson.dev/start-delay": f"{round(seconds * 1000)}ms"}
    patch = json.dumps({"spec": {"template": {"metadata": {"annotations": annotations}}}})

    def slowed(document: str) -> str:
        if kind_of(document) not in WORKLOAD_KINDS:
            return document
        command = ["kubectl", "patch", "--local", "--kubeconfig=/dev/null", "-f", "-", "--type=merge",
                   "-p", patch, "-o", "yaml"]
        return subprocess.run(command, input=stream_of([document]), stdout=subprocess.PIPE, text=True,
                              check=True).stdout

    return replace(workload, documents=[slowed(document) for document in workload.documents])
