"""The Markdown tables of measured ratios."""

from .plan import OTHERS, RATE, TARGETS, Row, Scale, size_text
from .readings import PLACEMENTS, Logbook, Reading

TIME_UNITS = ((1e9, "s"), (1e6, "ms"), (1e3, "µs"), (1, "ns"))
RATE_UNITS = ((1e6, "M/s"), (1e3, "k/s"), (1, "/s"))
BYTE_UNITS = ((1024, "KiB"), (1, "B"))


def digits(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def quantity(value: float, metric: str) -> str:
    units = RATE_UNITS if metric == RATE else TIME_UNITS if metric.endswith("_ns") else BYTE_UNITS
    unit, name = next((pair for pair in units if value >= pair[0]), units[-1])
    return f"{digits(value / unit)} {name}"


def judge(row: Row, reading: Reading) -> tuple[str, bool | None]:
    """A cell, and whether it meets the row's target: None if that cannot be told."""
    ours = reading["shmstream"][row.metric]
    peers = {name: reading[name][row.metric] for name in row.against if name in reading}
    text = quantity(ours, row.metric)
    figure = ours
    if peers:
        best = (max if row.metric == RATE else min)(peers, key=peers.__getitem__)
        text += f"; {best} {quantity(peers[best], row.metric)}"
    if row.scale is not Scale.BYTES:
        if not peers:
            return text, None
        inverse = row.scale is Scale.SPEEDUP and row.metric != RATE
        figure = peers[best] / ours if inverse else ours / peers[best]
        text = f"**{digits(figure)}x**: {text}"
    if row.target is None:
        return text, None
    return text, figure >= row.target if row.scale is Scale.SPEEDUP else figure <= row.target


def target_text(row: Row, target: float) -> str:
    if row.scale is Scale.BYTES:
        return f"at most {size_text(int(target))}"
    if row.scale is Scale.COST:
        return f"at most {target:g}x the time"
    return f"{target:g}x the speed"


def verdict(met: dict[str, bool | None]) -> str:
    known = {placement: result for placement, result in met.items() if result is not None}
    if not known:
        return "not measured"
    if len(known) == len(PLACEMENTS) and len(set(known.values())) == 1:
        return "yes" if all(known.values()) else "no"
    return ", ".join(f"{place}: {'yes' if result else 'no'}" for place, result in known.items())


def cells(row: Row, logbook: Logbook) -> list[str]:
    readings = logbook.get(row.case, row.size)
    if row.scale is Scale.BYTES and readings:  # Memory does not depend on the placement.
        readings = dict.fromkeys(PLACEMENTS, next(iter(readings.values())))
    judged = {p: judge(row, readings[p]) if p in readings else ("-", None) for p in PLACEMENTS}
    texts = [text for text, _ in judged.values()]
    if row.target is None:
        return [row.title, *texts]
    met = {placement: result for placement, (_, result) in judged.items()}
    return [row.title, target_text(row, row.target), *texts, verdict(met)]


def markdown(header: list[str], rows: list[Row], logbook: Logbook) -> str:
    lines = [header, ["---"] * len(header), *(cells(row, logbook) for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def tables(logbook: Logbook) -> str:
    return (
        markdown(["Work", "Target", "Near", "Far", "Met"], TARGETS, logbook)
        + "\n"
        + markdown(["Work without a target", "Near", "Far"], OTHERS, logbook)
    )
