"""Whether two engines gave the same answer."""

from __future__ import annotations

import pyarrow as pa

from workloads import Workload


def plain_type(t: pa.DataType) -> pa.DataType:
    """The same logical type in one fixed representation."""
    if pa.types.is_dictionary(t):
        return plain_type(t.value_type)
    if pa.types.is_string(t) or pa.types.is_string_view(t):
        return pa.large_string()
    if pa.types.is_list(t) or pa.types.is_large_list(t):
        return pa.large_list(plain_type(t.value_type))
    if pa.types.is_struct(t):
        return pa.struct([(field.name, plain_type(field.type)) for field in t])
    if pa.types.is_timestamp(t):
        return pa.timestamp(t.unit)  # ClickHouse has none without a zone.
    if pa.types.is_decimal(t):
        return pa.decimal128(t.precision, t.scale)
    return t


def as_from_json(table: pa.Table) -> pa.Table:
    """Some engines reorder the keys, leave times as text, or take dates for timestamps."""
    types = {"ts": pa.timestamp("us"), "event_date": pa.date32()}
    plain = {field.name: table[field.name].cast(plain_type(field.type)) for field in table.schema}
    return pa.table({n: c.cast(types.get(n, c.type)) for n, c in sorted(plain.items())})


def same_rows(w: Workload, a: pa.Table, b: pa.Table) -> bool:
    """Equal names, logical types and rows. Row order counts only under order_by."""
    if a.shape != b.shape:
        return False
    if w.format == "json":
        a, b = as_from_json(a), as_from_json(b)
    a, b = (t.cast(pa.schema([(f.name, plain_type(f.type)) for f in t.schema])) for t in (a, b))
    if (equal := a.equals(b)) or w.order_by or a.schema != b.schema:
        return bool(equal)
    keys = [(field.name, "ascending") for field in a.schema if not pa.types.is_nested(field.type)]
    return bool(a.sort_by(keys).equals(b.sort_by(keys)))
