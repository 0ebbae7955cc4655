"""Expressions as plain trees, which pickle, and become native ones when a scan takes them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from lakesift._core import Expr
from lakesift._values import to_value

# Well within the depth to which lakesift lets a filter nest.
_MOST_DEPTH = 100
# A translation may use an operand twice, and so double with each level.
_MOST_NODES = 200_000


class Untranslatable(Exception):
    """lakesift has no filter with exactly this meaning, so the engine must apply it."""


@dataclass(frozen=True, eq=False)
class Tree:
    """`form` is column, constant, cast or in, which have a `detail`; or a name for `apply`."""

    form: str
    operands: tuple[Tree, ...] = ()
    detail: Any = None
    # Conditions for the rows at which an engine may compute something else, as on an overflow.
    doubts: tuple[Tree, ...] = ()
    depth: int = 1
    nodes: int = 1

    def __invert__(self) -> Tree:
        return apply("not", self)

    def doubted(self, *doubts: Tree) -> Tree:
        return replace(self, doubts=self.doubts + doubts)

    def walk(self) -> Iterator[Tree]:
        yield self
        for operand in self.operands:
            yield from operand.walk()

    def to_native(self) -> Expr:
        operands = [operand.to_native() for operand in self.operands]
        match self.form:
            case "column":
                return Expr.column(self.detail)
            case "constant":
                return Expr.constant(to_value(self.detail))
            case "cast":
                return operands[0].cast(pa.schema([("", self.detail)]))
            case "in":
                return operands[0].is_in(to_value(self.detail))
        return Expr.apply(self.form, operands)

    def __str__(self) -> str:
        return str(self.to_native())


def _branch(form: str, operands: Sequence[Tree], detail: object = None) -> Tree:
    depth = 1 + max(operand.depth for operand in operands)
    nodes = 1 + sum(operand.nodes for operand in operands)
    if depth > _MOST_DEPTH or nodes > _MOST_NODES:
        raise Untranslatable
    doubts = dict.fromkeys(doubt for operand in operands for doubt in operand.doubts)
    return Tree(form, tuple(operands), detail, tuple(doubts), depth, nodes)


def column(path: Sequence[str]) -> Tree:
    return Tree("column", detail=tuple(path))


def constant(value: object) -> Tree:
    return Tree("constant", detail=value)


def cast(operand: Tree, kind: pa.DataType) -> Tree:
    return _branch("cast", [operand], kind)


def member_of(operand: Tree, members: Sequence[object]) -> Tree:
    return _branch("in", [operand], members)


def apply(name: str, *operands: object) -> Tree:
    """A function or operator of docs/filters.md, or is_null. What is no Tree is a constant."""
    return _branch(name, [one if isinstance(one, Tree) else constant(one) for one in operands])


def all_of(parts: Sequence[Tree]) -> Tree:
    return parts[0] if len(parts) == 1 else _branch("and", parts)


def any_of(parts: Sequence[Tree]) -> Tree:
    return parts[0] if len(parts) == 1 else _branch("or", parts)


def with_doubtful_rows(condition: Tree) -> Tree:
    """True at least wherever the engine's own is, for an engine that tests the rows again."""
    return replace(any_of([condition, *condition.doubts]), doubts=())
