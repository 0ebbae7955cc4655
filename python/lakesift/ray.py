"""lakesift as a source of Ray Datasets.

from lakesift.ray import read_lakesift

read_lakesift("s3://bucket/logs/", ["ts", "url"], "status >= 500", order_by="ts DESC", limit=100)
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import pyarrow as pa

from lakesift import _options, _table
from lakesift._arrow import without_rows
from lakesift._extras import needs_extra
from lakesift._options import Columns
from lakesift._pushdown import narrowed_batches
from lakesift._ranking import merge_sorted, missing_keys
from lakesift._scan import Scan, Split
from lakesift._table import Origin, Table
from lakesift._tree import Tree
from lakesift.errors import Error, InvalidArgumentError

with needs_extra("ray"):
    import ray
    from ray.data import Dataset, Datasource, ReadTask
    from ray.data.block import BlockAccessor, BlockMetadata
    from ray.data.expressions import Expr

    from lakesift._ray_filters import columns_of, translate

__all__ = ["read_lakesift"]

# What a split does not carry, and the workers must be given.
_READ_OPTIONS = ("storage_options", "filesystem", "on_corrupt", "cache", "catalog_options")

# Splits that are being searched at once, for each CPU of the cluster.
_TASKS_PER_CPU = 2
# What a task holds at a time. Ray joins these into blocks of the size that it wants.
_BLOCK_BYTES = 16 << 20
# The guess for a value of no fixed width whose stored size says less.
_LEAST_VALUE_BYTES = 16


@dataclass(frozen=True)
class _Pushed:
    """What Ray has pushed into a read: a predicate, and then the columns to keep."""

    predicate: Expr | None = None
    condition: Tree | None = None  # As much of the predicate as lakesift can take.
    columns: list[str] | None = None

    def needed(self, schema: pa.Schema) -> list[str] | None:
        """A name that the schema lacks is for Ray to report."""
        if self.columns is None:
            return None
        names = {*self.columns, *(() if self.predicate is None else columns_of(self.predicate))}
        return [name for name in schema.names if name in names] or list(schema.names[:1])

    def finish(self, block: pa.Table) -> pa.Table:
        if self.predicate is not None:
            block = BlockAccessor.for_block(block).filter(self.predicate)
        return (
            block if self.columns is None else BlockAccessor.for_block(block).select(self.columns)
        )


@dataclass(frozen=True)
class _Part:
    """What one read task gives."""

    read: Callable[[_Pushed], Iterable[pa.Table]]
    rows: int | None  # Only if it is exact, since Ray counts by it.
    bytes: int | None
    files: list[str]


class _LakesiftDatasource(Datasource):  # type: ignore[misc]
    def __init__(self, schema: pa.Schema, parts: list[_Part]) -> None:
        super().__init__()
        self._schema = schema
        # Without a block, a dataset would have no schema.
        self._parts = parts or [_part_of_rows(without_rows(schema))]
        self._pushed = _Pushed()

    def get_name(self) -> str:
        return "Lakesift"

    def supports_projection_pushdown(self) -> bool:
        return len(set(self._schema.names)) == len(self._schema)

    supports_predicate_pushdown = supports_projection_pushdown

    def get_projection_map(self) -> dict[str, str] | None:
        columns = self._pushed.columns
        return None if columns is None else {name: name for name in columns}

    def get_current_predicate(self) -> Expr | None:
        return self._pushed.predicate

    def apply_projection(self, projection_map: Mapping[str, str] | None) -> _LakesiftDatasource:
        return self if projection_map is None else self._with(columns=list(projection_map))

    def apply_predicate(self, predicate_expr: Expr) -> _LakesiftDatasource:
        earlier = self._pushed.predicate
        predicate = predicate_expr if earlier is None else earlier & predicate_expr
        return self._with(predicate=predicate, condition=translate(predicate, self._schema))

    def _with(self, **changes: Any) -> _LakesiftDatasource:
        changed = copy(self)
        changed._pushed = replace(self._pushed, **changes)
        return changed

    def estimate_inmemory_data_size(self) -> int | None:
        sizes = [part.bytes for part in self._parts]
        return None if None in sizes else sum(filter(None, sizes))

    def get_read_tasks(
        self, parallelism: int, per_task_row_limit: int | None = None, data_context: object = None
    ) -> list[ReadTask]:
        pushed, schema = self._pushed, self._schema
        if pushed.columns is not None:
            schema = pa.schema(
                schema.field(name) for name in pushed.columns if name in schema.names
            )
        return [
            ReadTask(
                partial(_blocks, part.read, pushed),
                BlockMetadata(
                    num_rows=part.rows if pushed.predicate is None else None,
                    size_bytes=part.bytes,
                    input_files=part.files,
                    exec_stats=None,
                ),
                schema=schema,
                per_task_row_limit=per_task_row_limit,
            )
            for part in self._parts
        ]


def _blocks(read: Callable[[_Pushed], Iterable[pa.Table]], pushed: _Pushed) -> Iterator[pa.Table]:
    for block in read(pushed):
        yield pushed.finish(block)


def _part_of_rows(rows: pa.Table) -> _Part:
    held = ray.put(rows)
    return _Part(lambda _: [ray.get(held)], rows.num_rows, rows.nbytes, [])


def _stream(
    split: Split, options: Mapping[str, Any], limit: int | None, block_rows: int, pushed: _Pushed
) -> Iterator[pa.Table]:
    """When Ray retries a task, it skips as many blocks as it already has. So they must end at the
    same rows every time, which a scan's batches, sized by the memory at hand, may not."""
    scan = split.read(**options)
    held: list[pa.RecordBatch] = []
    room = block_rows
    columns = pushed.needed(scan.schema)
    # The limit comes before the predicate.
    condition = pushed.condition if limit is None else None
    for batch in narrowed_batches(scan, columns, condition, limit):
        while batch.num_rows > room:
            yield _block([*held, batch.slice(0, room)], batch.schema)
            held, batch, room = [], batch.slice(room), block_rows
        held.append(batch)
        room -= batch.num_rows
    yield _block(
        held, scan.schema if columns is None else without_rows(scan.schema).select(columns).schema
    )


