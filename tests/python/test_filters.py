"""The filter language as text: DuckDB is the oracle where it means the same."""

import datetime as dt
import uuid
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lakesift

NOON = dt.datetime(2025, 3, 1, 12)
SAMPLE = pa.table(
    {
        "n": range(5),
        "tiny": pa.array([-128, 0, 1, 127, None], pa.int8()),
        "big": pa.array([0, 1, 2**63, 2**64 - 1, None], pa.uint64()),
        "price": pa.array(
            [Decimal(t) for t in ("0.05", "1.50", "-2.50", "1.00")] + [None], pa.decimal128(9, 2)
        ),
        "f": pa.array([0.1, 1.5, -0.0, 2.5, None], pa.float32()),
        "s": ["50%", "it's", "Éa_b", " 12 ", None],
        "day": [NOON.date() + dt.timedelta(days=i) for i in range(4)] + [None],
        "ts": [NOON + dt.timedelta(hours=12 * i) for i in range(4)] + [None],
        "clock": [dt.time(i * 6) for i in range(4)] + [None],
        "span": [dt.timedelta(hours=i) for i in range(4)] + [None],
        "ok": [True, False, True, False, None],
        "tags": [["a"], [], ["b", None], ["a", "b"], None],
        "odd name": [{"In.ner": i} for i in range(5)],
        "key": pa.array([uuid.UUID(int=i).bytes for i in range(5)], pa.uuid()),
    }
)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("filters") / "sample.parquet"
    pq.write_table(SAMPLE, path, row_group_size=2)
    return lakesift.open(path)


def rows(table, where, params=None):
    return table.scan(["n"], where, params=params).to_arrow()[0].to_pylist()


@pytest.mark.parametrize(
    "where",
    [
        *("n = '1'", "price < ' 1.5'", "f = '0.1'", "n IN ('1', 2)"),
        *("tiny < 1000", "tiny = 1.5", "tiny <> 1.5", "tiny >= -128", "tiny > 0.5", "-1 < tiny"),
        *("big > 9223372036854775807", "big = 18446744073709551615", "big > -1", "big > tiny"),
        *("price = 0.050", "price < 1", "price >= tiny", "price = f", "price BETWEEN -2.5 AND .05"),
        *(
            "n IN (1, 3, NULL)",
            "n NOT IN (1, 3)",
            "n NOT IN (1, NULL)",
            "1 IN (n, tiny)",
            "n = NULL",
        ),
        *("ok", "NOT ok", "ok IS NOT TRUE", "ok IS FALSE", "ok = (n < 2)", "(tiny > 0) IS NULL"),
        *("tiny IS NOT DISTINCT FROM NULL", "tiny IS DISTINCT FROM big", "1 = 1", "1 = 2 OR n = 1"),
        *("n = 0 OR n = 1 AND ok", "NOT n = 1 AND NOT NOT ok", "N == 1 -- a comment", "NULL"),
        *("s = 'it''s'", "s LIKE '__\\%' ESCAPE '\\'", "s NOT LIKE '_a%'", "s ILIKE 'éA%'"),
        *(
            "starts_with(s, 'it')",
            "contains(s, '''')",
            "regexp_matches(s, '^\\d+%$')",
            "lower(s) = lower('ÉA_B')",
        ),
        *("list_contains(tags, 'a')", "NOT list_contains(tags, 'a')", "tags IS NULL", "isnan(f)"),
        *(
            "day = '2025-03-02'",
            "day < TIMESTAMP '2025-03-02 00:00:01'",
            "ts >= DATE '2025-03-02'",
            "day < ts",
        ),
        *(
            "ts = '2025-03-01T12:00:00'",
            "clock > '06:00'",
            "clock = TIME '12:00:00'",
            "span > INTERVAL '90 minutes'",
        ),
        *(
            "CAST(ts AS DATE) = '2025-03-02'",
            "price::INT = -3",
            "f::INT = 2",
            "TRY_CAST(s AS INT) = 12",
        ),
        *(
            "CAST(price AS VARCHAR) = '1.50'",
            "n = CAST('3' AS BIGINT)",
            "ts::TIME = '00:00'",
            "CAST(tiny AS BOOLEAN)",
        ),
        *('"odd name"."In.ner" = 2', "key = '00000000-0000-0000-0000-000000000003'"),
    ],
)
def test_agrees_with_duckdb(table, where):
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    connection.from_arrow(SAMPLE).create("sample")
    expected = connection.sql(f"SELECT n FROM sample WHERE {where}\nORDER BY n").fetchall()
    assert rows(table, where) == [n for (n,) in expected]


