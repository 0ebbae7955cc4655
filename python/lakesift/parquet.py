"""The hybrid scan: lakesift prunes and decodes one Parquet file, and the caller does the I/O."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from lakesift import _core, _options
from lakesift._arrow import drain, to_batches, to_schema
from lakesift._options import Columns, Parameters, Strings
from lakesift.errors import InvalidArgumentError, TypeMismatchError

if TYPE_CHECKING:
    import pyarrow as pa

__all__ = ["ByteRange", "HybridScan"]

Buffer: TypeAlias = "bytes | bytearray | memoryview | pa.Buffer"
Groups: TypeAlias = Iterable[int]
Mask: TypeAlias = "pa.BooleanArray | Iterable[bool]"

_ON_CPU = (None, "cpu")


class ByteRange(NamedTuple):
    offset: int
    length: int


class HybridScan:
    """Each step that needs bytes has a partner that lists their ranges, and takes one bytes-like
    object for each of those, in order. Use from one thread at a time.

    Args:
        footer: Any tail of the file that holds the whole footer; see `footer_size`.
        columns: The projection; by default, every column.
        file_size: If known. Without it, a bloom filter whose length the footer omits may go unused.
        device: "cuda" or "cuda:N" makes a `lakesift.cuda.DeviceScan`, which is experimental.
    """

    def __new__(cls, *_args: Any, device: str | None = None, **_more: Any) -> HybridScan:
        if cls is HybridScan and device not in _ON_CPU:
            from lakesift.cuda import DeviceScan

            return super().__new__(DeviceScan)
        return super().__new__(cls)

    def __init__(
        self,
        footer: Buffer,
        columns: Columns = None,
        *,
        file_size: int | None = None,
        threads: int | None = None,
        strings: Strings = None,
        device: str | None = None,
        **format_options: Any,
    ) -> None:
        options = _core.ScanOptions()
        _options.set_run_options(options, columns, threads, None, strings)
        if columns is not None and not options.columns:
            raise InvalidArgumentError("columns is empty; pass None for all of them")
        size = None if file_size is None else _options.whole_number("file_size", file_size, 0)
        self._native = self._open(
            device, footer, options, _options.open_options(**format_options), size
        )

    def _open(self, device: str | None, *arguments: Any) -> _core.HybridScan:
        if device not in _ON_CPU:
            raise InvalidArgumentError("only a subclass of lakesift.cuda.DeviceScan takes a device")
        return _core.HybridScan(*arguments)

    @staticmethod
    def footer_size(tail: Buffer) -> int:
        """How long a tail of the file holds the footer, from its last 8 or more bytes."""
        return _core.HybridScan.footer_size(tail)

    @property
    def schema(self) -> pa.Schema:
        """The file's schema."""
        return to_schema(self._native.schema())

    def set_filter(self, where: str | None, params: Parameters = None) -> None:
        """Replaces the filter. None clears it, and then nothing is pruned."""
        options = _core.ScanOptions()
        _options.set_filter(options, where, params)
        self._native.set_filter(options)

    def page_index_range(self) -> ByteRange | None:
        """None if the file has no page index."""
        found = self._native.page_index_range()
        return None if found is None else _ranges([found])[0]

    def setup_page_index(self, buffer: Buffer) -> None:
        """Takes the bytes of page_index_range()."""
        self._native.setup_page_index(buffer)

    def all_row_groups(self) -> list[int]:
        return self._native.all_row_groups()

    def total_rows(self, groups: Groups) -> int:
        return self._native.total_rows(_groups(groups))

    def row_group_passes(self, groups: Groups, pass_limit: int | str) -> list[list[int]]:
        """Cuts `groups` into runs that each take at most `pass_limit` bytes, or are one group."""
        return self._native.row_group_passes(
            _groups(groups), _options.byte_size("pass_limit", pass_limit, 0)
        )

    def prune_with_statistics(self, groups: Groups) -> list[int]:
        """The groups that may still hold a match."""
        return self._native.prune_with_statistics(_groups(groups))

    def bloom_filter_ranges(self, groups: Groups) -> list[ByteRange]:
        """What to fetch for prune_with_bloom_filters."""
        return _ranges(self._native.bloom_filter_ranges(_groups(groups)))

    def prune_with_bloom_filters(self, buffers: Iterable[Buffer], groups: Groups) -> list[int]:
        """The same, given one buffer for each of bloom_filter_ranges(groups), in order."""
        return self._native.prune_with_bloom_filters(_buffers(buffers), _groups(groups))

    def dictionary_ranges(self, groups: Groups) -> list[ByteRange]:
        """What to fetch for prune_with_dictionaries."""
        return _ranges(self._native.dictionary_ranges(_groups(groups)))

    def prune_with_dictionaries(self, buffers: Iterable[Buffer], groups: Groups) -> list[int]:
        """The same, given one buffer for each of dictionary_ranges(groups), in order."""
        return self._native.prune_with_dictionaries(_buffers(buffers), _groups(groups))

    def filter_column_ranges(self, groups: Groups) -> list[ByteRange]:
        """What to fetch for materialize_filter_columns and filter_chunks."""
        return _ranges(self._native.filter_column_ranges(_groups(groups)))

    def materialize_filter_columns(
        self, groups: Groups, buffers: Iterable[Buffer], page_pruning: bool = True
    ) -> tuple[pa.Table, pa.BooleanArray]:
        """The filter's columns at the rows that pass, and a mask over all rows of `groups`."""
        keys = drain(
            self._native.filter_chunks(_groups(groups), _buffers(buffers), _limits(page_pruning))
        )
        return keys, self.take_row_mask()

    def filter_chunks(
        self,
        groups: Groups,
        buffers: Iterable[Buffer],
        page_pruning: bool = True,
        *,
        chunk_limit: int | str = 0,
        pass_limit: int | str = 0,
    ) -> Iterator[pa.Table]:
        """Streams the filter's columns, and discards a mask that was not taken.

        The limits are soft, in bytes, and 0 for none: on each table, and on working memory.
        """
        limits = _limits(page_pruning, chunk_limit, pass_limit)
        return _tables(self._native.filter_chunks(_groups(groups), _buffers(buffers), limits))

    def take_row_mask(self) -> pa.BooleanArray:
        """The mask of the last `filter_chunks`, once, after that has been drained."""
        return _to_array(self._native.take_row_mask())

    def payload_column_ranges(self, groups: Groups, mask: Mask | None = None) -> list[ByteRange]:
        """Whole chunks; or, with a mask and the page index, only the pages that it needs."""
        if mask is None:
            return _ranges(self._native.payload_column_ranges(_groups(groups)))
        return _ranges(self._native.masked_payload_ranges(_groups(groups), _mask(mask)))

    def materialize_payload_columns(
        self, groups: Groups, buffers: Iterable[Buffer], mask: Mask, page_pruning: bool = True
    ) -> pa.Table:
        """The projection without the filter's columns, at the rows of `mask`."""
        return drain(
            self._native.payload_chunks(
                _groups(groups), _buffers(buffers), _mask(mask), _limits(page_pruning)
            )
        )

    def payload_chunks(
        self,
        groups: Groups,
        buffers: Iterable[Buffer],
        mask: Mask,
        page_pruning: bool = True,
        *,
        chunk_limit: int | str = 0,
        pass_limit: int | str = 0,
    ) -> Iterator[pa.Table]:
        """As materialize_payload_columns, in chunks."""
        limits = _limits(page_pruning, chunk_limit, pass_limit)
        return _tables(
            self._native.payload_chunks(_groups(groups), _buffers(buffers), _mask(mask), limits)
        )

    def all_column_ranges(self, groups: Groups) -> list[ByteRange]:
        """What to fetch for materialize_all_columns and all_chunks."""
        return _ranges(self._native.all_column_ranges(_groups(groups)))

    def materialize_all_columns(
        self, groups: Groups, buffers: Iterable[Buffer], page_pruning: bool = True
    ) -> pa.Table:
        """The projection at the rows that pass. It uses the page index if that is set up."""
        return drain(
            self._native.all_chunks(_groups(groups), _buffers(buffers), _limits(page_pruning))
        )

    def all_chunks(
        self,
        groups: Groups,
        buffers: Iterable[Buffer],
        page_pruning: bool = True,
        *,
        chunk_limit: int | str = 0,
        pass_limit: int | str = 0,
    ) -> Iterator[pa.Table]:
        """As materialize_all_columns, in chunks."""
        limits = _limits(page_pruning, chunk_limit, pass_limit)
        return _tables(self._native.all_chunks(_groups(groups), _buffers(buffers), limits))


