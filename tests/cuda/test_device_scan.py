"""What a scan on a device promises besides its rows."""

import ctypes
import datetime as dt
import gc
import random
import struct
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lakesift
from device_steps import (
    IS_EMULATED,
    MEMORY_KINDS,
    assert_equal,
    compare_steps,
    fetch,
    open_scan,
    read_all,
)
from handmade import column, int32s, page, runs, varint, write_file
from lakesift.cuda import Device, DeviceScan, DeviceTable
from lakesift.parquet import HybridScan
from random_data import ENCODINGS, FLAT_TYPES, random_values

ROWS = 4000


def to_bytes(table, **options):
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table(table), sink, **options)
    return sink.getvalue().to_pybytes()


def events(**options):
    """Four row groups of ten pages."""
    ids = range(ROWS)
    table = {
        "id": ids,
        "noise": [i * 104729 % 9973 for i in ids],
        "colour": ["green" if i == 1555 else ("blue", "red")[i % 2] for i in ids],
        "text": [None if i % 9 == 0 else f"row {i} of the events table" for i in ids],
        "odd": [i % 2 == 1 for i in ids],
        "tags": [[i] * (i % 3) for i in ids],
    }
    shape = {"row_group_size": 1000, "max_rows_per_page": 100, "use_dictionary": ["colour"]}
    return to_bytes(table, **shape, **options)


class ArrowDeviceArray(ctypes.Structure):
    _fields_ = (
        ("length", ctypes.c_int64),
        ("rest_of_array", ctypes.c_int64 * 9),
        ("device_id", ctypes.c_int64),
        ("device_type", ctypes.c_int32),
        ("sync_event", ctypes.c_void_p),
    )


@pytest.mark.parametrize("kind", dict.fromkeys(FLAT_TYPES), ids=str)
def test_the_kernels_read_every_type_in_every_encoding(kind, tmp_path):
    rng, path = random.Random(str(kind)), tmp_path / "data.parquet"
    for integers in {False, pa.types.is_decimal(kind)}:
        values = [None, *random_values(rng, pa.field("x", kind), 400)]
        table = pa.table({"x": pa.array(values, kind)})
        pq.write_table(table, path, store_decimal_as_integer=integers)
        encodings = ENCODINGS[pq.read_metadata(path).schema[0].physical_type]
        for encoding in [None, *(e for e in encodings if "BYTE_ARRAY" not in e)]:
            data = to_bytes(
                table,
                store_decimal_as_integer=integers,
                use_dictionary=encoding is None,
                column_encoding=encoding,
                compression=rng.choice(["snappy", "lz4"]),
                data_page_version=rng.choice(["1.0", "2.0"]),
            )
            scan = open_scan(data)
            assert_equal(read_all(scan, data).to_arrow(), table, encoding)
            assert (scan.metrics.columns_on_device, scan.metrics.columns_on_cpu) == (1, 0)


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_int96(unit):
    times = pa.array([-(10**18) - 1, -1, None, 0, 1234567890123456789], pa.timestamp("ns"))
    data = to_bytes({"t": times}, use_deprecated_int96_timestamps=True, store_schema=False)
    scan = open_scan(data, int96_unit=unit)
    expected = read_all(open_scan(data, device="cpu", int96_unit=unit), data)
    assert read_all(scan, data).to_arrow() == expected
    assert scan.metrics.columns_on_device == 1


