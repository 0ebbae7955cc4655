import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lakesift
from hybrid_steps import fetcher
from lakesift.parquet import HybridScan

GROUPS = [0, 1, 2, 3]


@pytest.fixture
def parts(events):
    data, fetch = fetcher(events / "part-1.parquet")
    scan = HybridScan(data[-20_000:], ["text", "id", "noise"])
    scan.setup_page_index(*fetch([scan.page_index_range()]))
    return scan, fetch


def size(ranges):
    return sum(r.length for r in ranges)


def test_each_step_prunes_and_no_filter_prunes_nothing(parts):
    scan, fetch = parts

    def survivors(where):
        scan.set_filter(where)
        return (
            scan.prune_with_statistics(GROUPS),
            scan.prune_with_bloom_filters(fetch(scan.bloom_filter_ranges(GROUPS)), GROUPS),
            scan.prune_with_dictionaries(fetch(scan.dictionary_ranges(GROUPS)), GROUPS),
        )

    assert survivors("id = 5555") == ([1], GROUPS, GROUPS)
    assert survivors(f"token = '{5555 * 7919 % 16001:05}'") == (GROUPS, [1], GROUPS)
    assert survivors("colour = 'green'") == (GROUPS, GROUPS, [1])
    assert survivors(None) == (GROUPS, GROUPS, GROUPS)
    keys, mask = scan.materialize_filter_columns(GROUPS, [])
    assert (keys.num_columns, mask.true_count) == (0, scan.total_rows(GROUPS))


def test_the_payload_is_the_projection_minus_the_filter_and_a_mask_narrows_it(parts):
    scan, fetch = parts
    scan.set_filter("id = ? AND colour = 'green'", [5555])
    mask = pa.array([False] * 3 + [row == 1555 for row in range(4000)])[3:]
    ranges = scan.payload_column_ranges(GROUPS, mask)
    assert size(ranges) < size(scan.payload_column_ranges(GROUPS)) / 30
    rest = scan.materialize_payload_columns(GROUPS, fetch(ranges), mask)
    assert rest.to_pylist() == [
        {"text": "row 5555 of the events table", "noise": 5555 * 104729 % 9973}
    ]

    keys, found = scan.materialize_filter_columns(GROUPS, fetch(scan.filter_column_ranges(GROUPS)))
    assert (keys.to_pylist(), found) == ([{"id": 5555, "colour": "green"}], mask)
    whole = scan.materialize_all_columns(GROUPS, fetch(scan.all_column_ranges(GROUPS)))
    assert (whole.column_names, len(whole)) == (["text", "id", "noise"], 1)


def test_limits_cut_chunks_and_passes(parts, events):
    scan, fetch = parts
    chunks = list(scan.all_chunks(GROUPS, fetch(scan.all_column_ranges(GROUPS)), chunk_limit=4000))
    assert max(chunk.nbytes for chunk in chunks) < 6000
    assert pa.concat_tables(chunks) == pq.read_table(
        events / "part-1.parquet", columns=["text", "id", "noise"]
    )
    assert scan.row_group_passes(GROUPS, 0) == [GROUPS]
    assert scan.row_group_passes(GROUPS, 1) == [[0], [1], [2], [3]]
    assert scan.row_group_passes(GROUPS, 160_000) == [[0, 1], [2, 3]]


def test_the_mask_is_taken_once_after_draining_and_a_new_set_up_discards_it(parts):
    scan, fetch = parts
    scan.set_filter("id < 4010")
    buffers = fetch(scan.filter_column_ranges(GROUPS))
    list(scan.filter_chunks(GROUPS, buffers))
    chunks = scan.filter_chunks(GROUPS, buffers)
    with pytest.raises(ValueError, match="drain the filter chunks first"):
        scan.take_row_mask()
    list(chunks)
    assert scan.take_row_mask().true_count == 10
    with pytest.raises(ValueError, match="no row mask"):
        scan.take_row_mask()


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda s, f: s.materialize_all_columns([0], []), "needs 3 buffers"),
        (lambda s, f: s.materialize_all_columns([0], [b"x"] * 3), "buffer 0 has 1 byte"),
        (lambda s, f: s.materialize_all_columns([0], [1, 2, 3]), "bytes-like"),
        (
            lambda s, f: s.payload_column_ranges([0], [True]),
            "the mask covers 1 row, but the row groups have 1,000",
        ),
        (lambda s, f: s.total_rows([4]), "row group 4 is out of range"),
        (lambda s, f: s.total_rows([1, 1]), "listed twice"),
        (lambda s, f: s.setup_page_index(b""), "buffer 0 has 0 bytes"),
        (lambda s, f: HybridScan.footer_size(b"PAR1"), "last 8 bytes"),
        (lambda s, f: HybridScan(b"\xff\0\0\0PAR1"), "needs the file's last 263 bytes"),
    ],
)
def test_mistakes(parts, step, message):
    with pytest.raises(lakesift.Error, match=message):
        step(*parts)


def test_page_pruning_needs_the_index_only_if_there_is_one(events, write):
    scan = HybridScan((events / "part-0.parquet").read_bytes())
    with pytest.raises(ValueError, match="set it up first"):
        scan.materialize_filter_columns([0], [])
    scan = HybridScan(write({"a": [1]}).read_bytes())
    assert scan.page_index_range() is None
    assert scan.materialize_filter_columns([0], [])[1].to_pylist() == [True]
