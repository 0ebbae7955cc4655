"""Native results as pyarrow objects. pyarrow is imported only when one is asked for."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from lakesift import _core
from lakesift.errors import ScanWarning

if TYPE_CHECKING:
    import pyarrow as pa


def to_schema(schema: _core.Schema) -> pa.Schema:
    import pyarrow as pa

    return pa.schema(schema)


def to_table(rows: _core.Rows) -> pa.Table:
    import pyarrow as pa

    warn(rows.warnings, stacklevel=4)
    return pa.RecordBatchReader.from_stream(rows).read_all()


def to_batches(stream: _core.BatchStream) -> Iterator[pa.RecordBatch]:
    """Unlike pyarrow's own reader of a stream, this lets lakesift's errors through as they are."""
    import pyarrow as pa

    while (batch := stream.next()) is not None:
        yield pa.record_batch(batch)


def drain(stream: _core.BatchStream) -> pa.Table:
    import pyarrow as pa

    return pa.Table.from_batches(to_batches(stream), to_schema(stream.schema()))


def without_rows(schema: pa.Schema) -> pa.Table:
    """Unlike `Schema.empty_table`, this takes extension types within other types."""
    import pyarrow as pa

    return pa.Table.from_arrays([pa.nulls(0, kind) for kind in schema.types], schema=schema)


def warn(messages: Iterable[str], stacklevel: int = 3) -> None:
    for message in messages:
        warnings.warn(message, ScanWarning, stacklevel=stacklevel)
