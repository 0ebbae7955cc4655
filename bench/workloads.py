"""The benchmark's workloads."""

from __future__ import annotations

import random
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

import pyarrow.compute as pc
import pyarrow.parquet as pq

from datasets import ACCOUNTS

# These are made by copies.py.
DAY = "day.jsonl"
DAY_FIRST_ORDERS = "orders_day_first.csv"
LINEITEM = "tpch/lineitem.parquet"


@dataclass(frozen=True)
class Workload:
    name: str
    kind: str  # The class, such as selective or topn.
    path: str  # Relative to DIR: a file, a directory of Parquet files, or a Paimon table.
    columns: tuple[str, ...] | None = None  # None is every column.
    where: str | None = (
        None  # SQL: `column operator literal` terms joined by AND, unless free_form.
    )
    order_by: str | None = None  # SQL; the keys are unique together and never null.
    limit: int | None = None
    rows: tuple[int, ...] | None = None  # Ascending positions, counted across files(root).
    endpoint: str | None = None  # Of an S3 server whose bucket is the data's folder.
    output: str | None = None  # "csv" or "jsonl": the rows end in such a file, and not in a table.

    by: tuple[str, ...] = ()  # Makes it a summary, whose aggregates are the columns.

    @property
    def is_free_form(self) -> bool:
        return self.kind in ("expressions", "list")

    def files(self, root: Path) -> list[str]:
        path = root / self.path
        is_folder = path.is_dir() and self.kind != "paimon"
        return sorted(map(str, path.glob("*.parquet"))) if is_folder else [str(path)]

    def sources(self, root: Path) -> list[str]:
        """The files as an engine is to read them."""
        files = self.files(root)
        return (
            [f"s3://{Path(f).relative_to(root.parent)}" for f in files] if self.endpoint else files
        )

    @property
    def format(self) -> str:
        if self.path.startswith(DAY):
            return "json"
        return "paimon" if self.kind == "paimon" else Path(self.path).suffix[1:] or "parquet"


def remote_twins(local: list[Workload], endpoint: str) -> list[Workload]:
    """The selective, top-N and take workloads, read through an object store."""
    return [
        replace(w, name=f"s3_{w.name}", kind=f"remote {w.kind}", endpoint=endpoint)
        for w in local
        if w.kind in ("selective", "topn", "take")
    ]


def other_writers(local: list[Workload]) -> list[Workload]:
    """The selective workloads on DuckDB's and Polars's files, and those on orders on TPC-H."""
    selective = [w for w in local if w.kind == "selective"]
    return [
        replace(w, name=f"{writer}_{w.name}", kind=f"by {writer}", path=f"{writer}/{w.path}")
        for writer in ("duckdb", "polars")
        for w in selective
    ] + [
        replace(w, name=f"tpch_{w.name}", kind="by tpchgen", path=LINEITEM)
        for w in selective
        if w.path.startswith("orders")
    ]


def on_text(local: list[Workload]) -> list[Workload]:
    where = {w.name: w.where for w in local}
    return [
        Workload("csv_filter", "text", "orders.csv", where=where["scatter_1pct"]),
        Workload("csv_dates", "text", DAY_FIRST_ORDERS),
        Workload("jsonl_full", "text", DAY),
        Workload("jsonl_filter", "text", DAY, ("ts", "user_id", "url"), "status >= 400"),
        Workload("jsonl_gz_needle", "text", f"{DAY}.gz", where=where["needle_bloom"]),
    ]


