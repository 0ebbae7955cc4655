"""lakesift as a source of Polars LazyFrames.

from lakesift.polars import scan_lakesift

scan_lakesift("logs/").filter(pl.col("status") >= 500).select("ts", "url").collect()
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from lakesift import _table
from lakesift._arrow import without_rows
from lakesift._extras import needs_extra
from lakesift._pushdown import Opened, narrowed_batches, open_source
from lakesift._scan import Scan
from lakesift._slices import sliced
from lakesift._table import Origin, Table

with needs_extra("polars"):
    import polars as pl
    from polars.io import external_reader as external

    from lakesift._polars_filters import translate

__all__ = ["scan_lakesift"]


class _Reader(external.FileReader):  # type: ignore[misc]
    """One run of the source in a query."""

    def __init__(self, opened: Opened, schema: pl.Schema) -> None:
        self._opened = opened
        self._schema = schema

    def schema(self) -> pl.Schema:
        return self._schema

    def n_rows_in_file(self, limit: int | None = None) -> int:
        """Polars asks when it numbers the rows of a tail, and reads them afterwards."""
        if not self._opened.scan.is_repeatable:
            self._opened = Opened(_table.scan(self._opened.scan.to_arrow()))
        return self._opened.scan.count()

    def collect_batches(
        self,
        *,
        columns: Sequence[str],
        pre_slice: tuple[int, int | None] | None,
        filters: Sequence[external.FilterExpr],
        **_: object,
    ) -> Iterator[pl.DataFrame]:
        scan, names = self._opened.scan, list(columns)
        if pre_slice is not None:
            # The slice comes before the filters, which Polars applies in any case.
            batches = sliced(self._opened, names or self._schema.names()[:1], *pre_slice)
        elif names:
            condition = translate((one.expr for one in filters), scan.schema, self._schema)
            batches = narrowed_batches(scan, names, condition)
        else:
            yield pl.DataFrame(height=scan.count())
            return
        for batch in batches:
            yield pl.DataFrame(batch) if names else pl.DataFrame(height=batch.num_rows)


class _Source(external.FileReaderBuilder):  # type: ignore[misc]
    def __init__(self, opened: Opened) -> None:
        self._opened = opened
        self.schema = pl.DataFrame(without_rows(opened.scan.schema)).schema

    def reader_capabilities(self) -> external.ReaderCapabilities:
        return external.ReaderCapabilities(
            pre_slice=True, negative_pre_slice=True, supported_filter="partial"
        )

    def build_file_reader(self, source: str | bytes, multi_scan_context: object) -> _Reader:
        return _Reader(self._opened, self.schema)


def scan_lakesift(source: Origin | Table | Scan, **options: Any) -> pl.LazyFrame:
    """A LazyFrame whose projection, predicate and slice are pushed into the scan.

    Args:
        source: As for `lakesift.open`; or a Table or a Scan.
        options: Those of `lakesift.scan`. Its `where`, `order_by` and `limit` come before anything
            that is done to the frame.
    """
    opened = open_source(source, options)
    if (readable := opened.scan._without_intervals()) is not opened.scan:
        opened = open_source(readable, {})
    builder = _Source(opened)
    return external.scan_external_reader(builder, sources=["lakesift"], schema=builder.schema)
