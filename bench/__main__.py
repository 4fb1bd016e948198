"""The command line of `./dev bench`."""

import argparse
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from .charts import CHARTS, Charts
from .heat import Failure, Heat, run_heat
from .module_hooks import HookCost, measure_hooks
from .module_operator import Cost, measure_operator
from .sandbox import fresh_sandbox
from .scale import COMPONENT_OBJECTS, GROWTH, MOST_RATIO, measure_scale, missed_ratios, scale_table
from .table import figures, medians, ratios
from .tools import TOOLS, can_install
from .workloads import GENERATED, Workload, published, with_slow_pods

REST_SECONDS = 2
WORKLOADS = [*GENERATED, *(charts.name for charts in CHARTS)]


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be 1 or more")
    return int(text)


def amount(text: str) -> int:
    if int(text) < 0:
        raise argparse.ArgumentTypeError("it cannot be negative")
    return int(text)


def parser_for(name: str, description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=name, description=description)
    parser.add_argument("--keelson", default="keelson", metavar="PROGRAM", help="another build to measure")
    return parser


def comparison_options(words: list[str]) -> argparse.Namespace:
    parser = parser_for("./dev bench", "Times keelson, its peers and the server's own limit, each on a "
                                       "fresh sandbox. See also: ./dev bench operator|scale --help")
    add = parser.add_argument
    add("workloads", nargs="*", metavar="WORKLOAD", help=f"{', '.join(WORKLOADS)}; all, unless -f is given")
    add("-f", dest="paths", type=Path, action="append", default=[], metavar="PATH",
        help="a file or folder of manifests, as one more workload; repeatable")
    add("--tools", type=lambda text: list(dict.fromkeys(text.split(","))), default=[],
        help=f"some of {','.join(TOOLS)}; by default, those that suit each workload")
    add("--repeat", type=count, default=1, metavar="N", help="take the medians of N heats (1)")
    add("--latency", type=amount, default=30, metavar="MS", help="added to each round trip (30)")
    add("--pod-start", type=amount, default=2000, metavar="MS", help="how long a Pod takes to start (2000)")
    add("--limit", type=count, default=240, metavar="SECONDS", help="when a tool is given up on (240)")
    options = parser.parse_intermixed_args(words)
    for what, chosen, known in (("workload", options.workloads, WORKLOADS),
                                ("tool", options.tools, TOOLS)):
        if unknown := [name for name in chosen if name not in known]:
            parser.error(f"there is no {what} {unknown[0]!r}; choose from {', '.join(known)}")
    return options


def tools_for(workload: Workload | Charts, chosen: list[str]) -> list[str]:
    return [tool for tool in chosen or workload.tools if can_install(tool, workload)]


def chosen_workloads(options: argparse.Namespace) -> list[Workload | Charts]:
    names = options.workloads or ([] if options.paths else WORKLOADS)
    manifests = [GENERATED[name]() for name in names if name in GENERATED]
    manifests += [published(path) for path in options.paths]
    return [*(with_slow_pods(workload, options.pod_start / 1000) for workload in manifests),
            *(replace(charts, pod_start_ms=options.pod_start) for charts in CHARTS if charts.name in names)]


def compare(words: list[str]) -> int:
    options = comparison_options(words)
    workloads = chosen_workloads(options)
    if len({workload.name for workload in workloads}) < len(workloads):
        raise ValueError("two workloads have the same name")
    if not any(tools_for(workload, options.tools) for workload in workloads):
        raise ValueError("none of those tools can install those workloads")

    heats: dict[tuple[str, str], list[Heat]] = {}
    for workload in workloads:
        # The tools take turns, so that a machine which slows down does so for all of them.
        for number in range(1, options.repeat + 1):
            for tool in tools_for(workload, options.tools):
                print(f"{workload.name}: {tool}, heat {number} of {options.repeat}", file=sys.stderr)
                with fresh_sandbox(options.keelson, options.latency) as sandbox:
                    heat = run_heat(sandbox, tool, workload, options.limit, REST_SECONDS)
                heats.setdefault((workload.name, tool), []).append(heat)

    results = medians(heats)
    print(f"Round trip: {options.latency} ms. Pods start in {options.pod_start} ms. Heats: {options.repeat}.",
          figures(results).rstrip(), ratios(results).rstrip(), sep="\n\n")
    # That a peer cannot install a bundle is a result.
    return any(isinstance(result, Failure) and tool in ("keelson", "floor")
               for (_, _, tool), result in results.items())


def operator(words: list[str]) -> int:
    parser = parser_for("./dev bench operator", "Measures `keelson operator`; fails if it misses a target.")
    parser.add_argument("--modules", type=count, default=100, metavar="N", help="with 3 CRDs each (100)")
    parser.add_argument("--idle", type=count, default=60, metavar="SECONDS", help="how long it idles (60)")
    parser.add_argument("--pods", type=count, default=10_000, metavar="N", help="that a hook watches (10000)")
    parser.add_argument("--events", type=count, default=1000, metavar="N", help="in one burst (1000)")
    parser.add_argument("--only", choices=["modules", "hooks"], help="one of the two measurements")
    options = parser.parse_args(words)
    missed: list[str] = []
    cost: Cost | HookCost
    for part in [options.only] if options.only else ["modules", "hooks"]:
        with fresh_sandbox(options.keelson, latency_ms=0) as sandbox:
            cost = (measure_operator(sandbox, options.modules, options.idle) if part == "modules" else
                    measure_hooks(sandbox, options.pods, options.events, options.idle))
        print(cost.describe(options.idle), flush=True)
        missed += cost.missed_targets()
    for target in missed:
        print(f"missed: {target}")
    return bool(missed)


def scale(words: list[str]) -> int:
    parser = parser_for("./dev bench scale", f"Runs each command on a bundle, and on one {GROWTH} times as "
                                             f"large; fails if a cost grows over {MOST_RATIO} times.")
    add = parser.add_argument
    add("--components", type=count, default=10, metavar="N",
        help=f"of the smaller bundle, with {COMPONENT_OBJECTS} objects each (10)")
    add("--repeat", type=count, default=3, metavar="N", help="runs of each command that writes nothing (3)")
    add("--latency", type=amount, default=30, metavar="MS", help="added to each round trip (30)")
    options = parser.parse_args(words)
    sizes = [options.components * COMPONENT_OBJECTS * times for times in (1, GROWTH)]
    usages = []
    for objects in sizes:
        with fresh_sandbox(options.keelson, options.latency) as sandbox:
            usages.append(measure_scale(sandbox, objects, options.repeat, REST_SECONDS))
    print(f"Round trip: {options.latency} ms. Objects: {sizes[0]} → {sizes[1]}.\n\n{scale_table(*usages)}")
    missed = missed_ratios(*usages)
    for ratio in missed:
        print(f"missed: {ratio}")
    return bool(missed)


try:
    named = {"operator": operator, "scale": scale}.get("".join(sys.argv[1:2]))
    sys.exit(int(named(sys.argv[2:]) if named else compare(sys.argv[1:])))
except (OSError, RuntimeError, ValueError, subprocess.CalledProcessError) as error:
    sys.exit(f"bench: {error}")
except KeyboardInterrupt:
    sys.exit(130)
