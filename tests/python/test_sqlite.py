import datetime as dt
import pickle
import sqlite3
import subprocess
import sys
from contextlib import closing
from decimal import Decimal

import pyarrow as pa
import pytest

import lakesift

ROWS = 50_000
NUMBERS = f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {ROWS})"


@pytest.fixture
def database(tmp_path):
    """Runs a script, and returns the file's path."""

    def database(script):
        with closing(sqlite3.connect(path := tmp_path / "my app?#%41.db")) as connection:
            connection.executescript(script)
        return path

    return database


@pytest.fixture
def table_of(database):
    def table_of(kind, *values, **options):
        rows = ", ".join(f"({value})" for value in values)
        script = f"DROP TABLE IF EXISTS t; CREATE TABLE t (v {kind}); INSERT INTO t VALUES {rows}"
        return lakesift.open(database(script), table="t", **options)

    return table_of


def values(table, **options):
    return table.scan(["v"], **options).to_arrow()["v"].to_pylist()


@pytest.mark.parametrize(
    ("kind", "literal", "arrow", "value"),
    [
        ("BIGINT", "9223372036854775807", pa.int64(), 2**63 - 1),
        ("REAL", "0.1 + 0.2", pa.float64(), 0.1 + 0.2),
        ("NUMERIC", "3", pa.float64(), 3.0),
        ("DECIMAL(10, 2)", "19.99", pa.decimal128(38, 2), Decimal("19.99")),
        ("VARCHAR(3)", "''", pa.string(), ""),
        ("BLOB", "x''", pa.binary(), b""),
        ("BOOLEAN", "1", pa.bool_(), True),
        ("DATE", "'2025-03-01'", pa.date32(), dt.date(2025, 3, 1)),
        ("TIME", "'12:30:01'", pa.time64("us"), dt.time(12, 30, 1)),
        ("DATETIME", "'2025-03-01T12:00Z'", pa.timestamp("us"), dt.datetime(2025, 3, 1, 12)),
        ("JSON", "'[1]'", pa.string(), "[1]"),
    ],
)
def test_types_follow_the_declaration_and_not_the_first_rows(table_of, kind, literal, arrow, value):
    table = table_of(kind, *["NULL"] * 20_000, literal)
    assert table.schema.types == [arrow]
    assert values(table) == [*[None] * 20_000, value]


@pytest.mark.parametrize(
    ("kind", "good", "bad", "remedy", "declared"),
    [
        ("INTEGER", "1", "'12abc'", "VARCHAR", "12abc"),
        ("INTEGER", "1", "1.5", "VARCHAR", "1.5"),
        ("INTEGER", "1", "x'31'", "VARCHAR", "1"),
        ("REAL", "1", "''", "VARCHAR", ""),
        ("NUMERIC", "1", "9007199254740993", "VARCHAR", "9007199254740993"),
        ("DECIMAL(5, 1)", "1", "0.25", "VARCHAR", "0.25"),
        ("BOOLEAN", "1", "2", "VARCHAR", "2"),
        ("DATE", "'2025-01-01'", "'2025-02-30'", "VARCHAR", "2025-02-30"),
        ("DATETIME", "'2025-01-01'", "1740787200", "VARCHAR", "1740787200"),
        ("BLOB", "x'00'", "'text'", "VARCHAR", "text"),
        ("TEXT", "'a'", "x'ff'", "BLOB", b"\xff"),
        ("TEXT", "'a'", "CAST(x'ff' AS TEXT)", "BLOB", b"\xff"),
    ],
)
def test_values_that_do_not_fit_are_corrupt_records(table_of, kind, good, bad, remedy, declared):
    table = table_of(kind, good, bad, good)
    with pytest.raises(lakesift.BadDataError, match=f"table t, rowid 2: column v: .* {remedy}"):
        values(table)
    records = []
    assert len(values(table, on_corrupt=records.append, limit=2)) == 2
    assert table.scan(["1"], "v IS NOT NULL", on_corrupt=records.append).count() == 2
    assert len(records) == 2
    assert values(table_of(kind, bad, types={"v": remedy})) == [declared]


