"""The binary output formats, which pyarrow writes."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from lakesift import _core
from lakesift._arrow import to_batches, to_schema
from lakesift.errors import Error, StorageError, UnsupportedError

if TYPE_CHECKING:
    import pyarrow as pa

BINARY_FORMATS = ("parquet", "orc", "arrow")

# A selective scan gives many small batches, which must not each become a row group.
_GROUP_ROWS = 1 << 20
_GROUP_BYTES = 128 << 20


def write_binary(stream: _core.BatchStream, format: str, name: str, path: str) -> None:
    """Writes a file that errors call `name`; or, for no path, a stream to standard output."""
    import pyarrow as pa

    schema, batches = to_schema(stream.schema()), to_batches(stream)
    try:
        if not path:
            # A file of its own, so that a closed pipe fails here and not at exit.
            with open(sys.stdout.fileno(), "wb", closefd=False) as out:
                _write_arrow_stream(schema, batches, out)
        else:
            {"parquet": _write_parquet, "orc": _write_orc, "arrow": _write_arrow}[format](
                schema, batches, path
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


def _write_parquet(schema: pa.Schema, batches: Iterable[pa.RecordBatch], path: str) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with (
        pa.OSFile(path, "wb") as out,
        pq.ParquetWriter(out, schema, compression="zstd", write_page_index=True) as writer,
    ):
        for group in _groups(batches):
            writer.write_table(pa.Table.from_batches(group))


def _write_orc(schema: pa.Schema, batches: Iterable[pa.RecordBatch], path: str) -> None:
    import pyarrow as pa
    import pyarrow.orc

    plain = _plain_schema(schema, for_orc=True)
    with pa.OSFile(path, "wb") as file:
        out = _NeverFailing(file)
        with pyarrow.orc.ORCWriter(pa.PythonFile(out, "w"), compression="zstd") as writer:
            writer.write(plain.empty_table())
            for batch in batches:
                writer.write(pa.table(batch).cast(plain))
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


def _write_arrow(schema: pa.Schema, batches: Iterable[pa.RecordBatch], path: str) -> None:
    import pyarrow as pa

    # An Arrow file has one dictionary for a column, where a scan has one for each row group.
    plain = _plain_schema(schema, for_orc=False)
    with pa.OSFile(path, "wb") as out, pa.ipc.new_file(out, plain) as writer:
        for batch in batches:
            writer.write_batch(batch if plain == schema else batch.cast(plain))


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


def _plain_schema(schema: pa.Schema, for_orc: bool) -> pa.Schema:
    """Without dictionaries; and for ORC, without views and extension types."""
    import pyarrow as pa

    def plain(field: pa.Field) -> pa.Field:
        kind = field.type
        if for_orc and isinstance(kind, pa.BaseExtensionType):
            return plain(field.with_type(kind.storage_type))
        if pa.types.is_dictionary(kind):
            kind = kind.value_type
        elif for_orc and kind in (pa.string_view(), pa.binary_view()):
            kind = pa.string() if kind == pa.string_view() else pa.binary()
        elif pa.types.is_struct(kind):
            kind = pa.struct(map(plain, kind))
        elif pa.types.is_map(kind):
            kind = pa.map_(plain(kind.key_field), plain(kind.item_field), kind.keys_sorted)
        elif pa.types.is_list(kind) or pa.types.is_large_list(kind):
            kind = (pa.list_ if pa.types.is_list(kind) else pa.large_list)(plain(kind.value_field))
        return field.with_type(kind)

    return pa.schema(map(plain, schema), schema.metadata)
