"""The pyarrow expressions in which DuckDB pushes its filters, as lakesift's conditions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from lakesift import _conditions as conditions
from lakesift import _core
from lakesift._conditions import Column, Condition, Untranslatable
from lakesift.errors import Error

_COMPARISONS = {
    "equal": "=",
    "not_equal": "!=",
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
}


@dataclass(frozen=True)
class _Field:
    path: list[str]


@dataclass(frozen=True)
class _Call:
    name: str
    arguments: list[_Node]
    options: Any


_Node: TypeAlias = "_Field | _Call | pa.Scalar"


def _parse(expression: pc.Expression) -> _Node:
    """pyarrow has no way to walk an expression, but it pickles one as an Arrow file: the tree in
    prefix order in the metadata, and its constants in the columns."""
    try:
        constants = pa.ipc.open_file(expression.__reduce__()[1][0]).get_batch(0)
        pairs = _core.metadata_pairs(constants.select([]).schema)
    except (pa.ArrowException, Error):
        raise Untranslatable from None
    tokens = ((key, value.decode()) for key, value in pairs)

    def node(key: str, value: str) -> _Node:
        if key == "literal":
            return constants[int(value)][0]
        if key == "field_ref":
            return _Field([value])
        if key == "nested_field_ref":
            return _Field([next(tokens)[1] for _ in range(int(value))])
        if key != "call":
            raise Untranslatable
        arguments, options = [], None
        while (token := next(tokens))[0] != "end":
            if token[0] == "options":
                options = constants[int(token[1])][0]
            else:
                arguments.append(node(*token))
        return _Call(value, arguments, options)

    return node(*next(tokens))


def _flattened(node: _Node, name: str) -> Iterator[_Node]:
    if isinstance(node, _Call) and node.name == name:
        for argument in node.arguments:
            yield from _flattened(argument, name)
    else:
        yield node


def _columns_of(node: _Node) -> Iterator[str]:
    if isinstance(node, _Field):
        yield node.path[0]
    elif isinstance(node, _Call):
        for argument in node.arguments:
            yield from _columns_of(argument)


def _condition(node: _Node, schema: pa.Schema) -> Condition:
    match node:
        case _Call("and_kleene" | "or_kleene" as name):
            parts = [_condition(part, schema) for part in _flattened(node, name)]
            return conditions.all_of(parts) if name == "and_kleene" else conditions.any_of(parts)
        case _Call("invert", [inner]):
            return ~_condition(inner, schema)
        case _Call(name, [_Field(path), pa.Scalar() as value]) if name in _COMPARISONS:
            return conditions.compare(Column.find(schema, path), _COMPARISONS[name], value)
        case _Call("is_valid", [_Field(path)]):
            return ~conditions.is_null(Column.find(schema, path))
        case _Call("is_null", [_Field(path)], options) if not options["nan_is_null"].as_py():
            return conditions.is_null(Column.find(schema, path))
        case _Call("is_nan", [_Field(path)]):
            return conditions.is_nan(Column.find(schema, path))
        # How DuckDB spells SQL's IN, which is null for a null where pyarrow's is false.
        case _Call(
            "if_else",
            [
                _Call("is_valid", [_Field(tested)]),
                _Call("is_in", [_Field(path)], options),
                pa.Scalar(is_valid=False),
            ],
        ) if tested == path:
            return conditions.is_in(Column.find(schema, path), options["value_set"].values)
    raise Untranslatable


def translate(expression: pc.Expression, schema: pa.Schema) -> tuple[Condition | None, list[str]]:
    """What lakesift can take of a filter; and, unless that is all of it, the filter's columns."""
    try:
        tree = _parse(expression)
        condition, left = conditions.sort_out(
            _flattened(tree, "and_kleene"), lambda node: _condition(node, schema)
        )
        # A constant names no column, and must still be applied.
        return condition, (list(_columns_of(tree)) or schema.names) if left else []
    except (Untranslatable, RecursionError):
        return None, schema.names
