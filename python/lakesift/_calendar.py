"""Functions of dates and timestamps, for engines that count them as lakesift does."""

from __future__ import annotations

import datetime as dt

import pyarrow as pa
from pyarrow import types

from lakesift._conditions import Operand
from lakesift._tree import Tree, Untranslatable, apply, cast

# Every engine's calendar reaches this far with room to round, even in nanoseconds.
_FIRST_DAY, _LAST_DAY = dt.date(1680, 1, 1), dt.date(2260, 1, 1)


def _time(subject: Operand, needs_clock: bool) -> Tree:
    """Zones but UTC stay with the engine, whose rules for them need not be this machine's."""
    kind = subject.type
    if types.is_timestamp(kind) and kind.tz in (None, "UTC"):
        ends: list[object] = [
            dt.datetime.combine(day, dt.time()) for day in (_FIRST_DAY, _LAST_DAY)
        ]
    elif types.is_date32(kind) and not needs_clock:
        ends = [_FIRST_DAY, _LAST_DAY]
    else:
        raise Untranslatable
    return subject.tree.doubted(
        apply("<", subject.tree, ends[0]), apply(">", subject.tree, ends[1])
    )


def part(name: str, subject: Operand) -> Operand:
    """`name` is one that date_part takes."""
    time = _time(subject, needs_clock=name in ("hour", "minute", "second"))
    return Operand(apply("try", apply("date_part", name, time)), pa.int64())


def date(subject: Operand) -> Operand:
    return Operand(apply("try", cast(_time(subject, needs_clock=False), pa.date32())), pa.date32())


def truncated(unit: str, subject: Operand) -> Operand:
    start = apply("date_trunc", unit, _time(subject, needs_clock=True))
    return Operand(apply("try", start), pa.timestamp("us", subject.type.tz))
