"""Where the buffers that a caller passes to a scan on a device lie."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import Any

from lakesift import _core
from lakesift.errors import InvalidArgumentError, TypeMismatchError


class BorrowedBuffers:
    """An address and a size for each buffer, which stay valid while this lives."""

    def __init__(self, buffers: Iterable[object]) -> None:
        try:
            self._owners = [_held(buffer) for buffer in buffers]
        except TypeError:
            raise TypeMismatchError(
                "buffers must be a list with one bytes-like object or CUDA array for each range"
            ) from None
        self.places = [_place(owner) for owner in self._owners]


def _held(buffer: Any) -> Any:
    """A memoryview also keeps a bytearray from moving."""
    is_cuda_array = hasattr(buffer, "__cuda_array_interface__")
    is_arrow_device_buffer = getattr(buffer, "is_cpu", True) is False and hasattr(buffer, "address")
    return buffer if is_cuda_array or is_arrow_device_buffer else memoryview(buffer)


def _place(owner: Any) -> tuple[int, int]:
    if isinstance(owner, memoryview):
        if not owner.c_contiguous:
            raise InvalidArgumentError("a buffer is not contiguous")
        return _core.address_of(owner), owner.nbytes
    if hasattr(owner, "__cuda_array_interface__"):
        return _place_of_array(owner.__cuda_array_interface__)
    return owner.address, owner.size


def _place_of_array(array: Mapping[str, Any]) -> tuple[int, int]:
    shape, item_size = array["shape"], int(array["typestr"][2:])
    for axis, stride in enumerate(array.get("strides") or ()):
        if shape[axis] > 1 and stride != item_size * math.prod(shape[axis + 1 :]):
            raise InvalidArgumentError("a buffer is not contiguous")
    return array["data"][0], item_size * math.prod(shape)
