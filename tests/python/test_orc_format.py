"""The parts of ORC that pyarrow does not write, and the rules that other readers got wrong."""

import datetime as dt
import math
import struct
import zlib
import zoneinfo
from decimal import Decimal

import pyarrow as pa
import pyarrow.orc
import pytest

import lakesift
from handmade_orc import (
    CPP,
    DATA,
    DICTIONARY,
    DICTIONARY_DATA,
    DIRECT_V2,
    JAVA,
    KINDS,
    LENGTH,
    PRESENT,
    ROW_INDEX,
    SECONDARY,
    literals,
    message,
    one_column,
    orc_file,
    varint,
    zigzag,
)
from oracle import values_of

EPOCH_2015 = 1_420_070_400


@pytest.fixture
def opened(tmp_path):
    def opened(content, **options):
        # With no extension, so that the content has to tell the format.
        (tmp_path / "000000_0").write_bytes(content)
        return lakesift.open(tmp_path / "000000_0", **options)

    return opened


def values(table):
    result = table.scan().to_arrow()
    result.validate(full=True)
    return result["a"].to_pylist()


PATCHED = [2030, 2000, 2020, 1_000_000, *range(2040, 2200, 10)]


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        ("0a 27 10", [5000] * 5),
        ("5e 03 5c a1 ab 1e de ad be ef", [-11857, 21903, -28503, -24440]),
        (
            "8e 13 2b 21 07 d0 1e 00 14 70 28 32 3c 46 50 5a 64 6e 78 82 8c 96 a0 aa b4 be fc e8",
            PATCHED,
        ),
        ("c6 09 04 02 22 42 42 46", [2, 3, 5, 7, 11, 13, 17, 19, 23, 29]),
    ],
)
def test_the_specifications_runs_of_version_2(opened, stored, expected):
    streams = {DATA: bytes.fromhex(stored)}
    table = opened(one_column("bigint", len(expected), streams, encoding={1: DIRECT_V2}))
    assert values(table) == expected
    assert table.take([3])["a"].to_pylist() == [expected[3]]


def test_brotli(opened):
    codec = (6, lambda data: pa.compress(data, "brotli", asbytes=True))
    assert values(opened(one_column("int", 3, {DATA: literals([5, -6, 7])}, codec=codec))) == [
        5,
        -6,
        7,
    ]


def test_char_is_a_string_that_keeps_its_padding(opened):
    streams = {DATA: "é  abc".encode(), LENGTH: literals([4, 3], signed=False)}
    assert values(opened(one_column("char", 2, streams, parameters={4: 3}))) == ["é  ", "abc"]


def test_decimals_take_the_columns_scale(opened):
    digits = [12345, -7, 10**30, -19999]
    streams = {
        DATA: b"".join(varint(zigzag(d)) for d in digits),
        SECONDARY: literals([2, -1, 1, 4]),
    }
    table = opened(one_column("decimal", 4, streams, parameters={5: 38, 6: 2}))
    assert values(table) == [Decimal(text) for text in ("123.45", "-70", "1e29", "-1.99")]


def timestamps(seconds, kind="timestamp", fractions=None, **options):
    streams = {DATA: literals(seconds), SECONDARY: literals(fractions or [0] * len(seconds), False)}
    return one_column(kind, len(seconds), streams, **options)


@pytest.mark.parametrize("name", ["America/New_York", "Australia/Lord_Howe", "GMT+05:30"])
def test_timestamps_keep_the_writers_wall_clock(opened, name):
    fixed = dt.timezone(dt.timedelta(hours=5.5))
    zone = fixed if name.startswith("GMT") else zoneinfo.ZoneInfo(name)
    readings = [dt.datetime(year, month, 1, 12) for year in (1950, 2021, 2200) for month in (1, 7)]
    readings += [dt.datetime(2021, 3, 14, 1, 59, 59), dt.datetime(2021, 3, 14, 3)]
    epoch = dt.datetime(2015, 1, 1, tzinfo=zone).timestamp()
    seconds = [int(reading.replace(tzinfo=zone).timestamp() - epoch) for reading in readings]
    assert values(opened(timestamps(seconds, zone=name))) == readings


