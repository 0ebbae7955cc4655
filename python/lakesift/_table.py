from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sized
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from lakesift import _core, _display, _options
from lakesift._arrow import to_schema, to_table
from lakesift._corrupt import OnCorrupt, to_treatment
from lakesift._metrics import Statistics, to_statistics
from lakesift._options import Columns, Parameters, Strings, Types
from lakesift._recipes import Recipe, portable_paths
from lakesift._scan import Scan
from lakesift._source import Source, SourceAdapter
from lakesift.errors import Error, InvalidArgumentError, OutOfRangeError, TypeMismatchError

if TYPE_CHECKING:
    import pyarrow as pa

    from lakesift._cache import Cache


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


Path: TypeAlias = "str | os.PathLike[str]"
Origin: TypeAlias = "Path | Iterable[Path] | ArrowStream | Source"


class Table:
    """Files that are read as one table, made by `lakesift.open`. Their list is fixed."""

    def __init__(self, native: _core.Table, recipe: Recipe) -> None:
        self._native = native
        self._recipe = recipe

    @cached_property
    def schema(self) -> pa.Schema:
        """Known before any row is read."""
        return to_schema(self._native.schema())

    @property
    def files(self) -> list[str]:
        """The files, in source order."""
        return self._native.files()

    @property
    def is_repeatable(self) -> bool:
        """False for standard input, pipes and one-shot Arrow streams, whose second run raises."""
        return self._native.is_repeatable()

    @property
    def text_options(self) -> dict[str, str]:
        """The options that the first file is read with, given or guessed, if it is CSV or JSON."""
        return dict(self._native.text_options())

    def with_schema(self, schema: pa.Schema) -> Table:
        """The same rows in this shape. Values are cast to fit, and missing columns are null."""
        native = self._native.with_schema(_options.to_arrow_schema(schema))
        return Table(native, Recipe(Table.with_schema, (self, schema)))

    def statistics(self) -> Statistics:
        """The table's size. It opens no file that `schema` did not, so it may be an estimate."""
        return to_statistics(self._native.statistics())

    def history(self) -> pa.Table:
        """The snapshots of an Iceberg, Delta or Paimon table, oldest first.

        Its columns are snapshot, time and operation. `open` takes the first as `snapshot`, and the
        second as `as_of`.
        """
        return to_table(self._native.history())

    def __arrow_c_schema__(self) -> object:
        return self._native.schema().__arrow_c_schema__()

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
        on_corrupt: OnCorrupt = "raise",
        pruning: bool | Iterable[str] = True,
        offset: int = 0,
    ) -> Scan:
        """Checks a query. Nothing is read until the scan is consumed.

        Args:
            columns: Columns, struct fields ("geo.city"), the virtual _file, _row and _row_id,
                expressions ("bytes / 1024 AS kb"), and "*" or "* EXCLUDE (body)" for the columns
                that are not named.
            where: A SQL condition.
            order_by: Such as "ts DESC NULLS FIRST, a * b". Ties keep their source order.
            limit: The most rows to return.
            params: Values for the placeholders of these: a list for ?, or a dict for $name.
            threads: By default, every usable core.
            batch_rows: The most rows in a batch.
            memory_limit: Bytes, or a size such as "512MB". By default, half of the memory.
            strings: The Arrow layout of string and binary columns; by default, the schema's.
            on_corrupt: For CSV and JSON: "raise", "skip", or a callable given each CorruptRecord.
            pruning: False, or some of "statistics", "bloom", "dictionary" and "pages".
            offset: Rows to leave out first. Metadata skips them where it can.
        """
        query = _query(
            columns,
            where,
            order_by,
            limit,
            params,
            threads,
            batch_rows,
            memory_limit,
            strings,
            on_corrupt,
            pruning,
            offset,
        )
        native = self._native.scan(_options.scan_options(**query))
        return Scan(native, Recipe(Table.scan, (self,), query), limit is not None)

    def count(self, where: str | None = None, *, params: Parameters = None) -> int:
        """The number of rows, from metadata wherever that proves it."""
        return self.scan(where=where, params=params).count()

    def head(self, n: int = 10, columns: Columns = None) -> pa.Table:
        """The first rows."""
        return self.scan(columns, limit=_options.whole_number("n", n, 0)).to_arrow()

    def tail(self, n: int = 10, columns: Columns = None) -> pa.Table:
        """The last rows. The table is counted first, so it must be repeatable."""
        rows = _options.whole_number("n", n, 0)
        return self.scan(columns, offset=max(self.count() - rows, 0), limit=rows).to_arrow()

    def sample(self, n: int, columns: Columns = None, seed: int | None = None) -> pa.Table:
        """So many rows, or all if it has fewer, drawn uniformly and in random order."""
        return self.scan(columns).sample(n, seed)

    def preload(
        self,
        columns: Columns = None,
        where: str | None = None,
        *,
        params: Parameters = None,
        threads: int | None = None,
        memory_limit: int | str | None = None,
    ) -> None:
        """Fills the table's cache now, as far as that holds, with what such a scan would read."""
        options = _core.ScanOptions()
        _options.set_run_options(options, columns, threads, memory_limit, None)
        _options.set_filter(options, where, params)
        options.rows_only = columns is not None and not options.columns
        self._native.preload(options)

    def take(
        self,
        positions: Iterable[int],
        columns: Columns = None,
        types: Types = None,
        *,
        threads: int | None = None,
        memory_limit: int | str | None = None,
        strings: Strings = None,
        on_corrupt: OnCorrupt = "raise",
    ) -> pa.Table:
        """Rows by their number in the table, from 0. They may be unsorted and repeated.

        `types` casts columns by name; a value that does not fit becomes null, with a ScanWarning.
        A corrupt record that is skipped has no row in the result.
        """
        options = _options.extract_options(columns, types, threads, memory_limit, strings)
        options.on_corrupt = to_treatment(on_corrupt)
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

        # URLs are shown without their queries, which may be all that tells them apart.
        repeated = {
            path
            for number, path in enumerate(self.files)
            if known[path] != number and path.startswith(("http://", "https://"))
        }

        def number_of(path: str) -> int:
            if path in repeated:
                raise InvalidArgumentError(
                    f"{path} names several of the table's files; use row_ids, or give the files "
                    "by their numbers"
                )
            return known[path if path in known else _options.with_home(path)]

        if isinstance(files, str | os.PathLike):
            raise TypeMismatchError("files must have one entry for each row")
        listed = files.to_pylist() if hasattr(files, "to_pylist") else files
        try:
            return [
                number_of(os.fspath(f)) if isinstance(f, str | os.PathLike) else f for f in listed
            ]
        except KeyError as error:
            raise OutOfRangeError(f"{error} is not one of the table's files") from None

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        if not self.is_repeatable:
            raise TypeMismatchError("a table that can be read only once cannot be pickled")
        recipe = self._recipe
        if recipe.make is not open or _gives_rows(recipe.arguments[0]):
            return recipe.reduce()
        snapshot = self._native.snapshot()
        files = portable_paths(self.files, recipe.folder) if snapshot is None else []
        return _open_as_before, (recipe, snapshot, files, self.schema)

    def _summary(self) -> tuple[str, str, pa.Schema | None]:
        """Its files, its size or what is wrong with it, and its schema."""
        files = self.files
        names = repr(files[0]) if files else "no files"
        if len(files) > 1:
            names += f" and {len(files) - 1:,} more"
        # Only looking at a table must not wait for a pipe.
        if not self.is_repeatable:
            return names, "can be read once", vars(self).get("schema")
        try:
            return names, _display.describe_size(len(files), self.statistics()), self.schema
        except Error as error:
            return names, _display.printable(f"cannot be read: {error}"), None

    def __repr__(self) -> str:
        names, size, schema = self._summary()
        columns = "" if schema is None else _display.columns_as_text(schema)
        return f"lakesift.Table({names}): {size}{columns}"

    def _repr_html_(self) -> str:
        names, size, schema = self._summary()
        return _display.to_html("lakesift.Table", [names, size], schema)


