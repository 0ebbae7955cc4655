"""Running an engine's query over a scan, with as much of it as possible inside the scan."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from lakesift import _options, _table
from lakesift._arrow import warn
from lakesift._scan import Scan
from lakesift._table import Origin, Table
from lakesift.errors import InvalidArgumentError

if TYPE_CHECKING:
    import pyarrow as pa

    from lakesift._tree import Tree


# The options of a scan that `take` has too.
_OF_TAKE = ("columns", "threads", "memory_limit", "strings")
# Those that leave a table's rows as they are.
_KEEP_ROWS = (*_OF_TAKE, "batch_rows", "pruning")


@dataclass(frozen=True)
class Opened:
    """What an adapter was given. `table` is there only if `scan` has all its rows, in order."""

    scan: Scan
    table: Table | None = None
    take_options: Mapping[str, Any] = field(default_factory=dict)


def open_source(source: Origin | Table | Scan, options: Mapping[str, Any]) -> Opened:
    """`options` are those of `lakesift.scan`."""
    if isinstance(source, Scan):
        if options:
            raise InvalidArgumentError(
                f"a Scan takes no more options, but got {', '.join(options)}"
            )
        return Opened(source)
    query = {name: options[name] for name in _options.SCAN_ARGUMENTS if name in options}
    if query.get("columns") is not None:
        query["columns"] = _options.texts("columns", query["columns"])
    options = {**options, **query}
    given = {name: value for name, value in query.items() if value is not None}
    if given.keys() - _KEEP_ROWS:
        return Opened(
            source.scan(**options) if isinstance(source, Table) else _table.scan(source, **options)
        )
    if not isinstance(source, Table):
        source = _table.open(source, **{name: options[name] for name in options.keys() - query})
        options = query
    return Opened(source.scan(**options), source, {n: given[n] for n in _OF_TAKE if n in given})


def narrow(
    scan: Scan,
    columns: list[str] | None = None,
    condition: Tree | None = None,
    limit: int | None = None,
) -> Scan | None:
    """One scan for `scan` and then the rest; None where they cannot be merged."""
    native = scan._native.narrow(columns, condition.to_native() if condition else None, limit)
    return None if native is None else Scan(native)


def narrowed_batches(
    scan: Scan, columns: list[str] | None, condition: Tree | None, limit: int | None = None
) -> Iterator[pa.RecordBatch]:
    """The rows of `scan` that pass `condition`, up to `limit`."""
    if merged := narrow(scan, columns, condition, limit):
        yield from merged.batches()
    elif columns is not None and (merged := narrow(scan, None, condition, limit)):
        yield from (batch.select(columns) for batch in merged.batches())
    else:
        # A plain scan of the result takes any filter.
        yield from narrowed_batches(_table.scan(scan), columns, condition, limit)
        warn(scan.warnings)
