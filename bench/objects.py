"""The objects that the workloads are made of."""

import json
from typing import Any

Object = dict[str, Any]


def make(api_version: str, kind: str, name: str, namespace: str = "", **rest: Any) -> Object:
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **rest}


def plural_of(kind: str) -> str:
    return kind.lower() + "s"


def settings(count: int) -> Object:
    """The properties of a schema with so many described strings."""
    return {
        f"setting{n}": {"type": "string", "description": f"Setting {n}, which the controller passes on."}
        for n in range(count)
    }


def crd(group: str, kind: str, properties: Object) -> Object:
    schema = {"type": "object", "properties": {"spec": {"type": "object", "properties": properties}}}
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    names = {"kind": kind, "plural": plural_of(kind)}
    return make("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{plural_of(kind)}.{group}",
                spec={"group": group, "scope": "Namespaced", "names": names, "versions": [version]})


def path_of(manifest: Object) -> str:
    """Its place in the API. It holds for kinds whose plural just adds an s."""
    api_version, metadata = manifest["apiVersion"], manifest["metadata"]
    root = "/api/v1" if api_version == "v1" else f"/apis/{api_version}"
    namespace = f"/namespaces/{metadata['namespace']}" if "namespace" in metadata else ""
    return f"{root}{namespace}/{plural_of(manifest['kind'])}/{metadata['name']}"


def stream_of(documents: list[str]) -> str:
    return "".join(f"---\n{text.rstrip(chr(10))}\n" for text in documents)


def as_documents(objects: list[Object]) -> list[str]:
    return [json.dumps(manifest) for manifest in objects]