def test_a_misfit_counts_only_where_its_column_is_needed(database):
    path = database("CREATE TABLE t (k INT, v INT); INSERT INTO t VALUES (1, 5), (2, 'x')")
    table = lakesift.open(path, table="t")
    assert values(table, where="k = 1") == values(table, where="k + 1 = 2") == [5]
    assert table.scan(["k"]).count() == 2
    with pytest.raises(lakesift.BadDataError, match="column v"):
        table.scan(["k"], "v > 0").to_arrow()


def test_a_query_is_not_run_for_its_schema(database):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"
    query = f"{endless} SELECT CAST(count(*) AS INTEGER) AS n, v FROM n, t;"
    table = lakesift.open(database("CREATE TABLE t (v DATE)"), query=query)
    assert table.schema.types == [pa.int64(), pa.date32()]
    assert table.statistics().rows is None


def test_a_query_keeps_its_order_and_untyped_columns_are_text(database):
    path = database("CREATE TABLE t (n INT); INSERT INTO t VALUES (2), (3), (1)")
    query = "SELECT n / 3.0 AS v FROM t ORDER BY n DESC -- why"
    assert values(lakesift.open(path, query=query, types={"v": "DOUBLE"})) == [1, 2 / 3, 1 / 3]
    with pytest.warns(lakesift.ScanWarning, match="column v has no declared type"):
        assert values(lakesift.open(path, query=query))[0] == "1.0"


def test_statistics_are_sqlites_own(database):
    path = database(f"CREATE TABLE t (v INT); {NUMBERS} INSERT INTO t SELECT i FROM n")
    assert lakesift.open(path, table="t").statistics().rows is None
    size = lakesift.open(database("ANALYZE"), table="t").statistics()
    assert (size.rows, size.exact) == (ROWS, False)


def test_refusals(database, tmp_path, save):
    path = database("CREATE TABLE t (v INT, w TEXT)")
    before = path.read_bytes()
    for source, options, message in [
        (path, {}, "SQLite database, so set table or query"),
        (path, {"table": "u"}, "no table 'u'; the choices are t$"),
        (path, {"query": "DELETE FROM t"}, "syntax error"),
        (path, {"query": "SELECT x FROM t"}, "no such column: x"),
        (tmp_path / "missing.db", {"table": "t"}, "no such file"),
        (tmp_path, {"table": "t"}, "it is a folder"),
        (save("a,b\n1,2\n" * 100), {"table": "t"}, "not a database"),
        ("https://127.0.0.1/a.db", {"table": "t"}, "local SQLite file"),
    ]:
        with pytest.raises(lakesift.Error, match=message):
            lakesift.open(source, **options).count()
    table = lakesift.open(path, table="t")
    with pytest.raises(lakesift.Error, match="input"):
        table.scan().write(path, format="csv")
    assert path.read_bytes() == before
    assert not (tmp_path / "missing.db").exists()
    # SQLite takes a quoted name that is no column for text.
    database("ALTER TABLE t DROP COLUMN w; INSERT INTO t VALUES (1)")
    with pytest.raises(lakesift.Error, match="no such column"):
        table.scan(["w"]).to_arrow()


@pytest.mark.parametrize(
    ("definition", "key", "is_split"),
    [
        ("(v INT, body TEXT)", "i", True),
        ("(v INTEGER PRIMARY KEY, body TEXT)", "(i - 25000) * (i - 25000) * (i - 25000)", True),
        ("(v INT PRIMARY KEY, body TEXT) WITHOUT ROWID", "i * 3", True),
        ("(v INT, rowid TEXT)", "i", True),
        ("(v TEXT PRIMARY KEY, body TEXT) WITHOUT ROWID", "i", False),
    ],
)
def test_splits_and_threads_cover_every_row_once(database, definition, key, is_split):
    path = database(
        f"CREATE TABLE t {definition}; {NUMBERS} "
        f"INSERT INTO t SELECT {key}, hex(zeroblob(40)) FROM n"
    )
    with closing(sqlite3.connect(path)) as connection:
        expected = [v for (v,) in connection.execute("SELECT v FROM t")]
    scan = lakesift.scan(path, table="t", memory_limit="2MB")
    assert scan.to_arrow()["v"].to_pylist() == expected
    assert scan.count() == ROWS
    parts = [values_of(split) for split in pickle.loads(pickle.dumps(scan.splits("500KB")))]
    assert [v for part in parts for v in part] == expected
    assert (max(map(len, parts)) < ROWS / 5) == is_split


def values_of(split):
    return split.read().to_arrow()["v"].to_pylist()


