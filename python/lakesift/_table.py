from __future__ import annotations

import os
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

from lakesift import _core, _options
from lakesift._arrow import to_schema, to_table
from lakesift._options import Columns, Parameters, Strings, Types
from lakesift._scan import Scan
from lakesift.errors import InvalidArgumentError, OutOfRangeError, TypeMismatchError

if TYPE_CHECKING:
    import pyarrow as pa

Path: TypeAlias = "str | os.PathLike[str]"
Source: TypeAlias = "Path | Iterable[Path]"


class Table:
    """Files that are read as one table, made by `lakesift.open`. It pins their list."""

    def __init__(self, native: _core.Table) -> None:
        self._native = native

    @cached_property
    def schema(self) -> pa.Schema:
        """The first file's schema."""
        return to_schema(self._native.schema())

    @property
    def files(self) -> list[str]:
        """The files, in source order."""
        return self._native.files()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.scan().__arrow_c_stream__(requested_schema)

    def scan(
        self,
        columns: Columns = None,
        where: str | None = None,
        order_by: str | Iterable[str] | None = None,
        limit: int | None = None,
        *,
        params: Parameters = None,
        threads: int | None = None,
        batch_rows: int | None = None,
        memory_limit: int | str | None = None,
        strings: Strings = None,
        pruning: bool | Iterable[str] = True,
    ) -> Scan:
        """Checks a query. Nothing is read until the scan is consumed.

        Args:
            columns: Columns, struct fields ("geo.city"), or the virtual _file, _row and _row_id.
            where: A SQL condition.
            order_by: Such as "ts DESC NULLS FIRST, id". Ties keep their source order.
            limit: The most rows to return.
            params: Values for the filter's placeholders: a list for ?, or a dict for $name.
            threads: By default, every usable core.
            batch_rows: The most rows in a batch.
            memory_limit: Bytes, or a size such as "512MB". By default, half of the memory.
            strings: The Arrow layout of string and binary columns; by default, the schema's.
            pruning: False, or some of "statistics", "bloom", "dictionary" and "pages".
        """
        options = _core.ScanOptions()
        _options.set_run_options(options, columns, threads, memory_limit, strings)
        _options.set_filter(options, where, params)
        options.rows_only = columns is not None and not options.columns
        if order_by is not None:
            options.order_by = ", ".join(_options.texts("order_by", order_by))
        if limit is not None:
            options.limit = _options.whole_number("limit", limit, 0)
        if batch_rows is not None:
            options.batch_rows = _options.whole_number("batch_rows", batch_rows, 1)
        if pruning is not True:
            options.set_pruning([] if pruning is False else _options.texts("pruning", pruning))
        return Scan(self._native.scan(options))

    def take(
        self,
        positions: Iterable[int],
        columns: Columns = None,
        types: Types = None,
        *,
        threads: int | None = None,
        memory_limit: int | str | None = None,
        strings: Strings = None,
    ) -> pa.Table:
        """Rows by their number in the table, from 0. They may be unsorted and repeated.

        `types` casts columns by name; a value that does not fit becomes null, with a ScanWarning.
        """
        options = _options.extract_options(columns, types, threads, memory_limit, strings)
        return to_table(self._native.take(_options.row_numbers("positions", positions), options))

    def extract(
        self,
        row_ids: Iterable[int] | None = None,
        columns: Columns = None,
        types: Types = None,
        *,
        files: Iterable[Path | int] | None = None,
        rows: Iterable[int] | None = None,
        threads: int | None = None,
        memory_limit: int | str | None = None,
        strings: Strings = None,
    ) -> pa.Table:
        """Like `take`, for rows named by `_row_id`, or by their `_file` and `_row`."""
        options = _options.extract_options(columns, types, threads, memory_limit, strings)
        if row_ids is not None and files is None and rows is None:
            return to_table(self._native.extract(_options.row_numbers("row_ids", row_ids), options))
        if row_ids is not None or files is None or rows is None:
            raise InvalidArgumentError("give either row_ids, or both files and rows")
        numbers = _options.row_numbers("files", self._file_numbers(files))
        return to_table(
            self._native.extract_from(numbers, _options.row_numbers("rows", rows), options)
        )

    def _file_numbers(self, files: Any) -> list[object]:
        known = {path: number for number, path in enumerate(self.files)}
        if isinstance(files, str | os.PathLike):
            raise TypeMismatchError("files must have one entry for each row")
        listed = files.to_pylist() if hasattr(files, "to_pylist") else files
        try:
            return [known[os.fspath(f)] if isinstance(f, str | os.PathLike) else f for f in listed]
        except KeyError as error:
            raise OutOfRangeError(f"{error} is not one of the table's files") from None

    def __repr__(self) -> str:
        first, *others = self.files
        return f"lakesift.Table({first!r}{f' and {len(others):,} more' if others else ''})"


def open(source: Source, format: str | None = None, **format_options: Any) -> Table:
    """Opens a file, a folder, a glob or a list of them as a table. This only lists the files.

    Args:
        format: "parquet". By default it is told from each file's content.
        int96_unit: The unit of Parquet's INT96 timestamps: "s", "ms", "us" or "ns" (the default).
        verify_checksums: Whether to check the CRC of each page that is decoded.
    """
    is_one = isinstance(source, str | bytes | os.PathLike) or not isinstance(source, Iterable)
    sources: list[Any] = [source] if is_one else [*source]  # type: ignore[misc]
    for path in sources:
        if not isinstance(path, str | bytes | os.PathLike):
            raise TypeMismatchError(f"a source must be a path, not {type(path).__name__}")
    return Table(_core.Table.open(sources, _options.open_options(format, format_options)))


def scan(
    source: Source,
    columns: Columns = None,
    where: str | None = None,
    order_by: str | Iterable[str] | None = None,
    limit: int | None = None,
    *,
    params: Parameters = None,
    threads: int | None = None,
    batch_rows: int | None = None,
    memory_limit: int | str | None = None,
    strings: Strings = None,
    pruning: bool | Iterable[str] = True,
    **open_options: Any,
) -> Scan:
    """`open(source, ...).scan(...)` in one call, with the options of both."""
    return open(source, **open_options).scan(
        columns,
        where,
        order_by,
        limit,
        params=params,
        threads=threads,
        batch_rows=batch_rows,
        memory_limit=memory_limit,
        strings=strings,
        pruning=pruning,
    )
