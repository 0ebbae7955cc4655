from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from lakesift import _core
from lakesift.errors import InvalidArgumentError


@dataclass(frozen=True)
class CorruptRecord:
    """A record of a CSV or JSON file that cannot be read."""

    file: str
    line: int  # Where it starts, from 1.
    text: str  # Bytes that are not UTF-8 are kept as surrogate escapes.
    reason: str


OnCorrupt: TypeAlias = 'Literal["raise", "skip"] | Callable[[CorruptRecord], object]'


def to_treatment(on_corrupt: OnCorrupt) -> _core.OnCorrupt:
    if callable(on_corrupt):
        return _core.OnCorrupt.call(
            lambda file, line, text, reason: on_corrupt(
                CorruptRecord(
                    file,
                    line,
                    text.decode(errors="surrogateescape"),
                    reason.decode(errors="backslashreplace"),
                )
            )
        )
    if on_corrupt not in ("raise", "skip"):
        raise InvalidArgumentError(
            f'on_corrupt must be "raise", "skip" or a callable, not {on_corrupt!r}'
        )
    return _core.OnCorrupt.skip() if on_corrupt == "skip" else _core.OnCorrupt()
