"""The binary output formats, which pyarrow writes."""

from __future__ import annotations

import inspect
import itertools
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from lakesift import _core
from lakesift._arrow import to_batches, to_schema, without_rows
from lakesift._intervals import without_intervals
from lakesift.errors import Error, InvalidArgumentError, StorageError, UnsupportedError

if TYPE_CHECKING:
    import pyarrow as pa

# The first is the default.
_CODECS = {
    "parquet": ("zstd", "snappy", "lz4", "gzip", "brotli", "none"),
    "orc": ("zstd", "snappy", "lz4", "zlib", "none"),
    "arrow": ("none", "lz4", "zstd"),
}

# A selective scan gives many small batches, which must not each become a row group.
_GROUP_ROWS = 1 << 20
_GROUP_BYTES = 128 << 20

# A row costs a page of each column, and that column's dictionary if the page uses it.
_LOOKUP_SIZES = {
    "data_page_size": 16 << 10,
    "dictionary_pagesize_limit": 64 << 10,
    "write_batch_size": 128,
}
_LOOKUP_PAGE_ROWS = 4096
_BLOOM_FALSE_POSITIVES = 0.01


@dataclass(frozen=True)
class Style:
    """How a file is laid out. What is empty takes the default."""

    compression: str = ""
    layout: str = ""
    bloom: tuple[str, ...] = ()

    def codec(self, format: str) -> str:
        codecs = _CODECS[format]
        if self.compression and self.compression not in codecs:
            raise InvalidArgumentError(
                f"the compression of {format} is one of {', '.join(codecs)}, "
                f"not {self.compression!r}"
            )
        return self.compression or codecs[0]

    def check_is_for(self, format: str) -> None:
        if self.layout not in ("", "lookup"):
            raise InvalidArgumentError(f"layout must be 'lookup' or None, not {self.layout!r}")
        if format != "parquet" and (self.layout or self.bloom):
            raise InvalidArgumentError(f"layout and bloom are for Parquet, not {format}")


def write_binary(
    stream: _core.BatchStream, format: str, name: str, path: str, style: Style
) -> None:
    """Writes a file that errors call `name`; or, for no path, a stream to standard output."""
    import pyarrow as pa

    style.check_is_for(format)
    batches: Iterable[pa.RecordBatch]
    schema, batches = to_schema(stream.schema()), to_batches(stream)
    if format != "arrow":
        schema, batches = without_intervals(schema, batches)
    try:
        if not path:
            # A file of its own, so that a closed pipe fails here and not at exit.
            with open(sys.stdout.fileno(), "wb", closefd=False) as out:
                _write_arrow_stream(schema, batches, out)
        else:
            {"parquet": _write_parquet, "orc": _write_orc, "arrow": _write_arrow}[format](
                schema, batches, path, style
            )
    except (Error, BrokenPipeError):
        raise
    except OSError as error:
        raise StorageError(f"{name}: cannot write {format}: {error}") from error
    except pa.ArrowException as error:
        raise UnsupportedError(f"{name}: cannot write {format}: {error}") from error


def _write_arrow_stream(schema: pa.Schema, batches: Iterable[pa.RecordBatch], out: object) -> None:
    import pyarrow as pa

    with pa.ipc.new_stream(out, schema) as writer:
        for batch in batches:
            writer.write_batch(batch)


def _write_parquet(
    schema: pa.Schema, batches: Iterable[pa.RecordBatch], path: str, style: Style
) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    known = inspect.signature(pq.ParquetWriter).parameters
    options: dict[str, Any] = {"compression": style.codec("parquet"), "write_page_index": True}
    if style.layout:
        options |= _LOOKUP_SIZES
        if "max_rows_per_page" in known:
            options["max_rows_per_page"] = _LOOKUP_PAGE_ROWS
    if style.bloom and "bloom_filter_options" not in known:
        raise UnsupportedError(
            f"pyarrow {pa.__version__} writes no bloom filters; run pip install -U pyarrow"
        )
    leaves = [_leaf_path(schema, name) for name in style.bloom]
    groups = _groups(batches)
    # No later row group is much larger than the first.
    first = list(itertools.islice(groups, 1))
    if leaves:
        size = {"ndv": sum(map(len, first[0])) if first else 1, "fpp": _BLOOM_FALSE_POSITIVES}
        options["bloom_filter_options"] = dict.fromkeys(leaves, size)
    with pa.OSFile(path, "wb") as out, pq.ParquetWriter(out, schema, **options) as writer:
        while first:
            writer.write_table(pa.Table.from_batches(first.pop()))
        for group in groups:
            writer.write_table(pa.Table.from_batches(group))


