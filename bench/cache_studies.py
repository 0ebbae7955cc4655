"""How a table with a cache behaves, apart from the race of series.py. Each study prints a table."""

from __future__ import annotations

import operator
import random
import re
import shutil
import statistics
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial, reduce
from importlib import import_module
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

import engines
import lakesift
import series
from object_server import object_store
from report import markdown
from series import LOGS, ON_FILES, ORDERS, OURS, Engine, Engines, Outcome, Series
from studies import in_own_process
from workloads import Workload


def clients(root: Path, _: Sequence[Workload], repeats: int) -> str:
    """Point look-ups on one table from several threads, each for `repeats` seconds."""
    table = series.preloaded(root, Workload("", "", LOGS))
    ids = pq.read_table(root / LOGS, columns=["request_id"])["request_id"].to_pylist()

    def by_key(row: int) -> pa.Table:
        return table.scan(where="request_id = ?", params=[ids[row]]).to_arrow()

    def client(look_up: Callable[[int], pa.Table], seed: int) -> list[float]:
        rng, times = random.Random(seed), []
        end = time.perf_counter() + repeats
        while (start := time.perf_counter()) < end:
            assert len(look_up(rng.randrange(len(ids)))) == 1
            times.append(1000 * (time.perf_counter() - start))
        return times

    rows = []
    kinds = {"`request_id = ?`": by_key, "`take` of one row": lambda row: table.take([row])}
    for name, look_up in kinds.items():
        for count in (1, 2, 8):
            with ThreadPoolExecutor(count) as pool:
                times = [
                    ms for own in pool.map(partial(client, look_up), range(count)) for ms in own
                ]
            cuts = statistics.quantiles(times, n=100)
            rate = len(times) / repeats
            rows.append([name, count, f"{rate:,.0f}", f"{cuts[49]:.2f}", f"{cuts[98]:.2f}"])
    return markdown(["Look-up", "Clients", "Queries a second", "Median, ms", "p99, ms"], rows)


HELD: list[object] = []


def hold(load: Callable[..., object], *arguments: object) -> None:
    HELD.append(load(*arguments))


def memory(root: Path, _: Sequence[Workload], repeats: int) -> str:
    """What holding a whole table adds to the resident size of a process, in MB."""
    rows = []
    for path in (LOGS, ORDERS):
        w = Workload("", "", path)
        cache = lakesift.Cache(series.CACHE_SIZE)
        series.preloaded(root, w, cache)
        jobs = [
            ("lakesift._table", partial(hold, series.preloaded, root, w)),
            ("polars", partial(hold, series.polars_in_memory, w.files(root))),
            ("duckdb", partial(hold, series.duckdb_in_memory, w.files(root))),
        ]
        sizes = [
            sum(Path(file).stat().st_size for file in w.files(root)) / 1e6,
            cache.stats().bytes / 1e6,
            *(
                in_own_process(partial(import_module, name), job, at_peak=False)
                for name, job in jobs
            ),
        ]
        rows.append([f"`{path}`", *(f"{size:,.0f}" for size in sizes)])
    return markdown(["Table", "Files", "`stats().bytes`", "lakesift", "Polars", "DuckDB"], rows)


def sizes(root: Path, _: Sequence[Workload], repeats: int) -> str:
    """How many times faster than no cache one is that holds a share of what a series reads.

    Nothing is preloaded. The timed queries follow as many others, and all their times are added.
    """
    shares, count = (1.0, 0.5, 0.1), 8 * repeats
    rows = []
    for one in series.make_series(root, 2 * count):
        roomy = lakesift.Cache("100GB")
        table = series.open_table(root, one[0], roomy)
        for w in one:
            series.ask(table, w)
        needed = roomy.stats().bytes
        roomy.clear()
        caches = [None, *(lakesift.Cache(round(share * needed)) for share in shares)]
        tables = [series.open_table(root, one[0], cache) for cache in caches]
        totals = [0.0] * len(tables)
        for number, w in enumerate(one):
            # Whoever goes first brings the file's pages into the processor's cache for the others.
            for index in random.Random(number).sample(range(len(tables)), len(tables)):
                start = time.perf_counter()
                series.ask(tables[index], w)
                totals[index] += (time.perf_counter() - start) * (number >= count)
        ratios = (f"{totals[0] / total:.2f}x" for total in totals[1:])
        without = f"{1000 * totals[0] / count:.1f}"
        rows.append([f"`{one[0].name}`", f"{needed / 1e6:.0f}", without, *ratios])
    header = ["Series", "Working set, MB", "No cache, ms", *(f"{share:.0%}" for share in shares)]
    return markdown(header, rows)


def race(
    root: Path, every: list[Series], rivals: Callable[[Workload], Engines], **options: Any
) -> list[Outcome]:
    outcomes = []
    for group in series.by_table(every):
        first = group[0][0]
        contenders = rivals(first) | {
            (OURS, OURS): partial(series.ask, series.preloaded(root, first))
        }
        outcomes += [Outcome(one[0], series.measure(one, contenders, **options)) for one in group]
    return outcomes


def cached_s3(root: Path, _: Sequence[Workload], repeats: int) -> str:
    """The series through an object store."""
    with object_store(root.parent) as endpoint:
        every = [
            [replace(w, endpoint=endpoint) for w in one]
            for one in series.make_series(root, repeats + 1)
        ]
        return series.tables(race(root, every, lambda _: series.on_files(root)), [ON_FILES])


