"""Computed predicates of Polars, against its own filter of all the rows."""

import datetime as dt
import operator
import pickle

import polars as pl
import pytest

import lakesift
from engine_data import ROWS, extreme_table, watch_scans, write_awkward
from lakesift._polars_filters import translate
from lakesift.polars import scan_lakesift

# A pushed function that warned of an overflow would speak of a filter that nobody wrote.
pytestmark = pytest.mark.filterwarnings("error::lakesift.ScanWarning")

col = pl.col
tiny, real, text, wall = col("tiny"), col("real"), col("text"), col("wall")
DATE_PARTS = ["year", "iso_year", "quarter", "month", "week", "day", "weekday", "ordinal_day"]

VALUES = [
    *(
        op(col(name), 2)
        for op in (operator.add, operator.sub, operator.mul, operator.floordiv, operator.mod)
        for name in ("tiny", "byte", "big", "unsigned")
    ),
    *(5 - tiny, 5 - col("byte"), tiny * -2, tiny * -1, tiny % 7, tiny // 7, -tiny, tiny.abs()),
    *(tiny * tiny, tiny + col("byte"), col("int") * col("int") + col("big"), (tiny + 1) * 2 % 5),
    *(
        tiny.cast(pl.Int64) * 1000,
        col("big").cast(pl.Float64),
        col("int") / 1000,
        tiny / col("int"),
    ),
    *(real + 1, real * 10, real - col("single"), 1 / real, real / 0, real / 3, -real, real.abs()),
    *(real.floor(), real.ceil(), real * real + real, col("big") * 0.5),
    pl.when(real > 1).then(tiny).when(col("flag")).then(7).otherwise(col("int")),
    pl.when(tiny + 1 > 0).then(text).otherwise(pl.lit("a")),
    pl.when(col("flag")).then(tiny > 0).otherwise(False),
    pl.when(col("flag")).then(tiny),
    *(tiny.fill_null(5), real.fill_null(0), text.fill_null("a"), pl.coalesce("tiny", "int", 3)),
    *(
        text.str.len_chars(),
        text.str.len_chars() - 1,
        text.str.to_lowercase(),
        text.str.to_uppercase(),
    ),
    *(text.str.strip_chars(" a"), text.str.strip_chars_start("a"), text.str.strip_chars_end("é\n")),
    *(text.str.head(1), text.str.tail(2), text.str.slice(1), text.str.slice(1, 1)),
    text.str.replace_all("aa", "$0", literal=True),
    *(text.str.contains(pattern) for pattern in ("^a.$", "a$", r"^(a|é)+\.?b?", "^[^a-z]{1,2}$")),
    *(getattr(col(name).dt, part)() for part in DATE_PARTS for name in ("wall", "day")),
    *(
        getattr(col(name).dt, part)()
        for part in ("hour", "minute", "second", "date")
        for name in ("utc", "nanos")
    ),
    *(col("utc").dt.truncate(every) for every in ("1s", "1m", "1h", "1d", "1w", "1mo", "1q", "1y")),
    *(col("nanos").dt.truncate("1d"), wall.cast(pl.Date), wall.dt.hour() * 60),
    *(col("tags").list.len(), col("tags").list.contains("a")),
]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return lakesift.open(write_awkward(tmp_path_factory.mktemp("extreme"), extreme_table))


@pytest.fixture(scope="module")
def whole():
    return pl.DataFrame(extreme_table())


@pytest.mark.parametrize("value", VALUES, ids=lambda value: str(value)[:60])
def test_a_value_is_pushed_and_loses_no_row(table, whole, monkeypatch, value):
    scans, frame = watch_scans(monkeypatch), scan_lakesift(table)
    results = whole.select(value).to_series().drop_nulls().unique().sort()
    # Every other result, so that a row whose value is wrong is likely to change sides.
    chosen = results.gather_every(2)
    is_chosen = value == chosen[0] if results.dtype == pl.Boolean else value.is_in(chosen.implode())
    for predicate in (
        is_chosen,
        ~is_chosen,
        value.is_null(),
        value >= pl.lit(results[len(results) // 2], results.dtype),
    ):
        scans.clear()
        got = frame.filter(predicate).select("id").collect()
        assert got["id"].to_list() == whole.filter(predicate)["id"].to_list(), predicate
        if predicate is is_chosen:
            assert len(got) <= scans[-1].metrics.rows < ROWS


@pytest.mark.parametrize(
    "predicate",
    [
        col("n") * 2 + 1 == 5001,
        col("n") / 1000 == 2.5,
        col("ts").dt.date() == dt.date(1970, 1, 3),
        col("ts").dt.truncate("1d") == dt.datetime(1970, 1, 3),
        col("ts").dt.day() == 3,
    ],
    ids=str,
)
def test_computed_values_prune(tmp_path, monkeypatch, predicate):
    rows = pl.select(n=pl.int_range(4000, dtype=pl.Int32)).with_columns(
        ts=(col("n").cast(pl.Int64) * 86_400_000).cast(pl.Datetime("us"))
    )
    rows.write_parquet(tmp_path / "rows.parquet", row_group_size=1000)
    scans = watch_scans(monkeypatch)
    assert scan_lakesift(tmp_path).filter(predicate).collect().equals(rows.filter(predicate))
    assert scans[-1].metrics.row_groups_read == 1


def test_a_condition_pickles(table, whole):
    condition = translate([(tiny + 1 > 5) & text.is_in(["a"])], table.schema, whole.schema)
    assert str(pickle.loads(pickle.dumps(condition))) == str(condition)
