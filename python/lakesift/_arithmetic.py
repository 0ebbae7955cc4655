"""The arithmetic of Polars and Arrow, in which integers wrap around where lakesift's become null.

So the rows at which a result may overflow are doubts of its tree. Each function takes the type in
which the engine computes, and raises `Untranslatable` for what may differ in any other way.
"""

from __future__ import annotations

import operator

import pyarrow as pa
from pyarrow import types

from lakesift._conditions import Operand
from lakesift._tree import Tree, Untranslatable, all_of, apply, cast, constant

_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul}


def _ends(kind: pa.DataType) -> tuple[int, int]:
    least = -(2 ** (kind.bit_width - 1)) if types.is_signed_integer(kind) else 0
    return least, least + 2**kind.bit_width - 1


def number(value: pa.Scalar) -> Operand:
    if not value.is_valid or not (types.is_integer(value.type) or types.is_floating(value.type)):
        raise Untranslatable
    return Operand(constant(value.as_py()), value.type)


def _range(operand: Operand) -> tuple[int, int]:
    tree = operand.tree
    return (tree.detail, tree.detail) if tree.form == "constant" else _ends(operand.type)


def fits(operand: Operand, kind: pa.DataType) -> bool:
    """Whether a cast to `kind` changes none of its values."""
    if types.is_integer(operand.type) and types.is_integer(kind):
        (low, high), (least, most) = _range(operand), _ends(kind)
        return least <= low and high <= most
    return bool(types.is_float64(kind) and types.is_floating(operand.type))


def widened(operand: Operand, kind: pa.DataType) -> Tree:
    """An integer may also become the nearest float64."""
    if not (fits(operand, kind) or (types.is_float64(kind) and types.is_integer(operand.type))):
        raise Untranslatable
    is_typed = operand.type == kind and operand.tree.form != "constant"
    return operand.tree if is_typed else cast(operand.tree, kind)


def _outside(operand: Operand, least: int, most: int) -> list[Tree]:
    """Plain comparisons, which statistics usually rule out."""
    low, high = _range(operand)
    below, above = apply("<", operand.tree, least), apply(">", operand.tree, most)
    return [below] * (low < least) + [above] * (high > most)


def _overflows(op: str, left: Operand, right: Operand, result: Operand) -> list[Tree]:
    least, most = _ends(result.type)
    if all(least <= _OPERATORS[op](a, b) <= most for a in _range(left) for b in _range(right)):
        return []
    if left.tree.form == "constant":
        if op == "-":
            return _outside(right, left.tree.detail - most, left.tree.detail - least)
        left, right = right, left
    if right.tree.form != "constant":
        lost, *absent = (apply("is_null", one.tree) for one in (result, left, right))
        return [all_of([lost, *(~test for test in absent)])]
    value = right.tree.detail
    if op == "*":
        low, high = (least, most) if value > 0 else (most, least)
        return _outside(left, -(-low // value), high // value)
    step = value if op == "+" else -value
    return _outside(left, least - step, most - step)


def combine(op: str, left: Operand, right: Operand, kind: pa.DataType) -> Operand:
    """`op` is +, - or *; or / for a float64."""
    tree = apply(op, widened(left, kind), widened(right, kind))
    if types.is_float64(kind):
        return Operand(tree, kind)
    if op not in _OPERATORS:
        raise Untranslatable
    result = Operand(apply("try", tree), kind)
    return Operand(result.tree.doubted(*_overflows(op, left, right, result)), kind)


def signed(function: str, operand: Operand, kind: pa.DataType) -> Operand:
    """`function` is abs or -."""
    tree = apply(function, widened(operand, kind))
    if types.is_float64(kind):
        return Operand(tree, kind)
    if not types.is_signed_integer(kind):
        raise Untranslatable
    most = _ends(kind)[1]
    return Operand(apply("try", tree).doubted(*_outside(operand, -most, most)), kind)


def floored(op: str, left: Operand, right: Operand, kind: pa.DataType) -> Operand:
    """`op` is // or %, by a positive constant. As in Python, the quotient is rounded down."""
    if not types.is_integer(kind) or right.tree.form != "constant":
        raise Untranslatable
    dividend, divisor = widened(left, kind), widened(right, kind)
    if not 0 < right.tree.detail <= _ends(kind)[1] // 2:
        raise Untranslatable
    if _range(left)[0] >= 0:
        return Operand(apply(op, dividend, divisor), kind)
    rest = apply("%", dividend, divisor)
    if op == "%":
        return Operand(apply("%", apply("+", rest, divisor), divisor), kind)
    excess = cast(apply("if", apply("<", rest, 0), 1, 0), kind)
    return Operand(apply("-", apply("//", dividend, divisor), excess), kind)
