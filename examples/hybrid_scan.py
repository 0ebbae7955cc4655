"""A scan in which the caller does all the I/O: python hybrid_scan.py FILE FILTER."""

import os
import sys

from lakesift.parquet import ByteRange, HybridScan


def main(path: str, where: str) -> None:
    size = os.path.getsize(path)
    with open(path, "rb") as file:

        def fetch(ranges: list[ByteRange]) -> list[bytes]:
            return [os.pread(file.fileno(), r.length, r.offset) for r in ranges]

        def tail(length: int) -> bytes:
            return fetch([ByteRange(size - length, length)])[0]

        scan = HybridScan(tail(HybridScan.footer_size(tail(8))))
        scan.set_filter(where)
        if index := scan.page_index_range():
            scan.setup_page_index(*fetch([index]))

        groups = scan.prune_with_statistics(scan.all_row_groups())
        groups = scan.prune_with_bloom_filters(fetch(scan.bloom_filter_ranges(groups)), groups)
        groups = scan.prune_with_dictionaries(fetch(scan.dictionary_ranges(groups)), groups)

        keys, mask = scan.materialize_filter_columns(
            groups, fetch(scan.filter_column_ranges(groups))
        )
        ranges = scan.payload_column_ranges(groups, mask)
        rest = scan.materialize_payload_columns(groups, fetch(ranges), mask)
    print(f"{len(rest)} rows of {keys.num_columns + rest.num_columns} columns")


if __name__ == "__main__":
    main(*sys.argv[1:])
