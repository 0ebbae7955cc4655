"""Series of queries on a table that stays open, as a service or a notebook asks them.

No literal repeats and an engine answers each query once, so remembering results gains nothing.
lakesift has a preloaded cache. The peers read the files in their best mode, DuckDB also with its
own caches. The engines `in memory` hold the whole table decoded.
"""

from __future__ import annotations

import random
import statistics
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import engines
import lakesift
from answers import same_rows
from report import Ratios, markdown
from workloads import Workload

LOGS, ORDERS = "logs", "orders_zstd.parquet"
CACHE_SIZE = "1GB"
QUERIES = 8  # The first of a series is not timed: it shows which modes are hopeless.
OURS, ON_FILES, IN_MEMORY = "lakesift", "on the files", "in memory"

Series = list[Workload]
Engine = Callable[[Workload], "pa.Table | None"]
Engines = dict[tuple[str, str], Engine]  # By family and name.
Best = dict[str, tuple[float, str]]  # By family: the median ms and the name of its fastest engine.


def make_series(root: Path, queries: int = QUERIES, seed: int = 0) -> list[Series]:
    """Those of one table follow each other. Literals come from the data, so none finds nothing."""
    rng = random.Random(seed)
    logs = pq.read_table(root / LOGS, columns=["ts", "request_id", "country", "url"])
    parts = pq.read_table(root / ORDERS, columns=["l_partkey"])["l_partkey"]
    tally = pc.value_counts(logs["country"]).to_pylist()
    rare = [entry["values"] for entry in tally if entry["counts"] < len(logs) // 400]
    clicked = logs["url"].filter(pc.match_substring(logs["url"], "&click="))
    brief = ("ts", "user_id", "country", "url")

    def one_of(values: pa.ChunkedArray) -> Any:
        return values[rng.randrange(len(values))].as_py()

    def positions(count: int) -> tuple[int, ...]:
        return tuple(sorted(rng.sample(range(count), 100)))

    def one_round() -> Iterator[Workload]:
        on_logs = partial(Workload, kind="warm", path=LOGS)
        yield on_logs("warm_needle", where=f"request_id = '{one_of(logs['request_id'])}'")
        key = rng.randrange(9_990)
        yield on_logs("warm_scatter", where=f"sample_key >= {key} AND sample_key < {key + 10}")
        start = one_of(logs["ts"])
        end = start + timedelta(minutes=10)
        yield on_logs("warm_minutes", where=f"ts >= TIMESTAMP '{start}' AND ts < TIMESTAMP '{end}'")
        yield on_logs("warm_like", columns=brief, where=f"url LIKE '%{one_of(clicked)[-11:-1]}%'")
        yield on_logs("warm_in", columns=brief, where=f"country IN {tuple(rng.sample(rare, 3))}")
        yield Workload("warm_take_logs", "warm take", LOGS, rows=positions(len(logs)))

        year, month, cents = rng.randint(1993, 1996), rng.randint(1, 9), rng.randint(1, 7)
        q6 = (
            f"l_shipdate >= DATE '{year}-0{month}-01' "
            f"AND l_shipdate < DATE '{year + 1}-0{month}-01' "
            f"AND l_discount >= 0.0{cents} AND l_discount <= 0.0{cents + 2} "
            f"AND l_quantity < {rng.randint(20, 28)}.00"
        )
        yield Workload("warm_q6", "warm", ORDERS, ("l_extendedprice", "l_discount"), q6)
        yield Workload("warm_part", "warm", ORDERS, where=f"l_partkey = {one_of(parts)}")
        yield Workload("warm_take_orders", "warm take", ORDERS, rows=positions(len(parts)))

    return list(map(list, zip(*(one_round() for _ in range(queries)), strict=True)))


def by_table(every: Iterable[Series]) -> Iterator[list[Series]]:
    return (list(group) for _, group in groupby(every, lambda series: series[0].path))


def open_table(root: Path, w: Workload, cache: lakesift.Cache | None) -> lakesift.Table:
    return lakesift.open(w.sources(root), storage_options=engines.storage_options(w), cache=cache)


def preloaded(root: Path, w: Workload, cache: lakesift.Cache | None = None) -> lakesift.Table:
    table = open_table(root, w, cache or lakesift.Cache(CACHE_SIZE))
    table.preload(threads=engines.THREADS)
    return table


def ask(table: lakesift.Table, w: Workload) -> pa.Table:
    if w.rows:
        return table.take(w.rows, threads=engines.THREADS)
    return table.scan(w.columns, w.where, threads=engines.THREADS).to_arrow()


def on_files(root: Path) -> Engines:
    caching = engines.connect_duckdb()
    caching.execute("SET enable_external_file_cache = true; SET parquet_metadata_cache = true")

    def duckdb_with_caches(w: Workload) -> pa.Table | None:
        if w.rows or w.endpoint:
            return None
        return caching.sql(engines.sql(w, f"read_parquet({w.files(root)})")).to_arrow_table()

    return {
        (ON_FILES, f"{peer} {mode}"): partial(engines.run, peer, root, mode=mode)
        for peer, (_, modes) in engines.PEERS.items()
        for mode in modes
    } | {(ON_FILES, "duckdb cached"): duckdb_with_caches}


def polars_in_memory(files: Sequence[str]) -> Engine:
    import polars as pl

    frame = pl.read_parquet(list(files))

    def answer(w: Workload) -> pa.Table:
        if w.rows:
            found = frame[list(w.rows)]
        else:
            wanted = frame.lazy().filter(engines.polars_predicate(w))
            found = wanted.select(w.columns or pl.all()).collect()
        return found.to_arrow(compat_level=pl.CompatLevel.newest())

    return answer


def duckdb_in_memory(files: Sequence[str]) -> Engine:
    connection = engines.connect_duckdb()
    connection.execute("SET preserve_insertion_order = true")  # Its zone maps need that.
    connection.execute(f"CREATE TABLE t AS FROM read_parquet({list(files)})")
    return lambda w: None if w.rows else connection.sql(engines.sql(w, "t")).to_arrow_table()


def measure(
    series: Series,
    contenders: Engines,
    agree: Callable[[Workload, pa.Table, pa.Table], bool] = same_rows,
) -> Best:
    """The engines take turns at each query. Raises if two of them disagree."""

    def one_round(w: Workload, names: Iterable[tuple[str, str]]) -> dict[tuple[str, str], float]:
        times, expected = {}, None
        for name in names:
            start = time.perf_counter()
            rows = contenders[name](w)
            if rows is None:
                continue
            times[name] = 1000 * (time.perf_counter() - start)
            expected = rows if expected is None else expected
            if not len(rows) or not agree(w, expected, rows):
                raise AssertionError(f"{w.name}: {name} gives no rows or other rows for {w.where}")
        return times

    trial = one_round(series[0], contenders)
    fastest = min((ms for (family, _), ms in trial.items() if family == ON_FILES), default=0)
    names = [name for name, ms in trial.items() if name[0] != ON_FILES or ms < 2 * fastest + 200]
    rounds = [one_round(w, names) for w in series[1:]]
    best: Best = {}
    for family, name in names:
        result = statistics.median(times[family, name] for times in rounds), name
        best[family] = min(best.get(family, result), result)
    return best


@dataclass(frozen=True)
class Outcome:
    first: Workload
    best: Best

    def ratio(self, family: str) -> float:
        return self.best[family][0] / self.best[OURS][0]


def tables(outcomes: Sequence[Outcome], families: Sequence[str]) -> str:
    """Each series beside the fastest of each family, and the geometric means of the ratios."""
    rows = []
    for outcome in outcomes:
        row = [f"`{outcome.first.name}`", f"{outcome.best[OURS][0]:.2f}"]
        for family in families:
            ms, name = outcome.best[family]
            row += [f"{name.split()[0]}, {ms:.1f}", f"{outcome.ratio(family):.1f}x"]
        rows.append(row)
    for label, kind in (("**Filters**", "warm"), ("**Takes**", "warm take")):
        if own := [outcome for outcome in outcomes if outcome.first.kind == kind]:
            means = (statistics.geometric_mean(one.ratio(f) for one in own) for f in families)
            rows.append([label, "", *(cell for mean in means for cell in ("", f"**{mean:.1f}x**"))])
    header = (cell for f in families for cell in (f"{f[0].upper()}{f[1:]}, ms", "Ratio"))
    return markdown(["Series", "lakesift, ms", *header], rows)


def race(root: Path, chosen: Iterable[Series]) -> list[Outcome]:
    outcomes = []
    for group in by_table(chosen):
        files = group[0][0].files(root)
        contenders: Engines = {
            **on_files(root),
            (IN_MEMORY, "polars"): polars_in_memory(files),
            (IN_MEMORY, "duckdb"): duckdb_in_memory(files),
            (OURS, OURS): partial(ask, preloaded(root, group[0][0])),
        }
        outcomes += [Outcome(series[0], measure(series, contenders)) for series in group]
    return outcomes


def ratios(outcomes: Sequence[Outcome]) -> Ratios:
    return {
        f"{label}, {family}": [outcome.ratio(family) for outcome in own]
        for family in (ON_FILES, IN_MEMORY)
        for label, kind in (("filters", "warm"), ("takes", "warm take"))
        if (own := [outcome for outcome in outcomes if outcome.first.kind == kind])
    }
