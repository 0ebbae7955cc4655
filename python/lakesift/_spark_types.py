"""Arrow's types as the fewer ones that Spark has."""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

_MOST_DIGITS = 38
_WIDER = {
    pa.uint8(): pa.int16(),
    pa.uint16(): pa.int32(),
    pa.uint32(): pa.int64(),
    pa.uint64(): pa.decimal128(20, 0),
    pa.float16(): pa.float32(),
    pa.date64(): pa.date32(),
    pa.large_string(): pa.string(),
    pa.string_view(): pa.string(),
    pa.large_binary(): pa.binary(),
    pa.binary_view(): pa.binary(),
}


def _nearest(kind: pa.DataType) -> pa.DataType:
    if isinstance(kind, pa.BaseExtensionType):
        return _nearest(kind.storage_type)
    if types.is_dictionary(kind):
        return _nearest(kind.value_type)
    if types.is_struct(kind):
        return pa.struct((field.name, _nearest(field.type)) for field in kind)
    if types.is_map(kind):
        return pa.map_(_nearest(kind.key_type), _nearest(kind.item_type))
    if types.is_nested(kind):
        return pa.list_(_nearest(kind.value_type))
    if types.is_timestamp(kind):
        return pa.timestamp("us", kind.tz and "UTC")
    if types.is_duration(kind):
        return pa.duration("us")
    if types.is_decimal(kind) and 0 <= kind.scale <= kind.precision <= _MOST_DIGITS:
        return pa.decimal128(kind.precision, kind.scale)
    if types.is_decimal(kind) or types.is_time(kind):
        return pa.string()
    return pa.binary() if types.is_fixed_size_binary(kind) else _WIDER.get(kind, kind)


def to_spark_schema(schema: pa.Schema) -> StructType:
    nearest = pa.schema((field.name, _nearest(field.type)) for field in schema)
    return from_arrow_schema(nearest, prefer_timestamp_ntz=True)


def is_nanosecond_timestamp(kind: pa.DataType) -> bool:
    return bool(types.is_timestamp(kind) and kind.unit == "ns")


def to_spark_batch(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """`schema` is the one that Spark expects."""
    columns = []
    for field in schema:
        values = batch[field.name]
        # Down, as the CAST of a pushed filter rounds; pyarrow's own goes towards 1970.
        if is_nanosecond_timestamp(values.type):
            values = pc.floor_temporal(values.view(pa.timestamp("ns")), unit="microsecond")
        options = pc.CastOptions(field.type, allow_time_truncate=True)
        columns.append(values if values.type == field.type else pc.cast(values, options=options))
    return pa.RecordBatch.from_arrays(columns, schema=schema)
