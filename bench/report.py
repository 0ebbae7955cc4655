"""A run's results as the tables of docs/performance.md, and as the README's chart."""

from __future__ import annotations

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

PEER_NAMES = {"duckdb": "DuckDB", "polars": "Polars", "datafusion": "DataFusion"}


@dataclass(frozen=True)
class Line:
    """One workload. The times are in milliseconds."""

    name: str
    kind: str
    peer: str  # The fastest.
    peer_ms: float
    best_ms: float
    default_ms: float
    avx2_ms: float

    def ratios(self) -> list[float]:
        return [self.peer_ms / ms for ms in (self.best_ms, self.default_ms, self.avx2_ms)]


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    rule = ["---", *["--:"] * (len(header) - 1)]
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in [header, rule, *rows])


def by_class(lines: Iterable[Line]) -> dict[str, list[Line]]:
    classes = defaultdict(list)
    for line in lines:
        classes[line.kind].append(line)
    return classes


def means(lines: Iterable[Line]) -> list[float]:
    return list(map(statistics.geometric_mean, zip(*map(Line.ratios, lines), strict=True)))


def tables(lines: Sequence[Line]) -> str:
    def shown(ratios: Iterable[float]) -> list[str]:
        return [f"{ratio:.2f}x" for ratio in ratios]

    def row(line: Line) -> list[str]:
        peer = f"{PEER_NAMES.get(line.peer, line.peer)}, {line.peer_ms:.0f}"
        return [f"`{line.name}`", peer, f"{line.best_ms:.1f}", *shown(line.ratios())]

    ratios = ["Ratio", "Default strings", "AVX2 only"]
    classes = ([kind, *shown(means(own))] for kind, own in by_class(lines).items())
    return (
        markdown(["Class", *ratios], classes)
        + "\n"
        + markdown(["Workload", "Fastest peer, ms", "lakesift, ms", *ratios], map(row, lines))
    )


Ratios = dict[str, list[float]]  # By class.

PANEL_WIDTH, BARS_LEFT, BARS_WIDTH, TOP, STEP = 470, 170, 270, 64, 28


def label(x: float, y: float, words: str, anchor: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{words}</text>'


def panel(title: str, classes: Ratios) -> list[str]:
    """A bar for each class's mean and a dot for each workload, on a log scale."""
    ratios = [ratio for own in classes.values() for ratio in own]
    low = min(0, math.floor(math.log2(min(ratios))))
    high = max(1, math.ceil(math.log2(max(ratios))))
    bottom = TOP + STEP * len(classes)

    def x(ratio: float) -> float:
        return round(BARS_LEFT + BARS_WIDTH * (math.log2(ratio) - low) / (high - low), 1)

    parts = [label(PANEL_WIDTH / 2, TOP - 12, title, "middle")]
    for tick in (2.0**power for power in range(low, high + 1)):
        parts.append(f'<path d="M{x(tick)} {TOP}V{bottom}" stroke="#ddd"/>')
        parts.append(label(x(tick), bottom + 16, f"{tick:g}", "middle"))
    for index, (kind, own) in enumerate(classes.items()):
        y, mean = TOP + STEP * index + STEP // 2, statistics.geometric_mean(own)
        parts.append(f'<path d="M{x(1)} {y}H{x(mean)}" stroke="#7db8dd" stroke-width="18"/>')
        parts += (f'<circle cx="{x(ratio)}" cy="{y}" r="3" fill="#16425f"/>' for ratio in own)
        parts.append(label(BARS_LEFT - 10, y + 4, f"{kind} {mean:.1f}x", "end"))
    return parts


def chart(lines: Sequence[Line], warm: Ratios) -> str:
    """An SVG of first queries and of an open table, side by side."""
    cold = {kind: [line.ratios()[0] for line in own] for kind, own in by_class(lines).items()}
    titled = {"First queries, with no cache": cold, "An open table, with a cache": warm}
    panels = [(title, classes) for title, classes in titled.items() if classes]
    width = PANEL_WIDTH * len(panels)
    size = f'width="{width}" height="{TOP + STEP * max(len(cold), len(warm)) + 30}"'
    title = "Times faster than the fastest peer: classes (bars) and workloads (dots)"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        label(width / 2, 24, title, "middle"),
    ]
    for index, one in enumerate(panels):
        parts += [f'<g transform="translate({index * PANEL_WIDTH})">', *panel(*one), "</g>"]
    return "\n".join([*parts, "</svg>\n"])
