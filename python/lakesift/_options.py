"""Checks the arguments of public functions, and turns them into the native option objects."""

from __future__ import annotations

import difflib
import operator
import os
from array import array
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from lakesift import _core
from lakesift._corrupt import OnCorrupt, to_treatment
from lakesift._storage import to_storage
from lakesift._values import to_params
from lakesift.errors import InvalidArgumentError, OutOfRangeError, TypeMismatchError

if TYPE_CHECKING:
    import pyarrow as pa

Columns: TypeAlias = "Iterable[str] | None"
Parameters: TypeAlias = "Iterable[object] | Mapping[str, object] | None"
Strings: TypeAlias = 'Literal["string", "large", "view", "dictionary"] | None'
Types: TypeAlias = "Mapping[str, pa.DataType] | None"

_LARGEST = 2**63 - 1
# The options of a scan that follow its columns, filter, order and limit.
SCAN_KEYWORDS = (
    "params",
    "threads",
    "batch_rows",
    "memory_limit",
    "strings",
    "on_corrupt",
    "pruning",
)
# Every argument of a scan, in order.
SCAN_ARGUMENTS = ("columns", "where", "order_by", "limit", *SCAN_KEYWORDS, "offset")
_STRING_LAYOUTS = ("string", "large", "view", "dictionary")


def whole_number(name: str, value: Any, least: int) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeMismatchError(f"{name} must be an integer, not {type(value).__name__}")
    if value < least:
        raise InvalidArgumentError(f"{name} must be at least {least}, not {value}")
    return min(operator.index(value), _LARGEST)


def seed(name: str, value: int | None) -> int:
    """Any integer; or for None, one at random."""
    if value is None:
        return int.from_bytes(os.urandom(8), "little")
    whole_number(name, value, -(2**128))
    return operator.index(value) % 2**64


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


def kept(values: Any) -> Any:
    """What can be iterated again, and does not change when its owner changes `values`."""
    if isinstance(values, Mapping):
        return dict(values)
    return list(values) if isinstance(values, Iterator | list) else values


def with_home(path: Any) -> Any:
    """As a shell reads ~, unless the working folder has something of that name."""
    name = os.fsdecode(path)
    is_home = name.startswith("~") and not os.path.lexists(name.partition("/")[0])
    return os.path.expanduser(name) if is_home else path


def to_arrow_schema(schema: Any) -> object:
    """Anything that exports a schema, or that pyarrow makes one from, such as a dict; or SQL."""
    if isinstance(schema, str):
        return _core.parse_schema(schema)
    if hasattr(schema, "__arrow_c_schema__"):
        return schema
    import pyarrow as pa

    def to_type(kind: Any) -> Any:
        try:
            return pa.type_for_alias(kind) if isinstance(kind, str) else kind
        except ValueError:
            return pa.schema(_core.parse_schema(f"x {kind}")).field(0).type

    try:
        if isinstance(schema, Mapping):
            schema = {name: to_type(kind) for name, kind in schema.items()}
        return pa.schema(schema)
    except (TypeError, ValueError) as error:
        raise TypeMismatchError(
            f"expected a pyarrow schema, or names with their types: {error}"
        ) from None


def table_options(overrides: object) -> list[str]:
    """Paimon's options as NAME=VALUE. None removes one, as an empty value does."""
    if overrides is None:
        return []
    if not isinstance(overrides, Mapping):
        raise TypeMismatchError(f"options must be a dict, not {type(overrides).__name__}")
    spelt = {True: "true", False: "false", None: ""}
    return [
        f"{name}={spelt[value] if value is None or isinstance(value, bool) else value}"
        for name, value in overrides.items()
    ]


def to_catalog_options(options: object) -> dict[str, str]:
    if not isinstance(options, Mapping):
        raise TypeMismatchError(f"catalog_options must be a dict, not {type(options).__name__}")
    return {
        text("each name in catalog_options", name): str(value)
        for name, value in options.items()
        if value is not None
    }


def to_cache(cache: object) -> _core.Cache:
    native = getattr(cache, "_native", None)
    if not isinstance(native, _core.Cache):
        raise TypeMismatchError(
            f'cache must be a lakesift.Cache, such as Cache("2GB"), not {type(cache).__name__}'
        )
    return native


def open_options(
    format: str | None = None,
    schema: object = None,
    types: Types = None,
    null_values: Iterable[str] | None = None,
    storage_options: Mapping[str, object] | None = None,
    filesystem: object = None,
    cache: object = None,
    catalog_options: object = None,
    **named: object,
) -> _core.OpenOptions:
    options = _core.OpenOptions()
    for setting in table_options(named.pop("options", None)):
        options.set("options", setting)
    options.storage = to_storage(storage_options, filesystem)
    if cache is not None:
        options.set_cache(to_cache(cache))
    if catalog_options is not None:
        options.catalog_options = to_catalog_options(catalog_options)
    if format is not None:
        options.set("format", text("format", format))
    if schema is not None:
        options.set_schema(to_arrow_schema(schema))
    if types:
        options.set_types(to_arrow_schema(types))
    if null_values is not None:
        options.set_null_values(texts("null_values", null_values))
    known = _core.open_option_names()
    for name, value in named.items():
        if name in SCAN_ARGUMENTS:
            raise TypeMismatchError(f"{name!r} is an option of scan, not of open")
        if name not in known:
            nearest = difflib.get_close_matches(name, [*known, "cache", "catalog_options"], 1)
            raise TypeMismatchError(
                f"there is no option {name!r}"
                + "".join(f"; did you mean {near!r}?" for near in nearest)
            )
        if value is not None:
            options.set(name, str(value))
    return options


def scan_options(
    columns: Columns,
    where: str | None,
    order_by: str | Iterable[str] | None,
    limit: int | None,
    params: Parameters,
    threads: int | None,
    batch_rows: int | None,
    memory_limit: int | str | None,
    strings: Strings,
    on_corrupt: OnCorrupt,
    pruning: bool | Iterable[str],
    offset: int = 0,
) -> _core.ScanOptions:
    options = _core.ScanOptions()
    options.offset = whole_number("offset", offset, 0)
    set_run_options(options, columns, threads, memory_limit, strings)
    set_filter(options, where, params)
    options.rows_only = columns is not None and not options.columns
    options.on_corrupt = to_treatment(on_corrupt)
    if order_by is not None:
        options.order_by = ", ".join(texts("order_by", order_by))
    if limit is not None:
        options.limit = whole_number("limit", limit, 0)
    if batch_rows is not None:
        options.batch_rows = whole_number("batch_rows", batch_rows, 1)
    if pruning is not True:
        options.set_pruning([] if pruning is False else texts("pruning", pruning))
    return options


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
        options.set_types(to_arrow_schema(types))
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
