"""Every step of the hybrid scan, in order."""

from pathlib import Path
from types import SimpleNamespace

from lakesift.parquet import HybridScan


def fetcher(path):
    data = Path(path).read_bytes()
    return data, lambda ranges: [data[r.offset : r.offset + r.length] for r in ranges]


def run_hybrid(path, columns, where, params, use_index, limit):
    data, fetch = fetcher(path)
    scan = HybridScan(data[-HybridScan.footer_size(data[-8:]) :], columns)
    scan.set_filter(where, params)
    if use_index and (index := scan.page_index_range()):
        scan.setup_page_index(*fetch([index]))
    groups = scan.prune_with_statistics(scan.all_row_groups())
    groups = scan.prune_with_bloom_filters(fetch(scan.bloom_filter_ranges(groups)), groups)
    groups = scan.prune_with_dictionaries(fetch(scan.dictionary_ranges(groups)), groups)

    limits = {"chunk_limit": limit, "pass_limit": limit}
    keys = list(
        scan.filter_chunks(groups, fetch(scan.filter_column_ranges(groups)), use_index, **limits)
    )
    mask = scan.take_row_mask()
    positions = [
        scan.total_rows(range(group)) + row
        for group in groups
        for row in range(scan.total_rows([group]))
    ]

    def payload(ranges):
        return list(scan.payload_chunks(groups, fetch(ranges), mask, use_index, **limits))

    return SimpleNamespace(
        rows=[row for row, passed in zip(positions, mask.to_pylist(), strict=True) if passed],
        keys=keys,
        masked_payload=payload(scan.payload_column_ranges(groups, mask)),
        whole_payload=payload(scan.payload_column_ranges(groups)),
        everything=list(scan.all_chunks(groups, fetch(scan.all_column_ranges(groups)), **limits)),
    )
