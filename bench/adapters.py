"""Ten queries in Polars and in DuckDB, with their own Parquet readers and through lakesift."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

import engines
import lakesift
from report import markdown
from studies import medians
from workloads import Workload

BRIEF = ("ts", "user_id", "country", "url")


@dataclass(frozen=True)
class Query:
    """`options` go to the adapter of an engine that is in `unpushed`, in place of the query."""

    name: str
    sql: str
    frame: Callable[[Any], Any]
    unpushed: tuple[str, ...] = ()
    options: Callable[[], Mapping[str, Any]] = dict


def queries(files: list[str], duckdb: Any) -> list[Query]:
    import polars as pl

    col = pl.col
    total = sum(pq.read_metadata(file).num_rows for file in files)
    day = pq.read_table(files[len(files) // 2], columns=["ts", "request_id"])
    hit = day.slice(len(day) * 5 // 9, 1).to_pylist()[0]
    start, end = hit["ts"], hit["ts"] + timedelta(minutes=10)
    keys = day.select(["request_id"]).take(list(range(0, len(day), len(day) // 20)))
    duckdb.from_arrow(keys).create("wanted")
    wanted = pl.DataFrame(keys)["request_id"].implode()

    def where(
        name: str, condition: str, predicate: Any, *unpushed: str, columns: Sequence[str] = BRIEF
    ) -> Query:
        return Query(
            name,
            f"SELECT {', '.join(columns)} FROM logs WHERE {condition}",
            lambda logs: logs.filter(predicate).select(columns),
            unpushed,
            lambda: {"columns": columns, "where": condition},
        )

    def whole_rows(name: str, condition: str, predicate: Any) -> Query:
        return Query(name, f"FROM logs WHERE {condition}", lambda logs: logs.filter(predicate))

    return [
        whole_rows(
            "One key",
            f"request_id = '{hit['request_id']}'",
            col("request_id") == hit["request_id"],
        ),
        whole_rows(
            "Ten minutes",
            f"ts >= '{start}' AND ts < '{end}'",
            col("ts").is_between(start, end, closed="left"),
        ),
        whole_rows("0.1% of rows, scattered", "sample_key < 10", col("sample_key") < 10),
        where("A list", "country IN ('NZ', 'IE', 'IS')", col("country").is_in(["NZ", "IE", "IS"])),
        where(
            "Arithmetic",
            "bytes_sent / (latency_ms + 1) > 20000",
            col("bytes_sent") / (col("latency_ms") + 1) > 20000,
            "DuckDB",
            columns=("ts", "bytes_sent", "latency_ms"),
        ),
        where(
            "Parts of a time",
            f"day(ts) = {start.day} AND hour(ts) = 3",
            (col("ts").dt.day() == start.day) & (col("ts").dt.hour() == 3),
            "DuckDB",
        ),
        where(
            "`LIKE '%google%'`",
            "url LIKE '%google%'",
            col("url").str.contains("google", literal=True),
            "DuckDB",
        ),
        Query(
            "`IN (subquery)`, or `is_in` a Series",
            "FROM logs WHERE request_id IN (FROM wanted)",
            lambda logs: logs.filter(col("request_id").is_in(wanted)),
            ("DuckDB",),
            lambda: {
                "where": "request_id IN ?",
                "params": [[key for (key,) in duckdb.sql("FROM wanted").fetchall()]],
            },
        ),
        Query(
            "`ORDER BY ts DESC LIMIT 10`",
            "FROM logs ORDER BY ts DESC LIMIT 10",
            lambda logs: logs.sort("ts", descending=True).head(10),
            ("Polars", "DuckDB"),
            lambda: {"order_by": "ts DESC", "limit": 10},
        ),
        Query(
            "The last 10 rows",
            f"FROM logs LIMIT 10 OFFSET {total - 10}",
            lambda logs: logs.tail(10),
            ("DuckDB",),
            lambda: {"source": lakesift.open(files).take(range(total - 10, total))},
        ),
    ]


def in_polars(files: list[str], query: Query, way: str) -> pa.Table:
    import polars as pl

    from lakesift.polars import scan_lakesift

    if way == "options":
        frame = scan_lakesift(**{"source": files, **query.options()})
    else:
        frame = query.frame(pl.scan_parquet(files) if way == "alone" else scan_lakesift(files))
    return frame.collect().to_arrow(compat_level=pl.CompatLevel.newest())


def in_duckdb(duckdb: Any, files: list[str], query: Query, way: str) -> pa.Table:
    from lakesift.duckdb import read_lakesift

    if way == "options":
        return read_lakesift(
            connection=duckdb, **{"source": files, **query.options()}
        ).to_arrow_table()
    if way == "alone":
        return duckdb.sql(
            query.sql.replace("FROM logs", f"FROM read_parquet({files})")
        ).to_arrow_table()
    logs = read_lakesift(files, duckdb)
    return logs.query("logs", query.sql).to_arrow_table()


def adapters(root: Path, _: Sequence[Workload], repeats: int) -> str:
    """Every run opens the files afresh. Fails if an engine's answers differ."""
    files = Workload("", "", "logs").files(root)
    duckdb = engines.connect_duckdb()
    duckdb.execute("SET preserve_insertion_order = true")  # For OFFSET.
    runners = {"Polars": partial(in_polars, files), "DuckDB": partial(in_duckdb, duckdb, files)}
    rows = []
    for query in queries(files, duckdb):
        row = [query.name]
        for engine, run in runners.items():
            is_pushed = engine not in query.unpushed
            jobs = [
                partial(run, query, way) for way in ("alone", "query" if is_pushed else "options")
            ]
            theirs, ours = (sorted(job()["ts"].to_pylist()) for job in jobs)
            if not theirs or theirs != ours:
                raise AssertionError(f"{engine} gives other rows, or none, for: {query.name}")
            alone, through = medians(jobs, repeats)
            row += [
                f"{alone:.0f}",
                f"{through:.0f}",
                f"{alone / through:.2f}x{'' if is_pushed else ' †'}",
            ]
        rows.append(row)
    header = [
        "Query",
        *(cell for name in runners for cell in (f"{name}, ms", "With lakesift", "Gain")),
    ]
    return markdown(header, rows)
