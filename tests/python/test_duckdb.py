import random

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import lakesift
from engine_data import COLUMNS, ROWS, SEEDS, awkward_table, watch_scans, write_awkward
from lakesift._arrow_filters import translate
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
        own, pushed, direct = (
            db.execute(f"SELECT id FROM {name} WHERE {where} ORDER BY id", params).fetchall()
            for name in ("own", "pushed", "direct")
        )
        assert pushed == own, (where, params)
        assert direct == own, (where, params)
        return len(own)

    return check


@pytest.fixture
def scans(monkeypatch):
    return watch_scans(monkeypatch)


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
        "real > 1",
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


def test_an_unknown_function_is_left_to_pyarrow(folder):
    odd = pc.bit_wise_and(pc.field("id"), pc.scalar(1)) == 1
    condition, tested = translate((pc.field("tiny") > 1) & odd, lakesift.open(folder).schema)
    assert (condition.text, tested) == ('"tiny" > ?', ["tiny", "id"])
    scanner = lakesift.duckdb._Dataset(lakesift.scan(folder)).scanner(
        ["big"], (pc.field("id") < 5) & odd
    )
    assert scanner.to_table() == awkward_table().take([1, 3]).select(["big"])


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
