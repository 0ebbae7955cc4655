"""Other engines' predicates as lakesift's filters, for the adapters that push them down.

Each function gives a condition that is true, false and null exactly where the engine's is, so that
the results may be negated and joined; or it raises `Untranslatable`. Polars, DuckDB and Spark all
rank NaN above every number and equal to itself, so that is how floats compare here.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import pyarrow as pa
from pyarrow import types

MIRRORED = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

# Well within the depth to which lakesift lets a filter nest.
_MOST_DEPTH = 100

Predicate = TypeVar("Predicate")


class Untranslatable(Exception):
    """lakesift has no filter with exactly this meaning, so the engine must apply it."""


@dataclass(frozen=True)
class Condition:
    """A filter's text, with a `?` for each parameter. Values are never part of the text."""

    text: str
    params: tuple[object, ...] = ()
    depth: int = 1

    def __post_init__(self) -> None:
        if self.depth > _MOST_DEPTH:
            raise Untranslatable

    def __invert__(self) -> Condition:
        return Condition(f"NOT ({self.text})", self.params, self.depth + 1)


@dataclass(frozen=True)
class Column:
    """A column or a field of a struct."""

    text: str
    type: pa.DataType

    @staticmethod
    def find(schema: pa.Schema, path: Sequence[str]) -> Column:
        """Names must match exactly, where lakesift's own would also ignore case."""
        kind = pa.struct(schema.field(index) for index in schema.get_all_field_indices(path[0]))
        for name in path:
            if not name or not types.is_struct(kind) or len(kind.get_all_field_indices(name)) != 1:
                raise Untranslatable
            kind = kind.field(name).type
        text = ".".join('"' + name.replace('"', '""') + '"' for name in path)
        return Column(text, kind.value_type if types.is_dictionary(kind) else kind)

    def test(self, template: str, *params: object) -> Condition:
        return Condition(template.format(self.text), params)


def _join(keyword: str, parts: Sequence[Condition]) -> Condition:
    if len(parts) == 1:
        return parts[0]
    return Condition(
        f" {keyword} ".join(f"({part.text})" for part in parts),
        tuple(param for part in parts for param in part.params),
        1 + max(part.depth for part in parts),
    )


def all_of(parts: Sequence[Condition]) -> Condition:
    return _join("AND", parts)


def any_of(parts: Sequence[Condition]) -> Condition:
    return _join("OR", parts)


def sort_out(
    conjuncts: Iterable[Predicate], translate: Callable[[Predicate], Condition]
) -> tuple[Condition | None, list[Predicate]]:
    """The conjuncts that lakesift can take, as one condition, and those left to the engine."""
    taken, left = [], []
    for conjunct in conjuncts:
        try:
            condition = translate(conjunct)
            taken.append(Condition(condition.text, condition.params))
        except (Untranslatable, RecursionError):
            left.append(conjunct)
    return all_of(taken) if taken else None, left


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def _is_bytes(kind: pa.DataType) -> bool:
    is_fixed: bool = types.is_fixed_size_binary(kind)
    return is_fixed or kind in (pa.binary(), pa.large_binary(), pa.binary_view())


def _is_exact_number(kind: pa.DataType) -> bool:
    return bool(types.is_integer(kind) or types.is_decimal(kind))


def _are_alike(a: pa.DataType, b: pa.DataType) -> bool:
    """Whether values of these types compare as they are, with no rounding and no time zone."""
    if types.is_timestamp(a) and types.is_timestamp(b):
        return (a.tz is None) == (b.tz is None)
    families = (
        _is_exact_number,
        is_text,
        _is_bytes,
        types.is_boolean,
        types.is_date,
        types.is_time,
        types.is_duration,
    )
    return any(is_member(a) and is_member(b) for is_member in families)


def _exact_float(kind: pa.DataType, value: pa.Scalar) -> float:
    """lakesift rounds a constant to the column's width, and an engine may widen the column."""
    if not (types.is_floating(value.type) or types.is_integer(value.type)):
        raise Untranslatable
    number = value.as_py()
    code = {16: "<e", 32: "<f", 64: "<d"}[kind.bit_width]
    try:
        rounded: float = struct.unpack(code, struct.pack(code, float(number)))[0]
    except OverflowError:
        raise Untranslatable from None
    if rounded != number and not math.isnan(rounded):
        raise Untranslatable
    return rounded


def _constant(column: Column, value: pa.Scalar) -> object:
    if not value.is_valid:
        raise Untranslatable
    if types.is_floating(column.type):
        return _exact_float(column.type, value)
    if not _are_alike(column.type, value.type):
        raise Untranslatable
    return value


def _is_nan(constant: object) -> bool:
    return isinstance(constant, float) and math.isnan(constant)


def compare(column: Column, op: str, value: pa.Scalar) -> Condition:
    constant = _constant(column, value)
    if _is_nan(constant):
        nan = is_nan(column)
        always, never = any_of([nan, ~nan]), all_of([nan, ~nan])  # Both are null for a null.
        return {"=": nan, ">=": nan, "!=": ~nan, "<": ~nan, "<=": always, ">": never}[op]
    condition = column.test(f"{{}} {op} ?", constant)
    if types.is_floating(column.type) and op in (">", ">="):
        return any_of([condition, is_nan(column)])
    return condition


def compare_columns(left: Column, op: str, right: Column) -> Condition:
    if left.type != right.type or not _are_alike(left.type, right.type):
        raise Untranslatable
    return Condition(f"{left.text} {op} {right.text}")


def null_safe_equals(column: Column, value: pa.Scalar) -> Condition:
    if not value.is_valid:
        return is_null(column)
    return all_of([compare(column, "=", value), ~is_null(column)])


def is_in(column: Column, values: pa.Array) -> Condition:
    """Null for a null. Engines disagree on null members, so those are for the caller."""
    if len(values) == 0 or values.null_count > 0:
        raise Untranslatable
    if types.is_floating(column.type):
        numbers = [_exact_float(column.type, value) for value in values]
        members = [number for number in numbers if not math.isnan(number)]
        parts = [column.test("{} IN ?", members)] if members else []
        return any_of(parts + [is_nan(column)] * (len(members) < len(numbers)))
    if not _are_alike(column.type, values.type):
        raise Untranslatable
    # Plain values are far quicker for a long list, but would lose a time's nanoseconds.
    return column.test(
        "{} IN ?", list(values) if types.is_temporal(values.type) else values.to_pylist()
    )


def is_null(column: Column) -> Condition:
    return column.test("{} IS NULL")


def is_nan(column: Column) -> Condition:
    if not types.is_floating(column.type):
        raise Untranslatable
    return column.test("isnan({})")


def is_true(column: Column) -> Condition:
    return compare(column, "=", pa.scalar(True))


def text_test(function: str, column: Column, value: pa.Scalar) -> Condition:
    """`function` is starts_with, ends_with or contains, which compare bytes."""
    if not is_text(column.type):
        raise Untranslatable
    return column.test(function + "({}, ?)", _constant(column, value))
