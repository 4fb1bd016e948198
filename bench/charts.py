"""Workloads that are Helm charts. They start from what `helm create` writes."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .objects import Object, crd, settings

# The values that the last step of a heat changes. They restart a Deployment's Pods.
CHANGE = {"podLabels": {"changed": "once"}}

PER_ITEM = """\
{{- range $n := until (int .Values.items) }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "large.fullname" $ }}-{{ $n }}
  labels: {{- include "large.labels" $ | nindent 4 }}
data:
  settings.json: {{ toJson $.Values.settings | quote }}
---
apiVersion: large.example.com/v1
kind: Part{{ mod $n $.Values.kinds }}Item
metadata:
  name: {{ include "large.fullname" $ }}-{{ $n }}
  labels: {{- include "large.labels" $ | nindent 4 }}
spec:
  section0: {{- toYaml $.Values.settings | nindent 4 }}
{{- end }}
"""


@dataclass(frozen=True)
class Release:
    name: str
    chart: Path
    values: Path

    def add_values(self, values: Object) -> None:
        self.values.write_text(json.dumps(json.loads(self.values.read_text()) | values))


@dataclass(frozen=True)
class Charts:
    name: str
    tools: tuple[str, ...]  # Unless others are asked for.
    releases: int = 1
    subcharts: int = 0
    crds: int = 0
    items: int = 0  # Each is a ConfigMap and an instance of a CRD.
    pod_start_ms: int = 0

    def write(self, folder: Path) -> list[Release]:
        slow = {"podAnnotations": {"sandbox.keelson.dev/start-delay": f"{self.pod_start_ms}ms"}}
        subcharts = [f"part{n}" for n in range(self.subcharts)]
        releases: list[Release] = []
        for name in (f"{self.name}-{n}" for n in range(self.releases)):
            chart = folder / name / ("large" if self.crds else "web")
            for path in chart, *(chart / "charts" / subchart for subchart in subcharts):
                path.parent.mkdir(exist_ok=True)
                subprocess.run(["helm", "create", path], stdout=subprocess.DEVNULL, check=True)
            values = slow | dict.fromkeys(subcharts, slow)
            if self.crds:
                values |= self.add_custom_resources(chart)
            releases.append(Release(name, chart, folder / name / "values.yaml"))
            releases[-1].values.write_text(json.dumps(values))
        return releases

    def add_custom_resources(self, chart: Path) -> Object:
        """Gives the values that its new template needs."""
        schema = {f"section{n}": {"type": "object", "properties": settings(50)} for n in range(12)}
        (chart / "crds").mkdir()
        for n in range(self.crds):
            definition = crd("large.example.com", f"Part{n}Item", schema)
            (chart / "crds" / f"{n}.yaml").write_text(json.dumps(definition, indent=2))
        (chart / "templates/items.yaml").write_text(PER_ITEM)
        return {"items": self.items, "kinds": self.crds, "settings": dict.fromkeys(settings(20), "on")}


CHARTS = [
    Charts("large-chart", ("keelson", "helm"), subcharts=9, crds=8, items=60),
    Charts("stack", ("keelson", "helmfile"), releases=12),
]
