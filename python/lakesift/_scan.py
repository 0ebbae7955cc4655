from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from lakesift import _core, _display, _options
from lakesift._arrow import to_batches, to_schema, to_table, warn
from lakesift._corrupt import OnCorrupt, to_treatment
from lakesift._metrics import Metrics, Statistics, to_statistics
from lakesift._recipes import Recipe
from lakesift._source import Source, SourceAdapter
from lakesift._storage import to_storage
from lakesift._values import to_params
from lakesift._writers import Style, write_binary
from lakesift.errors import Error, TypeMismatchError

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    import pyarrow as pa

    from lakesift._cache import Cache

_ROWS_SHOWN = 20
_CELLS_SHOWN = 160


class Scan:
    """A checked query, made by `Table.scan`.

    It holds no rows: each way of consuming it starts a new run. Any library that speaks Arrow's
    PyCapsule interface takes it directly, as in `pyarrow.table(scan)`.
    """

    def __init__(
        self, native: _core.Scan, recipe: Recipe | None = None, is_short: bool = False
    ) -> None:
        self._native = native
        self._recipe = recipe
        self._is_short = is_short  # A summary, or a scan with a limit.

    @property
    def schema(self) -> pa.Schema:
        """The schema of the result."""
        return to_schema(self._native.schema())

    @property
    def metrics(self) -> Metrics:
        """What the last run read and skipped."""
        return Metrics(**self._native.metrics().to_dict())

    @property
    def warnings(self) -> list[str]:
        """The warnings of the last run."""
        return self._native.warnings()

    @property
    def is_repeatable(self) -> bool:
        """False if its table can be read only once."""
        return self._native.is_repeatable()

    def __arrow_c_schema__(self) -> object:
        return self._native.schema().__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        # A requested schema is only a wish, which the interface lets a producer pass over.
        return self._native.export_run()

    def to_arrow(self) -> pa.Table:
        return to_table(self._native.collect())

    def to_polars(self) -> pl.DataFrame:
        import polars as pl

        rows = self._without_intervals()._native.collect()
        warn(rows.warnings)
        return pl.DataFrame(rows)

    def _without_intervals(self) -> Scan:
        """With structs in their place, for Polars, which has no such type."""
        from lakesift._table import scan

        schema = self._native.schema_without_intervals()
        return self if schema is None else scan(self, schema=schema)

    def to_pandas(self, **options: Any) -> pd.DataFrame:
        """The options are those of `pyarrow.Table.to_pandas`."""
        return to_table(self._native.collect()).to_pandas(**options)

    def batches(self, shuffle: int | None = None) -> Iterator[pa.RecordBatch]:
        """Streams the result. Dropping the iterator stops the run.

        With a seed for `shuffle`, every row comes once, mixed within the memory limit.
        """
        native = self._native
        if shuffle is not None:
            native = native.shuffle(_options.seed("shuffle", shuffle))
        yield from to_batches(native.run())
        warn(native.warnings())

    def sample(self, n: int, seed: int | None = None) -> pa.Table:
        """So many of its rows, or all if it has fewer, drawn uniformly and in random order."""
        rows = _options.whole_number("n", n, 0)
        return to_table(self._native.sample(rows, _options.seed("seed", seed)).collect())

    def rows(self) -> Iterator[dict[str, Any]]:
        """Streams the result, one dict for each row."""
        for batch in self.batches():
            yield from batch.to_pylist()

    def count(self) -> int:
        """The number of rows, from metadata wherever that proves it."""
        count = self._native.count()
        warn(self.warnings)
        return count

    def summarize(
        self,
        aggregates: str | Iterable[str],
        by: str | Iterable[str] | None = None,
        order_by: str | Iterable[str] | None = None,
        limit: int | None = None,
        *,
        params: _options.Parameters = None,
    ) -> Scan:
        """A row for each group of this scan's rows: its keys, and then its aggregates.

        Args:
            aggregates: Expressions over count, min, max, sum and avg, such as "count(*) AS n".
            by: Columns or expressions. Without any, there is one group, even of no rows.
            order_by: Such as "n DESC". Groups are otherwise in the order of their keys.
            limit: The most groups to return.
            params: Values for the placeholders of these, in turn.
        """
        query: dict[str, Any] = {
            "aggregates": _options.texts("aggregates", aggregates),
            "by": [] if by is None else _options.texts("by", by),
            "order_by": "" if order_by is None else ", ".join(_options.texts("order_by", order_by)),
            "limit": None if limit is None else _options.whole_number("limit", limit, 0),
        }
        params = _options.kept(params)
        values = to_params(() if params is None else params)
        native = self._native.summarize(
            query["aggregates"], query["by"], query["order_by"], query["limit"], values
        )
        return Scan(native, Recipe(Scan.summarize, (self,), query | {"params": params}), True)

    def splits(self, target_bytes: int | str) -> list[Split]:
        """Parts of about this size that cover every row once, in source order.

        `order_by` and `limit` apply to each, so whoever joins them applies both again.
        """
        return [
            Split(split)
            for split in self._native.splits(_options.byte_size("target_bytes", target_bytes, 1))
        ]

    def write(
        self,
        path: str | os.PathLike[str],
        format: str | None = None,
        partition_by: str | Iterable[str] | None = None,
        compression: str | None = None,
        layout: str | None = None,
        bloom: str | Iterable[str] | None = None,
        storage_options: Mapping[str, object] | None = None,
        *,
        header: bool = True,
        spreadsheet_safe: bool = False,
    ) -> None:
        """Streams the result to a file or a folder, which appears only once it is whole.

        Args:
            path: Here or in S3. It may not be one of the scan's inputs.
            format: "parquet", "orc", "arrow", "csv", "tsv", "json", "jsonl" or "markdown". By
                default the extension gives it, and a folder has Parquet.
            partition_by: Columns that make `path` a folder, with a folder key=value for each value.
            compression: By default .gz or .zst gives that of text, and Parquet and ORC have zstd.
            layout: "lookup" gives Parquet small pages, so that a few rows cost little.
            bloom: Columns that get a bloom filter in Parquet.
            storage_options: For S3. By default, those of the table.
            header: Whether CSV and TSV start with the names.
            spreadsheet_safe: Puts an apostrophe before CSV text that starts like a formula.
        """
        options = _core.SaveOptions()
        options.format = "" if format is None else _options.text("format", format)
        options.compression = (
            "" if compression is None else _options.text("compression", compression)
        )
        options.header, options.spreadsheet_safe = bool(header), bool(spreadsheet_safe)
        if partition_by is not None:
            options.partition_by = _options.texts("partition_by", partition_by)
        if storage_options is not None:
            options.storage = to_storage(storage_options, None)
        style = Style(
            options.compression,
            "" if layout is None else _options.text("layout", layout),
            () if bloom is None else tuple(_options.texts("bloom", bloom)),
        )
        if (format or "parquet") != "parquet" or (not format and _core.names_text(path)):
            style.check_is_for(format or "text")
        self._native.save(_options.with_home(path), options, partial(write_binary, style=style))
        warn(self.warnings)

    def explain(self, analyze: bool = False) -> str:
        """The plan as text; with `analyze`, also a map of what a run skipped, and its stages."""
        return self._native.explain(bool(analyze))

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        if self._recipe is None:
            raise TypeMismatchError(
                "this scan can be read only once, or is an adapter's, so it cannot be pickled"
            )
        return self._recipe.reduce()

    def __repr__(self) -> str:
        return "lakesift.Scan" + self.explain().removeprefix("Plan").rstrip()

    def _rows_as_text(self) -> str | None:
        """For a notebook. Only looking must not use up a stream, or start a long run."""
        if not self._is_short or not self.is_repeatable:
            return None
        try:
            first = self._native.narrow(None, None, _ROWS_SHOWN) or self._native
            text = first.preview(_CELLS_SHOWN)
        except Error as error:
            return _display.printable(f"cannot be read: {error}")
        is_cut = Scan(first).metrics.rows == _ROWS_SHOWN
        return (
            text.replace(f"\n({_ROWS_SHOWN} rows", f"\n(the first {_ROWS_SHOWN} rows")
            if is_cut
            else text
        )

    def _repr_html_(self) -> str:
        if (rows := self._rows_as_text()) is not None:
            return _display.rows_to_html("lakesift.Scan", rows)
        steps = [line.strip() for line in self.explain().split("\n")[1:-1]]
        return _display.to_html("lakesift.Scan", steps, self.schema)