def _open_as_before(
    recipe: Recipe, snapshot: int | None, files: list[str], schema: pa.Schema
) -> Table:
    """The rows that were pickled, whatever has been added or committed since."""
    table: Table = _follow_at_snapshot(recipe, snapshot)
    if snapshot is None and table.files != files:
        options: dict[str, Any] = recipe.options | {"schema": schema, "types": None}
        if any("=" in path for path in files) and options.get("hive_partitioning") is None:
            options["hive_partitioning"] = True
        table = open(files, **options)
    return table if table.schema == schema else table.with_schema(schema)


def _follow_at_snapshot(recipe: Recipe, snapshot: int | None) -> Any:
    """The recipe's table or scan, of that snapshot if it has one."""
    found = recipe.follow()
    if snapshot is not None and found._native.snapshot() != snapshot:
        found = recipe.at_snapshot(snapshot).follow()
    return found


def _query(*values: Any) -> dict[str, Any]:
    """The arguments of a scan by their names."""
    return dict(zip(_options.SCAN_ARGUMENTS, map(_options.kept, values), strict=True))


def _paths(source: Any, open_options: Mapping[str, object]) -> list[Any]:
    is_one = (
        isinstance(source, str | bytes | os.PathLike)
        or not isinstance(source, Iterable)
        or hasattr(source, "read")
    )
    paths = [source] if is_one else list(source)
    for path in paths:
        if not isinstance(path, str | bytes | os.PathLike):
            raise TypeMismatchError(
                f"a source must be a path or an Arrow stream, not {type(path).__name__}"
            )
    return (
        paths
        if open_options.get("filesystem") is not None
        else list(map(_options.with_home, paths))
    )


