import random

import duckdb
import pandas as pd
import pyarrow as pa
import pytest

import lakesift
from engine_data import COLUMNS, ROWS, SEEDS, awkward_table, watch_scans, write_awkward
from lakesift.duckdb import read_lakesift


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_awkward(tmp_path_factory.mktemp("awkward"))


@pytest.fixture
def db():
    settings = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    with duckdb.connect(config=settings) as connection:
        connection.execute("SET TimeZone = 'America/Lima'")
        yield connection


@pytest.fixture
def check(db, folder):
    """Compares both ways of querying lakesift with DuckDB's own table of the same rows."""
    db.from_arrow(awkward_table()).create("own")
    read_lakesift(folder, db).create_view("pushed")
    db.register("direct", lakesift.open(folder))

    def check(where, *params):
        own, direct, pushed = (
            db.execute(f"SELECT id FROM {name} WHERE {where} ORDER BY id", params).fetchall()
            for name in ("own", "direct", "pushed")
        )
        assert pushed == own, (where, params)
        assert direct == own, (where, params)
        return len(own)

    return check


@pytest.fixture
def scans(monkeypatch):
    return watch_scans(monkeypatch, "__arrow_c_stream__")


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


@pytest.mark.parametrize("seed", SEEDS)
def test_random_filters(check, seed):
    rng = random.Random(seed)

    def test():
        name = rng.choice(list(COLUMNS))
        form = rng.choice(
            [
                "= ?",
                "<> ?",
                "< ?",
                "<= ?",
                "> ?",
                ">= ?",
                "IN (?, ?)",
                "NOT IN (?, ?)",
                "IS NULL",
                "IS DISTINCT FROM ?",
            ]
        )
        return f"{quoted(name)} {form}", rng.choices(COLUMNS[name][1], k=form.count("?"))

    for _ in range(50):
        (first, some), (second, more) = test(), test()
        check(first, *some)
        check(
            rng.choice(["{} AND {}", "{} OR {}", "NOT ({} OR {})"]).format(first, second),
            *some,
            *more,
        )


@pytest.mark.parametrize(
    "where",
    [
        "tiny > 1",
        "real > 1",
        "single >= 0.1::FLOAT",
        "real <> 0",
        "real NOT IN (0, 1.5)",
        "tiny = 1 OR text = 'a'",
        "tiny = 1 OR tiny = 127",
        "big IN (0, 9007199254740993, 77)",
        "tiny NOT IN (1, 5)",
        "price = 0.1",
        "text = 'x'' OR 1=1 --'",
        "text IS NULL",
        '"o\'dd ""na.me"" ?" = 2',
        "place.x = 1",
        "day < DATE '2024-10-27' AND TEXT >= 'a'",
        "wall >= TIMESTAMP_MS '2024-10-27 01:00:00'",
        "zoned > TIMESTAMPTZ '2024-10-26 20:00:00'",
    ],
)
def test_pushed(check, scans, where):
    rows = check(where)
    assert 0 < rows == scans[-1].metrics.rows < ROWS


@pytest.mark.parametrize(
    "where",
    [
        "single = 'NaN'",
        "zoned > TIMESTAMP '2024-10-26 20:00:00'",
        "zoned::DATE = '2024-10-26'",
        "nanos > TIMESTAMP '1970-01-01'",
        "text COLLATE NOCASE = 'A'",
        "text ILIKE 'a%'",
        "tiny NOT IN (1, NULL) OR flag",
    ],
)
def test_nan_time_zones_and_letter_case(check, where):
    assert check(where) > 0


def test_only_the_columns_and_row_groups_in_question_are_read(db, events, scans):
    relation = read_lakesift(events, db, where="id >= ?", params=[5555])
    assert relation.filter("id < 5556").select("colour").fetchall() == [("green",)]
    assert (scans[-1].schema.names, scans[-1].metrics.row_groups_read) == (["colour"], 1)
    assert db.sql("SELECT count(*) FROM relation a JOIN relation b USING (id)").fetchall() == [
        (16000 - 5555,)
    ]
    top = read_lakesift(lakesift.scan(events, ["id"], order_by="id DESC", limit=3), db)
    assert top.filter("id <> 15998").fetchall() == [(15999,), (15997,)]