def _leaf_path(schema: pa.Schema, name: str) -> str:
    """Of a column or a struct's field that can have a bloom filter. pyarrow ignores any other."""
    import pyarrow as pa

    fields, kinds = list(schema), {}
    while fields:
        field = fields.pop(0)
        if pa.types.is_struct(field.type):
            fields += field.flatten()
        elif not pa.types.is_nested(field.type) and not pa.types.is_boolean(field.type):
            kinds[field.name] = field.type
    unquoted = name[1:-1].replace('""', '"') if name.startswith('"') else name
    similar = [path for path in kinds if path.lower() == unquoted.lower()]
    for path in (name, unquoted, *(similar if len(similar) == 1 else ())):
        if path in kinds:
            return path
    raise InvalidArgumentError(
        f"bloom names {name!r}, but the columns that can have a filter are {list(kinds)[:20]}"
    )


def _write_orc(
    schema: pa.Schema, batches: Iterable[pa.RecordBatch], path: str, style: Style
) -> None:
    import pyarrow as pa
    import pyarrow.orc

    plain = _plain_schema(schema, for_orc=True)
    viewless = _plain_schema(schema, for_orc=False, keeps_dictionaries=True)
    codec = style.codec("orc").replace("none", "uncompressed")
    with pa.OSFile(path, "wb") as file:
        out = _NeverFailing(file)
        with pyarrow.orc.ORCWriter(pa.PythonFile(out, "w"), compression=codec) as writer:
            writer.write(without_rows(plain))
            for batch in batches:
                writer.write(pa.table(batch).cast(viewless).cast(plain))
                out.raise_failure()
        out.raise_failure()


class _NeverFailing:
    """A file that keeps its first error for later, since one crashes pyarrow's ORC writer."""

    closed = False

    def __init__(self, file: pa.OSFile) -> None:
        self._file = file
        self._failure: BaseException | None = None

    def write(self, data: bytes) -> None:
        try:
            if not self._failure:
                self._file.write(data)
        except BaseException as failure:
            self._failure = failure

    def close(self) -> None:
        """The file is its opener's to close."""

    def raise_failure(self) -> None:
        if self._failure:
            raise self._failure


def _write_arrow(
    schema: pa.Schema, batches: Iterable[pa.RecordBatch], path: str, style: Style
) -> None:
    import pyarrow as pa

    # An Arrow file has one dictionary for a column, where a scan has one for each row group.
    plain = _plain_schema(schema, for_orc=False)
    viewless = _plain_schema(schema, for_orc=False, keeps_dictionaries=True)
    codec = style.codec("arrow")
    options = pa.ipc.IpcWriteOptions(compression=None if codec == "none" else codec)
    with pa.OSFile(path, "wb") as out, pa.ipc.new_file(out, plain, options=options) as writer:
        for batch in batches:
            writer.write_batch(batch if plain == schema else batch.cast(viewless).cast(plain))


def _groups(batches: Iterable[pa.RecordBatch]) -> Iterator[list[pa.RecordBatch]]:
    group: list[pa.RecordBatch] = []
    rows = size = 0
    for batch in batches:
        if group and (rows + len(batch) > _GROUP_ROWS or size >= _GROUP_BYTES):
            yield group
            group, rows, size = [], 0, 0
        group.append(batch)
        rows += len(batch)
        size += batch.get_total_buffer_size()
    if group:
        yield group


def _plain_schema(schema: pa.Schema, for_orc: bool, keeps_dictionaries: bool = False) -> pa.Schema:
    """Without dictionaries; and for ORC, without views and extension types.

    pyarrow cannot decode a dictionary of views, so it must first become one of plain values.
    """
    import pyarrow as pa

    unviewed = {pa.string_view(): pa.string(), pa.binary_view(): pa.binary()}

    def plain(field: pa.Field) -> pa.Field:
        kind = field.type
        if for_orc and isinstance(kind, pa.BaseExtensionType):
            return plain(field.with_type(kind.storage_type))
        if pa.types.is_dictionary(kind):
            values = unviewed.get(kind.value_type, kind.value_type)
            kind = pa.dictionary(kind.index_type, values) if keeps_dictionaries else values
        elif for_orc and kind in (pa.string_view(), pa.binary_view()):
            kind = unviewed[kind]
        elif pa.types.is_struct(kind):
            kind = pa.struct(map(plain, kind))
        elif pa.types.is_map(kind):
            kind = pa.map_(plain(kind.key_field), plain(kind.item_field), kind.keys_sorted)
        elif pa.types.is_list(kind) or pa.types.is_large_list(kind):
            kind = (pa.list_ if pa.types.is_list(kind) else pa.large_list)(plain(kind.value_field))
        return field.with_type(kind)

    return pa.schema(map(plain, schema), schema.metadata)
