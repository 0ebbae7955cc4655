"""How lakesift's time and memory behave, apart from any race. Each study prints a table."""

from __future__ import annotations

import pickle
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import engines
import exports
import lakesift
from report import PEER_NAMES, markdown
from workloads import Workload

Job = Callable[[], object]

# Runs in a process of its own, and prints by how many kB a measure of its resident size grew.
GROWTH = """
import pickle, re, sys
def kilobytes(name):
    return int(re.search(name + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
warm_up, job = pickle.load(sys.stdin.buffer)
warm_up()
open("/proc/self/clear_refs", "w").write("5")
before = kilobytes("VmRSS")
job()
print(kilobytes(sys.argv[1]) - before)
"""


def medians(jobs: Sequence[Job], repeats: int) -> list[float]:
    """Milliseconds, from rounds in which the jobs take turns. The first round only warms up."""

    def timed(job: Job) -> float:
        start = time.perf_counter()
        job()
        return 1000 * (time.perf_counter() - start)

    rounds = [list(map(timed, jobs)) for _ in range(repeats + 1)]
    return list(map(statistics.median, zip(*rounds[1:], strict=True)))


def in_own_process(
    warm_up: Job, job: Job, launcher: Sequence[str] = (), at_peak: bool = True
) -> float:
    """The megabytes that `job` adds to a process, at its peak or in the end."""
    command = [*launcher, sys.executable, "-c", GROWTH, "VmHWM" if at_peak else "VmRSS"]
    printed = subprocess.check_output(
        command, input=pickle.dumps((warm_up, job)), cwd=Path(__file__).parent
    )
    return int(printed) / 1000


def collect(source: Any, where: str | None = None, threads: int = engines.THREADS) -> pa.Table:
    return lakesift.scan(source, where=where, threads=threads).to_arrow()


def stream(source: Path) -> int:
    return sum(map(len, lakesift.scan(source, threads=engines.THREADS).batches()))


def decode_then_filter(source: Path, column: str, most: int) -> pa.Table:
    """pyarrow filters, on as many threads as the scan has."""
    rows = collect(source)
    return pa.Table.from_batches(
        engines.in_threads(lambda b: b.filter(pc.less_equal(b[column], most)), rows.to_batches())
    )


def sweep(root: Path, _: Sequence[Workload], repeats: int) -> str:
    """From a few rows to all: the scan's time, and its share of decoding all and then filtering."""
    path = root / "orders_snappy.parquet"
    shares = [0.00001, 0.0001, 0.001, 0.01, 0.03, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99, 1]
    rows = [[f"{100 * share:g}%"] for share in shares]
    for column in ("l_partkey", "l_orderkey"):
        values = np.sort(pq.read_table(path, columns=[column])[column])
        for row, share in zip(rows, shares, strict=True):
            most = int(values[int(share * (len(values) - 1))])
            jobs = [
                partial(collect, path, f"{column} <= {most}"),
                partial(decode_then_filter, path, column, most),
            ]
            ours, naive = medians(jobs, repeats)
            row += [f"{ours:.0f}", f"{ours / naive:.2f}"]
    return markdown(
        ["Rows", "Scattered, ms", "Of decoding all", "Clustered, ms", "Of decoding all"], rows
    )


def repeat(job: Job, seconds: float) -> None:
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        job()


def codec_share(job: Job) -> float:
    """Of the samples that perf takes while `job` repeats."""
    with tempfile.NamedTemporaryFile() as samples:
        record = ["perf", "record", "-q", "-F", "2000", "-o", samples.name]
        in_own_process(job, partial(repeat, job, 1.5), record)
        script = ["perf", "script", "-i", samples.name, "-F", "time,ip,sym,dso"]
        lines = subprocess.check_output(script, text=True).splitlines()
    # Only the last second of scanning counts, which leaves out Python's start and new memory.
    timed = [(float(line.partition(":")[0]), line) for line in lines]
    end = max(at for at, line in timed if re.search("lakesift::.*(Read|Convert)", line))
    own = [line for at, line in timed if end - 1 < at <= end]
    return sum(bool(re.search("zstd|Snappy", line)) for line in own) / len(own)


def costs(root: Path, chosen: Sequence[Workload], repeats: int) -> str:
    """For each workload: the gain from a second thread, the codecs' share, and peak memory."""
    rows = []
    for w in (w for w in chosen if not w.output and w.kind != "paimon"):
        jobs = [partial(engines.run_lakesift, root, w, "view", threads) for threads in (1, 2)]
        one, two = medians(jobs, repeats)
        row = [f"`{w.name}`", f"{one / two:.2f}x", f"{codec_share(jobs[1]):.0%}"]
        for name, mode in engines.USUAL_MODES.items():
            applies = w.format != "orc" or name in ("lakesift", "pyarrow")
            job = partial(engines.run, name, root, w, mode)
            applies &= not (w.rows and name == "datafusion")
            row.append(
                f"{in_own_process(partial(import_module, name), job):.0f}" if applies else ""
            )
        rows.append(row)
    names = (f"{PEER_NAMES.get(name, name)}, MB" for name in engines.USUAL_MODES)
    return markdown(["Workload", "2 threads over 1", "In codecs", *names], rows)


