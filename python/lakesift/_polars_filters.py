"""Polars' predicates as lakesift's conditions.

Polars shows an expression's operator only in its JSON, which may change with any release, so
whatever is not known here is left to Polars. Constants are taken from the expression itself, since
the JSON has no NaN or infinity.
"""

from __future__ import annotations

import json
from functools import cached_property
from typing import Any

import polars as pl
import pyarrow as pa

from lakesift import _conditions as conditions
from lakesift._conditions import Column, Condition, Untranslatable

_COMPARISONS = {"Eq": "=", "NotEq": "!=", "Lt": "<", "LtEq": "<=", "Gt": ">", "GtEq": ">="}
_BETWEEN = {"Both": (">=", "<="), "Left": (">=", "<"), "Right": (">", "<="), "None": (">", "<")}


class _Node:
    """An expression with its part of the JSON."""

    def __init__(self, expr: pl.Expr, tree: Any = None) -> None:
        self.expr = expr
        self.tree = _to_tree(expr) if tree is None else tree

    @cached_property
    def inputs(self) -> list[_Node]:
        match self.tree:
            case {"BinaryExpr": {"left": left, "right": right}}:
                trees = [left, right]
            case {"Function": {"input": [*trees]}}:
                pass
            case {"Cast": {"expr": tree}}:
                trees = [tree]
            case _:
                raise Untranslatable
        # Polars lists them last first, which is checked because it is not promised.
        inputs = [_Node(expr) for expr in reversed(self.expr.meta.pop())]
        if [node.tree for node in inputs] != trees:
            raise Untranslatable
        return inputs

    @property
    def operator(self) -> Any:
        match self.tree:
            case {"BinaryExpr": {"op": name}} | {"Function": {"function": name}}:
                return name
        return None

    @property
    def is_constant(self) -> bool:
        match self.tree:
            case {"Literal": {"Scalar": _}}:
                return True
            case {"Cast": _}:
                return self.inputs[0].is_constant
        return False

    def constant(self) -> pl.Series:
        if not self.is_constant:
            raise Untranslatable
        try:
            return pl.select(self.expr).to_series()
        except pl.exceptions.PolarsError:  # A cast that fails, which is for Polars to report.
            raise Untranslatable from None

    def flattened(self, operators: tuple[object, ...]) -> list[_Node]:
        """The operands of a chain of ANDs or ORs, however long it is."""
        operands, pending = [], [self]
        while pending:
            node = pending.pop()
            if node.operator in operators:
                pending += reversed(node.inputs)
            else:
                operands.append(node)
        return operands


def _to_tree(expr: pl.Expr) -> Any:
    try:
        return json.loads(expr.meta.serialize(format="json"))
    except (pl.exceptions.PolarsError, ValueError):  # Python functions, for one, have no JSON.
        raise Untranslatable from None


_AND = ("And", "LogicalAnd", {"Boolean": "AllHorizontal"})
_OR = ("Or", "LogicalOr", {"Boolean": "AnyHorizontal"})