@pytest.mark.parametrize("subject", [{"table": "t"}, {"query": "SELECT * FROM t"}])
def test_large_values_stream_within_the_memory_limit(database, subject):
    path = database(
        f"CREATE TABLE t (v BLOB); {NUMBERS} INSERT INTO t SELECT zeroblob(200000) FROM n LIMIT 300"
    )
    assert sum(map(len, lakesift.scan(path, memory_limit="16MB", **subject).batches())) == 300


WRITER = """
import sqlite3, sys, time
connection = sqlite3.connect(sys.argv[1], timeout=60, isolation_level=None)
connection.execute("PRAGMA synchronous = OFF")
print(flush=True)
while True:
    connection.execute("UPDATE t SET v = v + 1 WHERE rowid % 1000 = 0")
    time.sleep(0.002)
"""


@pytest.mark.parametrize("journal", ["wal", "delete"])
def test_threads_read_one_snapshot(database, journal):
    path = database(f"""
        PRAGMA journal_mode = {journal};
        CREATE TABLE t (v INT, body TEXT);
        {NUMBERS} INSERT INTO t SELECT 0, hex(zeroblob(40)) FROM n
    """)
    seen = set()
    with subprocess.Popen([sys.executable, "-c", WRITER, path], stdout=subprocess.PIPE) as writer:
        try:
            writer.stdout.readline()
            while len(seen) < 20:
                versions = set(
                    values(lakesift.open(path, table="t"), memory_limit="2MB")[999::1000]
                )
                assert len(versions) == 1
                seen |= versions
        finally:
            writer.kill()


def test_a_table_pickles_and_feeds_polars(database):
    import polars as pl

    from lakesift.polars import scan_lakesift

    path = database(f"CREATE TABLE t (v INT); {NUMBERS} INSERT INTO t SELECT i FROM n")
    table = pickle.loads(pickle.dumps(lakesift.open(path, table="t")))
    assert scan_lakesift(table).filter(pl.col("v") < 3).collect()["v"].to_list() == [1, 2]
    assert scan_lakesift(table).tail(1).collect()["v"].to_list() == [ROWS]


@pytest.mark.parametrize(
    ("column", "bad"), [("n", "0.5"), ("x", "'x'"), ("s", "x'61'"), ("b", "2")]
)
@pytest.mark.parametrize("memory_limit", ["2MB", "1GB"])
def test_misfits_far_into_a_table_lose_no_other_row(database, column, bad, memory_limit):
    path = database(f"""
        CREATE TABLE t (v INTEGER PRIMARY KEY, n INT, x REAL, s TEXT, b BOOL);
        {NUMBERS} INSERT INTO t SELECT i, i, i, i, 1 FROM n;
        UPDATE t SET {column} = {bad} WHERE v % 20000 = 0
    """)
    records = []
    scan = lakesift.scan(path, table="t", on_corrupt=records.append, memory_limit=memory_limit)
    assert scan.to_arrow()["v"].to_pylist() == [i for i in range(1, ROWS + 1) if i % 20_000]
    assert [record.reason.split(":")[0] for record in records] == [
        f"table t, v {i}" for i in (20_000, 40_000)
    ]


def test_a_query_tells_columns_without_a_type_from_blobs(database):
    path = database("CREATE TABLE t (v, b BLOB); INSERT INTO t VALUES ('x', x'ff'), (1, NULL)")
    with pytest.warns(lakesift.ScanWarning, match="column v has no declared type"):
        rows = lakesift.scan(path, where="v = 'x'", query="SELECT * FROM t").to_arrow()
    assert rows.to_pydict() == {"v": ["x"], "b": [b"\xff"]}


@pytest.mark.parametrize("kind", ["INT", "INTEGER PRIMARY KEY"])
def test_splits_by_row_id_notice_a_vacuum(database, kind):
    path = database(f"CREATE TABLE t (v {kind}); {NUMBERS} INSERT INTO t SELECT i FROM n")
    splits = lakesift.scan(path, table="t").splits("100KB")
    database("DELETE FROM t WHERE v = 1; VACUUM")
    if kind == "INT":
        with pytest.raises(lakesift.Error, match="rewritten after the split was cut"):
            values_of(splits[1])
    else:
        assert sum(len(values_of(split)) for split in splits) == ROWS - 1
