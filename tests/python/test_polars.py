import datetime as dt
import operator
import random
from decimal import Decimal

import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal

import lakesift
from engine_data import (
    COLUMNS,
    INSTANTS,
    MOMENTS,
    NAN,
    NANOS,
    ODD_NAME,
    OSLO,
    ROWS,
    SEEDS,
    awkward_table,
    watch_scans,
    write_awkward,
)
from lakesift.polars import scan_lakesift
from test_lake_queries import write_delta, write_iceberg

col = pl.col
OPERATORS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_awkward(tmp_path_factory.mktemp("awkward"))


@pytest.fixture(scope="module")
def whole():
    return pl.DataFrame(awkward_table())


@pytest.fixture
def scans(monkeypatch):
    return watch_scans(monkeypatch)


def check(folder, whole, predicate):
    expected = whole.filter(predicate)["id"].to_list()
    got = scan_lakesift(folder).filter(predicate).select("id").collect()["id"].to_list()
    assert got == expected, predicate
    return len(got)


@pytest.mark.parametrize("name", COLUMNS)
def test_every_comparison_is_pushed_and_exact(folder, whole, scans, name):
    for value in COLUMNS[name][1]:
        constant = pl.lit(
            value.astimezone(OSLO) if name == "zoned" else value,
            pl.String if name == "colour" else whole.schema[name],
        )
        for compare in OPERATORS:
            for predicate in (compare(col(name), constant), ~compare(constant, col(name))):
                rows = check(folder, whole, predicate)
                # Polars rewrites comparisons with the ends of a type, in ways of its own.
                if name not in ("tiny", "big", "unsigned") and scans:
                    assert scans[-1].metrics.rows == rows, predicate
                scans.clear()


PUSHED = [
    col("tiny") > 1,
    col("tiny") < 1.5,
    col("big") == float(2**53),
    (col("id") < 50) | (col("id") % 7 == 0),
    col("tiny").is_in(pl.Series([1, 5]).implode()),
    col("tiny").is_in(pl.lit(pl.Series([1, 5])).implode()),
    col("big") == 2**53 + 1,
    col("unsigned") >= 2**63,
    col("single") > 0.1,
    col("single").cast(pl.Float64) >= 1.5,
    col("tiny").cast(pl.Int64) > 1,
    col("price") > 0,
    col("price") == Decimal("0.1"),
    col("real").is_nan(),
    col("real").is_not_nan(),
    col("real").is_between(0, NAN, closed="left"),
    col("real").is_in([NAN, 0.0]),
    ~col("text").is_in(["a", None]),
    ~col("text").is_in(["a", None], nulls_equal=True),
    ~col("text").is_in(["a"], nulls_equal=True),
    col("colour").is_in(["red"]),
    col("text").ne_missing("a"),
    col("text") == "x' OR 1=1 --",
    col("text").str.starts_with("a%"),
    ~col("text").str.ends_with("b"),
    col("text").str.contains(".", literal=True),
    col("text").str.contains("a"),
    col(ODD_NAME) == 2,
    col("place").struct.field("x") == 1,
    col("place").struct.field("y").is_null(),
    col("place").is_null(),
    col("flag") | ~col("flag").is_not_null(),
    col("wall") > dt.date(2024, 10, 27),
    col("zoned") < INSTANTS[4].astimezone(OSLO),
    col("nanos") > pl.lit(999).cast(pl.Datetime("ns")),
    col("id") < col("big"),
    pl.any_horizontal(col("id") == 3 * n for n in range(150)),
]


@pytest.mark.parametrize("predicate", PUSHED, ids=lambda predicate: str(predicate)[:60])
def test_pushed(folder, whole, scans, predicate):
    rows = check(folder, whole, predicate)
    assert 0 < rows == scans[-1].metrics.rows < ROWS


LEFT = [
    col("single").cast(pl.Float64) > 0.1,
    col("price") > 0.05,
    col("real") >= col("single"),
    col("big").cast(pl.Int8, strict=False).is_null(),
    col("text").str.contains(r"^\w$"),
    col("zoned").dt.hour() == 2,
    col("zoned").dt.replace_time_zone(None) > MOMENTS[5],
    col("nanos") == dt.datetime(1970, 1, 1),
    col("nanos").cast(pl.Datetime("us")) == dt.datetime(1970, 1, 1),
    (col("tiny") & 1) == 1,
    ~col("tiny").is_in([]),
    col("id").map_batches(lambda ids: ids % 2 == 0, pl.Boolean, is_elementwise=True),
    col("id") % -7 == 0,
    (col("real") * 5).round() == 0,
    col("single") * 3 > 0.3,
]


