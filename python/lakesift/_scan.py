from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from lakesift import _core, _display, _options
from lakesift._arrow import to_batches, to_schema, to_table, warn
from lakesift._corrupt import OnCorrupt, to_treatment
from lakesift._metrics import Metrics, Statistics, to_statistics
from lakesift._source import Source, SourceAdapter
from lakesift._storage import to_storage
from lakesift._values import to_params
from lakesift._writers import BINARY_FORMATS, write_binary
from lakesift.errors import InvalidArgumentError

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    import pyarrow as pa

    from lakesift._cache import Cache


class Scan:
    """A checked query, made by `Table.scan`.

    It holds no rows: each way of consuming it starts a new run. Any library that speaks Arrow's
    PyCapsule interface takes it directly, as in `pyarrow.table(scan)`.
    """

    def __init__(self, native: _core.Scan) -> None:
        self._native = native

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

        rows = self._native.collect()
        warn(rows.warnings)
        return pl.DataFrame(rows)

    def to_pandas(self, **options: Any) -> pd.DataFrame:
        """The options are those of `pyarrow.Table.to_pandas`."""
        return to_table(self._native.collect()).to_pandas(**options)

    def batches(self) -> Iterator[pa.RecordBatch]:
        """Streams the result. Dropping the iterator stops the run."""
        yield from to_batches(self._native.run())
        warn(self.warnings)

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
        return Scan(
            self._native.summarize(
                _options.texts("aggregates", aggregates),
                [] if by is None else _options.texts("by", by),
                "" if order_by is None else ", ".join(_options.texts("order_by", order_by)),
                None if limit is None else _options.whole_number("limit", limit, 0),
                to_params(() if params is None else params),
            )
        )

    def splits(self, target_bytes: int | str) -> list[Split]:
        """Parts of about this size that cover every row once, in source order.

        `order_by` and `limit` apply to each, so whoever joins them applies both again.
        """
        return [
            Split(split)
            for split in self._native.splits(_options.byte_size("target_bytes", target_bytes, 1))
        ]

    def write(self, path: str | os.PathLike[str], *, spreadsheet_safe: bool = False) -> None:
        """Streams the result to a .parquet, .orc, .arrow, .csv or .jsonl file.

        The file appears only once it is whole, and may not be one of the scan's inputs. Text is
        compressed if the name goes on with .gz or .zst.
        `spreadsheet_safe` puts an apostrophe before CSV text that starts like a formula.
        """
        path = _options.with_home(path)
        stem, extension = os.path.splitext(os.fsdecode(path).lower())
        is_compressed = extension in (".gz", ".zst")
        format = (os.path.splitext(stem)[1] if is_compressed else extension)[1:]
        if spreadsheet_safe and format != "csv":
            raise InvalidArgumentError(f"{path}: spreadsheet_safe is for .csv files")
        if format in BINARY_FORMATS and not is_compressed:
            write = partial(write_binary, self._native.run(), format, os.fsdecode(path))
            self._native.write_with(path, write)
        elif format in ("csv", "jsonl", "ndjson"):
            self._native.write_text(path, bool(spreadsheet_safe))
        else:
            raise InvalidArgumentError(
                f"{path}: the name must end in .parquet, .orc, .arrow, .csv or .jsonl"
            )
        warn(self.warnings)

    def explain(self, analyze: bool = False) -> str:
        """The plan as text; with `analyze`, also a map of what a run skipped, and its stages."""
        return self._native.explain(bool(analyze))

    def __repr__(self) -> str:
        return "lakesift.Scan" + self.explain().removeprefix("Plan").rstrip()

    def _repr_html_(self) -> str:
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
    ) -> Scan:
        """Each argument replaces the scan's own.

        Credentials, catalog options, a file system, a cache and a callable do not survive pickling
        or JSON. A `Source` is pickled with its splits, but must be given again after JSON.
        """
        is_given = storage_options is not None or filesystem is not None
        storage = to_storage(storage_options, filesystem) if is_given else None
        treatment = None if on_corrupt is None else to_treatment(on_corrupt)
        source = self._source if source is None else source
        adapter = None if source is None else SourceAdapter(source)
        native_cache = None if cache is None else _options.to_cache(cache)
        catalog = None if catalog_options is None else _options.to_catalog_options(catalog_options)
        return Scan(self._native.read(treatment, storage, adapter, native_cache, catalog))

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
