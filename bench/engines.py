"""The fastest known ways to run a workload on each engine.

Every run opens the files afresh and ends in a pyarrow Table. BENCH_THREADS sets the thread count
(2 by default); import this module before polars.
"""

from __future__ import annotations

import operator
import os
import re
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal
from functools import cache, reduce
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import paimon_peer
import polars_forms
from workloads import DAY_FIRST_ORDERS, Workload

THREADS = int(os.environ.get("BENCH_THREADS", "2"))
os.environ["POLARS_MAX_THREADS"] = os.environ["TOKIO_WORKER_THREADS"] = str(THREADS)
pa.set_cpu_count(THREADS)

# Waiting for an object store takes no core, so every engine may have this many requests under way.
WAITERS = 32
os.environ["POLARS_CONCURRENCY_BUDGET"] = str(4 * WAITERS)
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
pa.set_io_thread_count(WAITERS)


def storage_options(w: Workload) -> dict[str, str] | None:
    keys = {
        "aws_access_key_id": "bench",
        "aws_secret_access_key": "bench",
        "aws_region": "us-east-1",
    }
    return (
        {**keys, "aws_endpoint_url": w.endpoint, "aws_allow_http": "true"} if w.endpoint else None
    )


@cache
def arrow_filesystem(endpoint: str) -> Any:
    from pyarrow.fs import S3FileSystem

    return S3FileSystem(endpoint_override=endpoint, anonymous=True, region="us-east-1")


# The SQL text, for the peers that want expression objects.

