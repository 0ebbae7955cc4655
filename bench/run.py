"""Times lakesift and its peers in one interleaved run, and fails if their answers differ.

The operating system's cache is warm. An engine has several modes, and its time on a workload is
the median of its best one. A ratio is the fastest peer's time over lakesift's.
"""

from __future__ import annotations

import argparse
import json
import re
import statistics
import sys
import urllib.request
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

import pyarrow as pa

import copies
import databases
import engines
import exports
import lakes
import paimon_peer
import report
import series
from adapters import adapters
from answers import same_rows
from cache_studies import CACHE_STUDIES
from datasets import generate
from growth import growth
from object_server import object_store
from studies import STUDIES
from workloads import Workload, on_text, other_writers, remote_twins, workloads

LARGE_RESULT_BYTES = 100_000_000

Mode = tuple[str, str]  # An engine and one of its modes.


@dataclass
class Result:
    rows: int = 0
    ms: dict[Mode, float] = field(default_factory=dict)
    wrong: list[Mode] = field(default_factory=list)
    usage: dict[Mode, list[int]] = field(default_factory=dict)  # Remote requests and bytes.

    def best(self, engine: str) -> tuple[float, str] | None:
        own = ((ms, m) for (e, m), ms in self.ms.items() if e == engine and m != "avx2")
        return min(own, default=None)

    def line(self, w: Workload) -> report.Line | None:
        ours = self.best("lakesift")
        peers = [(ms, engine) for (engine, _), ms in self.ms.items() if engine != "lakesift"]
        if not ours or not peers:
            return None
        peer_ms, peer = min(peers)
        default, avx2 = (self.ms["lakesift", mode] for mode in ("default", "avx2"))
        return report.Line(w.name, w.kind, peer, peer_ms, ours[0], default, avx2)


def take_usage(endpoint: str) -> list[int]:
    """The requests and bytes since this was last called."""
    with urllib.request.urlopen(f"{endpoint}/.usage") as response:
        return list(json.load(response))


def timed(
    root: Path, w: Workload, mode: Mode, is_checked: bool = False
) -> tuple[float, pa.Table | None]:
    if w.output:
        return exports.timed(mode[0], root, w, mode[1], is_checked)
    return engines.timed(mode[0], root, w, mode[1])


def contenders(samples: dict[Mode, list[float]]) -> dict[Mode, list[float]]:
    """Leaves out the peers' modes whose best time so far is twice the median of another."""
    medians = [statistics.median(t) for (name, _), t in samples.items() if t and name != "lakesift"]
    return {
        key: times
        for key, times in samples.items()
        if key[0] == "lakesift" or not times or min(times) < 2 * min(medians)
    }


def measure(root: Path, w: Workload, names: list[str], repeats: int) -> Result:
    result, expected = Result(), None
    samples: dict[Mode, list[float]] = {}
    for engine in names:
        trial = {}
        for mode in engines.MODES[engine]:
            ms, table = timed(root, w, (engine, mode), is_checked=True)
            if w.endpoint:
                take_usage(w.endpoint)
            if table is None:
                continue
            trial[engine, mode] = ms
            expected = table if expected is None else expected
            result.rows = expected["lines"][0].as_py() if w.output else len(expected)
            if not same_rows(w, expected, table):
                result.wrong.append((engine, mode))
        # Drop only the hopeless modes: a first run also pays for imports and new memory.
        for key, ms in trial.items():
            if engine == "lakesift" or ms < 2 * min(trial.values()) + 500:
                samples[key] = []
    is_large = expected is not None and expected.nbytes > LARGE_RESULT_BYTES
    expected = table = None
    for _ in range(repeats):
        for key, times in contenders(samples).items():
            # Otherwise an engine's first mode would pay for the memory that its later ones reuse.
            if is_large:
                timed(root, w, key)
            times.append(timed(root, w, key)[0])
            if w.endpoint:
                result.usage[key] = take_usage(w.endpoint)
    result.ms = {key: statistics.median(times) for key, times in samples.items()}
    return result


