"""Each benchmark in its smallest form, all on one sandbox. Nothing here judges a time."""

import unittest
from dataclasses import replace

from .charts import Charts
from .heat import STEPS, Failure, Heat, Measure, count_missing, run_heat, until_ready
from .module_hooks import measure_hooks
from .module_operator import measure_operator
from .objects import stream_of
from .sandbox import Sandbox, fresh_sandbox
from .scale import COMPONENT_OBJECTS, LIFE, Usage, component, measure_scale, missed_ratios, scale_table
from .table import figures, medians, ratios
from .tools import CHART_TOOLS, MANIFEST_TOOLS, Recipe
from .workloads import fleet, platform, published, with_slow_pods

LIMIT = 120


class OnASandbox(unittest.TestCase):
    sandbox: Sandbox

    @classmethod
    def setUpClass(cls) -> None:
        cls.sandbox = cls.enterClassContext(fresh_sandbox("keelson", latency_ms=2))

    def assert_measured(self, heat: Heat, steps: tuple[str, ...] = ("install", "no-op")) -> None:
        self.assertEqual(tuple(heat), steps, heat)
        for result in heat.values():
            assert isinstance(result, Measure), result
            self.assertGreater(min(result.seconds, result.runs, result.peak_mib), 0)

    def test_each_tool_installs_a_fleet(self) -> None:
        for tool in MANIFEST_TOOLS:
            with self.subTest(tool):
                workload = fleet(f"for-{tool}", crds=1, config_maps=2, instances=2, tools=())
                self.assert_measured(run_heat(self.sandbox, tool, workload, LIMIT, rest=0))
                absent = workload.objects[-1] | {"metadata": {"name": "absent"}}
                self.assertEqual(count_missing(self.sandbox, replace(workload, objects=[absent])), 1)

    def test_each_tool_installs_and_changes_a_chart(self) -> None:
        for tool in CHART_TOOLS:
            with self.subTest(tool):
                charts = Charts(f"chart-for-{tool}", tools=(), subcharts=1, crds=1, items=1)
                self.assert_measured(run_heat(self.sandbox, tool, charts, LIMIT, rest=0), STEPS)

    def test_a_bundle_from_a_file_gets_slow_pods_and_is_installed(self) -> None:
        generated = platform("small", operators=1, crds_each=1, sections=1, instances_each=1)
        file = self.sandbox.folder / "small.yaml"
        file.write_text("# Only a comment.\n" + stream_of(generated.documents))
        workload = replace(with_slow_pods(published(file), 0.1), objects=generated.objects)
        self.assertEqual(len(workload.documents), len(generated.documents))
        self.assert_measured(run_heat(self.sandbox, "keelson", workload, LIMIT, rest=0))
        self.assertIn("start-delay: 100ms", self.sandbox.kubectl("get", "pods", "-n", "small-0", "-oyaml"))

    def test_a_tool_that_keeps_failing_is_quoted(self) -> None:
        result = until_ready(self.sandbox, Recipe(["sh", "-c", "echo no; exit 3"]), LIMIT, most_runs=2)
        self.assertEqual(result, Failure("exit code 3: no"))

    def test_the_operator_is_measured(self) -> None:
        cost = measure_operator(self.sandbox, modules=2, idle_seconds=0)
        self.assertEqual(cost.modules_installed, 2)
        self.assertGreater(min(cost.idle_mib, cost.requests_before["others"]), 0)

    def test_the_operators_hooks_are_measured(self) -> None:
        cost = measure_hooks(self.sandbox, pods=5, events=3, idle_seconds=0)
        self.assertEqual((cost.pods_seen, cost.events_seen), (5, 3))
        self.assertGreater(min(cost.jq_mib, cost.runs, cost.requests_before["others"]), 0)

    def test_every_command_is_measured_on_one_component(self) -> None:
        self.assertEqual(len(component("team", 1)), COMPONENT_OBJECTS)
        usages = measure_scale(self.sandbox, COMPONENT_OBJECTS, repeat=1, rest=0)
        self.assertEqual(len(usages), len(LIFE))
        self.assertGreater(min(min(usage.cpu_seconds, usage.peak_mib) for usage in usages.values()), 0)


class Tables(unittest.TestCase):
    def test_they_hold_medians_and_leave_out_a_peer_that_failed_once(self) -> None:
        results = medians({
            ("fleet", "keelson"): [{"install": Measure(seconds, 1, 1, 20)} for seconds in (9, 1, 2)],
            ("fleet", "kubectl"): [{"install": Measure(10, 2, 4, 100)}],
            ("fleet", "helm"): [{"install": Measure(3, 1, 1, 50)}, {"install": Failure("too large")}],
        })
        self.assertRegex(figures(results), r"keelson \| 2.00 s +\| 1 +\| 1.00 s \| 20 MiB")
        self.assertIn("helm, install of fleet: too large", figures(results))
        for row in (r"\(kubectl\) / keelson's \| 5.00", r"CPU / kubectl's +\| 0.25", r"memory .*\| 0.20"):
            self.assertRegex(ratios(results), row)

    def test_a_cost_that_grows_too_much_is_named(self) -> None:
        small, large = {"status": Usage(1, 0.5, 20)}, {"status": Usage(12, 21, 30)}
        self.assertRegex(scale_table(small, large), r"12.0 +\| 0.50 → 21.00 s \| 42.0 +\| 20 → 30 MiB \| 1.5")
        self.assertEqual(missed_ratios(small, large), ["status: 42.0 times the CPU"])