COMPARISONS = {
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def literal(text: str) -> Any:
    if text.startswith("("):
        return [literal(item) for item in text[1:-1].split(", ")]
    if quoted := re.fullmatch(r"(\w*) ?'(.*)'", text):
        parse: dict[str, Callable[[str], Any]] = {
            "": str,
            "DATE": date.fromisoformat,
            "TIMESTAMP": datetime.fromisoformat,
        }
        return parse[quoted[1]](quoted[2])
    return Decimal(text) if "." in text else int(text)


def terms(w: Workload) -> list[tuple[str, str, Any]]:
    parts = (term.split(" ", 2) for term in w.where.split(" AND ")) if w.where else ()
    return [(column, op, literal(text)) for column, op, text in parts]


def sort_keys(w: Workload) -> list[tuple[str, str]]:
    keys = w.order_by.split(", ") if w.order_by else ()
    return [(k.split()[0], "descending" if k.endswith(" DESC") else "ascending") for k in keys]


def predicate(w: Workload, field: Callable[[str], Any], contains: Any, is_in: Any) -> Any:
    ops: dict[str, Any] = {
        **COMPARISONS,
        "IN": is_in,
        "LIKE": lambda c, text: contains(c, text.strip("%")),
    }
    parts = [ops[op](field(column), value) for column, op, value in terms(w)]
    return reduce(operator.and_, parts) if parts else None


def sql(w: Workload, source: str) -> str:
    groups = ", ".join(str(position + 1) for position in range(len(w.by)))
    clauses = {"WHERE": w.where, "GROUP BY": groups, "ORDER BY": w.order_by, "LIMIT": w.limit}
    tail = "".join(f" {word} {text}" for word, text in clauses.items() if text)
    return f"SELECT {', '.join((*w.by, *(w.columns or '*')))} FROM {source}{tail}"


def split_rows(rows: Iterable[int], sizes: Iterable[int]) -> Iterator[list[int]]:
    """Turn positions in a whole into positions within each of its consecutive pieces."""
    start = 0
    for size in sizes:
        yield [row - start for row in rows if start <= row < start + size]
        start += size


# The engines. Each returns None where the mode does not apply to the workload.


def run_pyarrow(root: Path, w: Workload, mode: str) -> pa.Table | None:
    import pyarrow.csv
    import pyarrow.dataset as ds
    import pyarrow.json
    import pyarrow.orc

    # Its CSV reader has no format for dates.
    if w.is_free_form or w.path == DAY_FIRST_ORDERS:
        return None
    files = [source.removeprefix("s3://") for source in w.sources(root)]
    columns = list(w.columns) if w.columns else None
    filesystem = arrow_filesystem(w.endpoint) if w.endpoint else None
    threads = WAITERS if w.endpoint else THREADS
    where = predicate(w, pc.field, pc.match_substring, pc.Expression.isin)
    if mode == "dataset":
        dataset = ds.dataset(files, format=w.format, filesystem=filesystem)
        if w.rows:
            return dataset.take(list(w.rows), columns=columns)
        return top(w, dataset.to_table(columns=columns, filter=where))
    if w.format in ("csv", "json"):
        read_text = pyarrow.csv.read_csv if w.format == "csv" else pyarrow.json.read_json
        table = read_text(files[0] if w.path.endswith(".gz") else pa.memory_map(files[0]))
        return (table if where is None else table.filter(where)).select(
            columns or table.column_names
        )
    needed = sorted({term[0] for term in terms(w)} | {key[0] for key in sort_keys(w)})
    if w.format == "orc":

        def stripe(index: int) -> pa.Table:
            names = columns and sorted({*columns, *needed})
            table = pa.table(pyarrow.orc.ORCFile(files[0]).read_stripe(index, names))
            return (
                table
                if where is None
                else table.filter(where).select(columns or table.column_names)
            )

        return pa.concat_tables(in_threads(stripe, range(pyarrow.orc.ORCFile(files[0]).nstripes)))
    if not needed and not w.rows:
        return pa.concat_tables(pq.ParquetFile(f, memory_map=True).read(columns) for f in files)

    # By hand: find the rows from the key columns, then read only the row groups holding one.
    fragments = ds.dataset(files, filesystem=filesystem).get_fragments()
    by_file = in_threads(lambda fragment: fragment.split_by_row_group(where), fragments, threads)
    groups = [group for of_file in by_file for group in of_file]
    sizes = [group.row_groups[0].num_rows for group in groups]

    def read(index: int, names: list[str] | None) -> pa.Table:
        group = groups[index]
        access = (
            {"filesystem": filesystem, "pre_buffer": True} if filesystem else {"memory_map": True}
        )
        file = pq.ParquetFile(group.path, metadata=group.metadata, **access)
        return file.read_row_group(group.row_groups[0].id, names)

    def find(index: int) -> pa.Table:
        keys = read(index, needed)
        keys = keys.append_column("row", pa.array(np.arange(len(keys))))
        keys = top(w, keys if where is None else keys.filter(where))
        return keys.append_column("group", pa.repeat(index, len(keys)))

    if w.rows:
        wanted = list(split_rows(w.rows, sizes))
    else:
        found = top(w, pa.concat_tables(in_threads(find, range(len(groups)), threads)))
        wanted = [found["row"].filter(pc.equal(found["group"], i)) for i in range(len(groups))]
    hits = [index for index, rows in enumerate(wanted) if len(rows)]
    return top(
        w, pa.concat_tables(in_threads(lambda i: read(i, columns).take(wanted[i]), hits, threads))
    )


def top(w: Workload, table: pa.Table) -> pa.Table:
    if not w.order_by or not len(table):
        return table
    return table.take(pc.select_k_unstable(table, w.limit, sort_keys(w)))


def in_threads(
    function: Callable[[Any], Any], items: Iterable[Any], threads: int = THREADS
) -> list[Any]:
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, items))


def connect_duckdb() -> Any:
    import duckdb

    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "enable_external_file_cache": False,
            "preserve_insertion_order": False,
            "threads": THREADS,
        }
    )
    connection.execute("SET enable_progress_bar = false")
    return connection


@cache
def duckdb_connection(mode: str) -> Any:
    connection = connect_duckdb()
    connection.execute(f"SET late_materialization_max_rows = {1000 if mode == 'late' else 0}")
    return connection


def run_duckdb(root: Path, w: Workload, mode: str) -> pa.Table | None:
    # Its S3 reader is an extension that would have to be downloaded.
    if w.format == "orc" or w.endpoint or (mode == "late" and not w.order_by):
        return None
    files = w.files(root)
    query = sql(w, f"read_{w.format}({files})")
    if w.rows:
        pieces = split_rows(w.rows, (pq.read_metadata(file).num_rows for file in files))
        query = " UNION ALL ".join(
            f"{sql(w, f'read_parquet({file!r})')} WHERE file_row_number IN {rows}"
            for file, rows in zip(files, pieces, strict=True)
            if rows
        )
    connection = duckdb_connection(mode)
    return (
        connection.sql(query).to_arrow_table()
        if mode == "relation"
        else _executed(connection, query)
    )