def _gives_rows(source: object) -> bool:
    return isinstance(source, Source) or hasattr(source, "__arrow_c_stream__")


def _open_rows(source: Any, options: _core.OpenOptions) -> _core.Table:
    if isinstance(source, Source):
        return _core.Table.open_source(SourceAdapter(source), options)
    # What has a length holds its rows, where a reader only passes them on.
    is_repeatable = (
        source.is_repeatable if isinstance(source, Table | Scan) else isinstance(source, Sized)
    )
    # len() could run a query, so only the counts that pyarrow and Polars keep are asked for.
    rows = getattr(source, "num_rows", getattr(source, "height", None))
    return _core.Table.open_arrow(
        source, is_repeatable, rows if isinstance(rows, int) else None, options
    )


def open(
    source: Origin,
    format: str | None = None,
    schema: pa.Schema | None = None,
    union_by_name: bool = False,
    storage_options: Mapping[str, object] | None = None,
    *,
    cache: Cache | None = None,
    **format_options: Any,
) -> Table:
    """Opens a source as a table. This only lists its files.

    Args:
        source: A file, a folder, a glob, or an Iceberg, Delta or Paimon table, here or in a
            cloud; an HTTP URL; a list of files; "-" for standard input; a `Source`; an object with
            `__arrow_c_stream__`; with `catalog`, the name of an Iceberg table; or, with `table` or
            `query`, a PostgreSQL URL or a SQLite file.
        format: Such as "parquet" or "csv". By default it is told from the content, then the name.
        schema: The table's columns, in place of those that its files have. Values are cast to fit.
        union_by_name: Whether the schema is that of all files together, and not the first one's.
        storage_options: Credentials, an endpoint and the like, for remote sources.
        cache: Keeps what scans read, for later ones. Without it, no data is kept.
        format_options: `filesystem` (of fsspec or pyarrow), `types`, `match_by`,
            `hive_partitioning`; those of each format, such as `delimiter`; and for tables
            `snapshot`, `as_of`, `tag`, `branch`, `catalog` and `catalog_options`.
    """
    given: dict[str, Any] = {
        "format": format,
        "schema": schema,
        "union_by_name": bool(union_by_name),
        "storage_options": storage_options,
        "cache": cache,
    }
    given = {name: _options.kept(value) for name, value in (given | format_options).items()}
    options = _options.open_options(**given)
    if _gives_rows(source):
        return Table(_open_rows(source, options), Recipe(open, (source,), given))
    paths = _paths(source, format_options)
    return Table(_core.Table.open(paths, options), Recipe.of_paths(open, paths, given))


def scan(
    source: Origin,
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
    on_corrupt: OnCorrupt = "raise",
    pruning: bool | Iterable[str] = True,
    offset: int = 0,
    **open_options: Any,
) -> Scan:
    """`open(source, ...).scan(...)` in one call, with the options of both.

    Partition folders and manifests that the filter rules out are not even read.
    """
    query = _query(
        columns,
        where,
        order_by,
        limit,
        params,
        threads,
        batch_rows,
        memory_limit,
        strings,
        on_corrupt,
        pruning,
        offset,
    )
    if _gives_rows(source):
        return open(source, **open_options).scan(**query)
    options = _options.scan_options(**query)
    opening = _options.open_options(**open_options)
    paths = _paths(source, open_options)
    native = _core.Scan.open(paths, opening, options)
    recipe = Recipe.of_paths(scan, paths, query | open_options)
    if not native.is_repeatable():
        return Scan(native)
    return Scan(native, Recipe(_follow_at_snapshot, (recipe, native.snapshot())), limit is not None)