def converted(root: Path, path: str, suffix: str, write: Callable[[pa.Table, str], object]) -> str:
    """The name of a copy of a table in another format, which is made once."""
    name = f"series-{Path(path).stem}.{suffix}"
    if not (root / name).exists():
        unfinished = root / f"unfinished.{suffix}"
        shutil.rmtree(unfinished, ignore_errors=True)
        write(pq.read_table(root / path), str(unfinished))
        unfinished.rename(root / name)
    return name


def same_count(_: Workload, a: pa.Table, b: pa.Table) -> bool:
    """For formats whose readers choose other types."""
    return bool(a.shape == b.shape)


def in_format(
    root: Path,
    repeats: int,
    suffix: str,
    write: Callable[[pa.Table, str], object],
    rivals: dict[str, Engine],
) -> str:
    every = [
        [replace(w, path=converted(root, w.path, suffix, write)) for w in one]
        for one in series.make_series(root, repeats + 1)
    ]
    named = {(ON_FILES, name): engine for name, engine in rivals.items()}
    return series.tables(race(root, every, lambda _: named, agree=same_count), [ON_FILES])


def cached_csv(root: Path, _: Sequence[Workload], repeats: int) -> str:
    """The series on CSV copies, without the nested columns."""
    import polars as pl
    import pyarrow.csv

    def write(rows: pa.Table, path: str) -> None:
        flat = [field.name for field in rows.schema if not pa.types.is_nested(field.type)]
        pyarrow.csv.write_csv(rows.select(flat), path)

    # Guessing which columns hold times would take Polars longer than reading them.
    times = {
        name: kind
        for path in (LOGS, ORDERS)
        for name, kind in pl.scan_parquet(root / path).collect_schema().items()
        if kind.is_temporal()
    }

    def polars(w: Workload) -> pa.Table:
        names = pl.scan_csv(root / w.path, infer_schema=False).collect_schema()
        own = {name: kind for name, kind in times.items() if name in names}
        frame = pl.scan_csv(root / w.path, schema_overrides=own, infer_schema_length=2000)
        if w.rows:
            frame = frame.with_row_index().filter(pl.col("index").is_in(w.rows)).drop("index")
        else:
            frame = frame.filter(engines.polars_predicate(w)).select(w.columns or pl.all())
        return frame.collect(engine="streaming").to_arrow(compat_level=pl.CompatLevel.newest())

    def duckdb(w: Workload) -> pa.Table | None:
        return None if w.rows else engines.run_duckdb(root, w, "relation")

    return in_format(root, repeats, "csv", write, {"polars": polars, "duckdb": duckdb})


def cached_orc(root: Path, _: Sequence[Workload], repeats: int) -> str:
    """The series on ORC copies, which only pyarrow reads."""
    import pyarrow.orc

    def write(rows: pa.Table, path: str) -> None:
        pyarrow.orc.write_table(rows, path, compression="zstd")

    def pyarrow_in(mode: str, w: Workload) -> pa.Table | None:
        return None if w.rows and mode != "dataset" else engines.run_pyarrow(root, w, mode)

    rivals: dict[str, Engine] = {
        f"pyarrow {m}": partial(pyarrow_in, m) for m in ("dataset", "by-hand")
    }
    return in_format(root, repeats, "orc", write, rivals)


def lance_and_vortex(root: Path, _: Sequence[Workload], repeats: int) -> str:
    """The series beside two formats that are made for such reads, held open, without indexes."""
    import lance
    import vortex
    import vortex.expr

    def in_lance(path: str) -> Engine:
        dataset = lance.dataset(root / converted(root, path, "lance", lance.write_dataset))

        def answer(w: Workload) -> pa.Table:
            if w.rows:
                return dataset.take(list(w.rows))
            return dataset.to_table(w.columns and list(w.columns), filter=lance_filter(w))

        return answer

    def lance_filter(w: Workload) -> str:
        # It compares a decimal column only with a constant of the same type.
        return re.sub(r"\b\d+\.\d\d\b(?!\d)", r"DECIMAL(15,2) '\g<0>'", w.where or "")

    def in_vortex(path: str) -> Engine:
        file = vortex.open(str(root / converted(root, path, "vortex", vortex.io.write)))
        schema = pq.read_schema(Workload("", "", path).files(root)[0])

        def term(name: str, op: str, value: Any) -> Any:
            column, kind = vortex.expr.column(name), schema.field(name).type
            if op == "LIKE":
                return vortex.expr.like(column, value)
            if op == "IN":
                return reduce(operator.or_, (term(name, "=", one) for one in value))
            constant = vortex.array(pa.array([value], kind)).scalar_at(0)
            return engines.COMPARISONS[op](column, vortex.expr.literal(constant.dtype, constant))

        def answer(w: Workload) -> pa.Table:
            if w.rows:
                return (
                    file.scan(indices=vortex.array(pa.array(w.rows, pa.uint64())))
                    .to_arrow()
                    .read_all()
                )
            where = reduce(operator.and_, (term(*parts) for parts in engines.terms(w)))
            return file.scan(w.columns and list(w.columns), expr=where).to_arrow().read_all()

        return answer

    def rivals(w: Workload) -> Engines:
        return {("Lance", "lance"): in_lance(w.path), ("Vortex", "vortex"): in_vortex(w.path)}

    every = series.make_series(root, repeats + 1)
    return series.tables(race(root, every, rivals, agree=same_count), ["Lance", "Vortex"])


CACHE_STUDIES = {
    study.__name__: study
    for study in (clients, memory, sizes, cached_s3, cached_csv, cached_orc, lance_and_vortex)
}