def _executed(connection: Any, query: str) -> pa.Table:
    """sql() converts a large result to Arrow in parallel; execute() starts sooner."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Arrow output on a DB-API result")
        return connection.execute(query).to_arrow_table()


def polars_predicate(w: Workload) -> Any:
    import polars as pl

    return predicate(w, pl.col, lambda c, text: c.str.contains(text, literal=True), pl.Expr.is_in)


def run_polars(root: Path, w: Workload, mode: str) -> pa.Table | None:
    import polars as pl

    if w.format == "orc" or (mode == "prefiltered" and not (w.where or w.rows)):
        return None
    files = w.files(root)
    if w.format == "csv":
        read = pl.read_csv if mode == "in-memory" else pl.scan_csv
        frame = read(files[0], try_parse_dates=True).lazy()
    elif w.format == "json":
        frame = pl.scan_ndjson(files[0])
    else:
        frame = pl.scan_parquet(
            w.sources(root),
            parallel="prefiltered" if mode == "prefiltered" else "auto",
            storage_options=storage_options(w),
        )
    if w.rows:
        # Unless the filter also names a stored column, every row is decoded: name the smallest.
        group = pq.read_metadata(files[0]).row_group(0)
        chunks = map(group.column, range(group.num_columns))
        small = pl.col(min(chunks, key=lambda c: c.total_uncompressed_size).path_in_schema)
        chosen = pl.col("index").is_in(pl.Series(w.rows, dtype=pl.UInt32).implode())
        frame = frame.with_row_index().filter(chosen & small.eq_missing(small)).drop("index")
    if w.is_free_form:
        frame = polars_forms.query(w, frame, mode)
    else:
        frame = frame.filter(polars_predicate(w)) if w.where else frame
    if w.order_by:
        names, directions = zip(*sort_keys(w), strict=True)
        frame = frame.sort(names, descending=[d == "descending" for d in directions]).head(w.limit)
    engine = mode if mode == "in-memory" else "streaming"
    result = frame.select(pl.all() if w.by else w.columns or pl.all()).collect(engine=engine)
    return result.to_arrow(compat_level=pl.CompatLevel.newest())


def run_datafusion(root: Path, w: Workload, mode: str) -> pa.Table | None:
    import datafusion

    # It has no functions for JSON, and no format for the dates of CSV.
    if w.format == "orc" or w.rows or "->>" in (w.where or "") or w.path == DAY_FIRST_ORDERS:
        return None
    config = datafusion.SessionConfig().with_target_partitions(WAITERS if w.endpoint else THREADS)
    for option, value in {
        "execution.parquet.pushdown_filters": mode == "pushdown",
        "execution.parquet.reorder_filters": mode == "pushdown",
        # With string views, version 44 took over 20 GB of memory on top_price.
        "execution.parquet.schema_force_view_types": not w.order_by,
        "sql_parser.parse_float_as_decimal": True,
    }.items():
        config = config.set(f"datafusion.{option}", str(value).lower())
    context = datafusion.SessionContext(config)
    source = str(root / w.path)
    if w.endpoint:
        from datafusion.object_store import AmazonS3

        store = AmazonS3(
            root.name, "us-east-1", "bench", "bench", endpoint=w.endpoint, allow_http=True
        )
        context.register_object_store("s3://", store, root.name)
        source = f"s3://{root.name}/{w.path}{'/' if (root / w.path).is_dir() else ''}"
    options = {"file_extension": Path(source).suffix} if w.format == "json" else {}
    options |= {"file_compression_type": "gzip"} if source.endswith(".gz") else {}
    getattr(context, f"register_{w.format}")("t", source, **options)
    return pa.Table.from_batches(context.sql(sql(w, "t")).collect())


@cache
def chdb_session() -> Any:
    from chdb.session import Session

    session = Session()
    for setting in (
        f"max_threads = {THREADS}",
        f"max_parsing_threads = {THREADS}",
        "use_query_condition_cache = 0",
        "use_parquet_metadata_cache = 0",
        "schema_inference_use_cache_for_file = 0",
        "output_format_arrow_compression_method = 'none'",
        "session_timezone = 'UTC'",
    ):
        session.query(f"SET {setting}")
    return session


def run_chdb(root: Path, w: Workload, mode: str) -> pa.Table | None:
    # The others need its own dialect, row numbers or formats of dates.
    if w.is_free_form or w.rows or w.endpoint or w.path == DAY_FIRST_ORDERS:
        return None
    path = root / w.path
    name = {"csv": "CSVWithNames", "json": "JSONEachRow"}.get(w.format, w.format)
    query = sql(w, f"file('{path / '*.parquet' if path.is_dir() else path}', {name})")
    query = re.sub(r"TIMESTAMP ('[^']*')", r"toDateTime64(\1, 6)", query)
    query = re.sub(r" (\d+\.\d\d)\b", r" toDecimal64('\1', 2)", query)
    # Its own "ArrowTable" does not keep the memory that it points into.
    result = chdb_session().query(query, "Arrow")
    memory = result.get_memview()
    data = pa.py_buffer(memory.view())
    return pa.ipc.open_file(pa.foreign_buffer(data.address, data.size, (result, memory))).read_all()


def run_lakesift(root: Path, w: Workload, mode: str, threads: int = THREADS) -> pa.Table | None:
    """`view` gives strings in the layout that Polars and DataFusion return. So does `avx2`."""
    import lakesift
    from lakesift import _core

    _core.limit_to_avx2(mode == "avx2")

    table = lakesift.open(w.sources(root), storage_options=storage_options(w))
    options: dict[str, Any] = {"threads": threads, "strings": None if mode == "default" else "view"}
    if w.rows:
        return table.take(w.rows, w.columns, **options)
    if w.by:
        return table.scan(where=w.where, **options).summarize(w.columns or (), w.by).to_arrow()
    return table.scan(w.columns, w.where, w.order_by, w.limit, **options).to_arrow()


Runner = Callable[[Path, Workload, str], "pa.Table | None"]
PEERS: dict[str, tuple[Runner, tuple[str, ...]]] = {
    "pyarrow": (run_pyarrow, ("dataset", "by-hand", "by-hand+2pass")),
    "duckdb": (run_duckdb, ("execute", "relation", "late", "execute+2pass")),
    "polars": (run_polars, ("streaming", "in-memory", "prefiltered", "streaming+2pass")),
    "datafusion": (run_datafusion, ("plain", "pushdown", "pushdown+2pass")),
}
ENGINES = PEERS | {
    "chdb": (run_chdb, ("session",)),
    "lakesift": (run_lakesift, ("default", "view", "avx2")),
}
# The ones that are fastest most often, for where only one can be run.
USUAL_MODES = {
    "lakesift": "view",
    "polars": "streaming",
    "duckdb": "relation",
    "datafusion": "pushdown",
    "pyarrow": "by-hand",
}
# pypaimon's own reader, the same with its native one, and pypaimon-rust by itself and through SQL.
MODES = {name: modes for name, (_, modes) in PEERS.items()} | {
    "chdb": ENGINES["chdb"][1],
    "pypaimon": ("python", "native", "rust", "sql"),
    "lakesift": ENGINES["lakesift"][1],
}


def timed(engine: str, root: Path, w: Workload, mode: str) -> tuple[float, pa.Table | None]:
    """Milliseconds and the result. pypaimon times itself, before its result is sent here."""
    if engine != "lakesift" and (engine == "pypaimon") != (w.kind == "paimon"):
        return 0, None
    if engine == "pypaimon":
        ms, table = paimon_peer.call("read", (root / w.path).resolve(), terms(w), mode, THREADS)
        return ms, table
    start = time.perf_counter()
    table = run(engine, root, w, mode)
    return (time.perf_counter() - start) * 1000, table


def run(engine: str, root: Path, w: Workload, mode: str) -> pa.Table | None:
    """Run one mode. `+2pass` rewrites a top-N by hand: find the cut-off, then filter on it."""
    function = ENGINES[engine][0]
    mode, two_pass, _ = mode.partition("+2pass")
    if not two_pass:
        return function(root, w, mode)
    if not w.order_by:
        return None
    name, direction = sort_keys(w)[0]
    ranking = replace(w, columns=(name,), order_by=w.order_by.split(", ")[0])
    leaders = function(root, ranking, mode)
    if leaders is None:
        return None
    last = leaders[name][-1].as_py()
    bound = f"TIMESTAMP '{last}'" if isinstance(last, datetime) else last
    term = f"{name} {'>=' if direction == 'descending' else '<='} {bound}"
    return function(root, replace(w, where=f"{term} AND {w.where}" if w.where else term), mode)
