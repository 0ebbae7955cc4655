from dataclasses import dataclass


@dataclass(frozen=True)
class Metrics:
    """What one run of a scan read and skipped. Pages are those of the chunks that were opened."""

    rows: int
    bytes_read: int
    bytes_decompressed: int
    requests: int
    peak_memory: int

    files_read: int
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
