"""The hybrid scan on a GPU. It is experimental, and needs a build with LAKESIFT_CUDA."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

from lakesift import _core, _options
from lakesift._arrow import to_schema
from lakesift._device_buffers import BorrowedBuffers
from lakesift.errors import InvalidArgumentError, TypeMismatchError, UnsupportedError
from lakesift.parquet import (
    Buffer,
    ByteRange,
    Groups,
    HybridScan,
    Mask,
    _groups,
    _limits,
    _mask,
    _ranges,
    _to_array,
)

if TYPE_CHECKING:
    import pyarrow as pa

__all__ = [
    "Device",
    "DeviceBatch",
    "DeviceBuffer",
    "DeviceMask",
    "DeviceMetrics",
    "DeviceScan",
    "DeviceTable",
]

# Each is bytes-like, a pyarrow buffer on the device, or has `__cuda_array_interface__`.
Buffers: TypeAlias = Iterable[object]
Capsules: TypeAlias = tuple[object, object]


@dataclass(frozen=True)
class DeviceMetrics:
    """Where the steps of a scan did their work."""

    pages_decoded: int
    pages_decompressed_on_device: int
    pages_decompressed_on_host: int
    conjuncts_on_device: int
    conjuncts_on_cpu: int
    columns_on_device: int
    columns_on_cpu: int
    groups_judged_on_device: int
    groups_judged_on_cpu: int
    bytes_uploaded: int
    bytes_downloaded: int


class DeviceBuffer:
    """Bytes on a device. Slices share them."""

    def __init__(self, memory: _core.DeviceMemory, part: range) -> None:
        self._memory, self._part = memory, part

    def __len__(self) -> int:
        return len(self._part)

    def __getitem__(self, part: slice) -> DeviceBuffer:
        if not isinstance(part, slice) or part.step not in (None, 1):
            raise TypeMismatchError("a device buffer takes only slices without a step")
        return DeviceBuffer(self._memory, self._part[part])

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        address = self._memory.address + self._part.start if self._part else 0
        return {"version": 3, "shape": (len(self),), "typestr": "|u1", "data": (address, False)}


class Device:
    """By name: "cuda", "cuda:N", or "cuda-emulator", which runs the kernels slowly on the CPU."""

    def __init__(self, name: str = "cuda") -> None:
        if not isinstance(name, str):
            raise TypeMismatchError(f'device must be a name such as "cuda", not {name!r}')
        self._native = _core.Device(name)

    def __repr__(self) -> str:
        return self._native.describe()

    def allocate_pinned(self, size: int) -> memoryview:
        """Host memory that the device reads directly, which spares a scan one copy of it."""
        import ctypes

        memory = self._native.allocate_pinned(_options.whole_number("size", size, 0))
        array: Any = (ctypes.c_ubyte * memory.size).from_address(memory.address)
        array.owner = memory
        return memoryview(array).cast("B")

    def upload(self, data: Buffer) -> DeviceBuffer:
        """A copy of host bytes on the device."""
        memory = self._native.upload(data)
        return DeviceBuffer(memory, range(memory.size))


class DeviceBatch:
    """Some rows in device memory."""

    def __init__(self, native: _core.DeviceBatch) -> None:
        self._native = native

    @property
    def schema(self) -> pa.Schema:
        return to_schema(self._native.schema())

    @property
    def num_rows(self) -> int:
        return self._native.num_rows()

    def __len__(self) -> int:
        return self.num_rows

    def __arrow_c_device_array__(self, requested_schema: object = None, **more: object) -> Capsules:
        _refuse_unknown(more)
        return self._native.schema().__arrow_c_schema__(), self._native.export()

    def to_arrow(self) -> pa.Table:
        """A copy on the host."""
        import pyarrow as pa

        return pa.Table.from_batches([pa.record_batch(self._native.to_host())])


class DeviceTable:
    """A whole result in device memory."""

    def __init__(self, native: _core.DeviceRows) -> None:
        self._native = native
        self.batches = [DeviceBatch(batch) for batch in native.batches()]

    @property
    def schema(self) -> pa.Schema:
        return to_schema(self._native.schema())

    @property
    def num_rows(self) -> int:
        return sum(map(len, self.batches))

    def __len__(self) -> int:
        return self.num_rows

    @cached_property
    def _joined(self) -> DeviceBatch:
        return DeviceBatch(self._native.joined())

    def __arrow_c_device_array__(self, requested_schema: object = None, **more: object) -> Capsules:
        """All rows as one array, which takes a copy if there are several batches."""
        return self._joined.__arrow_c_device_array__(requested_schema, **more)

    def to_arrow(self) -> pa.Table:
        """A copy on the host."""
        import pyarrow as pa

        copies = [pa.record_batch(batch.to_host()) for batch in self._native.batches()]
        return pa.Table.from_batches(copies, self.schema)


class DeviceMask:
    """A boolean for each row of some row groups, in device memory."""

    def __init__(self, native: _core.DeviceMask) -> None:
        self._native = native

    @property
    def true_count(self) -> int:
        return self._native.true_count()

    def __len__(self) -> int:
        return self._native.rows()

    def __arrow_c_device_array__(self, requested_schema: object = None, **more: object) -> Capsules:
        import pyarrow as pa

        _refuse_unknown(more)
        return pa.bool_().__arrow_c_schema__(), self._native.export()

    def to_arrow(self) -> pa.BooleanArray:
        """A copy on the host."""
        return _to_array(self._native.to_host())


class DeviceScan(HybridScan):
    """What `HybridScan(..., device=...)` makes. Its results and masks stay on the device.

    The buffers of the steps that run there are not copied, so they must not change until the call
    returns, or until its chunks have been read.
    """

    _native: _core.DeviceScan

    def _open(self, device: str | None, *arguments: Any) -> _core.DeviceScan:
        if device == "cpu":
            raise InvalidArgumentError("a DeviceScan cannot run on the CPU; use a HybridScan")
        self.device = Device("cuda" if device is None else device)
        return _core.DeviceScan(self.device._native, *arguments)

    def explain(self) -> str:
        """Which columns and conjuncts run where, as far as the footer tells."""
        return self._native.explain()

    @property
    def metrics(self) -> DeviceMetrics:
        """Of all steps so far."""
        return DeviceMetrics(**self._native.metrics())

    def prune_with_dictionaries(self, buffers: Buffers, groups: Groups) -> list[int]:
        held = BorrowedBuffers(buffers)
        return self._native.judge_dictionaries(held.places, _groups(groups))

    def materialize_filter_columns(
        self, groups: Groups, buffers: Buffers, page_pruning: bool = True
    ) -> tuple[DeviceTable, DeviceMask]:
        held = BorrowedBuffers(buffers)
        keys, mask = self._native.read_filter(_groups(groups), held.places, bool(page_pruning))
        return DeviceTable(keys), DeviceMask(mask)

    def filter_chunks(
        self,
        groups: Groups,
        buffers: Buffers,
        page_pruning: bool = True,
        *,
        chunk_limit: int | str = 0,
        pass_limit: int | str = 0,
    ) -> Iterator[DeviceBatch]:
        held, limits = BorrowedBuffers(buffers), _limits(page_pruning, chunk_limit, pass_limit)
        return _batches(self._native.stream_filter(_groups(groups), held.places, limits), held)

    def take_row_mask(self) -> DeviceMask:
        return DeviceMask(self._native.take_mask())

    def payload_column_ranges(
        self, groups: Groups, mask: DeviceMask | Mask | None = None
    ) -> list[ByteRange]:
        if isinstance(mask, DeviceMask):
            return _ranges(self._native.ranges_for_mask(_groups(groups), mask._native))
        return super().payload_column_ranges(groups, mask)

    def materialize_payload_columns(
        self, groups: Groups, buffers: Buffers, mask: DeviceMask | Mask, page_pruning: bool = True
    ) -> DeviceTable:
        held, rows = BorrowedBuffers(buffers), self._on_device(mask)
        return DeviceTable(
            self._native.read_payload(_groups(groups), held.places, rows, bool(page_pruning))
        )

    def payload_chunks(
        self,
        groups: Groups,
        buffers: Buffers,
        mask: DeviceMask | Mask,
        page_pruning: bool = True,
        *,
        chunk_limit: int | str = 0,
        pass_limit: int | str = 0,
    ) -> Iterator[DeviceBatch]:
        held, limits = BorrowedBuffers(buffers), _limits(page_pruning, chunk_limit, pass_limit)
        rows = self._on_device(mask)
        return _batches(
            self._native.stream_payload(_groups(groups), held.places, rows, limits), held
        )

    def materialize_all_columns(
        self, groups: Groups, buffers: Buffers, page_pruning: bool = True
    ) -> DeviceTable:
        held = BorrowedBuffers(buffers)
        return DeviceTable(self._native.read_all(_groups(groups), held.places, bool(page_pruning)))

    def all_chunks(
        self,
        groups: Groups,
        buffers: Buffers,
        page_pruning: bool = True,
        *,
        chunk_limit: int | str = 0,
        pass_limit: int | str = 0,
    ) -> Iterator[DeviceBatch]:
        held, limits = BorrowedBuffers(buffers), _limits(page_pruning, chunk_limit, pass_limit)
        return _batches(self._native.stream_all(_groups(groups), held.places, limits), held)

    def _on_device(self, mask: DeviceMask | Mask) -> _core.DeviceMask:
        if isinstance(mask, DeviceMask):
            return mask._native
        return self._native.upload_mask(_mask(mask))


def _batches(stream: _core.DeviceStream, _held: BorrowedBuffers) -> Iterator[DeviceBatch]:
    """The generator keeps the buffers alive for as long as the stream can read them."""
    while (batch := stream.next()) is not None:
        yield DeviceBatch(batch)


def _refuse_unknown(options: dict[str, object]) -> None:
    """As the protocol asks of keywords that a later version of it may add."""
    if unknown := [name for name, value in options.items() if value is not None]:
        raise UnsupportedError(f"__arrow_c_device_array__ does not take {', '.join(unknown)}")
