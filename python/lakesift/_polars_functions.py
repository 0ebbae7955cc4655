"""Polars' functions of text, times and lists, where lakesift has one that gives the same."""

from __future__ import annotations

import pyarrow as pa
from pyarrow import types

from lakesift import _calendar as calendar
from lakesift._conditions import Operand, is_text
from lakesift._tree import Untranslatable, apply, cast

_TRIMS = {"StripChars": "trim", "StripCharsStart": "ltrim", "StripCharsEnd": "rtrim"}
_CASES = {"Lowercase": "lower", "Uppercase": "upper"}
_TIME_PARTS = {
    "Year": "year",
    "IsoYear": "isoyear",
    "Quarter": "quarter",
    "Month": "month",
    "Week": "week",
    "Day": "day",
    "WeekDay": "isodow",
    "OrdinalDay": "doy",
    "Hour": "hour",
    "Minute": "minute",
    "Second": "second",
}
_UNITS = {
    "1s": "second",
    "1m": "minute",
    "1h": "hour",
    "1d": "day",
    "1w": "week",
    "1mo": "month",
    "1q": "quarter",
    "1y": "year",
}
_MOST_CHARACTERS = 2**30


def _is_count(value: object) -> bool:
    return isinstance(value, int) and 0 <= value < _MOST_CHARACTERS


def of_text(function: object, subject: Operand, arguments: list[object]) -> Operand:
    if not is_text(subject.type):
        raise Untranslatable
    text = subject.tree
    match function, arguments:
        case "LenChars", []:
            return Operand(cast(apply("length", text), pa.uint32()), pa.uint32())
        case str(name), [] if name in _CASES:
            # Beyond ASCII, Polars may map one letter to several.
            tree = apply(_CASES[name], text).doubted(apply("regexp_matches", text, "[^[:ascii:]]"))
        case str(name), [str(characters)] if name in _TRIMS and characters:
            tree = apply(_TRIMS[name], text, characters)
        case "Head" | "Tail", [count] if _is_count(count):
            tree = apply("left" if function == "Head" else "right", text, count)
        case "Slice", [int(start), None] if _is_count(start):
            tree = apply("substr", text, start + 1)
        case "Slice", [int(start), count] if _is_count(start) and _is_count(count):
            tree = apply("substr", text, start + 1, count)
        case {"Replace": {"n": -1, "literal": True}}, [str(old), str(new)] if old:
            tree = apply("replace", text, old, new)
        case _:
            raise Untranslatable
    return Operand(tree, pa.string())


def of_time(function: object, subject: Operand, arguments: list[object]) -> Operand:
    match function, arguments:
        case str(name), [] if name in _TIME_PARTS:
            return calendar.part(_TIME_PARTS[name], subject)
        case "Date", []:
            return calendar.date(subject)
        case "Truncate", [str(every)] if every in _UNITS:
            return calendar.truncated(_UNITS[every], subject)
    raise Untranslatable


def of_list(function: object, subject: Operand, arguments: list[object]) -> Operand:
    if not (types.is_list(subject.type) or types.is_large_list(subject.type)):
        raise Untranslatable
    item = subject.type.value_type
    match function, arguments:
        case "Length", []:
            return Operand(cast(apply("len", subject.tree), pa.uint32()), pa.uint32())
        case {"Contains": _}, [value] if (type(value) is str and is_text(item)) or (
            type(value) is int and types.is_integer(item)
        ):
            return Operand(apply("list_contains", subject.tree, value), pa.bool_())
    raise Untranslatable