@pytest.mark.parametrize("codec", ["snappy", "lz4"])
def test_literals_and_matches_of_every_length_and_distance(codec):
    rng, values = random.Random(1), []
    for size in [*range(1, 70), 255, 256, 270, 1000, 70_000]:
        noise = rng.randbytes(size)
        values += [noise, noise[: rng.randint(1, size)] * rng.randint(1, 3 + 400 // size)]
    data = to_bytes({"x": values}, compression=codec, use_dictionary=False)
    scan = open_scan(data)
    assert read_all(scan, data).to_arrow()["x"].to_pylist() == values
    assert scan.metrics.pages_decompressed_on_device > 0


@pytest.mark.parametrize("alphabet", [b"abc", b"ab" * 40 + b"\0", b"\0\0\0\1\4"])
@pytest.mark.parametrize("sizes", [[5], [0, 1, 2], [0, 0, 0, 9], range(60), [3] * 30 + [256, 2000]])
def test_the_starts_of_strings_are_found_where_guesses_mislead(alphabet, sizes):
    rng = random.Random(1)
    values = [bytes(rng.choices(alphabet, k=rng.choice(sizes))) for _ in range(500)]
    values = [None if i > 250 and rng.random() < 0.3 else value for i, value in enumerate(values)]
    data = to_bytes({"x": values}, use_dictionary=False, max_rows_per_page=200)
    assert read_all(open_scan(data), data).to_arrow()["x"].to_pylist() == values


@pytest.mark.parametrize(("writer", "rows"), [("parquet-go version latest", [1]), ("sound", [])])
def test_the_false_page_bounds_of_a_flawed_writer_are_not_believed(writer, rows, tmp_path):
    lie = {"column_index": {1: [False], 2: [int32s(8)], 3: [int32s(8)], 4: 0}, "page_rows": [0]}
    path = write_file(tmp_path / "p", column(), 2, [page(2, int32s(1, 8))], writer=writer, **lie)
    data = path.read_bytes()
    scan = open_scan(data, where="x < 5")
    buffers = fetch(scan, data, scan.filter_column_ranges([0]))
    keys, _ = scan.materialize_filter_columns([0], buffers, page_pruning=True)
    assert keys.to_arrow()["x"].to_pylist() == rows


@pytest.mark.parametrize(
    "where",
    [
        "i = u",
        "i < u OR NOT (u >= i)",
        "h <= d OR isnan(h)",
        "h > 0.1 AND h NOT IN (1.0, 2.0)",
        "d != 0.0",
        "big > -1.5 AND big IN (-1, 0, 1e50)",
        "s > b OR b = 'abc'",
        "s LIKE 'a%b%c' OR b LIKE '%c' OR contains(b, 'bc')",
        "NOT contains(s, '') OR starts_with(s, 'é')",
        "f AND s IS DISTINCT FROM 'abc' OR f IS NULL",
    ],
)
def test_predicates_run_in_the_kernels(where, tmp_path):
    rng, nan = random.Random(where), float("nan")
    pools = {
        "i": ([-128, -1, 0, 5, 127], pa.int8()),
        "u": ([0, 5, 2**63, 2**64 - 1], pa.uint64()),
        "h": ([-0.0, 6e-8, 0.1, 1.0, 3.0, float("inf"), nan], pa.float16()),
        "d": ([0.0, -0.0, 0.5, float("-inf"), nan], pa.float64()),
        "big": ([Decimal(v) for v in (-(10**60), -1, 0, 2**64, 10**50)], pa.decimal256(70, 2)),
        "s": (["", "a", "abc", "abbc", "acb", "ac", "é"], pa.string()),
        "b": ([b"abc", b"\xffbc", b"ab\0"], pa.binary(3)),
        "f": ([True, False], pa.bool_()),
    }
    table = {n: pa.array(rng.choices([*pool, None], k=300), t) for n, (pool, t) in pools.items()}
    pq.write_table(pa.table(table), tmp_path / "data.parquet", row_group_size=170)
    metrics = compare_steps(tmp_path / "data.parquet", ["i"], where).metrics
    assert metrics.conjuncts_on_device > 0
    assert metrics.conjuncts_on_cpu == 0
    assert metrics.columns_on_device > 0


def test_a_filter_too_deep_for_the_kernels_runs_on_the_cpu(tmp_path):
    (path := tmp_path / "data.parquet").write_bytes(events())
    for depth, on_cpu in ((63, False), (64, True)):
        where = "noise < 5000"
        for level in range(depth):
            where = (
                f"(id != {level} AND {where})"
                if level % 2 == depth % 2
                else f"(id = {level} OR {where})"
            )
        assert (compare_steps(path, ["id"], where).metrics.conjuncts_on_cpu > 0) == on_cpu


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize(("codec", "on_host"), [("snappy", False), ("lz4", False), ("zstd", True)])
def test_pages_without_a_surviving_row_are_not_decompressed(codec, on_host, index):
    data = events(compression=codec, write_page_index=index)
    scan = open_scan(data, ["text"], "id = 1555")
    assert read_all(scan, data).to_arrow().to_pydict() == {"text": ["row 1555 of the events table"]}
    pages, metrics = (1 if index else 40) + 1, scan.metrics
    assert metrics.pages_decoded == pages
    assert metrics.pages_decompressed_on_host == (pages if on_host else 0)
    assert metrics.pages_decompressed_on_device == (0 if on_host else pages)


def test_a_column_that_is_tested_and_returned_is_decompressed_once():
    data = events()
    scan = open_scan(data, ["noise"], "noise >= 0")
    assert len(read_all(scan, data)) == ROWS
    assert (scan.metrics.pages_decompressed_on_device, scan.metrics.pages_decoded) == (40, 80)


def test_dictionaries_prune_on_the_device():
    data = events()
    for where, live, judged in [
        ("colour = 'green'", [1], (4, 0)),
        ("colour LIKE '%ee%' OR colour IS NULL", [0, 1, 2, 3], (4, 0)),
        ("colour LIKE 'gr_en'", [1], (0, 4)),
    ]:
        scan = open_scan(data, where=where)
        groups = scan.all_row_groups()
        buffers = fetch(scan, data, scan.dictionary_ranges(groups), "device")
        assert scan.prune_with_dictionaries(buffers, groups) == live
        assert (scan.metrics.groups_judged_on_device, scan.metrics.groups_judged_on_cpu) == judged


def test_the_mask_and_buffers_on_the_device_stay_there():
    rows = 200_000
    numbers = np.random.default_rng(0).integers(0, 2**31, rows, np.int32)
    table = {"flag": numbers % 1000 == 0, "x": numbers}
    data = to_bytes(table, compression="none", use_dictionary=False)
    scan = open_scan(data, where="flag")
    _, mask = scan.materialize_filter_columns(
        [0], fetch(scan, data, scan.filter_column_ranges([0]), "device")
    )
    buffers = fetch(scan, data, scan.payload_column_ranges([0]), "device")
    rest = scan.materialize_payload_columns([0], buffers, mask)
    assert scan.metrics.bytes_downloaded + scan.metrics.bytes_uploaded < rows / 8 / 2
    assert rest.to_arrow()["x"].to_pylist() == numbers[table["flag"]].tolist()


def test_a_mask_from_the_host_and_groups_in_any_order():
    data = events(write_page_index=True)
    scan, groups = open_scan(data, ["id", "tags"]), [3, 0]
    mask = [row in (5, 1001) for row in range(2000)]
    buffers = fetch(scan, data, scan.payload_column_ranges(groups, mask))
    rest = scan.materialize_payload_columns(groups, buffers, mask).to_arrow()
    assert rest.to_pydict() == {"id": [3005, 1], "tags": [[3005, 3005], [1]]}


def test_limits_cut_chunks_and_a_stream_keeps_its_buffers():
    data = events()
    scan = open_scan(data, ["id", "text"])
    groups = scan.all_row_groups()
    buffers = fetch(scan, data, scan.all_column_ranges(groups), "device")
    chunks = scan.all_chunks(groups, buffers, chunk_limit=4000, pass_limit=1)
    del scan, buffers
    gc.collect()
    tables = [chunk.to_arrow() for chunk in chunks]
    assert 3900 < max(table.nbytes for table in tables) < 4100
    assert pa.concat_tables(tables) == pq.read_table(pa.py_buffer(data), columns=["id", "text"])


def test_explain_says_what_runs_where():
    table = {
        "a": [1],
        "z": ["x"],
        "d": ["y"],
        "list": [[1]],
        "c": pa.array(["k"]).dictionary_encode(),
    }
    data = to_bytes(
        table,
        compression={"a": "snappy", "z": "zstd"},
        use_dictionary=["c"],
        column_encoding={"d": "DELTA_BYTE_ARRAY"},
    )
    scan = open_scan(data, where="a = 1 AND z ILIKE 'X' AND d = 'y' AND c = 'k'")
    assert scan.explain().splitlines() == [
        f"device: {scan.device}",
        "filter:",
        "  a = 1: device",
        "  z ILIKE 'X': CPU (it changes or ignores case)",
        "  d = 'y': CPU (column d: it has DELTA_BYTE_ARRAY pages)",
        "  c = 'k': device",
        "columns:",
        "  a: device (snappy on the device)",
        "  z: device (zstd on host threads)",
        "  d: CPU, then uploaded (it has DELTA_BYTE_ARRAY pages)",
        "  c: CPU, then uploaded (it is returned as a dictionary)",
        "  list: CPU, then uploaded (it is nested)",
    ]
    assert read_all(scan, data).to_arrow() == pa.table(table).cast(scan.schema)
    metrics = scan.metrics
    assert (metrics.conjuncts_on_device, metrics.conjuncts_on_cpu) == (2, 2)
    assert (metrics.columns_on_device, metrics.columns_on_cpu) == (2, 3)


@pytest.mark.parametrize("strings", [None, "large", "view", "dictionary"])
@pytest.mark.parametrize("where", ["id = 7", "noise < 7000", "id < 0"])
def test_results_leave_through_the_arrow_device_interface(where, strings):
    data = events()
    scan = open_scan(data, where=where, strings=strings)
    result = read_all(scan, data)
    expected = read_all(open_scan(data, where=where, strings=strings, device="cpu"), data)
    groups = scan.all_row_groups()
    _, mask = scan.materialize_filter_columns(
        groups, fetch(scan, data, scan.filter_column_ranges(groups))
    )
    assert isinstance(result, DeviceTable)
    assert (len(result), result.schema) == (len(expected), expected.schema)

    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    for exporter in (result, mask, *result.batches):
        _, capsule = exporter.__arrow_c_device_array__()
        array = ArrowDeviceArray.from_address(pointer(capsule, b"arrow_device_array"))
        assert (array.length, array.sync_event) == (len(exporter), None)
        assert array.device_type == (1 if IS_EMULATED else 2)
    with pytest.raises(NotImplementedError, match="does not take stream"):
        result.__arrow_c_device_array__(stream=1)

    if IS_EMULATED:
        batch, bits, copied = pa.record_batch(result), pa.array(mask), mask.to_arrow()
        del scan, result, mask, exporter, capsule
        gc.collect()
        batch.validate(full=True)
        assert batch.schema == expected.schema
        assert batch.to_pydict() == expected.to_pydict()
        assert bits == copied


def test_joining_keeps_the_order_of_a_dictionary_or_says_that_it_cannot():
    def categories(*entries):
        return pa.DictionaryArray.from_arrays([1, 0], entries, ordered=True)

    data = to_bytes({"x": pa.chunked_array([categories("z", "a")] * 2)}, row_group_size=2)
    result = read_all(open_scan(data), data)
    assert len(result.batches) == 2
    result.__arrow_c_device_array__()
    if IS_EMULATED:
        joined = pa.record_batch(result)["x"]
        assert (joined.dictionary.to_pylist(), joined.to_pylist()) == (["z", "a"], ["a", "z"] * 2)

    parts = pa.chunked_array([categories("z", "a"), categories("b", "c")])
    data = to_bytes({"x": parts}, row_group_size=2)
    with pytest.raises(lakesift.UnsupportedError, match=r"column x: .*would lose the order"):
        read_all(open_scan(data), data).__arrow_c_device_array__()


DELTA_HEAD = varint(128) + varint(4) + varint(2) + varint(0)


@pytest.mark.parametrize(
    ("element", "data_page", "message"),
    [
        (column(), page(2, int32s(1)), "values run past the end"),
        (column(6), page(2, int32s(0, 9) + b"abc"), "values run past the end"),
        (column(0), page(2, b""), "values run past the end"),
        (column(0), page(2, runs([1, 2]), 3), "booleans are damaged"),
        (column(repetition=1), page(2, int32s(99)), "levels are damaged"),
        (column(repetition=1), page(2, runs([1]) + int32s(1)), "levels are damaged"),
        (column(repetition=1), page(2, runs([1, 2]) + int32s(1, 2)), "a level above"),
        (column(), page(2, b"x" * 9, 9), "BYTE_STREAM_SPLIT"),
        (column(), page(2, DELTA_HEAD + b"\0\x41\0\0\0" + b"x" * 300, 5), "DELTA-encoded"),
        (column(), page(2, DELTA_HEAD + b"\0\x20\0\0\0x", 5), "DELTA-encoded"),
        (column(), page(2, varint(128) + varint(0) + b"\2\0", 5), "DELTA-encoded"),
        (column(3), page(2, struct.pack("<qi", 0, 0) * 2), 'int96_unit="us"'),
        (column(6, 0, 5) | {7: 0, 8: 9}, page(2, (int32s(17) + b"\1" * 17) * 2), "too large"),
        (column(1, 0, 5) | {7: 0, 8: 2}, page(2, int32s(99, -100)), "more digits"),
        (column(converted=7), page(2, int32s(0, 86_400_000)), "not a time of day"),
        (column(), page(2, b"\1\4\0", 8), "the column has none"),
        (column(), page(3, int32s(1, 2, 3)), "more than the row group's 2 rows"),
        (column(), page(1, int32s(1)), "the pages end after 1 of 2 rows"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_named_with_its_place(element, data_page, message, tmp_path):
    data = write_file(tmp_path / "bad.parquet", element, 2, [data_page]).read_bytes()
    with pytest.raises(lakesift.BadDataError, match=f"row group 0: column x: .*{message}"):
        read_all(open_scan(data), data, "device")


def test_strings_are_checked_for_utf8_as_python_does(tmp_path):
    starts = [0x7F, 0x80, 0xC1, 0xC2, 0xDF, 0xE0, 0xED, 0xEF, 0xF0, 0xF4, 0xF5]
    seconds = [0x7F, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC0]
    texts = [bytes([a, b]) + b"\x80" * n for a in starts for b in seconds for n in range(3)]
    for text in [*texts, b"\xc3"]:
        body = int32s(len(text)) + text + int32s(1) + b"a"
        data = write_file(tmp_path / "x", column(6, 0, 0), 2, [page(2, body)]).read_bytes()
        if text.decode(errors="ignore").encode() == text:
            assert read_all(open_scan(data), data).to_arrow()["x"][0].as_py() == text.decode()
        else:
            with pytest.raises(lakesift.BadDataError, match="column x: a string is not valid"):
                read_all(open_scan(data), data)


@pytest.mark.parametrize("memory", MEMORY_KINDS)
def test_checksums_are_verified_on_request(memory):
    data = to_bytes(
        {"x": [dt.date.min] * 9, "y": ["sound"] * 9},
        compression="none",
        write_page_checksum=True,
        write_statistics=False,
    )
    data = data.replace(b"sound", b"round")
    assert read_all(open_scan(data), data, memory).to_arrow()["y"][0].as_py() == "round"
    with pytest.raises(lakesift.BadDataError, match=r"column y: page at byte \d+: .*checksum"):
        read_all(open_scan(data, verify_checksums=True), data, memory)


def test_running_out_of_device_memory_is_an_error_that_leaves_the_device_usable(tmp_path):
    rows = 1 << 20
    nulls = varint(rows << 1) + b"\0"
    element = column(7, 1) | {2: 1 << 20}
    data = write_file(
        tmp_path / "x", element, rows, [page(rows, int32s(len(nulls)) + nulls)]
    ).read_bytes()
    scan = open_scan(data)
    with pytest.raises(
        lakesift.OutOfMemoryError, match=r"has no room for 1.1 TB more; .*pass_limit"
    ):
        read_all(scan, data)
    assert len(read_all(open_scan(events(), ["id"]), events())) == ROWS


def test_mistakes():
    data = events()
    scan = open_scan(data, ["id"])
    assert isinstance(scan, DeviceScan)
    assert type(HybridScan(data, device="cpu")) is HybridScan
    for step, message in [
        (lambda: Device("gpu"), "there is no device 'gpu'"),
        (lambda: Device("cuda:-1"), "there is no device"),
        (lambda: Device("cuda:999"), "no NVIDIA driver|driver is for CUDA|no CUDA device"),
        (lambda: HybridScan(data, device=0), "device must be a name"),
        (lambda: scan.materialize_all_columns([0], []), "needs 1 buffer"),
        (lambda: scan.materialize_all_columns([0], [scan.device.upload(b"x")]), "has 1 byte"),
        (lambda: scan.materialize_all_columns([0], [1]), "bytes-like object or CUDA array"),
        (lambda: scan.materialize_all_columns([0], [memoryview(data)[::2]]), "not contiguous"),
        (lambda: scan.materialize_payload_columns([0], [], [True]), "the mask covers 1 row"),
        (scan.take_row_mask, "no row mask"),
    ]:
        with pytest.raises(lakesift.Error, match=message):
            step()
    chunks = scan.filter_chunks([0], [])
    with pytest.raises(ValueError, match="drain the filter chunks first"):
        scan.take_row_mask()
    assert [len(chunk) for chunk in chunks] == [1000]
    assert scan.take_row_mask().true_count == 1000


def test_slices_of_one_upload_serve_as_buffers():
    data = events()
    scan = open_scan(data)
    assert_equal(
        read_all(scan, scan.device.upload(data)).to_arrow(), pq.read_table(pa.py_buffer(data))
    )
