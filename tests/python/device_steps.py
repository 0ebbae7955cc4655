"""Runs the steps of a hybrid scan on a device and on the CPU, and compares them."""

import os
from pathlib import Path

import pyarrow as pa

from lakesift.parquet import HybridScan
from oracle import assert_same

DEVICE = os.environ.get("LAKESIFT_DEVICE", "cuda-emulator")
# pyarrow can follow the addresses only of the emulator, which exports them as the CPU's.
IS_EMULATED = DEVICE == "cuda-emulator"
MEMORY_KINDS = ["pageable", "pinned", "device"]


def open_scan(data, columns=None, where=None, params=None, index=True, device=DEVICE, **options):
    scan = HybridScan(data, columns, device=device, **options)
    scan.set_filter(where, params)
    if index and (found := scan.page_index_range()):
        scan.setup_page_index(data[found.offset : found.offset + found.length])
    return scan


def fetch(scan, data, ranges, memory="pageable"):
    """Each range has memory of its own, so that reading past one is seen."""
    pieces = [data[r.offset : r.offset + r.length] for r in ranges]
    if memory == "device":
        return [scan.device.upload(piece) for piece in pieces]
    if memory == "pinned":
        copies = [scan.device.allocate_pinned(len(piece)) for piece in pieces]
        for copy, piece in zip(copies, pieces, strict=True):
            copy[:] = piece
        return copies
    return pieces


def read_all(scan, data, memory="pageable"):
    groups = scan.all_row_groups()
    ranges = scan.all_column_ranges(groups)
    return scan.materialize_all_columns(groups, fetch(scan, data, ranges, memory))


def assert_equal(got, expected, context=""):
    """Quickly where pyarrow can tell: it takes NaN to differ from itself, and -0 to equal 0."""
    got.validate(full=True)
    has_floats = any(name in str(got.schema) for name in ("float", "double"))
    if has_floats or not got.equals(expected) or len(got) != len(expected):
        assert_same(got, expected, context)


def assert_chunks(chunks, expected, context):
    tables = [chunk.to_arrow() for chunk in chunks]
    assert all(map(len, tables)), context
    assert sum(map(len, tables)) == len(expected), context
    if tables and expected.num_columns:
        assert_equal(pa.concat_tables(tables), expected, context)


def compare_steps(
    path, columns=None, where=None, params=None, *, index=True, memory="pageable", limit=0, **more
):
    """Returns the scan on the device."""
    data, context = Path(path).read_bytes(), f"{columns} {where} {params} {memory} {limit}"
    cpu = open_scan(data, columns, where, params, index, "cpu", **more)
    scan = open_scan(data, columns, where, params, index, **more)
    limits = {"chunk_limit": limit, "pass_limit": limit}

    def on_cpu(ranges):
        return fetch(cpu, data, ranges)

    def on_device(ranges):
        return fetch(scan, data, ranges, memory)

    groups = scan.all_row_groups()
    ranges = scan.dictionary_ranges(groups)
    live = cpu.prune_with_dictionaries(on_cpu(ranges), groups)
    assert scan.prune_with_dictionaries(on_device(ranges), groups) == live, context

    ranges = scan.filter_column_ranges(groups)
    keys, expected_mask = cpu.materialize_filter_columns(groups, on_cpu(ranges), index)
    assert_chunks(scan.filter_chunks(groups, on_device(ranges), index, **limits), keys, context)
    mask = scan.take_row_mask()
    assert mask.to_arrow() == expected_mask, context
    assert mask.true_count == expected_mask.true_count, context

    ranges = scan.payload_column_ranges(groups, mask)
    assert ranges == cpu.payload_column_ranges(groups, expected_mask), context
    payload = cpu.materialize_payload_columns(groups, on_cpu(ranges), expected_mask, index)
    chunks = scan.payload_chunks(groups, on_device(ranges), mask, index, **limits)
    assert_chunks(chunks, payload, context)

    result, expected = read_all(scan, data, memory), read_all(cpu, data)
    assert_equal(result.to_arrow(), expected, context)
    if IS_EMULATED:
        assert_equal(pa.Table.from_batches([pa.record_batch(result)]), expected, context)
    return scan
