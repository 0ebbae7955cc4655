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


def chart(lines: Sequence[Line]) -> str:
    """An SVG with a bar for each class's mean and a dot for each workload, on a log scale."""
    classes = by_class(lines)
    left, width, top, step = 130, 520, 44, 28
    ratios = [line.ratios()[0] for line in lines]
    low = min(0, math.floor(math.log2(min(ratios))))
    high = max(1, math.ceil(math.log2(max(ratios))))
    bottom = top + step * len(classes)

    def x(ratio: float) -> float:
        return round(left + width * (math.log2(ratio) - low) / (high - low), 1)

    def text(at: float, y: float, words: str, anchor: str) -> str:
        return f'<text x="{at}" y="{y}" text-anchor="{anchor}">{words}</text>'

    title = "Times faster than the fastest peer: classes (bars) and workloads (dots)"
    parts = ['<rect width="100%" height="100%" fill="white"/>', text(left, 24, title, "start")]
    for tick in (2.0**power for power in range(low, high + 1)):
        parts.append(f'<path d="M{x(tick)} {top}V{bottom}" stroke="#ddd"/>')
        parts.append(text(x(tick), bottom + 16, f"{tick:g}x", "middle"))
    for index, (kind, own) in enumerate(classes.items()):
        y, mean = top + step * index + step // 2, means(own)[0]
        parts.append(f'<path d="M{x(1)} {y}H{x(mean)}" stroke="#7db8dd" stroke-width="18"/>')
        parts += (
            f'<circle cx="{x(line.ratios()[0])}" cy="{y}" r="3" fill="#16425f"/>' for line in own
        )
        parts.append(text(left - 10, y + 4, f"{kind} {mean:.1f}x", "end"))
    size = f'width="{left + width + 30}" height="{bottom + 30}"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    )
    return "\n".join([head, *parts, "</svg>\n"])