class Split:
    """A part of a scan that any process which sees its file can read, made by `Scan.splits`."""

    def __init__(self, native: _core.Split) -> None:
        self._native = native
        self._source: Source | None = native.source()

    @property
    def file(self) -> str:
        """As the table lists it."""
        return self._native.file()

    def statistics(self) -> Statistics:
        """Its size, before the filter."""
        return to_statistics(self._native.statistics())

    def read(
        self,
        storage_options: Mapping[str, object] | None = None,
        *,
        filesystem: object = None,
        on_corrupt: OnCorrupt | None = None,
        source: Source | None = None,
        cache: Cache | None = None,
        catalog_options: Mapping[str, object] | None = None,
        url: str | None = None,
    ) -> Scan:
        """Each argument replaces the scan's own.

        Credentials, catalog options, a file system, a cache and a callable do not survive pickling
        or JSON. A `Source` is pickled with its splits, but must be given again after JSON. `url` is
        that of a database, for its password.
        """
        is_given = storage_options is not None or filesystem is not None
        storage = to_storage(storage_options, filesystem) if is_given else None
        treatment = None if on_corrupt is None else to_treatment(on_corrupt)
        source = self._source if source is None else source
        adapter = None if source is None else SourceAdapter(source)
        native_cache = None if cache is None else _options.to_cache(cache)
        catalog = None if catalog_options is None else _options.to_catalog_options(catalog_options)
        url = None if url is None else _options.text("url", url)
        native = self._native.read(treatment, storage, adapter, native_cache, catalog, url)
        options = {
            "storage_options": storage_options,
            "filesystem": filesystem,
            "on_corrupt": on_corrupt,
            "source": source,
            "cache": cache,
            "catalog_options": catalog_options,
            "url": url,
        }
        return Scan(native, Recipe(Split.read, (self,), options))

    def to_json(self) -> str:
        """Text that every later release of lakesift reads."""
        return self._native.to_json()

    @classmethod
    def from_json(cls, json: str | bytes) -> Split:
        """Reads the text of to_json(), from this release or an earlier one."""
        text = (
            json.decode(errors="replace")
            if isinstance(json, bytes)
            else _options.text("json", json)
        )
        return cls(_core.Split.from_json(text))

    def __reduce__(self) -> tuple[Callable[[str], Split], tuple[str], dict[str, Source] | None]:
        state = None if self._source is None else {"_source": self._source}
        return Split.from_json, (self.to_json(),), state

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Split) and self.to_json() == other.to_json()

    def __hash__(self) -> int:
        return hash(self.to_json())

    def __repr__(self) -> str:
        size = self.statistics().bytes
        return f"lakesift.Split({self.file!r}{'' if size is None else f', {size:,} bytes'})"


# Pickles name the class, so it is named where it is public.
Split.__module__ = "lakesift"