def test_instants_ignore_the_writers_zone(opened):
    table = opened(timestamps([0], "instant", zone="Asia/Tokyo"))
    assert values(table) == [dt.datetime(2015, 1, 1, tzinfo=dt.timezone.utc)]


def test_fractions_before_1970(opened):
    half, tiny = 5 << 3 | 7, 999_999 << 3
    table = opened(timestamps([-EPOCH_2015 - 5] * 2, fractions=[half, tiny]))
    assert values_of(table.scan().to_arrow()["a"]) == [-5_500_000_000, -4_999_000_001]


@pytest.mark.parametrize("name", ["Mars/Olympus", "../zoneinfo/UTC", "/usr/share/zoneinfo/UTC"])
def test_an_unknown_zone_is_named(opened, name):
    with pytest.raises(lakesift.UnsupportedError, match=f"column a: .*time zone '{name}'"):
        values(opened(timestamps([0], zone=name)))


# The Julian 0001-01-01, 1500-02-28, 1500-02-29 and 1582-10-04, and the Gregorian 1582-10-15.
OLD_DAYS = [-719_164, -171_597, -171_596, -141_428, -141_427]
AS_WRITTEN = ["0001-01-01", "1500-02-28", "1500-03-01", "1582-10-04", "1582-10-15"]


@pytest.mark.parametrize(
    ("writer", "calendar", "is_julian"),
    [(JAVA, None, True), (JAVA, 2, False), (CPP, None, False), (CPP, 1, True)],
)
def test_the_calendar_decides_how_old_dates_read(opened, writer, calendar, is_julian):
    footer = {9: writer, 11: calendar}
    statistics = {1: 5, 7: {1: zigzag(OLD_DAYS[0]), 2: zigzag(OLD_DAYS[-1])}}
    table = opened(
        one_column("date", 5, {DATA: literals(OLD_DAYS)}, footer=footer, statistics=statistics)
    )
    days = [(dt.date.fromisoformat(text) - dt.date(1970, 1, 1)).days for text in AS_WRITTEN]
    assert values_of(table.scan().to_arrow()["a"]) == (days if is_julian else OLD_DAYS)
    assert table.scan(where="a = '0001-01-01'").count() == is_julian

    content = timestamps([day * 86_400 + 7 - EPOCH_2015 for day in OLD_DAYS], footer=footer)
    micros = values_of(opened(content, int96_unit="us").scan().to_arrow()["a"])
    assert micros == [(day * 86_400 + 7) * 10**6 for day in (days if is_julian else OLD_DAYS)]
    with pytest.raises(lakesift.BadDataError, match='int96_unit="us"'):
        values(opened(content))


def skips(table, where):
    scan = table.scan(where=where)
    scan.count()
    return scan.metrics.row_groups_skipped_by_statistics == 1


def test_writer_version_0_has_no_bounds(opened):
    statistics = {1: 1, 2: {1: zigzag(5), 2: zigzag(5)}}
    for version, trusted in ((0, False), (1, True)):
        content = one_column(
            "int", 1, {DATA: literals([5])}, statistics=statistics, postscript={6: version}
        )
        assert skips(opened(content), "a > 5") == trusted


@pytest.mark.parametrize(("has_null", "proven"), [(None, False), (1, False), (0, True)])
def test_only_a_stated_flag_rules_out_nulls(opened, has_null, proven):
    content = one_column("int", 1, {DATA: literals([5])}, statistics={1: 1, 10: has_null})
    assert skips(opened(content), "a IS NULL") == proven


@pytest.mark.parametrize(("total", "trusted"), [(1.0, True), (math.nan, False), (None, False)])
def test_float_bounds_need_a_finite_sum(opened, total, trusted):
    statistics = {1: 1, 3: {1: 1.0, 2: 1.0, 3: total}}
    content = one_column("double", 1, {DATA: struct.pack("<d", 1)}, statistics=statistics)
    assert skips(opened(content), "a > 2") == trusted