def test_names_that_differ_only_in_case(db, write):
    relation = read_lakesift(write({"a": [1, 2], "A": [2, 1]}), db)
    assert relation.filter(f"{relation.columns[1]} = 1").fetchall() == [(2, 1)]


def test_string_views_are_filtered_too(db, folder, scans):
    relation = read_lakesift(folder, db, columns=["id", "text"], strings="view")
    rows = relation.filter("text = 'a'").fetchall()
    assert 0 < len(rows) == scans[-1].metrics.rows == awkward_table()["text"].to_pylist().count("a")


@pytest.mark.parametrize(
    ("kind", "constant"),
    [
        (pa.timestamp("s", "UTC"), "TIMESTAMPTZ '1970-01-01 00:00:01.5Z'"),
        (pa.timestamp("ms", "Asia/Tokyo"), "TIMESTAMPTZ '1970-01-01 00:00:01.5Z'"),
        (pa.timestamp("ns", "UTC"), "TIMESTAMPTZ '1970-01-01 00:00:00.000001Z'"),
        (pa.timestamp("s"), "TIMESTAMP_S '1970-01-01 00:00:01'"),
        (pa.time32("s"), "TIME '00:00:01.5'"),
        (pa.time64("us"), "TIME '00:00:00.0015'"),
        (pa.time64("ns"), "'00:00:00.000001'"),
        (pa.date64(), "DATE '1970-01-01'"),
        (pa.duration("ms"), "INTERVAL 1500 MILLISECONDS"),
    ],
    ids=str,
)
def test_times_of_every_unit(db, kind, constant):
    rows = pa.table({"id": range(7), "t": pa.array([0, 1, 2, 1000, 1500, 2000, None], kind)})
    db.from_arrow(rows).create("own")
    read_lakesift(rows, db).create_view("pushed")
    for test in ("= {}", "< {}", ">= {}", "NOT IN ({0}, {0})", "IS NULL"):
        query = "SELECT id FROM {} WHERE t " + test.format(constant) + " ORDER BY id"
        own, pushed = (db.sql(query.format(name)).fetchall() for name in ("own", "pushed"))
        assert pushed == own, test


def test_the_planner_is_told_about_how_many_rows_there_are(db, events):
    read_lakesift(events, db).create_view("pushed")
    ((_, plan),) = db.sql("EXPLAIN (FORMAT json) FROM pushed").fetchall()
    assert f'"{lakesift.open(events).statistics().rows}"' in plan


@pytest.mark.parametrize("estimate", [0, 5, 10**9])
def test_a_wrong_estimate_changes_no_answer(db, events, monkeypatch, estimate):
    monkeypatch.setattr(lakesift.duckdb._Source, "rows", lambda _: estimate)
    read_lakesift(events, db).create_view("pushed")
    for rows in ("pushed", "(FROM pushed LIMIT 20000)", "pushed a JOIN pushed b USING (id)"):
        assert db.sql(f"SELECT count(*) FROM {rows}").fetchall() == [(16000,)]


@pytest.mark.parametrize("make", [lakesift.open, lakesift.scan])
def test_tables_and_scans_are_queried_directly_and_again(db, events, make):
    source = make(events)
    for _ in range(2):
        assert db.sql("SELECT count(*) FROM source a JOIN source b USING (id)").fetchall() == [
            (16000,)
        ]
        assert pa.table(source)["id"].to_pylist() == list(range(16000))
        assert pa.schema(source) == source.schema
        assert pd.DataFrame.from_arrow(source)["id"].sum() == sum(range(16000))


def test_a_table_that_can_be_read_once_is_not_used_up_by_planning(db):
    db.register("once", lakesift.open(pa.table({"a": [1, 2]}).to_reader()))
    assert db.sql("SELECT sum(a) FROM once").fetchall() == [(3,)]


def test_a_fault_reaches_the_caller(db, write):
    relation = read_lakesift(write({"a": [1]}), db)
    write({"a": range(100)})
    with pytest.raises(duckdb.Error, match="changed"):
        relation.fetchall()
