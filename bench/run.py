"""Times lakesift and its peers in one interleaved run, and fails if their answers differ.

The operating system's cache is warm. An engine has several modes, and its time on a workload is
the median of its best one. A ratio is the fastest peer's time over lakesift's.
"""

from __future__ import annotations

import argparse
import re
import statistics
import sys
import time
from collections import defaultdict
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

import pyarrow as pa

import engines
from answers import same_rows
from datasets import generate
from workloads import Workload, workloads

Mode = tuple[str, str]  # An engine and one of its modes.


@dataclass
class Result:
    rows: int = 0
    ms: dict[Mode, float] = field(default_factory=dict)
    wrong: list[Mode] = field(default_factory=list)

    def best(self, engine: str) -> tuple[float, str] | None:
        return min(((ms, m) for (e, m), ms in self.ms.items() if e == engine), default=None)

    def ratios(self) -> tuple[float, float] | None:
        """With lakesift in its best mode, and in its default one."""
        ours = self.best("lakesift")
        peers = [ms for (engine, _), ms in self.ms.items() if engine != "lakesift"]
        if not ours or not peers:
            return None
        return min(peers) / ours[0], min(peers) / self.ms["lakesift", "default"]


def timed(root: Path, w: Workload, mode: Mode) -> tuple[float, pa.Table | None]:
    start = time.perf_counter()
    table = engines.run(mode[0], root, w, mode[1])
    return (time.perf_counter() - start) * 1000, table


def measure(root: Path, w: Workload, names: list[str], repeats: int) -> Result:
    result, expected = Result(), None
    samples: dict[Mode, list[float]] = {}
    for engine in names:
        trial = {}
        for mode in engines.ENGINES[engine][1]:
            ms, table = timed(root, w, (engine, mode))
            if table is None:
                continue
            trial[engine, mode] = ms
            expected = table if expected is None else expected
            result.rows = len(expected)
            if not same_rows(w, expected, table):
                result.wrong.append((engine, mode))
        # Drop only the hopeless modes: a first run also pays for imports and new memory.
        for key, ms in trial.items():
            if engine == "lakesift" or ms < 2 * min(trial.values()) + 500:
                samples[key] = []
    expected = table = None
    for _ in range(repeats):
        for key, times in samples.items():
            times.append(timed(root, w, key)[0])
    result.ms = {key: statistics.median(times) for key, times in samples.items()}
    return result


def describe(w: Workload, result: Result, names: list[str]) -> str:
    cells = ("{:.1f} {}".format(*best) if (best := result.best(name)) else "-" for name in names)
    line = f"{w.name:15}{result.rows:8}  " + "".join(f"{cell:24}" for cell in cells)
    if ratios := result.ratios():
        line += "{:.2f}x ({:.2f}x)".format(*ratios)
    if result.wrong:
        line += "  DIFFERENT: " + ", ".join(map(":".join, result.wrong))
    return line.rstrip() + ("" if result.rows else "  EMPTY")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("build/bench"), help="made if missing")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the row counts")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--only", default="", help="a regular expression on names and classes")
    parser.add_argument("--engines", default=",".join(engines.ENGINES))
    args = parser.parse_args()
    root = args.data / f"scale-{args.scale:g}-seed-{args.seed}"
    generate(root, args.scale, args.seed)

    names = args.engines.split(",")
    print(
        ", ".join(f"{name} {version(name)}" for name in names if name in engines.PEERS)
        + f"; {engines.THREADS} threads"
    )
    print(f"{'median ms':15}{'rows':>8}  " + "".join(f"{n:24}" for n in names) + "ratio (default)")
    by_class = defaultdict(list)
    failed = False
    for w in workloads(root):
        if not re.search(args.only, f"{w.name} {w.kind}"):
            continue
        result = measure(root, w, names, args.repeats)
        print(describe(w, result, names), flush=True)
        failed |= bool(result.wrong) or not result.rows
        if ratios := result.ratios():
            by_class[w.kind].append(ratios)
    for kind, of_class in by_class.items():
        best, default = map(statistics.geometric_mean, zip(*of_class, strict=True))
        print(f"geometric mean of {kind}: {best:.2f}x ({default:.2f}x)")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
