"""Ray Data's expressions as lakesift's conditions. They mean what Arrow's functions do."""

from __future__ import annotations

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
from ray.data import expressions as ray

from lakesift import _arithmetic as arithmetic
from lakesift import _calendar as calendar
from lakesift import _conditions as conditions
from lakesift._conditions import Operand
from lakesift._tree import Tree, Untranslatable, all_of, any_of, with_doubtful_rows

_COMPARISONS = {"EQ": "=", "NE": "!=", "LT": "<", "LE": "<=", "GT": ">", "GE": ">="}
_ARITHMETIC = {"ADD": "+", "SUB": "-", "MUL": "*", "DIV": "/"}
_TEXT_TESTS = {
    "starts_with": "starts_with",
    "ends_with": "ends_with",
    "match_substring": "contains",
}
_TIME_PARTS = ("year", "month", "day", "hour", "minute", "second")


def _parts(node: ray.Expr) -> tuple[str, list[ray.Expr]]:
    """The name of its operator or Arrow function, and its operands."""
    if isinstance(node, ray.BinaryExpr):
        return node.op.name, [node.left, node.right]
    if isinstance(node, ray.UnaryExpr):
        return node.op.name, [node.operand]
    if isinstance(node, ray.PyArrowComputeUDFExpr):
        name = getattr(node.pc_func, "__name__", "")
        is_plain = getattr(pc, name, None) is node.pc_func and not node.pc_kwargs
        return name if is_plain else "", [*node.args, *map(ray.lit, node.pc_positional)]
    return "", [node.expr] if isinstance(node, ray.AliasExpr) else []


def columns_of(node: ray.Expr) -> Iterator[str]:
    if isinstance(node, ray.ColumnExpr):
        yield node.name
    for operand in _parts(node)[1]:
        yield from columns_of(operand)


def _flattened(node: ray.Expr, name: str) -> Iterator[ray.Expr]:
    own, operands = _parts(node)
    if own == name:
        for operand in operands:
            yield from _flattened(operand, name)
    else:
        yield node


def _array(values: object) -> pa.Array:
    try:
        return pa.array(values)
    except (pa.ArrowException, OverflowError, TypeError):
        raise Untranslatable from None


def _value(node: ray.Expr) -> pa.Scalar:
    if not isinstance(node, ray.LiteralExpr):
        raise Untranslatable
    return _array([node.value])[0]


def _common_type(left: Operand, right: Operand) -> pa.DataType:
    try:
        return pc.add(pa.nulls(0, left.type), pa.nulls(0, right.type)).type
    except pa.ArrowException:
        raise Untranslatable from None


def _operand(node: ray.Expr, schema: pa.Schema) -> Operand:
    if isinstance(node, ray.ColumnExpr):
        return Operand.find(schema, [node.name])
    match _parts(node):
        case name, [*operands] if name in _ARITHMETIC:
            left, right = (_operand(operand, schema) for operand in operands)
            return arithmetic.combine(_ARITHMETIC[name], left, right, _common_type(left, right))
        case name, [time] if name in _TIME_PARTS:
            return calendar.part(name, _operand(time, schema))
    return arithmetic.number(_value(node))


def _is_in(subject: Operand, members: ray.Expr) -> Tree:
    """Arrow's is never null, and compares floats by their bits."""
    is_list = isinstance(members, ray.LiteralExpr) and isinstance(members.value, list)
    if not is_list or pa.types.is_floating(subject.type):
        raise Untranslatable
    values, null = _array(members.value), conditions.is_null(subject)
    # Arrow would round them to the column's unit or scale.
    if values.type != subject.type and not conditions.is_integer_or_text(values.type):
        raise Untranslatable
    found = conditions.is_in(subject, values.drop_null())
    return any_of([found, null]) if values.null_count else all_of([found, ~null])


def _condition(node: ray.Expr, schema: pa.Schema) -> Tree:
    match _parts(node):
        case "AND" | "OR" as name, _:
            parts = [_condition(part, schema) for part in _flattened(node, name)]
            return all_of(parts) if name == "AND" else any_of(parts)
        case "NOT", [inner]:
            return ~_condition(inner, schema)
        case "IS_NULL" | "IS_NOT_NULL" as name, [subject]:
            null = conditions.is_null(_operand(subject, schema))
            return null if name == "IS_NULL" else ~null
        case "IN" | "NOT_IN" as name, [subject, members]:
            found = _is_in(_operand(subject, schema), members)
            return found if name == "IN" else ~found
        case name, [left, right] if name in _COMPARISONS:
            op = _COMPARISONS[name]
            if isinstance(left, ray.LiteralExpr):
                left, op, right = right, conditions.MIRRORED[op], left
            if isinstance(right, ray.LiteralExpr):
                return conditions.compare_as_ieee(_operand(left, schema), op, _value(right))
            return conditions.compare_operands(_operand(left, schema), op, _operand(right, schema))
        case name, [subject, part] if name in _TEXT_TESTS:
            return conditions.text_test(_TEXT_TESTS[name], _operand(subject, schema), _value(part))
    return conditions.is_true(_operand(node, schema))


def translate(predicate: ray.Expr, schema: pa.Schema) -> Tree | None:
    """A condition that holds for every row that passes `predicate`, and for few others."""
    conjuncts = _flattened(predicate, "AND")
    return conditions.sort_out(conjuncts, lambda one: with_doubtful_rows(_condition(one, schema)))[
        0
    ]
