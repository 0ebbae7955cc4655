"""Metadata that must not be trusted, and layouts that only old writers make."""

import random
import struct

import pyarrow as pa
import pytest

import lakesift
from handmade import column, int32s, page, runs, write_file

TEXT = column(physical=6, converted=0)
NAN = float("nan")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "handmade.parquet"


def values(path, where=None, **options):
    return lakesift.scan(path, where=where, **options).to_arrow()["x"].to_pylist()


def doubles(*numbers):
    return struct.pack(f"<{len(numbers)}d", *numbers)


@pytest.mark.parametrize(
    ("options", "trusted"),
    [
        ({}, True),
        ({"order": None}, False),
        ({"order": 99}, False),
        ({"writer": "parquet-mr version 1.7.0 (build x)"}, False),
        ({"writer": "parquet-mr"}, False),
        ({"writer": "parquet-mr version 1.10.0"}, True),
        ({"statistics": {1: "c", 2: "b"}}, False),
        ({"statistics": {5: "b", 6: "c"}}, False),
        ({"statistics": {5: "c", 6: "b", 3: 1}}, False),
    ],
)
def test_string_bounds_need_a_known_order_a_sound_writer_and_no_contradiction(
    path, options, trusted
):
    # The bounds lie, so the row is found only if they are ignored.
    options = {"statistics": {5: "c", 6: "b"}, **options}
    write_file(path, TEXT | {3: 1}, 1, [page(1, runs([1]) + int32s(1) + b"z")], **options)
    assert values(path, "x = 'z'") == ([] if trusted else ["z"])


def test_signed_bounds_do_not_bound_unsigned_integers(path):
    write_file(
        path,
        column(converted=13),
        2,
        [page(2, int32s(-1, 5))],
        statistics={1: int32s(5), 2: int32s(-1)},
    )
    assert values(path, "x > 10") == [2**32 - 1]


def test_an_absent_null_count_is_not_zero(path):
    write_file(
        path,
        column(repetition=1),
        2,
        [page(2, runs([0, 1]) + int32s(5))],
        statistics={5: int32s(5), 6: int32s(5)},
    )
    assert values(path, "x IS NULL") == [None]
    assert lakesift.scan(path, where="x = 5").count() == 1


def test_float_bounds_omit_nan_and_either_zero_stands_for_both(path):
    write_file(
        path,
        column(physical=5),
        2,
        [page(2, doubles(-0.0, NAN))],
        statistics={5: doubles(0.0), 6: doubles(0.0)},
    )
    assert repr(values(path, "x != 0")) == "[nan]"
    assert repr(values(path, "NOT (x <= 1)")) == "[nan]"
    assert repr(values(path, "x <= 0")) == "[-0.0]"


def test_a_nan_bound_proves_nothing(path):
    write_file(
        path,
        column(physical=5),
        2,
        [page(2, doubles(NAN, 7))],
        statistics={5: doubles(NAN), 6: doubles(NAN)},
    )
    assert values(path, "x > 1") == [7]


def test_shortened_bounds_are_not_values_in_a_top_n(path):
    texts = [b"abz", b"aba"]
    index = {1: [False, False], 2: ["ab", "ab"], 3: ["ac", "ad"], 4: 0}
    write_file(
        path, TEXT, 2, [page(1, int32s(3) + t) for t in texts], column_index=index, page_rows=[0, 1]
    )
    assert values(path, order_by="x DESC", limit=1) == ["abz"]
    assert values(path, order_by="x", limit=1) == ["aba"]
    assert values(path, "x = 'ab'") == []


@pytest.mark.parametrize(
    "index",
    [
        {1: [True, True], 2: [b"", b""], 3: [b"", b""], 4: 0},
        {1: [False], 2: [int32s(7)], 3: [int32s(7)], 4: 0},
        {1: [False, False], 2: [int32s(7)] * 2, 3: [int32s(7)] * 2, 4: 0, 5: [0, 9]},
    ],
)
def test_a_page_index_that_contradicts_itself_is_ignored(path, index):
    write_file(
        path,
        column(),
        2,
        [page(1, int32s(1)), page(1, int32s(2))],
        column_index=index,
        page_rows=[0, 1],
    )
    assert values(path, "x = 2") == [2]


def test_an_offset_index_that_disagrees_with_its_pages_is_an_error(path):
    write_file(path, column(), 4, [page(2, int32s(0, 1)), page(2, int32s(2, 3))], page_rows=[0, 1])
    with pytest.raises(lakesift.BadDataError, match="the offset index says"):
        lakesift.open(path).take([1])


def test_bit_packed_levels_start_at_the_high_bit(path):
    write_file(
        path,
        column(repetition=1),
        9,
        [page(9, bytes([0b10100000, 0b10000000]) + int32s(1, 2, 3), level_encoding=4)],
    )
    assert values(path) == [1, None, 2, *[None] * 5, 3]


def test_a_row_may_continue_over_several_pages(path):
    def lists(repetitions, *items):
        return page(len(items), runs(repetitions) + runs([1] * len(items)) + int32s(*items))

    pages = [
        lists([0, 0, 1], 1, 2, 3),
        lists([1, 1], 4, 5),
        lists([1, 0], 6, 7),
        lists([0], 8),
        lists([1], 9),
    ]
    write_file(path, column(repetition=2), 4, pages, entries=9)
    rows = [[1], [2, 3, 4, 5, 6], [7], [8, 9]]
    assert values(path) == values(path, batch_rows=1) == rows
    for row, expected in enumerate(rows):
        assert lakesift.open(path).take([row])["x"].to_pylist() == [expected]
        assert values(path, f"list_contains(x, {expected[-1]})", batch_rows=1) == [expected]


@pytest.mark.parametrize("texts", [[b"ok", b"\xff"], [b"ok", b"\xc3", b"\xa9"]])
@pytest.mark.parametrize("strings", [None, "view", "dictionary"])
def test_only_strings_that_are_returned_must_be_utf8(path, texts, strings):
    write_file(
        path, TEXT, len(texts), [page(len(texts), b"".join(int32s(len(t)) + t for t in texts))]
    )
    assert values(path, "x LIKE 'o_'", strings=strings) == ["ok"]
    with pytest.raises(lakesift.BadDataError, match="column x: a string is not valid UTF-8"):
        values(path, strings=strings)


def test_an_unknown_encoding_is_named(path):
    write_file(path, column(), 1, [page(1, int32s(1), encoding=77)])
    with pytest.raises(lakesift.UnsupportedError, match="page at byte 4: the encoding number 77"):
        values(path)


def test_a_wide_footer_whose_chunks_are_alike_in_some_ways(write):
    rng = random.Random(0)

    def values(column):
        if column % 3:
            return [rng.choice([None, rng.getrandbits(rng.choice([1, 40]))]) for _ in range(40)]
        return ["x" * rng.randrange(4 if column % 2 else 200) for _ in range(40)]

    table = pa.table({f"c{column}": values(column) for column in range(300)})
    assert lakesift.scan(write(table, row_group_size=3)).to_arrow().equals(table)