@pytest.mark.parametrize("predicate", LEFT, ids=lambda predicate: str(predicate)[:60])
def test_what_has_no_exact_translation_is_left_to_polars(folder, whole, predicate):
    assert check(folder, whole, predicate) > 0
    check(folder, whole, ~predicate)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_predicates(folder, whole, seed):
    rng = random.Random(seed)

    def predicate(depth):
        if depth == 0:
            nanos = pl.lit(rng.choice(NANOS)).cast(pl.Datetime("ns"))
            return rng.choice([*PUSHED[:-1], *LEFT, rng.choice(OPERATORS)(col("nanos"), nanos)])
        join = rng.choice(
            [operator.and_, operator.or_, lambda a, b: ~(a & b), lambda a, b: ~(a | b)]
        )
        return join(predicate(depth - 1), predicate(rng.randrange(depth)))

    for _ in range(40):
        check(folder, whole, predicate(rng.randint(1, 3)))


def test_a_full_read_and_an_empty_one(folder, whole):
    frame = lakesift.polars.scan_lakesift(folder)
    assert frame.collect_schema() == whole.schema
    for engine in ("in-memory", "streaming"):
        assert_frame_equal(frame.collect(engine=engine), whole)
        assert_frame_equal(frame.filter(col("id") < 0).collect(engine=engine), whole.clear())
    assert frame.select(pl.len()).collect().item() == ROWS


def test_projection_and_part_of_a_predicate_spare_reading(events, scans):
    frame = scan_lakesift(events).filter(col("id").is_between(5000, 5099), (col("noise") & 1) == 0)
    got = frame.select("token").collect()
    assert got.to_dicts() == [
        {"token": row["token"]}
        for row in lakesift.scan(events).to_arrow().slice(5000, 100).to_pylist()
        if row["noise"] % 2 == 0
    ]
    (scan,) = scans
    assert set(scan.schema.names) == {"id", "noise", "token"}
    assert (scan.metrics.rows, scan.metrics.row_groups_read) == (100, 1)


def test_limit(events, scans):
    frame = scan_lakesift(events)
    assert frame.head(3).collect()["id"].to_list() == [0, 1, 2]
    assert (scans[-1].metrics.rows, scans[-1].metrics.files_read) == (3, 1)
    assert frame.head(3).filter(col("id") > 0).collect()["id"].to_list() == [1, 2]
    assert frame.filter(col("id") > 0).head(3).collect()["id"].to_list() == [1, 2, 3]
    assert frame.slice(4000, 2).collect()["id"].to_list() == [4000, 4001]


SLICES = [(0, 3), (4000, 2), (11_990, 20), (15_998, 5), (20_000, 1), (12_000, None), (11_000, 0)]
SLICES += [(-3, 3), (-4005, 10), (-16_005, 7), (-20_000, 2), (-5, None), (-5, 100)]


@pytest.mark.parametrize(
    "options",
    [{}, {"columns": ["id + 1 AS id", "token"]}, {"columns": ["id", "_row"]}, {"where": "id > 9"}],
    ids=str,
)
def test_slices(events, options):
    whole, frame = lakesift.scan(events, **options).to_polars(), scan_lakesift(events, **options)
    for bounds in SLICES:
        expected = whole.lazy().slice(*bounds).collect()
        assert_frame_equal(frame.slice(*bounds).collect(), expected)
        assert frame.slice(*bounds).select(pl.len()).collect().item() == len(expected)
    for query in (
        lambda rows: rows.tail(5).filter(col("id") % 2 == 0).select("id"),
        lambda rows: rows.filter(col("id") % 2 == 0).tail(5),
        lambda rows: rows.with_row_index().tail(2),
        lambda rows: rows.with_row_index().filter(col("id") == 5000),
    ):
        assert_frame_equal(query(frame).collect(), query(whole))


def test_a_far_slice_and_a_count_stream_nothing(events, scans, monkeypatch):
    monkeypatch.setattr(lakesift._slices, "_ROWS_PER_TAKE", 7)
    frame = scan_lakesift(events).select("id")
    assert frame.tail(2).collect()["id"].to_list() == [15998, 15999]
    assert frame.slice(12_000, 20).collect()["id"].to_list() == list(range(12_000, 12_020))
    assert frame.select(pl.len()).collect().item() == 16000
    assert not scans


