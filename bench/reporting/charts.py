"""Throughput by size, and latency by percentile."""

from .plan import RATE, SWEEP, size_text
from .readings import PLACEMENTS, Logbook
from .svg import Panel, chart
from .table import quantity

PERCENTILES = {"p50_ns": "p50", "p99_ns": "p99", "p999_ns": "p99.9", "max_ns": "max"}
LATENCIES = {
    "rtt-spin": "Round trip, spinning",
    "rtt-sleep": "Round trip, sleeping",
    "paced": "One way at 100 k/s",
}


def evenly(labels: list[str]) -> dict[str, float]:
    return {label: index / (len(labels) - 1) for index, label in enumerate(labels)}


def throughput(logbook: Logbook) -> str | None:
    ticks = evenly([size_text(size) for size in SWEEP])
    panels = []
    for placement in PLACEMENTS:
        lines: dict[str, dict[str, float]] = {}
        for size in SWEEP:
            for system, metrics in logbook.get("sizes", size).get(placement, {}).items():
                lines.setdefault(system, {})[size_text(size)] = metrics[RATE]
        if lines:
            panels.append(Panel(f"Cores {placement}", ticks, lines))
    title = "Entries a second by size, one per append (higher is better)"
    return chart(title, [panels], lambda value: quantity(value, RATE)) if panels else None


def latency(logbook: Logbook) -> str | None:
    rows = []
    for placement in PLACEMENTS:
        panels = []
        for case, name in LATENCIES.items():
            if reading := logbook.get(case, 64).get(placement):
                lines = {
                    system: {PERCENTILES[metric]: value for metric, value in metrics.items()}
                    for system, metrics in reading.items()
                }
                ticks = evenly(list(lines["shmstream"]))
                panels.append(Panel(f"{name}, cores {placement}", ticks, lines))
        if panels:
            rows.append(panels)
    title = "Latency by percentile at 64 bytes (lower is better)"
    return chart(title, rows, lambda value: quantity(value, "p50_ns")) if rows else None