def test_long_strings_have_loose_bounds(opened):
    streams = {DATA: b"bbb", LENGTH: literals([3], signed=False)}
    table = opened(one_column("string", 1, streams, statistics={1: 1, 4: {4: "bb", 5: "bc"}}))
    assert [skips(table, f"a = '{text}'") for text in ("b", "bbb", "c")] == [True, False, True]


@pytest.mark.parametrize(("writer", "trusted"), [(JAVA, False), (CPP, True)])
def test_short_decimal_bounds_of_java_1_5_prove_nothing(opened, writer, trusted):
    content = one_column(
        "decimal",
        1,
        {DATA: varint(zigzag(150)), SECONDARY: literals([2])},
        parameters={5: 9, 6: 2},
        statistics={1: 1, 6: {1: "1.5", 2: "1.5"}},
        footer={9: writer},
        postscript={6: 6},
    )
    assert skips(opened(content), "a > 1.5") == trusted


def test_timestamp_bounds_are_the_utc_pair_and_cover_their_millisecond(opened):
    millis = zigzag(EPOCH_2015 * 1000)
    options = {"fractions": [999_999 << 3]}
    table = opened(timestamps([0], statistics={1: 1, 9: {3: millis, 4: millis}}, **options))
    assert table.scan(where="a > '2015-01-01 00:00:00.000999998'").count() == 1
    assert skips(table, "a >= '2015-01-01 00:00:00.001'")
    table = opened(timestamps([0], statistics={1: 1, 9: {1: millis, 2: millis}}, **options))
    assert not skips(table, "a > '2020-01-01'")


def test_bounds_of_strings_with_zero_bytes(tmp_path):
    # The writer's bounds here are "a\0z" and "a\0mm".
    pyarrow.orc.write_table(pa.table({"a": ["a\0z", "a\0bb", "a\0mmm"]}), tmp_path / "a.orc")
    for text in ("a\0z", "a\0bb"):
        assert lakesift.scan(tmp_path / "a.orc", where="a = ?", params=[text]).count() == 1


@pytest.mark.parametrize("second", [[0], [0, 1, 0], [99, 0], None])
def test_a_row_index_that_makes_no_sense_is_not_used(opened, second):
    entries = [{1: [0, 0]}, second and {1: second}]
    streams = {ROW_INDEX: message({1: entries}), DATA: literals([1, 2, 3, 4])}
    assert opened(one_column("int", 4, streams, footer={8: 2})).take([3])["a"].to_pylist() == [4]


def test_a_union_is_null_where_its_member_is(opened, tmp_path):
    types = [
        {1: KINDS["struct"], 2: 1, 3: "a"},
        {1: KINDS["uniontype"], 2: [2, 3]},
        {1: KINDS["int"]},
        {1: KINDS["string"]},
    ]
    streams = {
        (1, PRESENT): bytes([255, 0b10110000]),
        (1, DATA): bytes([253, 1, 0, 1]),
        (2, DATA): literals([7]),
        (3, PRESENT): bytes([255, 0b10000000]),
        (3, DATA): b"x",
        (3, LENGTH): literals([1], signed=False),
    }
    table = opened(orc_file(types, 4, streams))
    assert values(table) == ["x", None, 7, None]
    assert table.scan(where="a IS NULL").to_arrow()["a"][0].type_code == 0
    assert table.take([3, 2])["a"].chunk(0).type_codes.to_pylist() == [1, 0]
    table.scan().write(tmp_path / "out.jsonl")
    assert (tmp_path / "out.jsonl").read_text().split()[:3] == [
        '{"a":"x"}',
        '{"a":null}',
        '{"a":7}',
    ]
    wider = pa.sparse_union([pa.field("n", pa.int64()), pa.field("s", pa.large_string())])
    cast = table.take([2, 0], types={"a": wider})["a"]
    assert (cast.type, cast.to_pylist()) == (wider, [7, "x"])