def test_the_tail_of_text_and_of_a_stream(save):
    assert scan_lakesift(save("a\n1\n2\n3\n")).tail(2).collect().rows() == [(2,), (3,)]
    rows = pa.table({"a": [1, 2, 3]})
    assert scan_lakesift(rows.to_reader(1)).tail(2).collect().rows() == [(2,), (3,)]
    numbered = scan_lakesift(rows.to_reader(1)).with_row_index()
    assert numbered.tail(1).collect().rows() == [(2, 3)]


@pytest.mark.parametrize("write_table", [write_delta, write_iceberg])
def test_the_tail_of_a_table_with_deletes(write_table, tmp_path):
    path = write_table(tmp_path)
    expected = lakesift.scan(path).to_polars().tail(7)
    assert_frame_equal(scan_lakesift(path).tail(7).collect(), expected)


def test_the_bound_of_a_top_k_is_passed_over(events, scans):
    frame = scan_lakesift(events).filter(col("id") < 100).sort("id", descending=True).head(2)
    assert frame.collect()["id"].to_list() == [99, 98]
    assert scans[-1].metrics.rows == 100


def test_the_scans_own_query_comes_first(events):
    def ids(frame):
        return frame.filter(col("id") != 6).select("id").collect()["id"].to_list()

    assert ids(scan_lakesift(events, where="id > $a AND id < 9", params={"a": 4})) == [5, 7, 8]
    assert ids(scan_lakesift(events, where="id < ?", params=[8], order_by="id DESC", limit=3)) == [
        7,
        5,
    ]
    assert ids(scan_lakesift(lakesift.open(events), where="id IN (6, 7)")) == [7]
    assert ids(scan_lakesift(pa.table({"id": [6, 1]}))) == [1]
    fields = scan_lakesift(lakesift.scan(events, ["place.x", "_row"]))
    assert fields.filter(col("place.x") == 4001).select("_row").collect().item() == 1
    with pytest.raises(lakesift.InvalidArgumentError, match="no more options"):
        scan_lakesift(lakesift.scan(events), limit=1)


def test_names_that_differ_in_case_or_look_like_patterns(write):
    path = write({"a": [1, 2], "A": [2, 1], "^a.*$": [3, 4], "*": [5, 6]})
    assert scan_lakesift(path).filter(col("A") == 1).collect().rows() == [(2, 1, 4, 6)]


def test_a_projection_does_not_bring_back_corrupt_records(save):
    frame = scan_lakesift(
        save("a,b\n1,1\n2,x\n3,3\n"), types={"b": pa.int8()}, on_corrupt=lambda _: 0
    )
    assert frame.filter(col("a") > 1).select("a").collect()["a"].to_list() == [3]
    assert frame.select(pl.len()).collect().item() == 2
    assert frame.select("a").tail(2).collect()["a"].to_list() == [1, 3]


def test_a_fault_reaches_the_caller(write):
    path = write({"a": [1]})
    frame = scan_lakesift(path)
    write({"a": range(100)})
    with pytest.raises(Exception, match="changed"):
        frame.collect()


def test_enums_keep_the_values_of_every_file(tmp_path):
    for name, values in (("a", ["lo", "hi"]), ("b", ["mid", "hi"])):
        pl.DataFrame({"e": pl.Series(values, dtype=pl.Enum(values))}).write_parquet(tmp_path / name)
    assert scan_lakesift(tmp_path).collect()["e"].to_list() == ["lo", "hi", "mid", "hi"]
    assert scan_lakesift(tmp_path / "a").collect()["e"].dtype == pl.Enum(["lo", "hi"])


@pytest.mark.parametrize("columns", [["*"], ["*", "_row"], ["B", "*"], ["s.x", "*", "a"]])
def test_each_column_of_a_star_can_be_selected(write, columns):
    scan = lakesift.scan(write({"a": [1, 2], "b": [3, 4], "s": [{"x": 5}, {"x": 6}]}), columns)
    second = {"a": 2, "b": 4, "s": {"x": 6}, "s.x": 6, "_row": 1}
    for name in scan.schema.names:
        assert scan_lakesift(scan).select(name).collect().to_dicts()[1] == {name: second[name]}
