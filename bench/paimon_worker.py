"""Writes and reads Paimon tables with pypaimon, for the process that starts it (paimon_peer.py)."""

from __future__ import annotations

import os
import pickle
import sys
import time
import traceback
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pyarrow as pa
from pypaimon import CatalogFactory, Schema
from pypaimon.schema.data_types import AtomicType
from pypaimon.schema.schema_change import SchemaChange
from pypaimon_rust.datafusion import PaimonCatalog, SQLContext

Terms = Sequence[tuple[str, str, Any]]  # Each is a column, an operator and a value.

METHODS = {
    "=": "equal",
    "<": "lessThan",
    "<=": "lessOrEqual",
    ">": "greaterThan",
    ">=": "greaterOrEqual",
}


def located(path: Path) -> tuple[dict[str, str], str]:
    """The catalog's options and the name of the table at WAREHOUSE/DATABASE.db/TABLE."""
    return {"warehouse": str(path.parent.parent)}, f"{path.parent.stem}.{path.name}"


def open_table(path: Path) -> Any:
    options, name = located(path)
    return CatalogFactory.create(options).get_table(name)


def create(path: Path, schema: pa.Schema, **definition: Any) -> None:
    options, name = located(path)
    catalog = CatalogFactory.create(options)
    catalog.create_database(path.parent.stem, True)
    catalog.create_table(name, Schema.from_pyarrow_schema(schema, **definition), False)


def write(path: Path, rows: pa.Table) -> None:
    builder = open_table(path).new_batch_write_builder()
    writer = builder.new_write()
    writer.write_arrow(rows)
    builder.new_commit().commit(writer.prepare_commit())
    writer.close()


def alter(path: Path, change: str, column: str, *more: str) -> None:
    options, name = located(path)
    arguments = more if change == "rename_column" else map(AtomicType, more)
    CatalogFactory.create(options).alter_table(
        name, [getattr(SchemaChange, change)(column, *arguments)]
    )


def read_with_pypaimon(path: Path, terms: Terms, threads: int, native: bool) -> pa.Table:
    table = open_table(path).copy({"read.native.enabled": str(native).lower()})
    builder = table.new_read_builder()
    if terms:
        build = builder.new_predicate_builder()
        snake_case = str.maketrans({"T": "_t", "O": "_o", "E": "_e"})
        parts = [getattr(build, METHODS[op].translate(snake_case))(c, v) for c, op, v in terms]
        builder = builder.with_filter(build.and_predicates(parts))
    return builder.new_read().to_arrow(builder.new_scan().plan().splits(), parallelism=threads)


def read_with_rust(path: Path, terms: Terms, threads: int) -> pa.Table:
    options, name = located(path)
    builder = PaimonCatalog(options).get_table(name).new_read_builder()
    if terms:
        parts = [{"method": METHODS[op], "field": c, "literals": [v]} for c, op, v in terms]
        builder = builder.with_filter({"method": "and", "children": parts})
    splits = builder.new_scan().plan().splits()
    with ThreadPoolExecutor(threads) as pool:
        lists = pool.map(lambda split: builder.new_read().read([split]), splits)
        return pa.Table.from_batches([batch for batches in lists for batch in batches])


def read_with_sql(path: Path, terms: Terms) -> pa.Table:
    options, name = located(path)
    context = SQLContext()
    context.register_catalog("paimon", options)
    where = " AND ".join(f"{column} {op} {value!r}" for column, op, value in terms) or "true"
    return pa.Table.from_batches(context.sql(f"SELECT * FROM paimon.{name} WHERE {where}"))


def read(
    path: Path, terms: Terms = (), mode: str = "python", threads: int = 1
) -> tuple[float, pa.Table]:
    """The rows, and the milliseconds that it took to open the table and read them."""
    pa.set_cpu_count(threads)
    start = time.perf_counter()
    if mode == "rust":
        rows = read_with_rust(path, terms, threads)
    elif mode == "sql":
        rows = read_with_sql(path, terms)
    else:
        rows = read_with_pypaimon(path, terms, threads, mode == "native")
    return (time.perf_counter() - start) * 1000, rows


def versions() -> str:
    return ", ".join(f"{name} {version(name)}" for name in ("pypaimon", "pypaimon-rust"))


def main() -> None:
    # Whatever the libraries print must not get into the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    functions: list[Any] = [create, write, alter, read, versions]
    by_name = {function.__name__: function for function in functions}
    requests: Any = sys.stdin.buffer
    while requests.peek(1):
        name, arguments, options = pickle.load(requests)
        answer: tuple[Any, str | None]
        try:
            answer = (by_name[name](*arguments, **options), None)
        except Exception:
            answer = (None, traceback.format_exc())
        pickle.dump(answer, answers)
        answers.flush()


if __name__ == "__main__":
    main()