def describe(w: Workload, result: Result, names: list[str]) -> str:
    cells = ("{:.1f} {}".format(*best) if (best := result.best(name)) else "-" for name in names)
    line = f"{w.name:22}{result.rows:8}  " + "".join(f"{cell:24}" for cell in cells)
    if figures := result.line(w):
        line += "{:.2f}x ({:.2f}x)".format(*figures.ratios())
    if result.wrong:
        line += "  DIFFERENT: " + ", ".join(map(":".join, result.wrong))
    line = line.rstrip() + ("" if result.rows else "  EMPTY")
    if result.usage:
        usages = (
            result.usage[name, best[1]] if (best := result.best(name)) else None for name in names
        )
        cells = (f"{usage[0]}, {usage[1] / 1e6:.1f} MB" if usage else "-" for usage in usages)
        line += f"\n{'  requests, bytes':32}" + "".join(f"{cell:24}" for cell in cells).rstrip()
    return line


def race(root: Path, args: argparse.Namespace) -> int:
    names = args.engines.split(",")
    versions = [f"{name} {version(name)}" for name in names if name in (*engines.PEERS, "chdb")]
    versions += [paimon_peer.call("versions")] if "pypaimon" in names else []
    print(f"{', '.join(versions)}; {engines.THREADS} threads")
    print(f"{'median ms':22}{'rows':>8}  " + "".join(f"{n:24}" for n in names) + "ratio (default)")
    lines = []
    failed = False
    local = workloads(root)
    with object_store(root.parent) as endpoint:
        every = [*local, *other_writers(local), *on_text(local), *remote_twins(local, endpoint)]
        for w in chosen(every, args.only):
            copies.ensure(root, w.path, args.scale)
            result = measure(root, w, names, args.repeats)
            print(describe(w, result, names), flush=True)
            failed |= bool(result.wrong) or not result.rows
            if line := result.line(w):
                lines.append(line)
    if lines:
        print("\n" + report.tables(lines))
    warm = series.race(root, (s for s in series.make_series(root) if chosen(s[:1], args.only)))
    if warm:
        print("\n" + series.tables(warm, [series.ON_FILES, series.IN_MEMORY]))
    args.chart.write_text(report.chart(lines, series.ratios(warm)))
    return int(failed)


def chosen(candidates: list[Workload], pattern: str) -> list[Workload]:
    return [w for w in candidates if re.search(pattern, f"{w.name} {w.kind}")]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("build/bench"), help="made if missing")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the row counts")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--only", default="", help="a regular expression on names and classes")
    parser.add_argument("--engines", default=",".join(engines.MODES))
    parser.add_argument("--chart", type=Path, default=Path("build/benchmark.svg"))
    studies = STUDIES | CACHE_STUDIES | {"adapters": adapters, "growth": growth}
    parser.add_argument("--study", choices=studies, nargs="+", help="these, in place of the race")
    args = parser.parse_args()
    root = args.data.resolve() / f"scale-{args.scale:g}-seed-{args.seed}"
    if args.only == "databases":
        print(databases.race(args.scale, args.repeats))
        return 0
    of_lakes = [] if args.study else chosen([*lakes.WORKLOADS, lakes.DELETES], args.only)
    if of_lakes:
        print(lakes.race(args.data.resolve() / "lakes", of_lakes, args.repeats), flush=True)
    if of_lakes and args.only.startswith("lakes"):
        return 0
    generate(root, args.scale, args.seed, with_paimon=False)
    local = chosen(workloads(root), args.only)
    if any(w.kind == "paimon" for w in local) and (not args.study or "serial" in args.study):
        generate(root, args.scale, args.seed)
    for name in args.study or ():
        print(studies[name](root, local, args.repeats), flush=True)
    return 0 if args.study else race(root, args)


if __name__ == "__main__":
    sys.exit(main())