def serial_shares(job: Job) -> tuple[float, float]:
    """Of a run's CPU time: that of the caller's thread, and that spent with only one core busy."""
    clocks = (time.perf_counter, time.process_time, time.thread_time)
    starts = [clock() for clock in clocks]
    result = job()
    wall, cpu, own = (clock() - start for clock, start in zip(clocks, starts, strict=True))
    del result  # Freeing it is no part of the run.
    return own / cpu, min(max(engines.THREADS * wall / cpu - 1, 0) / (engines.THREADS - 1), 1)


def serial(root: Path, chosen: Sequence[Workload], repeats: int) -> str:
    """For each workload: how much of its work more cores would not shorten."""
    rows = []
    for w in chosen:
        samples = []
        for _ in range(repeats + 1):
            run = partial(exports.write, "lakesift") if w.output else engines.run_lakesift
            samples.append(serial_shares(partial(run, root, w, "default")))
            exports.target(root, w).unlink(missing_ok=True)
        shares = map(statistics.median, zip(*samples[1:], strict=True))
        rows.append([f"`{w.name}`", *(f"{share:.1%}" for share in shares)])
    return markdown(["Workload", "On the caller's thread", "With one core busy"], rows)


def kernels(root: Path, chosen: Sequence[Workload], repeats: int) -> str:
    """What the vector kernels gain over their scalar twins, and how fast memory is written."""
    program = Path(__file__).parent.parent / "build/dev/bench/lakesift_kernel_bench"
    return subprocess.check_output([program], text=True)


def layouts(root: Path, chosen: Sequence[Workload], repeats: int) -> str:
    """The logs as they are written by default, and for look-ups."""
    logs = lakesift.open(root / "logs")
    key = logs.take([logs.count() // 3], ["request_id"])["request_id"][0].as_py()
    columns = []
    with tempfile.TemporaryDirectory(dir=root) as folder:
        paths = [Path(folder, name) for name in ("default.parquet", "lookup.parquet")]
        logs.scan().write(paths[0])
        logs.scan().write(paths[1], layout="lookup", bloom="request_id")
        rows = np.random.default_rng(0).integers(logs.count(), size=100)

        def decompressed(path: Path, where: str, value: object) -> int:
            scan = lakesift.scan(path, where=where, params=[value])
            scan.to_arrow()
            return scan.metrics.bytes_decompressed

        def take(path: Path) -> pa.Table:
            return lakesift.open(path).take(rows)

        look_up = partial(decompressed, where="request_id = ?", value=key)
        jobs: list[Callable[[Path], object]] = [look_up, take, stream]
        times = medians([partial(job, path) for path in paths for job in jobs], repeats)
        for path, own in zip(paths, (times[:3], times[3:]), strict=True):
            # A take has no metrics, and decodes the same pages as this.
            sizes = look_up(path), decompressed(path, "_row IN ?", rows)
            columns.append([*(size / 1e6 for size in sizes), *own, path.stat().st_size / 1e6])
    names = ["One key, MB decompressed", "100 rows by number, MB decompressed", "One key, ms"]
    names += ["100 rows by number, ms", "A full scan, ms", "The file, MB"]
    return markdown(
        ["", "Default", "For look-ups", "Ratio"],
        [
            [n, f"{a:.1f}", f"{b:.1f}", f"{a / b:.2f}x"]
            for n, a, b in zip(names, *columns, strict=True)
        ],
    )


def shuffles(root: Path, chosen: Sequence[Workload], repeats: int) -> str:
    """A stream of every row, in order and shuffled."""

    def count(name: str, limit: str | None, seed: int | None) -> int:
        scan = lakesift.scan(root / name, threads=engines.THREADS, memory_limit=limit)
        return sum(map(len, scan.batches(shuffle=seed)))

    rows = []
    for name in ("logs", "orders_zstd.parquet"):
        for limit in ("1GB", None):
            plain, mixed = medians(
                [partial(count, name, limit, seed) for seed in (None, 1)], repeats
            )
            rows.append(
                [
                    f"`{name}`",
                    limit or "Default",
                    f"{plain:.0f}",
                    f"{mixed:.0f}",
                    f"{mixed / plain:.2f}x",
                ]
            )
    return markdown(["Table", "Memory limit", "In order, ms", "Shuffled, ms", "Cost"], rows)


STUDIES = {study.__name__: study for study in (sweep, costs, serial, kernels, layouts, shuffles)}
