"""The predicates that DuckDB offers a source, as lakesift's conditions."""

from __future__ import annotations

from collections.abc import Sequence

import pyarrow as pa
from duckdb._sources.nodes import Binary, Col, In, Lit, Node, Postfix, Unary, exact_value
from pyarrow import types

from lakesift import _conditions as conditions
from lakesift._conditions import Operand
from lakesift._tree import Tree, Untranslatable, all_of, any_of


def _column(schema: pa.Schema, path: Sequence[str]) -> Operand:
    """Not one whose values DuckDB rounds as it reads them, or takes for another type."""
    column = Operand.find(schema, path)
    kind = column.type
    if types.is_union(kind) or types.is_date64(kind) or isinstance(kind, pa.BaseExtensionType):
        raise Untranslatable
    return column


def _values(constants: Sequence[Node], kind: pa.DataType) -> pa.Array:
    """A constant has the type that DuckDB gives the column."""
    is_plain = all(isinstance(one, Lit) and exact_value(one) for one in constants)
    if not is_plain or getattr(kind, "unit", None) == "ns":
        raise Untranslatable
    if types.is_timestamp(kind):
        kind = pa.timestamp("us", kind.tz and "UTC")
    elif not (types.is_integer(kind) or types.is_decimal(kind)):
        kind = None
    try:
        return pa.array([one.value for one in constants], kind)
    except (pa.ArrowException, OverflowError):
        raise Untranslatable from None


def _flattened(node: Node, op: str) -> list[Node]:
    operands, pending = [], [node]
    while pending:
        match pending.pop():
            case Binary(op=own, left=left, right=right) if own == op:
                pending += [right, left]
            case other:
                operands.append(other)
    return operands


def translate(node: Node, schema: pa.Schema) -> Tree:
    match node:
        case Binary(op="AND" | "OR" as op):
            parts = [translate(part, schema) for part in _flattened(node, op)]
            return all_of(parts) if op == "AND" else any_of(parts)
        case Unary(op="NOT", operand=operand):
            return ~translate(operand, schema)
        case Postfix(op="IS NULL", operand=Col(parts=path)):
            return conditions.is_null(_column(schema, path))
        case Postfix(op="IS NOT NULL", operand=Col(parts=path)):
            return ~conditions.is_null(_column(schema, path))
        case Binary(op=op, left=Col(parts=path), right=value) if op in conditions.MIRRORED:
            column = _column(schema, path)
            return conditions.compare(column, op, _values([value], column.type)[0])
        case In(operand=Col(parts=path), values=values):
            column = _column(schema, path)
            return conditions.is_in(column, _values(values, column.type))
    raise Untranslatable