@pytest.mark.parametrize(
    ("where", "params", "expected"),
    [
        ("f = 0.1", None, [0]),
        ("f = 0", None, [2]),
        ("f < 'Infinity' AND f != 'NaN'", None, [0, 1, 2, 3]),
        ("price < 1e100 AND price > 1e-100", None, [0, 1, 3]),
        ("ts = '2025-03-01 14:00+02:00'", None, [0]),
        ("ts > '2025-03-01 11:59:59.999999999' AND n < 1", None, [0]),
        ("s = X'353025'", None, [0]),
        ("_row >= 3 AND _file LIKE '%sample.parquet'", None, [3, 4]),
        ("s = ?", ["x' OR 1 = 1 --"], []),
        ("n > $low AND n < $high OR n = $low", {"low": 1, "high": 3}, [1, 2]),
        ("n = $2 OR n = $1", (0, 4), [0, 4]),
        ("n IN ?", [range(2, 100_000)], [2, 3, 4]),
        ("n NOT IN (?)", [[]], [0, 1, 2, 3, 4]),
        ("n IN $ids", {"ids": np.array([1, 2])}, [1, 2]),
        ("n IN ?", [pa.array([3])], [3]),
        ("price = ?", [0.05], [0]),
        ("big = ?", [2.0**63], [2]),
        ("n < ?", [float("nan")], []),
        ("ts = ?", [dt.datetime(2025, 3, 1, 13, tzinfo=dt.timezone(dt.timedelta(hours=1)))], [0]),
        ("ts < ?", [pd.Timestamp(NOON) + pd.Timedelta(1, "ns")], [0]),
        ("key = ?", [uuid.UUID(int=2)], [2]),
        (" OR ".join(f"n = {i}" for i in range(4, 10_004)), None, [4]),
    ],
    ids=lambda value: str(value)[:40],
)
def test_meaning(table, where, params, expected):
    assert rows(table, where, params) == expected


@pytest.mark.parametrize(
    ("where", "message", "place"),
    [
        ("n = = 1", "syntax error: expected a column or a value", "= 1"),
        ("n = 1 tiny", "expected AND, OR or the end", "tiny"),
        ("s = 'é' AND (n = 1", r"expected '\)', but the text ends", ""),
        ("s = 'open", "never closed", "'open"),
        ("n = 1 && ok", "write AND", "&& ok"),
        ("n = 1x", "expected a number", "1x"),
        ("day = DATE '2025-02-30'", "expected a date", "'2025-02-30'"),
        ('n = "NZ"', "no column 'NZ'.*double quotes name a column; write text as 'NZ'", '"NZ"'),
        ("unit price > 1", "a name with spaces goes in double quotes", "price > 1"),
        ("n > 0 AND prize > 1", "there is no column 'prize'; did you mean 'price'", "prize > 1"),
        ("shout(s) = 'A'", "there is no function 'shout'", "shout(s) = 'A'"),
        ("regexp_matches(s, '(')", "bad regular expression", "'(')"),
        ("n = ?", "params has no value", "?"),
    ],
)
def test_mistakes_get_a_caret(table, where, message, place):
    with pytest.raises(lakesift.InvalidArgumentError, match=message) as raised:
        table.scan(where=where)
    *_, line, caret = str(raised.value).splitlines()
    assert line[caret.index("^") :] == place


@pytest.mark.parametrize(
    "where",
    [
        "n = 'one'",
        "s > 5",
        "day = 'soon'",
        "n = s",
        "n",
        "n LIKE '1'",
        "tags = 1",
        "CAST(tags AS INT) = 1",
        "ok = 1",
    ],
)
def test_type_mismatches(table, where):
    with pytest.raises(lakesift.TypeMismatchError, match=r"cannot|needs"):
        table.scan(where=where)


def test_deep_nesting_is_refused(table):
    assert rows(table, "(" * 200 + "n = 1" + ")" * 200) == [1]
    for where in ("(" * 100_000, "n" + "::INT" * 100_000, "ok" + " IS NULL" * 100):
        with pytest.raises(lakesift.InvalidArgumentError, match="nest"):
            table.scan(where=where)


def test_an_exact_name_wins_over_case(write):
    table = lakesift.open(write({"ab": [1], "AB": [2], "x.y": [3]}))
    assert table.scan(["AB", "x.y"], "ab = 1 AND x.y = 3").to_arrow().to_pydict() == {
        "AB": [2],
        "x.y": [3],
    }
    with pytest.raises(lakesift.InvalidArgumentError, match="could mean 'ab' or 'AB'"):
        table.scan(["Ab"])


def test_like_counts_the_bytes_of_a_value_that_is_not_text(write):
    path = write({"b": [b"\xff", b"a\xffb", "é".encode(), b""]})
    counts = [lakesift.scan(path, where=f"b LIKE '{like}'").count() for like in ("_%", "_", "a_b")]
    assert counts == [3, 2, 1]


@pytest.mark.parametrize("unit", ["Y", "D", "h", "s", "ms", "10ms", "us"])
@pytest.mark.parametrize("year", ["-0782", "12000"])
def test_numpy_times_beyond_the_years_of_datetime(year, unit):
    moment = np.datetime64(f"{year}-01-01").astype(f"M8[{unit}]")
    times = np.array([moment - 1, moment, moment + 1]).astype("M8[us]")
    table = lakesift.open(pa.table({"n": range(3), "t": times}))
    assert rows(table, "t <= ?", [moment]) == [0, 1]
