"""The medians of the heats, and their ratios, as Markdown."""

from dataclasses import astuple
from statistics import median

from .heat import STEPS, Failure, Heat, Measure

PEERS = ("kubectl", "helm", "helmfile")

Results = dict[tuple[str, str, str], Measure | Failure]  # By workload, step and tool.


def medians(heats: dict[tuple[str, str], list[Heat]]) -> Results:
    """`heats` is by workload and tool. A step that failed in any heat has failed."""
    results: Results = {}
    for workload in dict.fromkeys(name for name, _ in heats):
        for step in STEPS:
            for tool in (tool for name, tool in heats if name == workload):
                outcomes = [heat[step] for heat in heats[workload, tool] if step in heat]
                rows = [astuple(outcome) for outcome in outcomes if isinstance(outcome, Measure)]
                if failures := [outcome for outcome in outcomes if isinstance(outcome, Failure)]:
                    results[workload, step, tool] = failures[0]
                elif rows:
                    results[workload, step, tool] = Measure(*(float(median(column)) for column in zip(*rows)))
    return results


def markdown(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows)]
    lines = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "".join(f"| {' | '.join(map(str.ljust, line, widths))} |\n" for line in lines)


def figures(results: Results) -> str:
    rows = [["Workload", "Step", "Tool", "Time", "Runs", "CPU", "Memory"]]
    notes = ""
    for (workload, step, tool), result in results.items():
        if isinstance(result, Failure):
            rows.append([workload, step, tool, "failed", "", "", ""])
            notes += f"\n{tool}, {step} of {workload}: {result.why}\n"
        else:
            rows.append([workload, step, tool, f"{result.seconds:.2f} s", f"{result.runs:g}",
                         f"{result.cpu_seconds:.2f} s", f"{result.peak_mib:.0f} MiB"])
    return markdown(rows) + notes


def ratio(this: float, that: float) -> str:
    return f"{this / that:.2f}" if that else "-"


def ratios(results: Results) -> str:
    measured = {key: result for key, result in results.items() if isinstance(result, Measure)}
    rows = [["Workload", "Step", "Ratio", "Value"]]
    for (workload, step, tool), ours in measured.items():
        if tool != "keelson":
            continue
        others = {name: result for (*where, name), result in measured.items() if where == [workload, step]}
        found: dict[str, str] = {}
        if peers := [(others[name].seconds, name) for name in PEERS if name in others]:
            seconds, peer = min(peers)
            found[f"time of the faster peer ({peer}) / keelson's"] = ratio(seconds, ours.seconds)
        if step == "install" and "floor" in others:
            found["time / the floor's"] = ratio(ours.seconds, others["floor"].seconds)
        if step == "install" and "kubectl" in others:
            found["CPU / kubectl's"] = ratio(ours.cpu_seconds, others["kubectl"].cpu_seconds)
            found["memory / kubectl's"] = ratio(ours.peak_mib, others["kubectl"].peak_mib)
        if workload == "fleet-x10" and (tenth := measured.get(("fleet", step, tool))):
            found["time / fleet's"] = ratio(ours.seconds, tenth.seconds)
            found["memory / fleet's"] = ratio(ours.peak_mib, tenth.peak_mib)
        rows += [[workload, step, *entry] for entry in found.items()]
    return markdown(rows) if len(rows) > 1 else ""
