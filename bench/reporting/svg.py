"""Line charts on a logarithmic scale, as plain SVG."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from html import escape

WIDTH, HEIGHT = 340, 250
LEFT, RIGHT, TOP, BOTTOM = 70, 24, 30, 30
HEADER = 62
INK, FAINT = "#24292f", "#d8dee4"

# The Okabe-Ito colours, which colour-blind readers can tell apart. Dashes set the rest apart.
STYLES = {
    "shmstream": 'stroke="#d55e00" stroke-width="3"',
    "aeron": 'stroke="#0072b2"',
    "aeron-exclusive": 'stroke="#56b4e9"',
    "iceoryx": 'stroke="#009e73"',
    "boost-mq": 'stroke="#cc79a7"',
    "zeromq": 'stroke="#e69f00"',
    "redis": 'stroke="#24292f"',
    "floor": 'stroke="#8c959f" stroke-dasharray="4 3"',
}


@dataclass(frozen=True)
class Panel:
    title: str
    # Each label's place on the horizontal axis, from 0 to 1.
    ticks: dict[str, float]
    # System, then label.
    lines: dict[str, dict[str, float]]


def text(x: float, y: float, words: str, anchor: str = "start", style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" {style}>{escape(words)}</text>'


def stroke(points: list[tuple[float, float]], style: str) -> str:
    """A lone point shows as a dot."""
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in [points[0], *points])
    return f'<polyline points="{path}" fill="none" {style}/>'


def draw_panel(panel: Panel, decades: range, label: Callable[[float], str]) -> list[str]:
    def across(tick: str) -> float:
        return LEFT + panel.ticks[tick] * (WIDTH - LEFT - RIGHT)

    def down(value: float) -> float:
        share = (math.log10(value) - decades[0]) / (len(decades) - 1)
        return HEIGHT - BOTTOM - share * (HEIGHT - TOP - BOTTOM)

    parts = [text(LEFT, TOP - 12, panel.title, style='font-weight="600"')]
    for decade in decades:
        y = down(10**decade)
        parts.append(stroke([(LEFT, y), (WIDTH - RIGHT, y)], f'stroke="{FAINT}" stroke-width="1"'))
        parts.append(text(LEFT - 6, y + 4, label(10**decade), "end"))
    parts += [text(across(tick), HEIGHT - BOTTOM + 18, tick, "middle") for tick in panel.ticks]
    for system, style in reversed(STYLES.items()):
        if values := panel.lines.get(system):
            parts.append(stroke([(across(tick), down(v)) for tick, v in values.items()], style))
    return parts


def chart(title: str, rows: list[list[Panel]], label: Callable[[float], str]) -> str:
    """A grid of panels, which share one scale and one legend."""
    lines = [line for row in rows for panel in row for line in panel.lines.items()]
    powers = [math.log10(value) for _, values in lines for value in values.values()]
    decades = range(math.floor(min(powers)), math.floor(max(powers)) + 2)

    parts = [text(16, 24, title, style='font-size="15" font-weight="600"')]
    x = 16.0
    for system in (name for name in STYLES if name in dict(lines)):
        parts += [stroke([(x, 44), (x + 16, 44)], STYLES[system]), text(x + 21, 48, system)]
        x += 33 + 6.5 * len(system)
    for down, row in enumerate(rows):
        for across, panel in enumerate(row):
            parts.append(f'<g transform="translate({across * WIDTH} {HEADER + down * HEIGHT})">')
            parts += [*draw_panel(panel, decades, label), "</g>"]

    width = max(round(x), *(len(row) * WIDTH for row in rows))
    height = HEADER + len(rows) * HEIGHT
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
            f' viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="11" fill="{INK}"'
            ' stroke-width="1.75" stroke-linecap="round" stroke-linejoin="round">',
            f"<title>{escape(title)}</title>",
            '<rect width="100%" height="100%" rx="6" fill="#fff"/>',
            *parts,
            "</svg>\n",
        ]
    )