def _block(batches: list[pa.RecordBatch], schema: pa.Schema) -> pa.Table:
    """In one piece, since Ray regroups blocks by their size in bytes."""
    block = pa.Table.from_batches(batches, schema)
    try:
        return block.combine_chunks()
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # Dictionaries that cannot be joined.
        return block


def _collect(split: Split, options: Mapping[str, Any]) -> pa.Table:
    return split.read(**options).to_arrow()


def _count(split: Split, options: Mapping[str, Any]) -> int:
    return split.read(**options).count()


def _row_bytes(schema: pa.Schema, stored_per_column: float) -> float:
    def width(kind: pa.DataType) -> float:
        try:
            return float(kind.bit_width / 8)
        except ValueError:
            return max(_LEAST_VALUE_BYTES, 2 * stored_per_column)

    return sum(map(width, schema.types))


@dataclass(frozen=True)
class _Planner:
    """Turns a query into the parts of a dataset."""

    table: Table
    query: dict[str, Any]  # The arguments of Table.scan.
    read_options: dict[str, Any]
    split_bytes: int | str
    remote_args: Mapping[str, Any]

    @cached_property
    def scan(self) -> Scan:
        return self._scan_of(self.query["columns"])

    def _scan_of(self, columns: list[str] | None) -> Scan:
        query: dict[str, Any] = self.query | {"columns": columns}
        return self.table.scan(**query)

    def parts(self) -> list[_Part]:
        if self.query["order_by"]:
            return [_part_of_rows(self._top_rows())]
        splits = self.scan.splits(self.split_bytes)
        if self.query["limit"] is None:
            return [self._part_of_split(split, self._known_rows(split)) for split in splits]
        return self._first_rows(splits, self.query["limit"])

    def _known_rows(self, split: Split) -> int | None:
        size = split.statistics()
        drops_rows = (
            self.query["where"] is not None or self.query.get("on_corrupt", "raise") != "raise"
        )
        return size.rows if size.exact and not drops_rows else None

    def _part_of_split(self, split: Split, rows: int | None, limit: int | None = None) -> _Part:
        size = split.statistics()
        stored = (size.bytes or 0) / (size.rows or 1) / max(len(self.table.schema), 1)
        row_bytes = max(_row_bytes(self._schema, stored), 1)
        most_rows = size.rows if rows is None else rows
        estimate = size.bytes if most_rows is None else round(most_rows * row_bytes)
        block_rows = max(int(_BLOCK_BYTES / row_bytes), 1)
        read = partial(_stream, split, self.read_options, limit, block_rows)
        return _Part(read, rows, estimate, [split.file])

    @cached_property
    def _schema(self) -> pa.Schema:
        return self.scan.schema

    def _on_workers(
        self, work: Callable[..., Any], splits: list[Split], options: Mapping[str, Any]
    ) -> Iterator[Any]:
        """The results in source order. Only a few tasks run ahead of the consumer."""
        task = ray.remote(work).options(**self.remote_args)
        ahead = _TASKS_PER_CPU * max(int(ray.cluster_resources().get("CPU", 1)), 1)
        running = [task.remote(split, options) for split in splits[:ahead]]
        for index in range(len(splits)):
            yield ray.get(running.pop(0))
            running += [task.remote(split, options) for split in splits[index + ahead :][:1]]

    def _first_rows(self, splits: list[Split], limit: int) -> list[_Part]:
        """Ray's own limit takes whichever rows come first, so the splits are counted beforehand."""
        known = [self._known_rows(split) for split in splits]
        # Corrupt records are reported when they are read, and not a second time here.
        quiet = {"on_corrupt": "skip"} if callable(self.query.get("on_corrupt")) else {}
        counts: Iterable[Any] = (
            self._on_workers(_count, splits, self.read_options | quiet) if None in known else known
        )
        parts = []
        for split, count in zip(splits if limit else [], counts, strict=False):
            if rows := min(count, limit):
                parts.append(self._part_of_split(split, rows, rows))
            if not (limit := limit - rows):
                break
        return parts

    def _best_of(self, columns: list[str] | None) -> pa.Table:
        """These columns of the winners. Workers send them, and the keys, for their own best."""
        scan = self._scan_of(columns)
        names = scan.schema.names
        if keys := missing_keys(scan):
            wider = [*(names if columns is None else columns), *keys]
            scan = self._scan_of(wider)
        found = self._on_workers(_collect, scan.splits(self.split_bytes), self.read_options)
        return merge_sorted(scan, found, self.query["limit"]).select(range(len(names)))

    def _top_rows(self) -> pa.Table:
        if self.query["limit"] is None or not self._can_extract():
            return self._best_of(self.query["columns"])
        winners = self._best_of(["_row_id"])
        options = {name: self.query.get(name) for name in ("threads", "memory_limit", "strings")}
        return self.table.extract(winners["_row_id"], self.query["columns"], **options)

    def _can_extract(self) -> bool:
        """Whether the other columns can wait for the winners, as they cannot with merged rows,
        a Source, virtual columns, or records that any column may prove corrupt."""
        if "_row_id" in self.table.schema.names or self.query.get("on_corrupt", "raise") != "raise":
            return False
        # Text has no random access: fetching a row means cutting the file as far as that row.
        if self.table.text_options:
            return False
        try:
            self.table.scan(["_row_id"], "false").splits(self.split_bytes)
            self.table.extract([], self.query["columns"])
        except Error:
            return False
        return True