class _Translator:
    def __init__(self, arrow_schema: pa.Schema, schema: pl.Schema) -> None:
        self._arrow_schema = arrow_schema
        self._frame = pl.LazyFrame(schema=schema)

    def condition(self, node: _Node) -> Condition:
        match node.operator:
            case name if name in _AND:
                return conditions.all_of([self.condition(part) for part in node.flattened(_AND)])
            case name if name in _OR:
                return conditions.any_of([self.condition(part) for part in node.flattened(_OR)])
            case {"Boolean": "Not"}:
                return ~self.condition(node.inputs[0])
            case str(name) if name in _COMPARISONS:
                return self._compare(node.inputs[0], _COMPARISONS[name], node.inputs[1])
            case "EqValidity":
                return conditions.null_safe_equals(*self._column_and_value(*node.inputs))
            case "NotEqValidity":
                return ~conditions.null_safe_equals(*self._column_and_value(*node.inputs))
            case {"Boolean": {"IsBetween": {"closed": closed}}} if closed in _BETWEEN:
                subject, *ends = node.inputs
                pairs = zip(_BETWEEN[closed], ends, strict=True)
                return conditions.all_of([self._compare(subject, op, end) for op, end in pairs])
            case {"Boolean": {"IsIn": {"nulls_equal": bool(nulls_equal)}}}:
                return self._is_in(node.inputs[0], node.inputs[1], nulls_equal)
            case {"Boolean": "IsNull"}:
                return conditions.is_null(self._column(node.inputs[0]))
            case {"Boolean": "IsNotNull"}:
                return ~conditions.is_null(self._column(node.inputs[0]))
            case {"Boolean": "IsNan"}:
                return conditions.is_nan(self._column(node.inputs[0]))
            case {"Boolean": "IsNotNan"}:
                return ~conditions.is_nan(self._column(node.inputs[0]))
            case {"StringExpr": "StartsWith"}:
                return conditions.text_test("starts_with", *self._column_and_value(*node.inputs))
            case {"StringExpr": "EndsWith"}:
                return conditions.text_test("ends_with", *self._column_and_value(*node.inputs))
            case {"StringExpr": {"Contains": {"literal": bool(is_literal)}}}:
                column, part = self._column_and_value(*node.inputs)
                # The dialects of regular expressions differ, but not on plain words.
                if not is_literal and any(sign in part.as_py() for sign in r"\.+*?()|[]{}^$"):
                    raise Untranslatable
                return conditions.text_test("contains", column, part)
        return conditions.is_true(self._column(node))

    def _dtype(self, node: _Node) -> pl.DataType:
        try:
            (dtype,) = self._frame.select(node.expr).collect_schema().dtypes()
        except (pl.exceptions.PolarsError, ValueError):  # A name that Polars takes for a pattern.
            raise Untranslatable from None
        return dtype

    def _path(self, node: _Node) -> list[str]:
        match node.tree, node.operator:
            case {"Column": str(name)}, _:
                return [name]
            case _, {"StructExpr": {"FieldByName": str(name)}}:
                return [*self._path(node.inputs[0]), name]
        raise Untranslatable

    def _column(self, node: _Node) -> Column:
        if "Cast" in node.tree and _holds_all_of(self._dtype(node), self._dtype(node.inputs[0])):
            return self._column(node.inputs[0])
        column = Column.find(self._arrow_schema, self._path(node))
        # An Enum is ordered by its categories, and not by their text.
        if self._dtype(node) == pl.Enum:
            raise Untranslatable
        return column

    def _values(self, subject: _Node, values: pl.Series) -> pa.Array:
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

    def _column_and_value(self, subject: _Node, value: _Node) -> tuple[Column, pa.Scalar]:
        return self._column(subject), self._values(subject, value.constant())[0]

    def _compare(self, left: _Node, op: str, right: _Node) -> Condition:
        if left.is_constant:
            left, op, right = right, conditions.MIRRORED[op], left
        if not right.is_constant:
            return conditions.compare_columns(self._column(left), op, self._column(right))
        column, value = self._column_and_value(left, right)
        return conditions.compare(column, op, value)

    def _is_in(self, subject: _Node, members: _Node, nulls_equal: bool) -> Condition:
        column, lists = self._column(subject), members.constant()
        if lists.dtype != pl.List or lists.null_count():
            raise Untranslatable
        values = lists[0]
        found = conditions.is_in(column, self._values(subject, values.drop_nulls()))
        if not nulls_equal:
            return found
        null = conditions.is_null(column)
        if values.null_count():
            return conditions.any_of([found, null])
        return conditions.all_of([found, ~null])


def _holds_all_of(wide: pl.DataType, narrow: pl.DataType) -> bool:
    if wide.is_integer() and narrow.is_integer():
        ends = pl.select(least=narrow.min(), most=narrow.max()).cast(wide, strict=False)
        return None not in ends.row(0)
    return bool(wide == pl.Float64 and narrow.is_float())


def translate(
    predicate: pl.Expr, arrow_schema: pa.Schema, schema: pl.Schema
) -> tuple[Condition | None, list[pl.Expr]]:
    """What lakesift can take of a predicate, and the conjuncts that are left to Polars."""
    try:
        conjuncts = _Node(predicate).flattened(_AND)
    except (Untranslatable, RecursionError):
        return None, [predicate]
    condition, left = conditions.sort_out(conjuncts, _Translator(arrow_schema, schema).condition)
    return condition, [node.expr for node in left]