def _groups(groups: Groups) -> list[int]:
    return _options.row_numbers("groups", groups).tolist()


def _ranges(ranges: list[_core.ByteRange]) -> list[ByteRange]:
    return [ByteRange(found.offset, found.length) for found in ranges]


def _buffers(buffers: Iterable[Buffer]) -> list[memoryview]:
    try:
        return [memoryview(buffer) for buffer in buffers]
    except TypeError:
        raise TypeMismatchError(
            "buffers must be a list with one bytes-like object for each range"
        ) from None


def _limits(
    page_pruning: bool, chunk_limit: int | str = 0, pass_limit: int | str = 0
) -> _core.ChunkOptions:
    return _core.ChunkOptions(
        bool(page_pruning),
        _options.byte_size("chunk_limit", chunk_limit, 0),
        _options.byte_size("pass_limit", pass_limit, 0),
    )


def _mask(mask: Mask) -> _core.RowMask:
    import pyarrow as pa

    array = mask if isinstance(mask, pa.Array | pa.ChunkedArray) else pa.array(mask)
    if len(array) == 0:
        return _core.RowMask(0, b"")
    if array.type != pa.bool_():
        raise TypeMismatchError(f"the mask must be boolean, not {array.type}")
    # Concatenating gives bits that start at the buffer's first.
    bits = pa.concat_arrays(pa.chunked_array(array).fill_null(False).chunks)
    return _core.RowMask(len(bits), bits.buffers()[1])


def _to_array(mask: _core.RowMask) -> pa.BooleanArray:
    import pyarrow as pa

    return pa.Array.from_buffers(pa.bool_(), mask.rows, [None, pa.py_buffer(mask.bits())])


def _tables(stream: _core.BatchStream) -> Iterator[pa.Table]:
    import pyarrow as pa

    return (pa.Table.from_batches([batch]) for batch in to_batches(stream))
