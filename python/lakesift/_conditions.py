"""Other engines' predicates as lakesift's filters, for the adapters that push them down.

Each function gives a condition that is true, false and null exactly where the engine's is, so that
the results may be negated and joined; or it raises `Untranslatable`. Polars, DuckDB and Spark all
rank NaN above every number and equal to itself, so that is how floats compare here, unless a name
says otherwise.
"""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import pyarrow as pa
from pyarrow import types

from lakesift._tree import Tree, Untranslatable, all_of, any_of, apply, column, member_of

MIRRORED = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

_REGEX_SIGNS = r"\.+*?()|[]{}^$"
_COMMON_REGEX = re.compile(
    r"""(?: (?: [^\\+*?()|\[\]{}^$]                           # A character, or the dot.
              | \\[\\.+*?()|\[\]{}^$]                         # An escaped sign.
              | \[\^? (?: [A-Za-z0-9] (?:-[A-Za-z0-9])? | [_/.] )+ \]
            ) (?: [*+?] | \{[0-9](?:,[0-9]?)?\} )?
          | \) [*+?]?
          | [(|^$] )*""",
    re.VERBOSE,
)

Predicate = TypeVar("Predicate")


@dataclass(frozen=True)
class Operand:
    """A column, a field of a struct, or what is computed from them."""

    tree: Tree
    type: pa.DataType

    @staticmethod
    def find(schema: pa.Schema, path: Sequence[str]) -> Operand:
        """Names must match exactly, where lakesift's own would also ignore case."""
        kind = pa.struct(schema.field(index) for index in schema.get_all_field_indices(path[0]))
        for name in path:
            if not name or not types.is_struct(kind) or len(kind.get_all_field_indices(name)) != 1:
                raise Untranslatable
            kind = kind.field(name).type
        return Operand(column(path), kind.value_type if types.is_dictionary(kind) else kind)


def sort_out(
    conjuncts: Iterable[Predicate], translate: Callable[[Predicate], Tree]
) -> tuple[Tree | None, list[Predicate]]:
    """The conjuncts that lakesift can take, as one condition, and those left to the engine."""
    taken, left = [], []
    for conjunct in conjuncts:
        try:
            taken.append(translate(conjunct))
        except (Untranslatable, RecursionError):
            left.append(conjunct)
    return joined(taken), left


def joined(conjuncts: Sequence[Tree]) -> Tree | None:
    """Unlike `all_of`, this refuses nothing, since the engine may have let go of them."""
    return Tree("and", tuple(conjuncts)) if conjuncts else None


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def is_integer_or_text(kind: pa.DataType) -> bool:
    return bool(types.is_integer(kind)) or is_text(kind)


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


def _constant(subject: Operand, value: pa.Scalar) -> object:
    if not value.is_valid:
        raise Untranslatable
    if types.is_floating(subject.type):
        return _exact_float(subject.type, value)
    if not _are_alike(subject.type, value.type):
        raise Untranslatable
    return value


def _is_nan(constant: object) -> bool:
    return isinstance(constant, float) and math.isnan(constant)


def compare(subject: Operand, op: str, value: pa.Scalar) -> Tree:
    constant = _constant(subject, value)
    if _is_nan(constant):
        nan = is_nan(subject)
        always, never = any_of([nan, ~nan]), all_of([nan, ~nan])  # Both are null for a null.
        return {"=": nan, ">=": nan, "!=": ~nan, "<": ~nan, "<=": always, ">": never}[op]
    if types.is_floating(subject.type) and op in (">", ">="):
        return ~apply("<=" if op == ">" else "<", subject.tree, constant)
    return apply(op, subject.tree, constant)


def compare_as_ieee(subject: Operand, op: str, value: pa.Scalar) -> Tree:
    """For Arrow, in which NaN satisfies only `!=`."""
    return apply(op, subject.tree, _constant(subject, value))


def compare_operands(left: Operand, op: str, right: Operand) -> Tree:
    is_loose = is_integer_or_text(left.type) and is_integer_or_text(right.type)
    if not _are_alike(left.type, right.type) or not (is_loose or left.type == right.type):
        raise Untranslatable
    return apply(op, left.tree, right.tree)


def null_safe_equals(subject: Operand, value: pa.Scalar) -> Tree:
    if not value.is_valid:
        return is_null(subject)
    return all_of([compare(subject, "=", value), ~is_null(subject)])


def is_in(subject: Operand, values: pa.Array) -> Tree:
    """Null for a null. Engines disagree on null members, so those are for the caller."""
    if len(values) == 0 or values.null_count > 0:
        raise Untranslatable
    if types.is_floating(subject.type):
        numbers = [_exact_float(subject.type, value) for value in values]
        members = [number for number in numbers if not math.isnan(number)]
        parts = [member_of(subject.tree, members)] if members else []
        return any_of(parts + [is_nan(subject)] * (len(members) < len(numbers)))
    if not _are_alike(subject.type, values.type):
        raise Untranslatable
    # Plain values are far quicker for a long list, but would lose a time's nanoseconds.
    return member_of(
        subject.tree, list(values) if types.is_temporal(values.type) else values.to_pylist()
    )


def is_null(subject: Operand) -> Tree:
    return apply("is_null", subject.tree)


def is_nan(subject: Operand) -> Tree:
    if not types.is_floating(subject.type):
        raise Untranslatable
    return apply("isnan", subject.tree)


def is_true(subject: Operand) -> Tree:
    return compare(subject, "=", pa.scalar(True))


def text_test(function: str, subject: Operand, value: pa.Scalar) -> Tree:
    """`function` is starts_with, ends_with or contains, which compare bytes."""
    if not is_text(subject.type):
        raise Untranslatable
    return apply(function, subject.tree, _constant(subject, value))


def matches(subject: Operand, pattern: pa.Scalar) -> Tree:
    """Dialects of regular expressions differ, as on what a letter is, but not on these forms."""
    if not is_text(subject.type) or not is_text(pattern.type) or not pattern.is_valid:
        raise Untranslatable
    text = pattern.as_py()
    if not any(sign in text for sign in _REGEX_SIGNS):
        return text_test("contains", subject, pattern)
    if not _COMMON_REGEX.fullmatch(text):
        raise Untranslatable
    return apply("regexp_matches", subject.tree, text)
