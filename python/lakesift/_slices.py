"""Rows by their position, for an engine that pushes down a slice."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator

import pyarrow as pa

from lakesift._pushdown import Opened, narrowed_batches
from lakesift._table import Table
from lakesift.errors import Error

_ROWS_TO_PASS = 10_000  # Up to so many are read and dropped.
_ROWS_PER_TAKE = 1 << 18

Batches = Iterator[pa.RecordBatch]


def _bounds(total: int, offset: int, length: int | None) -> tuple[int, int]:
    start = total + offset if offset < 0 else offset
    end = total if length is None else start + length
    return min(max(start, 0), total), min(max(end, 0), total)


def _between(batches: Iterable[pa.RecordBatch], start: int, end: int | None) -> Batches:
    position = 0
    for batch in batches:
        part = batch[max(start - position, 0) : None if end is None else max(end - position, 0)]
        position += batch.num_rows
        if part.num_rows:
            yield part


def _from_the_end(batches: Batches, offset: int, length: int | None) -> Batches:
    held: deque[pa.RecordBatch] = deque()
    count = 0
    for batch in batches:
        held.append(batch)
        count += batch.num_rows
        while count - held[0].num_rows >= -offset:
            count -= held.popleft().num_rows
    yield from _between(held, *_bounds(count, offset, length))


def _has_random_access(table: Table, opened: Opened) -> bool:
    """Pipes, merged rows, a Source and virtual columns have none."""
    if not table.is_repeatable:
        return False
    try:
        table.extract([], **opened.take_options)
    except Error:
        return False
    return True


def _taken(table: Table, opened: Opened, columns: list[str], rows: range) -> Batches:
    options = {"columns": columns, **opened.take_options}
    for first in range(0, len(rows), _ROWS_PER_TAKE):
        taken = table.take(rows[first : first + _ROWS_PER_TAKE], **options)
        yield from taken.select(columns).to_batches()


def sliced(opened: Opened, columns: list[str], offset: int, length: int | None) -> Batches:
    """`length` rows, or all, from `offset`, which counts from the end if it is negative.

    Requires: some columns.
    """
    scan, table = opened.scan, opened.table
    # Counting opens every file, which a slice near the start can do without.
    is_far = offset < 0 or offset > _ROWS_TO_PASS
    if is_far and table is not None and _has_random_access(table, opened):
        rows = range(*_bounds(scan.count(), offset, length))
        # Many rows are quicker to stream, and each take of text starts over.
        if len(rows) <= _ROWS_PER_TAKE or (len(rows) < rows.start and not table.text_options):
            return _taken(table, opened, columns, rows)
        offset, length = rows.start, len(rows)
    if offset < 0:
        return _from_the_end(narrowed_batches(scan, columns, None), offset, length)
    end = None if length is None else offset + length
    return _between(narrowed_batches(scan, columns, None, end), offset, end)
