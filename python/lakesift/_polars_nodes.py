"""Polars' expressions as trees that can be walked.

Polars shows an expression's operator only in its JSON, which may change with any release, so
whatever is not known is left to Polars. Constants are taken from the expression itself, since the
JSON has no NaN or infinity.
"""

from __future__ import annotations

import json
from functools import cached_property
from typing import Any

import polars as pl

from lakesift._tree import Untranslatable


class Node:
    """An expression with its part of the JSON."""

    def __init__(self, expr: pl.Expr, tree: Any = None) -> None:
        self.expr = expr
        self.tree = _to_tree(expr) if tree is None else tree

    @cached_property
    def inputs(self) -> list[Node]:
        match self.tree:
            case {"BinaryExpr": {"left": left, "right": right}}:
                trees = [left, right]
            case {"Function": {"input": [*trees]}}:
                pass
            case {"Cast": {"expr": tree}} | {"Alias": [tree, _]}:
                trees = [tree]
            case {"Ternary": {"truthy": truthy, "falsy": falsy, "predicate": predicate}}:
                trees = [truthy, falsy, predicate]
            case _:
                raise Untranslatable
        # Polars lists them last first, which is checked because it is not promised.
        inputs = [Node(expr) for expr in reversed(self.expr.meta.pop())]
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
            case {"Literal": {"Scalar": _} | {"Dyn": {"Int": _}}}:
                return True
            case {"Literal": {"Series": _}}:  # A list of members comes as one of length 1.
                return len(pl.select(self.expr)) == 1
            case {"Cast": _} | {"Alias": _}:
                return self.inputs[0].is_constant
        return False

    def constant(self) -> pl.Series:
        if not self.is_constant:
            raise Untranslatable
        try:
            return pl.select(self.expr).to_series()
        except pl.exceptions.PolarsError:  # A cast that fails, which is for Polars to report.
            raise Untranslatable from None

    def flattened(self, operators: tuple[object, ...]) -> list[Node]:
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
        text = expr.meta.serialize(format="json")
    except (pl.exceptions.PolarsError, ValueError):  # Python functions, for one, have no JSON.
        raise Untranslatable from None
    # A stand-in for what only Polars' engine knows, such as a top-k's bound. It panics if asked.
    if '{"Display":' in text:
        raise Untranslatable
    return json.loads(text)
