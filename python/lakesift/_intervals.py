"""Intervals as structs of their three numbers, for the libraries and formats that lack the type."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from lakesift._arrow import without_rows

if TYPE_CHECKING:
    import pyarrow as pa


def without_intervals(
    schema: pa.Schema, batches: Iterable[pa.RecordBatch] = ()
) -> tuple[pa.Schema, Iterable[pa.RecordBatch]]:
    import pyarrow as pa

    from lakesift._table import scan

    if not any("month_day_nano_interval" in str(kind) for kind in schema.types):
        return schema, batches
    plain = scan(without_rows(schema))._without_intervals().schema
    return plain, (
        part for batch in batches for part in scan(pa.table(batch), schema=plain).batches()
    )
