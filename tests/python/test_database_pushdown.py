"""What a database is told must give the rows of a full read and our own filter."""

import datetime as dt
import os
import random
import sqlite3
import uuid
from contextlib import closing
from decimal import Decimal

import pytest

import lakesift

TEXTS = [
    *("", " ", "a", "A", "a ", "ab", "aB", "Ab", "b", "B", "z", "é", "É", "e\u0301", "ß", "ss"),
    *("a%", "a_", "a\\", "\\%", "a*", "[a]", "it's", '"', "10", "9", "1e1", "\uffee", "😀", "a\nb"),
]
FLOATS = [0.0, -0.0, 0.1, 1.5, -1.5, 1e30, float("inf"), float("-inf")]
INTEGERS = [0, 1, -1, 9, 10, 32767, -32768]
LONGS = [*INTEGERS, 2**53 + 1, 2**63 - 1, -(2**63)]
DAYS = [dt.date(1, 1, 1), dt.date(1969, 12, 31), dt.date(2025, 3, 1), dt.date(9999, 12, 31)]
MOMENTS = [dt.datetime.combine(day, dt.time(1, 2, 3, micros)) for day in DAYS for micros in (0, 7)]
DECIMALS = [Decimal(text) for text in ("0", "0.1", "-0.01", "1.5", "10", "99999.99")]
BYTES = [b"", b"\0", b"a", b"a\0", b"\x80", b"\xff"]

