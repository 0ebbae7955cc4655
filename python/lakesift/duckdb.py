"""lakesift as a DuckDB relation that takes projections and filters.

from lakesift.duckdb import read_lakesift

logs = read_lakesift("logs/")
duckdb.sql("SELECT url FROM logs WHERE status >= 500")
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from lakesift import _table
from lakesift._conditions import joined
from lakesift._extras import needs_extra
from lakesift._pushdown import Opened, narrow, open_source
from lakesift._scan import Scan
from lakesift._table import Origin, Table
from lakesift._tree import Untranslatable
from lakesift.errors import TypeMismatchError

with needs_extra("duckdb"):
    import duckdb
    from duckdb._sources import ArrowScanSource
    from duckdb._sources.nodes import Node

    from lakesift._duckdb_filters import translate

__all__ = ["read_lakesift"]


class _Source(ArrowScanSource):  # type: ignore[misc]
    """The protocol through which DuckDB reads pyarrow's and Polars' objects."""

    schema_is_stable = True

    def __init__(self, opened: Opened) -> None:
        super().__init__(opened.scan)
        self._scan, self._table = opened.scan, opened.table
        self._schema = opened.scan.schema

    def __arrow_c_schema__(self) -> object:
        return self._scan.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._scan.__arrow_c_stream__()

    def rows(self) -> int | None:
        """For the order of joins. Without it, DuckDB builds its hash table of these rows."""
        return None if self._table is None else self._table.statistics().rows

    def accepts(self, predicate: Node) -> bool:
        """DuckDB does not apply again what is accepted."""
        try:
            translate(predicate, self._schema)
        except (Untranslatable, RecursionError):
            return False
        return True

    def stream(self, columns: Sequence[int] | None, filters: Sequence[Node]) -> tuple[object, bool]:
        """The rows, and whether they have just these columns and not all."""
        condition = joined([translate(predicate, self._schema) for predicate in filters])
        names = None if columns is None else [self._schema.field(i).name for i in columns]
        if narrowed := narrow(self._scan, names, condition):
            return narrowed.__arrow_c_stream__(), names is not None
        whole = narrow(self._scan, None, condition) or narrow(
            _table.scan(self._scan), None, condition
        )
        assert whole is not None, "a plain scan takes any filter"
        return whole.__arrow_c_stream__(), False


def read_lakesift(
    source: Origin | Table | Scan,
    connection: duckdb.DuckDBPyConnection | None = None,
    **options: Any,
) -> duckdb.DuckDBPyRelation:
    """A relation that pushes the columns and filters of each query on it into the scan.

    Args:
        source: As for `lakesift.open`; or a Table or a Scan.
        connection: By default, DuckDB's own default.
        options: Those of `lakesift.scan`.
    """
    if isinstance(connection, str | list | tuple):
        raise TypeMismatchError("the second argument is a connection; give columns as columns=")
    opened = open_source(source, options)
    names = opened.scan.schema.names
    # DuckDB renames columns that have no name or differ only in case, and asks by the new names.
    keeps_names = all(names) and len({name.lower() for name in names}) == len(names)
    return (connection or duckdb).from_arrow(_Source(opened) if keeps_names else opened.scan)
