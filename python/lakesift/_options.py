"""Checks the arguments of public functions, and turns them into the native option objects."""

from __future__ import annotations

import operator
from array import array
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from lakesift import _core
from lakesift._values import to_params
from lakesift.errors import InvalidArgumentError, OutOfRangeError, TypeMismatchError

if TYPE_CHECKING:
    import pyarrow as pa

Columns: TypeAlias = "Iterable[str] | None"
Parameters: TypeAlias = "Iterable[object] | Mapping[str, object] | None"
Strings: TypeAlias = 'Literal["string", "large", "view", "dictionary"] | None'
Types: TypeAlias = "Mapping[str, pa.DataType] | None"

_LARGEST = 2**63 - 1
_STRING_LAYOUTS = ("string", "large", "view", "dictionary")


def whole_number(name: str, value: Any, least: int) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeMismatchError(f"{name} must be an integer, not {type(value).__name__}")
    if value < least:
        raise InvalidArgumentError(f"{name} must be at least {least}, not {value}")
    return min(operator.index(value), _LARGEST)


def byte_size(name: str, value: int | str, least: int) -> int:
    return (
        _core.parse_byte_size(value) if isinstance(value, str) else whole_number(name, value, least)
    )


def text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise TypeMismatchError(f"{name} must be a string, not {type(value).__name__}")
    return value


def texts(name: str, values: Iterable[str]) -> list[str]:
    """A single string stands for a list of one, and not for its letters."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        return [text(name, values)]
    return [text(f"each of {name}", value) for value in values]


def open_options(format: str | None, format_options: Mapping[str, Any]) -> _core.OpenOptions:
    options = {"int96_unit": "ns", "verify_checksums": False}
    if unknown := sorted(format_options.keys() - options.keys()):
        raise TypeMismatchError(f"there is no option {unknown[0]!r}")
    options.update(format_options)
    return _core.OpenOptions(
        "" if format is None else text("format", format),
        text("int96_unit", options["int96_unit"]),
        bool(options["verify_checksums"]),
    )


def set_run_options(
    options: _core.ScanOptions | _core.ExtractOptions,
    columns: Columns,
    threads: int | None,
    memory_limit: int | str | None,
    strings: Strings,
) -> None:
    if columns is not None:
        options.columns = texts("columns", columns)
    if threads is not None:
        options.threads = whole_number("threads", threads, 1)
    if memory_limit is not None:
        options.memory_limit = byte_size("memory_limit", memory_limit, 1)
    if strings is not None:
        if strings not in _STRING_LAYOUTS:
            raise InvalidArgumentError(f"strings must be one of {_STRING_LAYOUTS}, not {strings!r}")
        options.strings = _core.StringLayout[strings]


def set_filter(options: _core.ScanOptions, where: str | None, params: Parameters) -> None:
    if where is not None:
        options.set_where(text("where", where))
    if params is not None:
        options.params = to_params(params)


def extract_options(
    columns: Columns,
    types: Types,
    threads: int | None,
    memory_limit: int | str | None,
    strings: Strings,
) -> _core.ExtractOptions:
    options = _core.ExtractOptions()
    set_run_options(options, columns, threads, memory_limit, strings)
    if columns is not None and not options.columns:
        raise InvalidArgumentError("columns is empty; pass None for all of them")
    if types:
        import pyarrow as pa

        options.set_types(pa.schema(list(types.items())))
    return options


def row_numbers(name: str, values: Any) -> array[int]:
    """Any sequence or array of integers, as the unsigned 64-bit ones that the engine takes."""
    for to_list in ("to_pylist", "to_list", "tolist"):
        if hasattr(values, to_list):
            values = getattr(values, to_list)()
            break
    if not isinstance(values, Iterable) or isinstance(values, str | bytes):
        raise TypeMismatchError(f"{name} must be a sequence of integers")
    listed = list(values)
    if listed and isinstance(listed[0], bool):
        raise TypeMismatchError(f"{name} must be integers, not a mask of booleans")
    try:
        return array("Q", listed)
    except OverflowError:
        wrong = next(value for value in listed if not 0 <= value < 2**64)
        raise OutOfRangeError(f"{name} holds {wrong}, which is out of range") from None
    except TypeError as error:
        raise TypeMismatchError(f"{name} must be integers: {error}") from None