POSTGRES_COLUMNS = {
    "plain": ("text", TEXTS),
    "english": ('text COLLATE "en-x-icu"', TEXTS),
    "blind": ("text COLLATE blind", TEXTS),
    "caseless": ("citext", TEXTS),
    "padded": ("char(3)", ["", "a", "a ", "A", "abc"]),
    "mood": ("mood", ["sad", "ok", "happy"]),
    "doc": ("jsonb", ['{"b": 1, "a": 2}', "1.0", "1", '"a"']),
    "small": ("int2", INTEGERS),
    "long": ("int8", LONGS),
    "single": ("float4", [*FLOATS, float("nan")]),
    "real": ("float8", [*FLOATS, float("nan")]),
    "price": ("numeric(7, 2)", DECIMALS),
    "any_size": ("numeric", DECIMALS),
    "flag": ("bool", [True, False]),
    "day": ("date", DAYS),
    "clock": ("time", [dt.time(0), dt.time(12, 0, 0, 1), dt.time(23, 59, 59)]),
    "naive": ("timestamp", MOMENTS),
    "instant": ("timestamptz", [moment.replace(tzinfo=dt.timezone.utc) for moment in MOMENTS]),
    "token": ("uuid", [uuid.UUID(int=n) for n in (0, 1, 2**127, 2**128 - 1)]),
    "bytes": ("bytea", BYTES),
}
SQLITE_COLUMNS = {
    "plain": ("TEXT", [*TEXTS, "a\0b", "\0"]),
    "blind": ("TEXT COLLATE NOCASE", TEXTS),
    "trimmed": ("VARCHAR(9) COLLATE RTRIM", TEXTS),
    "loose": ("STRING", TEXTS),
    "long": ("INTEGER", LONGS),
    "real": ("REAL", FLOATS),
    "number": ("NUMERIC", [*FLOATS, 10]),
    "price": ("DECIMAL(7, 2)", DECIMALS),
    "flag": ("BOOLEAN", [True, False]),
    "day": ("DATE", DAYS),
    "naive": ("DATETIME", MOMENTS),
    "bytes": ("BLOB", BYTES),
}
OPERATORS = ["=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM"]
SEEDS = range(int(os.environ.get("LAKESIFT_SEEDS", "150")) // 30)


def definition(columns):
    return ", ".join(f'"{name}" {kind}' for name, (kind, _) in columns.items())


def random_rows(columns):
    rng = random.Random(0)
    return [[i, *(rng.choice([*pool, None]) for _, pool in columns.values())] for i in range(300)]


def postgres_literal(value):
    text = f"\\x{value.hex()}" if isinstance(value, bytes) else str(value)
    return "NULL" if value is None else "'" + text.replace("'", "''") + "'"


@pytest.fixture(scope="module")
def in_postgres(postgres):
    rows = (f"({', '.join(map(postgres_literal, row))})" for row in random_rows(POSTGRES_COLUMNS))
    postgres.run(f"""
        CREATE EXTENSION citext;
        CREATE TYPE mood AS ENUM ('sad', 'ok', 'happy');
        CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
        CREATE TABLE awkward (id int PRIMARY KEY, {definition(POSTGRES_COLUMNS)});
        INSERT INTO awkward VALUES {", ".join(rows)};
    """)
    return postgres.url() + "?options=-cTimeZone%3DAsia/Tokyo"


def make_sqlite(path, encoding):
    rows = [
        [str(v) if isinstance(v, Decimal | dt.date) else v for v in row]
        for row in random_rows(SQLITE_COLUMNS)
    ]
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(f"PRAGMA encoding = '{encoding}'")
        connection.execute(f"CREATE TABLE awkward (id INTEGER, {definition(SQLITE_COLUMNS)})")
        connection.executemany(f"INSERT INTO awkward VALUES ({','.join('?' * len(rows[0]))})", rows)
    return path


@pytest.fixture(params=["postgres", "postgres query", "UTF-8", "UTF-8 query", "UTF-16le"])
def awkward(request, tmp_path):
    kind, _, is_query = request.param.partition(" ")
    subject = {"query": "SELECT * FROM awkward"} if is_query else {"table": "awkward"}
    if kind == "postgres":
        return lakesift.open(request.getfixturevalue("in_postgres"), **subject), POSTGRES_COLUMNS
    return lakesift.open(make_sqlite(tmp_path / "a.db", kind), **subject), SQLITE_COLUMNS


def random_test(rng, columns, params):
    name, (_, pool) = rng.choice(list(columns.items()))
    choice = rng.random()
    if choice < 0.08:
        return f'"{name}" IS NULL'
    if choice < 0.3 and name == "flag":
        return name
    if choice < 0.5 and isinstance(pool[0], str):
        part = rng.choice([*TEXTS, "\0"])
        form = rng.choice(["LIKE", "LIKE", "ILIKE", "starts_with", "ends_with", "contains"])
        if not form.endswith("LIKE"):
            params.append(part)
            return f'{form}("{name}", ?)'
        params.append(rng.choice(["{}%", "%{}", "%{}%", "_{}", "{}", "%_{}%"]).format(part))
        return f'"{name}" {form} ?'
    if choice < 0.6:
        params.append(rng.sample(pool, 2) + rng.choice([[], [], [None]]))
        return f'"{name}" IN ?'
    is_number = type(pool[0]) in (int, Decimal)
    params.append(rng.choice([*pool, Decimal("0.005"), 2**70] if is_number else pool))
    operator = rng.choice(OPERATORS)
    return rng.choice([f'"{name}" {operator} ?', f'? {operator} "{name}"'])


def random_filter(rng, columns, params, depth=0):
    choice = rng.random()
    if depth == 2 or choice < 0.5:
        return random_test(rng, columns, params)
    if choice < 0.7:
        return f"NOT ({random_filter(rng, columns, params, depth + 1)})"
    sides = [f"({random_filter(rng, columns, params, depth + 1)})" for _ in range(2)]
    return rng.choice([" AND ", " OR "]).join(sides)


def ids(table, *query, **options):
    return table.scan(["id"], *query, **options).to_arrow()["id"].to_pylist()


@pytest.mark.parametrize("seed", SEEDS)
def test_filters(awkward, seed):
    table, columns = awkward
    own = lakesift.open(table.scan().to_arrow())
    rng = random.Random(seed)
    pushed = 0
    for _ in range(60):
        params = []
        where = random_filter(rng, columns, params)
        found = sorted(ids(table, where, params=params))
        assert found == sorted(ids(own, where, params=params)), (where, params)
        pushed += "source applies" in table.scan(["id"], where, params=params).explain()
    assert pushed > 15


def test_orders(awkward):
    table, columns = awkward
    own = lakesift.open(table.scan().to_arrow())
    for name in columns:
        for way in ("", "DESC", "NULLS FIRST", "DESC NULLS FIRST"):
            order = f'"{name}" {way}, id DESC'
            limit = None if way else 250
            assert ids(table, None, order, limit) == ids(own, None, order, limit), order


def test_ties_keep_the_order_of_a_full_read(in_postgres, tmp_path):
    for source in (in_postgres, make_sqlite(tmp_path / "a.db", "UTF-8")):
        table = lakesift.open(source, table="awkward")
        own = lakesift.open(table.scan().to_arrow())
        query = (None, "flag DESC", 20)
        assert ids(table, *query, offset=30) == ids(own, *query, offset=30)


@pytest.mark.parametrize("count", [20_000, 50_000])
def test_long_lists(awkward, count):
    assert sorted(ids(awkward[0], "id IN ?", params=[range(290, 290 + count)])) == [
        *range(290, 300)
    ]


def test_long_chains(awkward):
    table = awkward[0]
    assert ids(table, " AND ".join(f"id <> {i}" for i in range(1, 1500))) == [0]
    assert ids(table, " OR ".join(f"id < -{i}" for i in range(1500))) == []
