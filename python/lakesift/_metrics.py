from __future__ import annotations

from dataclasses import dataclass

from lakesift import _core


@dataclass(frozen=True)
class Statistics:
    """The size of a table or a split, whatever the filter. None stands for unknown."""

    rows: int | None = None
    bytes: int | None = None  # As stored.
    exact: bool = False  # Whether the rows were counted, and not estimated.


def to_statistics(native: _core.Statistics) -> Statistics:
    return Statistics(native.rows, native.bytes, native.exact)


@dataclass(frozen=True)
class Metrics:
    """What one run of a scan read and skipped. Pages are those of the chunks that were opened."""

    rows: int
    bytes_read: int
    bytes_decompressed: int
    requests: int
    peak_memory: int

    corrupt_records: int

    folders_skipped_by_partition: int
    files_read: int
    files_skipped_by_partition: int
    files_skipped_by_statistics: int

    row_groups_read: int
    row_groups_skipped_by_statistics: int
    row_groups_skipped_by_bloom: int
    row_groups_skipped_by_dictionary: int
    row_groups_skipped_by_pages: int
    row_groups_skipped_by_cutoff: int

    pages_read: int
    pages_skipped_by_index: int
    pages_skipped_by_selection: int

    cache_hits: int = 0
    cache_misses: int = 0
