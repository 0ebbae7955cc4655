"""Python values as the constants of a filter."""

from __future__ import annotations

import datetime as dt
import numbers
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any
from uuid import UUID

from lakesift._core import Params, Value
from lakesift.errors import TypeMismatchError

_EPOCH = dt.datetime(1970, 1, 1)
_NANOS_PER_SECOND = 10**9
_NANOS_PER_TICK = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


def to_params(params: Iterable[object] | Mapping[str, object]) -> Params:
    if isinstance(params, Mapping):
        return Params([], {name: to_value(value) for name, value in params.items()})
    if isinstance(params, str | bytes | set | frozenset) or not isinstance(params, Iterable):
        raise TypeMismatchError("params must be a list for ? or a dict for $name")
    return Params([to_value(value) for value in params], {})


def to_value(value: Any) -> Value:
    if value is None or type(value).__name__ == "NAType":  # pandas' NA
        return Value()
    if isinstance(value, bool):
        return Value.boolean(value)
    if isinstance(value, str):
        return Value.text(value)
    if isinstance(value, bytes | bytearray | memoryview | UUID):
        return Value.binary(value.bytes if isinstance(value, UUID) else bytes(value))
    if isinstance(value, dt.date | dt.time | dt.timedelta):
        return _temporal(value)
    if getattr(value, "shape", None) == () and hasattr(value, "dtype"):
        return _numpy_scalar(value)
    if isinstance(value, numbers.Integral | Decimal | float):
        return _number(value)
    if hasattr(value, "as_py"):
        return _arrow_scalar(value)
    if isinstance(value, Iterable) and not isinstance(value, Mapping):
        return Value.members(_plain_members(value), to_value)
    raise TypeMismatchError(f"a {type(value).__name__} cannot be a filter's parameter")


def _plain_members(values: Any) -> Any:
    is_integer_array = type(values).__name__ == "ndarray" and values.dtype.kind in "iu"
    return values.tolist() if is_integer_array else values


def _number(value: numbers.Integral | Decimal | float) -> Value:
    if isinstance(value, Decimal):
        return Value.decimal(str(value)) if value.is_finite() else Value.real(float(value))
    if isinstance(value, float):
        return Value.real(value)
    whole = int(value)
    return Value.integer(whole) if whole.bit_length() < 64 else Value.decimal(str(whole))


def _temporal(value: dt.date | dt.time | dt.timedelta) -> Value:
    if value != value:  # pandas' NaT
        return Value()
    if isinstance(value, dt.datetime):
        wall_clock = dt.datetime.combine(value.date(), value.time())
        seconds, nanos = _split(wall_clock - _EPOCH - (value.utcoffset() or dt.timedelta()))
        return Value.timestamp(seconds, nanos + getattr(value, "nanosecond", 0))
    if isinstance(value, dt.date):
        return Value.date((value - _EPOCH.date()).days)
    if isinstance(value, dt.time):
        seconds, nanos = _split(dt.datetime.combine(_EPOCH, value, None) - _EPOCH)
        return Value.time(seconds * _NANOS_PER_SECOND + nanos)
    seconds, nanos = _split(value)
    return Value.duration(seconds, nanos + getattr(value, "nanoseconds", 0))


def _split(span: dt.timedelta) -> tuple[int, int]:
    return span.days * 86_400 + span.seconds, span.microseconds * 1000


def _arrow_scalar(value: Any) -> Value:
    # Times go by their ticks: as_py() has no nanoseconds, and no years past 9999.
    kind = str(getattr(value, "type", "")).partition("[")[0]
    if kind == "date32" and value.is_valid:
        return Value.date(value.value)
    if kind in ("timestamp", "duration", "time32", "time64") and value.is_valid:
        nanos = value.value * _NANOS_PER_TICK[value.type.unit]
        if kind in ("time32", "time64"):
            return Value.time(nanos)
        make = Value.timestamp if kind == "timestamp" else Value.duration
        return make(*divmod(nanos, _NANOS_PER_SECOND))
    return to_value(value.as_py())


def _numpy_scalar(value: Any) -> Value:
    plain = value.item()
    # numpy gives a time as a bare count when the datetime module cannot hold it.
    if value.dtype.kind not in "mM" or not isinstance(plain, int):
        return to_value(plain)
    # Nanoseconds alone reach only from 1677 to 2262, so the count is scaled here.
    kind, unit = value.dtype.kind, str(value.dtype).rpartition("[")[2].strip("]0123456789")
    if unit not in _NANOS_PER_TICK:
        unit = "ns" if unit.endswith("s") else "s"
    nanos = int(value.astype(f"{kind}8[{unit}]").astype("i8")) * _NANOS_PER_TICK[unit]
    return (Value.timestamp if kind == "M" else Value.duration)(*divmod(nanos, _NANOS_PER_SECOND))
