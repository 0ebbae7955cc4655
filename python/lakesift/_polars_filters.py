"""Polars' predicates as lakesift's conditions. Polars tests the rows that pass them again."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress

import polars as pl
import pyarrow as pa

from lakesift import _arithmetic as arithmetic
from lakesift import _conditions as conditions
from lakesift._conditions import Operand
from lakesift._polars_functions import of_list, of_text, of_time
from lakesift._polars_nodes import Node
from lakesift._tree import (
    Tree,
    Untranslatable,
    all_of,
    any_of,
    apply,
    cast,
    constant,
    with_doubtful_rows,
)

_COMPARISONS = {"Eq": "=", "NotEq": "!=", "Lt": "<", "LtEq": "<=", "Gt": ">", "GtEq": ">="}
_BETWEEN = {"Both": (">=", "<="), "Left": (">=", "<"), "Right": (">", "<="), "None": (">", "<")}
_AND = ("And", "LogicalAnd", {"Boolean": "AllHorizontal"})
_OR = ("Or", "LogicalOr", {"Boolean": "AnyHorizontal"})
_ARITHMETIC = {"Plus": "+", "Minus": "-", "Multiply": "*"}
_FLOORED = {"FloorDivide": "//", "Modulus": "%"}
_SIGNS = {"Abs": "abs", "Negate": "-"}
_TEXT_AND_TRUTH: dict[object, pa.DataType] = {pl.String: pa.string(), pl.Boolean: pa.bool_()}
_NUMBERS: dict[object, pa.DataType] = {
    pl.Int8: pa.int8(),
    pl.Int16: pa.int16(),
    pl.Int32: pa.int32(),
    pl.Int64: pa.int64(),
    pl.UInt8: pa.uint8(),
    pl.UInt16: pa.uint16(),
    pl.UInt32: pa.uint32(),
    pl.UInt64: pa.uint64(),
    pl.Float64: pa.float64(),
}


class _Translator:
    """Polars divides by a constant, or multiplies by its reciprocal, as the size of a batch has it.

    The two can differ in the last digit, so a predicate that `divides` is translated both ways.
    """

    def __init__(self, arrow_schema: pa.Schema, frame: pl.LazyFrame, by_reciprocal: bool) -> None:
        self._arrow_schema = arrow_schema
        self._frame = frame
        self._by_reciprocal = by_reciprocal
        self.divides = False

    def condition(self, node: Node) -> Tree:
        match node.operator:
            case name if name in _AND:
                return all_of([self.condition(part) for part in node.flattened(_AND)])
            case name if name in _OR:
                return any_of([self.condition(part) for part in node.flattened(_OR)])
            case {"Boolean": "Not"}:
                return ~self.condition(node.inputs[0])
            case str(name) if name in _COMPARISONS:
                return self._compare(node.inputs[0], _COMPARISONS[name], node.inputs[1])
            case "EqValidity":
                return conditions.null_safe_equals(*self._subject_and_value(*node.inputs))
            case "NotEqValidity":
                return ~conditions.null_safe_equals(*self._subject_and_value(*node.inputs))
            case {"Boolean": {"IsBetween": {"closed": closed}}} if closed in _BETWEEN:
                subject, *ends = node.inputs
                pairs = zip(_BETWEEN[closed], ends, strict=True)
                return all_of([self._compare(subject, op, end) for op, end in pairs])
            case {"Boolean": {"IsIn": {"nulls_equal": bool(nulls_equal)}}}:
                return self._is_in(node.inputs[0], node.inputs[1], nulls_equal)
            case {"Boolean": "IsNull"}:
                return conditions.is_null(self._operand(node.inputs[0]))
            case {"Boolean": "IsNotNull"}:
                return ~conditions.is_null(self._operand(node.inputs[0]))
            case {"Boolean": "IsNan"}:
                return conditions.is_nan(self._operand(node.inputs[0]))
            case {"Boolean": "IsNotNan"}:
                return ~conditions.is_nan(self._operand(node.inputs[0]))
            case {"StringExpr": "StartsWith"}:
                return conditions.text_test("starts_with", *self._subject_and_value(*node.inputs))
            case {"StringExpr": "EndsWith"}:
                return conditions.text_test("ends_with", *self._subject_and_value(*node.inputs))
            case {"StringExpr": {"Contains": {"literal": True}}}:
                return conditions.text_test("contains", *self._subject_and_value(*node.inputs))
            case {"StringExpr": {"Contains": {"literal": False, "strict": True}}}:
                return conditions.matches(*self._subject_and_value(*node.inputs))
        return conditions.is_true(self._operand(node))

    def _dtype(self, node: Node) -> pl.DataType:
        try:
            (dtype,) = self._frame.select(node.expr).collect_schema().dtypes()
        except (pl.exceptions.PolarsError, ValueError):  # A name that Polars takes for a pattern.
            raise Untranslatable from None
        return dtype

    def _number_type(self, node: Node) -> pa.DataType:
        if (kind := _NUMBERS.get(self._dtype(node).base_type())) is None:
            raise Untranslatable
        return kind

    def _path(self, node: Node) -> list[str]:
        match node.tree, node.operator:
            case {"Column": str(name)}, _:
                return [name]
            case _, {"StructExpr": {"FieldByName": str(name)}}:
                return [*self._path(node.inputs[0]), name]
        raise Untranslatable

    def _operand(self, node: Node) -> Operand:
        match node.operator:
            case None if "Cast" in node.tree:
                return self._cast(node)
            case None if "Ternary" in node.tree:
                *values, test = node.inputs
                return self._choice(node, "if", [self.condition(test)], values)
            case "FillNull" | "Coalesce":
                return self._choice(node, "coalesce", [], node.inputs)
            case str(name):
                return self._computed(name, node)
            case {"StringExpr": function}:
                return of_text(function, *self._subject_and_arguments(*node.inputs))
            case {"TemporalExpr": function}:
                result = of_time(function, *self._subject_and_arguments(*node.inputs))
                if not pa.types.is_integer(result.type):
                    return result
                kind = self._number_type(node)  # Arithmetic on an hour wraps around at 127.
                return Operand(apply("try", cast(result.tree, kind)), kind)
            case {"ListExpr": function}:
                return of_list(function, *self._subject_and_arguments(*node.inputs))
        column = Operand.find(self._arrow_schema, self._path(node))
        # An Enum is ordered by its categories, and not by their text.
        if self._dtype(node) == pl.Enum:
            raise Untranslatable
        return column

    def _cast(self, node: Node) -> Operand:
        inner, dtype = self._operand(node.inputs[0]), self._dtype(node)
        if dtype == pl.Date:
            return of_time("Date", inner, [])
        if dtype == pl.String and conditions.is_text(inner.type):
            return inner
        if _holds_all_of(dtype, self._dtype(node.inputs[0])):
            return inner
        kind = self._number_type(node)
        return Operand(arithmetic.widened(inner, kind), kind)

    def _number(self, node: Node) -> Operand:
        if node.is_constant:
            self._number_type(node)
            return arithmetic.number(node.constant().to_arrow()[0])
        return self._operand(node)

    def _computed(self, name: str, node: Node) -> Operand:
        kind, inputs = self._number_type(node), [self._number(one) for one in node.inputs]
        match inputs:
            case [left, right] if name in _ARITHMETIC:
                return arithmetic.combine(_ARITHMETIC[name], left, right, kind)
            case [left, right] if name in _FLOORED:
                return arithmetic.floored(_FLOORED[name], left, right, kind)
            case [left, right] if name == "TrueDivide":
                return self._quotient(left, right, kind)
            case [one] if name in _SIGNS:
                return arithmetic.signed(_SIGNS[name], one, kind)
            case [one] if name in ("Floor", "Ceil") and pa.types.is_float64(kind):
                return Operand(apply(name.lower(), arithmetic.widened(one, kind)), kind)
        raise Untranslatable

    def _quotient(self, left: Operand, right: Operand, kind: pa.DataType) -> Operand:
        if not any(node.form == "column" for node in right.tree.walk()):
            self.divides = True
            if self._by_reciprocal:
                reciprocal = arithmetic.combine("/", arithmetic.number(pa.scalar(1)), right, kind)
                return arithmetic.combine("*", left, reciprocal, kind)
        return arithmetic.combine("/", left, right, kind)

    def _choice(self, node: Node, function: str, tests: list[Tree], values: list[Node]) -> Operand:
        dtype = self._dtype(node)
        kind = _TEXT_AND_TRUTH.get(dtype.base_type()) or self._number_type(node)
        trees = [self._alternative(value, dtype, kind) for value in values]
        return Operand(apply(function, *tests, *trees), kind)

    def _alternative(self, node: Node, dtype: pl.DataType, kind: pa.DataType) -> Tree:
        if node.is_constant and node.constant().null_count():
            return cast(constant(None), kind)
        if dtype.is_numeric():
            return arithmetic.widened(self._number(node), kind)
        if self._dtype(node) != dtype:
            raise Untranslatable
        if node.is_constant:
            return constant(node.constant().item())
        return self.condition(node) if dtype == pl.Boolean else self._operand(node).tree

    def _values(self, subject: Node, values: pl.Series) -> pa.Array:
        """Constants that Polars compares with the subject as they are."""
        own, other = self._dtype(subject), values.dtype
        is_exact = (
            own == other
            or values.null_count() == len(values)
            or (own.is_integer() and other.is_integer())
            or (own.is_decimal() and other.is_decimal() and other.scale <= own.scale)
            or (own == pl.Categorical and other == pl.String)
        )
        if not is_exact or other in (pl.Int128, pl.UInt128, pl.Object):
            raise Untranslatable
        return values.to_arrow()

    def _subject_and_value(self, subject: Node, value: Node) -> tuple[Operand, pa.Scalar]:
        return self._operand(subject), self._values(subject, value.constant())[0]

    def _subject_and_arguments(self, subject: Node, *rest: Node) -> tuple[Operand, list[object]]:
        arguments = [node.constant() for node in rest]
        if any(one.dtype.is_temporal() for one in arguments):  # Python's cannot hold them all.
            raise Untranslatable
        return self._operand(subject), [one.item() for one in arguments]

    def _compare(self, left: Node, op: str, right: Node) -> Tree:
        if left.is_constant:
            left, op, right = right, conditions.MIRRORED[op], left
        if not right.is_constant:
            return conditions.compare_operands(self._operand(left), op, self._operand(right))
        subject, value = self._subject_and_value(left, right)
        return conditions.compare(subject, op, value)

    def _is_in(self, subject: Node, members: Node, nulls_equal: bool) -> Tree:
        operand, lists = self._operand(subject), members.constant()
        if lists.dtype != pl.List or lists.null_count():
            raise Untranslatable
        values = lists[0]
        found = conditions.is_in(operand, self._values(subject, values.drop_nulls()))
        if not nulls_equal:
            return found
        null = conditions.is_null(operand)
        return any_of([found, null]) if values.null_count() else all_of([found, ~null])


def _holds_all_of(wide: pl.DataType, narrow: pl.DataType) -> bool:
    if wide.is_integer() and narrow.is_integer():
        ends = pl.select(least=narrow.min(), most=narrow.max()).cast(wide, strict=False)
        return None not in ends.row(0)
    return bool(wide == pl.Float64 and narrow.is_float())


def _conjuncts(predicates: Iterable[pl.Expr]) -> Iterator[Node]:
    for predicate in predicates:
        with suppress(Untranslatable, RecursionError):
            yield from Node(predicate).flattened(_AND)


def translate(
    predicates: Iterable[pl.Expr], arrow_schema: pa.Schema, schema: pl.Schema
) -> Tree | None:
    """A condition that holds for every row that passes all of `predicates`, and for few others."""
    frame = pl.LazyFrame(schema=schema)

    def condition(node: Node) -> Tree:
        plain = _Translator(arrow_schema, frame, by_reciprocal=False)
        ways = [plain.condition(node)]
        if plain.divides:
            ways.append(_Translator(arrow_schema, frame, by_reciprocal=True).condition(node))
        return with_doubtful_rows(any_of(ways))

    return conditions.sort_out(_conjuncts(predicates), condition)[0]