def read_lakesift(
    source: Origin | Table,
    columns: Columns = None,
    where: str | None = None,
    order_by: str | Iterable[str] | None = None,
    limit: int | None = None,
    *,
    split_bytes: int | str = "64MB",
    ray_remote_args: Mapping[str, Any] | None = None,
    concurrency: int | None = None,
    **options: Any,
) -> Dataset:
    """A Dataset of the rows that `lakesift.scan` gives, with one read task for each split.

    With `order_by`, the workers search their splits now, and the result is gathered here.

    Args:
        source: As for `lakesift.open`, or a Table. Every worker must see its files.
        split_bytes: About how much of a file one task reads.
        ray_remote_args: Options of Ray for each task, such as `num_cpus`.
        concurrency: The most read tasks at once.
        options: Those of `lakesift.scan`. `threads` is by default a task's `num_cpus`. Credentials
            and file systems that a Table was opened with must be given here too, for the workers.
    """
    remote_args = dict(ray_remote_args or {})
    if options.get("threads") is None:
        options["threads"] = max(int(remote_args.get("num_cpus") or 1), 1)
    read_options = {name: options[name] for name in _READ_OPTIONS if name in options}
    query = {name: options.pop(name) for name in _options.SCAN_KEYWORDS if name in options} | {
        "columns": None if columns is None else _options.texts("columns", columns),
        "where": where,
        "order_by": None if order_by is None else ", ".join(_options.texts("order_by", order_by)),
        "limit": limit,
    }
    if not isinstance(source, Table):
        source = _table.open(source, **options)
    elif unused := options.keys() - _READ_OPTIONS:
        raise InvalidArgumentError(f"the Table is open already, so it takes no {min(unused)}")
    read_options["url"] = source._recipe.database_url()
    planner = _Planner(source, query, read_options, split_bytes, remote_args)
    schema = planner.scan.schema
    if not ray.is_initialized():
        ray.init()
    parts = planner.parts()
    return ray.data.read_datasource(
        _LakesiftDatasource(schema, parts),
        ray_remote_args=remote_args,
        concurrency=concurrency,
        override_num_blocks=max(len(parts), 1),
    )