def test_only_encrypted_columns_are_refused(opened):
    types = [{1: KINDS["struct"], 2: [1, 2], 3: ["a", "secret"]}, *[{1: KINDS["int"]}] * 2]
    streams = {(1, DATA): literals([1]), (2, DATA): literals([0])}
    masked = [{1: 1}, {1: 1}, {1: 1, 2: {1: 0, 2: 0}}]
    table = opened(orc_file(types, 1, streams, footer={7: masked, 10: {3: {1: 2}}}))
    assert list(table.scan(["a"]).rows()) == [{"a": 1}]
    for scan in (table.scan(), table.scan(["a"], "secret = 5")):
        with pytest.raises(lakesift.UnsupportedError, match="column secret: it is encrypted"):
            scan.to_arrow()


def test_acid_tables_are_refused(tmp_path):
    names = ["operation", "originalTransaction", "bucket", "rowId", "currentTransaction"]
    events = pa.table({**dict.fromkeys(names, (0,)), "row": [{"a": 1}]})
    pyarrow.orc.write_table(events, tmp_path / "bucket_00000")
    with pytest.raises(lakesift.UnsupportedError, match="Hive ACID table"):
        lakesift.scan(tmp_path / "bucket_00000").to_arrow()


GOOD = one_column("int", 2, {DATA: literals([1, 2])})
LIST = [{1: KINDS["struct"], 2: 1, 3: "a"}, {1: KINDS["array"], 2: 2}, {1: KINDS["bigint"]}]
DEFLATE = (1, lambda data: zlib.compress(data)[2:-4])
HUGE = literals([2**31 - 1], signed=False)
DAMAGED = {
    "truncated": GOOD[:-9],
    "not an ORC file": b"\x89PNG\0\0\0\0" * 9,
    "footer claims": one_column("int", 1, {}, postscript={1: 2**40}),
    "chunks of 0 bytes": one_column("int", 1, {}, codec=DEFLATE, postscript={3: 0}),
    "footer: the deflate data": one_column("int", 1, {}, codec=DEFLATE, postscript={3: 4}),
    "claims 7 rows, but its stripes have 1": one_column("int", 1, {}, footer={6: 7}),
    "do not form a tree": orc_file([{1: KINDS["struct"], 2: 0, 3: "a"}], 1, {}),
    "misplaces the stripe": GOOD[:3] + GOOD[9:],
    "stripe 0: column a: the DATA stream at byte 3: it ends before": one_column(
        "int", 3, {DATA: literals([1, 2])}
    ),
    "the empty DATA stream": orc_file(LIST, 1, {(1, LENGTH): HUGE}),
    "DATA stream at byte 3: it ends": one_column("string", 1, {DATA: b"x", LENGTH: HUGE}),
    "entry 1 of a dictionary that has 1": one_column(
        "string",
        1,
        {DATA: literals([1], False), LENGTH: literals([1], False), DICTIONARY_DATA: b"x"},
        encoding={1: DICTIONARY, 2: 1},
    ),
    "LENGTH stream": one_column(
        "string",
        1,
        {DATA: literals([0], False), LENGTH: literals([1], False), DICTIONARY_DATA: b"x"},
        encoding={1: DICTIONARY, 2: 2**32 - 1},
    ),
    "more digits than": one_column(
        "decimal", 1, {DATA: varint(zigzag(1000)), SECONDARY: literals([0])}, parameters={5: 3}
    ),
    "not valid UTF-8": one_column("string", 1, {DATA: b"\xff", LENGTH: literals([1], False)}),
}


@pytest.mark.parametrize("cause", DAMAGED)
def test_damage_is_named_and_takes_little_memory(opened, cause):
    with pytest.raises(lakesift.BadDataError, match=f"000000_0: .*{cause}"):
        opened(DAMAGED[cause], format="orc").scan(memory_limit="16MB").to_arrow()