def workloads(root: Path) -> list[Workload]:
    """Literals come from the data, so no result is empty at any seed or scale."""
    snappy, zstd, logs = "orders_snappy.parquet", "orders_zstd.parquet", "logs"
    log_files = sorted((root / logs).glob("*.parquet"))
    log_rows = sum(pq.read_metadata(file).num_rows for file in log_files)
    day = pq.read_table(log_files[len(log_files) // 2], columns=["ts", "request_id"])
    hit = day.slice(len(day) * 5 // 9, 1).to_pylist()[0]
    keys = pq.read_table(root / zstd, columns=["l_partkey"])["l_partkey"]
    order_rows = len(keys)

    def sample(population: int) -> tuple[int, ...]:
        return tuple(sorted(random.Random(0).sample(range(population), 100)))

    q6 = (
        "l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01' "
        "AND l_discount >= 0.05 AND l_discount <= 0.07 AND l_quantity < 24.00"
    )
    revenue = ("l_extendedprice", "l_discount")
    brief = ("ts", "user_id", "country", "url")
    end = hit["ts"] + timedelta(minutes=10)
    minutes = f"ts >= TIMESTAMP '{hit['ts']}' AND ts < TIMESTAMP '{end}'"
    google = "url LIKE '%google%'"
    by_price = "l_extendedprice DESC, l_orderkey, l_linenumber"
    one_percent = f"l_partkey <= {pc.max(keys).as_py() // 100}"
    newest = pc.max(pq.read_table(log_files[-1], columns=["ts"])["ts"]).as_py()
    last_hour = f"ts > TIMESTAMP '{newest}' - INTERVAL '1 hour' AND status >= 400"
    night = (
        f"date_trunc('day', ts) = TIMESTAMP '{hit['ts'].date()} 00:00:00' "
        "AND date_part('hour', ts) < 2"
    )
    throughput = "CAST(bytes_sent AS DOUBLE) / (latency_ms + 1) > 20000"
    banner = "upper(left(split_part(url, 'utm_source=', 2), 6)) = 'BANNER'"
    stale = "(detail ->> '$.cache.result') = 'stale'"
    count = "count(*) AS n"
    hourly = (count, "avg(latency_ms) AS mean", "max(bytes_sent) AS largest")
    users = ("count(DISTINCT user_id) AS n",)
    last_order = pc.max(pq.read_table(root / zstd, columns=["l_orderkey"])["l_orderkey"]).as_py()
    ids = random.Random(0).sample(range(last_order), min(50_000, last_order))
    listed = f"l_orderkey IN ({', '.join(map(str, ids))})"
    return [
        Workload("q6", "selective", snappy, revenue, q6),
        Workload("needle_bloom", "selective", logs, where=f"request_id = '{hit['request_id']}'"),
        Workload("needle_plain", "selective", zstd, where=f"l_partkey = {keys[order_rows // 2]}"),
        Workload("scatter_0.1pct", "selective", logs, where="sample_key < 10"),
        Workload("scatter_1pct", "selective", snappy, where=one_percent),
        Workload("time_range", "selective", logs, where=minutes),
        Workload("like_url", "selective", logs, brief, google),
        Workload("in_list", "selective", logs, brief, "country IN ('NZ', 'IE', 'IS')"),
        Workload("top_latest", "topn", logs, order_by="ts DESC, request_id", limit=100),
        Workload("top_price", "topn", zstd, order_by=by_price, limit=100),
        Workload("top_like", "topn", logs, where=google, order_by="ts, request_id", limit=10),
        Workload("take_orders", "take", zstd, rows=sample(order_rows)),
        Workload("take_logs", "take", logs, rows=sample(log_rows)),
        Workload("wide_3", "footer", "wide.parquet", ("id", "f1000", "f1997")),
        Workload("full_snappy", "full", snappy),
        Workload("full_zstd", "full", zstd),
        Workload("half", "full", snappy, where="l_quantity <= 25.00"),
        Workload("orc_full", "orc", "orders.orc"),
        Workload("orc_q6", "orc", "orders.orc", revenue, q6),
        Workload("csv_full", "csv", "orders.csv"),
        Workload("last_hour", "expressions", logs, brief, last_hour),
        Workload("night_of_day", "expressions", logs, brief, night),
        Workload("throughput", "expressions", logs, ("ts", "bytes_sent", "latency_ms"), throughput),
        Workload("url_part", "expressions", logs, ("ts", "url"), banner),
        Workload("json_field", "expressions", "json_logs", ("ts", "status"), stale),
        Workload("by_status", "expressions", logs, (count,), "status >= 400", by=("status",)),
        Workload("by_hour", "expressions", logs, hourly, by=("date_trunc('hour', ts) AS h",)),
        Workload("users_by_country", "expressions", logs, users, by=("country",)),
        Workload("in_50k", "list", zstd, ("l_orderkey", "l_quantity"), listed),
        Workload("to_csv", "output", logs, output="csv"),
        Workload("to_jsonl", "output", logs, output="jsonl"),
        Workload("paimon_full", "paimon", ACCOUNTS),
        Workload("paimon_key", "paimon", ACCOUNTS, where=f"id = {order_rows // 3}"),
        Workload("paimon_value", "paimon", ACCOUNTS, where="balance < 10000"),
    ]
