import datetime as dt
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import uuid
from contextlib import contextmanager
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import lakesift
from postgres_server import PASSWORD
from programs import BUILD, run_python

ROWS = 200_000
SLOW = "SELECT i, pg_sleep(CASE WHEN i > 50000 THEN 60 ELSE 0 END)::text FROM generate_series(1, 50001) i"  # noqa: E501


@pytest.fixture(scope="module")
def url(postgres):
    postgres.run(f"""
        CREATE TABLE big (id int PRIMARY KEY, n int NOT NULL, body text);
        INSERT INTO big SELECT i, i % 100, repeat(md5(i::text), 3)
            FROM generate_series(1, {ROWS}) i;
        CREATE TABLE keyless AS SELECT * FROM big;
        CREATE TABLE parted (LIKE big) PARTITION BY HASH (id);
        CREATE TABLE parted_0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE parted_1 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1);
        INSERT INTO parted SELECT * FROM big;
        CREATE VIEW viewed AS SELECT * FROM big;
        ANALYZE;
    """)
    return postgres.url()


@pytest.fixture
def table_of(postgres):
    """Opens a table whose column v has these values."""

    def table_of(kind, *values, **options):
        rows = ", ".join(f"({i}, {value})" for i, value in enumerate(values))
        postgres.run(f"""
            SET client_min_messages = error; DROP TABLE IF EXISTS one;
            CREATE TABLE one (id int PRIMARY KEY, v {kind}); INSERT INTO one VALUES {rows};
        """)
        return lakesift.open(postgres.url(), table="one", **options)

    return table_of


def values(table, **options):
    return table.scan(["v"], **options).to_arrow()["v"].to_pylist()


def sessions(postgres, condition="true"):
    return postgres.run(
        f"SELECT pid FROM pg_stat_activity WHERE application_name = 'lakesift' AND {condition}"
    )


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


UTC = dt.timezone.utc
TYPES = [
    ("smallint", "-3", pa.int16(), -3),
    ("real", "1.5", pa.float32(), 1.5),
    ("numeric(12, 2)", "-1234567890.05", pa.decimal128(12, 2), Decimal("-1234567890.05")),
    ("numeric(50, 5)", "1e44", pa.decimal256(50, 5), Decimal("1e44")),
    ("numeric(2, -3)", "12345", pa.decimal128(5, 0), Decimal(12000)),
    ("numeric(2, 4)", "0.0012", pa.decimal128(4, 4), Decimal("0.0012")),
    ("numeric", "1 / 3.0", pa.decimal128(38, 20), Decimal("0." + "3" * 20)),
    ("money", "12.34", pa.decimal128(24, 4), Decimal("12.34")),
    ("char(3)", "'a'", pa.string(), "a  "),
    ("varchar(3)", "'é😀'", pa.string(), "é😀"),
    ("bytea", "'\\x00ff'", pa.binary(), b"\0\xff"),
    ("date", "'1500-03-01'", pa.date32(), dt.date(1500, 3, 1)),
    ("time", "'23:59:59.5'", pa.time64("us"), dt.time(23, 59, 59, 500_000)),
    ("timestamp", "'1969-12-31 23:00'", pa.timestamp("us"), dt.datetime(1969, 12, 31, 23)),
    (
        "timestamptz",
        "'2025-03-01 12:00+09'",
        pa.timestamp("us", "UTC"),
        dt.datetime(2025, 3, 1, 3, tzinfo=UTC),
    ),
    ("interval", "'1 mon 2 days 3 s'", pa.month_day_nano_interval(), (1, 2, 3 * 10**9)),
    ("uuid", f"'{uuid.UUID(int=7)}'", pa.uuid(), uuid.UUID(int=7)),
    ("json", """'{"a":  1}'""", pa.json_(), '{"a":  1}'),
    ("jsonb", """'{"a":1}'""", pa.json_(), '{"a": 1}'),
    ("inet", "'10.0.0.0/8'", pa.string(), "10.0.0.0/8"),
    ("int4range", "'[1,5)'", pa.string(), "[1,5)"),
    ("oid", "4000000000", pa.int64(), 4_000_000_000),
    ("information_schema.cardinal_number", "5", pa.int32(), 5),
    ("int[]", "'[5:7]={1,NULL,3}'", pa.list_(pa.int32()), [1, None, 3]),
    ("text[]", "'{}'", pa.list_(pa.string()), []),
    ("numeric(4, 1)[]", "'{1.5}'", pa.list_(pa.decimal128(4, 1)), [Decimal("1.5")]),
    ("uuid[]", f"'{{{uuid.UUID(int=7)}}}'", pa.list_(pa.uuid()), [uuid.UUID(int=7)]),
    ("int[][]", "'{{1,2},{3,4}}'", pa.json_(), "[[1,2],[3,4]]"),
    (
        "pg_timezone_abbrevs",
        "'(a,,t)'",
        pa.json_(),
        '{"abbrev":"a","utc_offset":null,"is_dst":true}',
    ),
]


@pytest.mark.parametrize(("kind", "literal", "arrow", "value"), TYPES, ids=[t[0] for t in TYPES])
def test_types_keep_their_meaning(table_of, kind, literal, arrow, value):
    table = table_of(kind, literal, "NULL")
    assert table.schema.field("v").type == arrow
    assert values(table) == [value, None]
    assert values(table, where="v IS NOT NULL") == [value]


@pytest.mark.parametrize(
    ("kind", "good", "bad", "text"),
    [
        ("numeric(5, 1)", "1", "'NaN'", "NaN"),
        ("numeric", "1", "1e30", "1" + "0" * 30),
        ("numeric", "1", "1e-21", "0." + "0" * 20 + "1"),
        ("date", "'2025-01-01'", "'infinity'", "infinity"),
        ("date", "'2025-01-01'", "'-infinity'", "-infinity"),
        ("timestamptz", "'2025-01-01'", "'infinity'", "infinity"),
        ("timestamp", "'2025-01-01'", "'-infinity'", "-infinity"),
        ("time", "'01:00'", "'24:00'", "24:00:00"),
        ("date[]", "'{2025-01-01}'", "'{infinity}'", '["infinity"]'),
        ("int[]", "'{1}'", "'{{1},{2}}'", "[[1],[2]]"),
    ],
)
def test_values_that_arrow_lacks_are_corrupt_records(table_of, kind, good, bad, text):
    table = table_of(kind, bad, good)
    with pytest.raises(lakesift.BadDataError, match=r"public.one, id 0: column v: .* VARCHAR"):
        values(table)
    records = []
    kept = table.scan(["id"], "v IS NOT NULL", limit=1, on_corrupt=records.append).to_arrow()
    assert (kept["id"].to_pylist(), len(records)) == ([1], 1)
    assert table.count() == 2
    assert values(table_of(kind, bad, types={"v": "VARCHAR"})) == [text]


def test_a_numeric_is_read_straight_into_a_declared_type(table_of):
    assert (
        repr(values(table_of("numeric", "'NaN'", "1e30", types={"v": "DOUBLE"}))) == "[nan, 1e+30]"
    )


def test_a_query_is_not_run_for_its_schema_or_its_size(postgres, url):
    query = "SELECT pg_sleep(60)::text AS z, id::numeric(9, 2) AS p, avg(n), '{1}'::int[] AS a FROM big GROUP BY 2; "  # noqa: E501
    table = lakesift.open(url, query=query)
    decimals = [pa.decimal128(38, 2), pa.decimal128(38, 20)]
    assert table.schema.types == [pa.string(), *decimals, pa.list_(pa.int32())]
    assert table.statistics().rows > ROWS / 2
    assert not table.statistics().exact


def test_a_query_keeps_its_order_and_may_end_in_a_comment(url):
    table = lakesift.open(url, query="SELECT id AS v FROM big ORDER BY id DESC LIMIT 3 -- why")
    assert values(table) == [ROWS, ROWS - 1, ROWS - 2]


def test_statistics_are_asked_for_once(postgres, table_of):
    table = table_of("int", 1, 2, 3)
    postgres.run("ANALYZE one")
    assert (table.statistics().rows, table.statistics().exact) == (3, False)
    postgres.run("DROP TABLE one")
    assert table.statistics().rows == 3


def test_names_are_quoted_and_values_are_parameters(postgres):
    postgres.run("""
        CREATE SCHEMA "odd.schema"; CREATE TABLE "odd.schema"."T""; --" ("a""b" text, "select" int);
        INSERT INTO "odd.schema"."T""; --" VALUES ('x''); --', 1), ('y', 2);
    """)
    table = lakesift.open(postgres.url(), table='odd.schema.T"; --')
    scan = table.scan(["select"], '"a""b" = ?', '"select" DESC', 5, params=["x'); --"])
    assert scan.to_arrow().to_pydict() == {"select": [1]}
    [sql] = [line for line in scan.explain().splitlines() if line.split()[0] == "sql"]
    assert sql.endswith(
        'FROM "odd.schema"."T""; --" AS t WHERE t."a""b"::text = $1 '
        'ORDER BY t."select"::int4 DESC NULLS LAST, t.ctid LIMIT 5'
    )


@pytest.mark.parametrize("name", ["big", "public.big", "BIG", '"public"."big"'])
def test_spellings_of_a_name(url, name):
    assert lakesift.open(url, table=name).count("n = 3") == ROWS / 100


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "set table or query; the choices are .*public.big"),
        ({"table": "bog"}, "no table 'bog'; the choices are"),
        ({"table": "big", "query": "SELECT 1"}, "not both"),
        ({"table": "big", "snapshot": 1}, "takes none of"),
        ({"query": "SELECT nothing"}, 'postgres: column "nothing" does not exist$'),
        ({"query": "SELECT 1 AS a, 2 AS a"}, "two columns named a"),
        ({"query": "DELETE FROM big RETURNING *"}, "syntax error"),
        ({"query": "SELECT 1) AS t) AS t ON false; COMMIT; DROP TABLE big; (("}, "multiple|syntax"),
        ({"query": "SELECT * FROM big FOR UPDATE"}, "read-only"),
    ],
)
def test_refusals(url, options, message):
    with pytest.raises(lakesift.Error, match=message):
        lakesift.open(url, **options).count()


def test_rows_have_no_positions(url):
    table = lakesift.open(url, table="big")
    for what, ask in [
        ("take", lambda: table.take([0])),
        ("extract", lambda: table.extract([0])),
        ("_row_id", lambda: table.scan(["_row_id"])),
        ("_row", lambda: table.scan(where="_row < 5")),
    ]:
        with pytest.raises(lakesift.UnsupportedError, match=f"no positions.*{what}"):
            ask()
    assert table.tail(1)["id"].to_pylist() == [ROWS]
    assert len(table.sample(5)) == 5


def test_a_password_appears_nowhere(postgres, url):
    shown = url.replace(f":{PASSWORD}", "")
    for source in (url, f"{shown}?password={PASSWORD}"):
        table = lakesift.open(source, table="big")
        scan = table.scan(["_file"], limit=1)
        assert scan.to_arrow()["_file"].to_pylist() == table.files == [shown]
        [split] = scan.splits("1GB")
        for thing in (scan.explain(analyze=True), repr(table), split.to_json()):
            assert PASSWORD not in thing
        for thing in (table, scan, split, split.read(url=source)):
            assert PASSWORD.encode() not in pickle.dumps(thing)
    host = f"127.0.0.1:{postgres.port}"
    for source in [
        *(f"postgresql://ada:wrong{c}wrong@{host}/postgres" for c in ["", *"@/?#%:& "]),
        f"postgresql://ada:wrong@{host}/postgres?nonsense=1",
        "postgresql://ada:wrong@[::1/postgres",
        f"postgresql://ada@{host}/postgres?password=wrong&wrong",
        f"postgresql+psycopg2://ada:wrong@{host}/postgres",
        [f"postgresql://ada:wrong@{host}/postgres", "other.csv"],
    ]:
        for options in ({"table": "big"}, {}):
            with pytest.raises(lakesift.Error) as raised:
                lakesift.open(source, **options)
            assert "wrong" not in str(raised.value)
    for source in (f"postgresql:/ada:wrong@{host}/postgres", "user=ada password=wrong"):
        with pytest.raises(lakesift.NotFoundError, match=r"^the source: there is no such file"):
            lakesift.open(source, table="big")


@pytest.mark.parametrize("name", ["big", "keyless", "parted", "viewed"])
def test_splits_cover_every_row_once(url, name, monkeypatch):
    scan = lakesift.scan(url, ["id"], "n < 50 AND id % 2 = 0", table=name)
    splits = pickle.loads(pickle.dumps(scan.splits("4MB")))
    assert len(splits) == 1 if name == "viewed" else len(splits) > 5
    with pytest.raises(lakesift.Error, match="no password"):
        splits[0].read()
    parts = [splits[0].read(url=url).to_arrow()]
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    parts += [split.read().to_arrow() for split in splits[1:]]
    assert max(map(len, parts)) < 2 * ROWS / 4 / len(splits)
    expected = [i for i in range(2, ROWS + 1, 2) if i % 100 < 50]
    assert sorted(pa.concat_tables(parts)["id"].to_pylist()) == expected
    assert sorted(scan.to_arrow()["id"].to_pylist()) == expected


def test_splits_notice_what_would_make_them_wrong(postgres, url):
    postgres.run("CREATE TABLE moving AS SELECT * FROM big LIMIT 1000")
    split = lakesift.scan(url, table="moving").splits("10KB")[1]
    postgres.run("VACUUM FULL moving")
    with pytest.raises(lakesift.Error, match="rewritten after the split was cut"):
        split.read().count()
    postgres.run("ALTER TABLE moving ALTER n TYPE text")
    with pytest.raises(lakesift.Error, match=r"columns of table public\.moving have changed"):
        split.read()


@contextmanager
def repeating(work):
    stop = threading.Event()

    def loop():
        while not stop.is_set():
            work()

    thread = threading.Thread(target=loop)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def test_threads_read_one_snapshot(postgres, url):
    postgres.run("CREATE TABLE busy AS SELECT * FROM big")
    table = lakesift.open(url, table="busy")
    with repeating(lambda: postgres.run("UPDATE busy SET n = n + 1 WHERE id % 100 = 0;" * 5)):
        for where in [None, "id > 0"] * 3:
            rows = table.scan(["id", "n"], where, memory_limit="32MB").to_arrow()
            assert len(rows) == len(pc.unique(rows["id"])) == ROWS
            assert (
                len({n for i, n in zip(*rows.to_pydict().values(), strict=True) if i % 100 == 0})
                == 1
            )


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
@pytest.mark.parametrize("where", [None, "n >= 0"])
def test_rows_stream_in_parallel_within_the_memory_limit(postgres, url, where):
    wait_until(lambda: not sessions(postgres))
    scan = lakesift.scan(url, where=where, table="big", memory_limit="8MB", threads=2)
    batches = scan.batches()
    first = next(batches)
    wait_until(lambda: len(sessions(postgres, "backend_xmin IS NOT NULL")) == 2)
    assert pa.Table.from_batches([first, *batches])["id"].to_pylist() == [*range(1, ROWS + 1)]
    assert scan.metrics.peak_memory < 8e6 < scan.metrics.bytes_read
    wait_until(lambda: not sessions(postgres))


def test_a_server_with_one_connection_to_spare(postgres, url):
    postgres.run(f"""
        CREATE ROLE lone LOGIN PASSWORD '{PASSWORD}' CONNECTION LIMIT 5;
        GRANT SELECT ON big TO lone;
    """)
    table = lakesift.open(url.replace("ada:", "lone:"), table="big")
    wait_until(lambda: not sessions(postgres))
    postgres.run("ALTER ROLE lone CONNECTION LIMIT 1")
    assert len(table.scan().to_arrow()) == ROWS


@pytest.mark.parametrize("where", [None, "i > 0"])
def test_ctrl_c_cancels_the_query(postgres, url, where):
    batches = lakesift.scan(url, where=where, query=SLOW, memory_limit="2MB").batches()
    with pytest.raises(KeyboardInterrupt), ctrl_c_once_it_sleeps(postgres):
        list(batches)
    del batches
    wait_until(lambda: not sessions(postgres))


@contextmanager
def ctrl_c_once_it_sleeps(postgres):
    def interrupt():
        wait_until(lambda: sessions(postgres, "wait_event = 'PgSleep'"))
        os.kill(os.getpid(), signal.SIGINT)

    thread = threading.Thread(target=interrupt)
    thread.start()
    try:
        yield
    finally:
        thread.join()


def test_a_scan_that_is_left_unfinished_lets_go_of_the_server(postgres, url):
    batches = lakesift.scan(url, table="big", memory_limit="4MB").batches()
    next(batches)
    assert sessions(postgres)
    del batches
    wait_until(lambda: not sessions(postgres))


def test_ctrl_c_in_the_shell_ends_the_query(postgres, url):
    command = [sys.executable, "-m", "lakesift", "scan", url, "--query", SLOW]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        wait_until(lambda: sessions(postgres, "wait_event = 'PgSleep'"))
        process.send_signal(signal.SIGINT)
    wait_until(lambda: not sessions(postgres))


@pytest.mark.parametrize("where", [None, "n >= 0"])
def test_a_lost_connection_is_an_error(postgres, url, where):
    batches = lakesift.scan(url, where=where, table="big", memory_limit="2MB", threads=1).batches()
    next(batches)
    postgres.run(f"SELECT pg_terminate_backend({sessions(postgres)[-1]})")
    with pytest.raises(OSError, match="connection"):
        list(batches)


def test_a_server_in_another_encoding(postgres):
    postgres.run("CREATE DATABASE old TEMPLATE template0 ENCODING 'WIN1252'")
    postgres.run("CREATE TABLE t (v text); INSERT INTO t VALUES ('€'), ('é')", "old")
    table = lakesift.open(postgres.url("old"), table="t")
    assert values(table, where="v <> '😀'", order_by="v") == ["é", "€"]


def test_the_command_exports_and_inspects(url, tmp_path):
    command = [sys.executable, "-m", "lakesift"]
    subprocess.check_call([*command, "scan", url, "--table", "big", "-o", tmp_path / "a.parquet"])
    assert pq.read_table(tmp_path / "a.parquet")["id"].to_pylist() == [*range(1, ROWS + 1)]
    described = subprocess.check_output([*command, "inspect", url, "--table", "big"], text=True)
    assert "about 200,000" in described


def test_a_forked_child_reads_an_open_table(url):
    script = """
        import os, sys, lakesift
        table = lakesift.open(sys.argv[1], table="big")
        if table.count() and os.fork() == 0:
            os._exit(table.count("id <= 7"))
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    assert run_python(script, url) == "7\n"


def test_the_remedy_for_a_missing_driver_works(url):
    import adbc_driver_postgresql

    command = [BUILD / "lakesift", "count", url, "--table", "big"]
    failed = subprocess.run(command, capture_output=True, text=True)
    assert "pip install 'lakesift[postgres]'" in failed.stderr
    environment = os.environ | {"LD_LIBRARY_PATH": adbc_driver_postgresql.__path__[0]}
    assert subprocess.check_output(command, env=environment, text=True) == f"{ROWS}\n"


@pytest.mark.parametrize("subject", [{"table": "reloaded"}, {"query": "TABLE reloaded"}])
@pytest.mark.parametrize(
    "reload",
    [
        "TRUNCATE reloaded; INSERT INTO reloaded SELECT generate_series(1, 9)",
        "DROP TABLE reloaded; CREATE TABLE reloaded AS SELECT generate_series(1, 9) AS v",
    ],
)
def test_a_scan_that_waits_for_a_reload_sees_its_rows(postgres, subject, reload):
    postgres.run("SET client_min_messages = error; DROP TABLE IF EXISTS reloaded")
    postgres.run("CREATE TABLE reloaded AS SELECT 1 AS v")
    table = lakesift.open(postgres.url(), **subject)
    writer = threading.Thread(
        target=postgres.run, args=[f"BEGIN; {reload}; SELECT pg_sleep(0.5); COMMIT"]
    )
    writer.start()
    wait_until(lambda: postgres.run("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"))
    assert table.count() == 9
    writer.join()


def test_a_partition_that_is_attached_during_a_run_is_left_out(postgres, url):
    postgres.run("""
        CREATE TABLE growing (LIKE big) PARTITION BY RANGE (id);
        CREATE TABLE growing_0 PARTITION OF growing FOR VALUES FROM (0) TO (1000000);
        INSERT INTO growing SELECT * FROM big;
        CREATE TABLE growing_1 AS SELECT -id AS id, n, body FROM big;
        ALTER TABLE growing_1 ALTER id SET NOT NULL, ALTER n SET NOT NULL
    """)
    batches = lakesift.scan(url, table="growing", memory_limit="8MB").batches()
    first = next(batches)
    postgres.run("ALTER TABLE growing ATTACH PARTITION growing_1 FOR VALUES FROM (-1000000) TO (0)")
    assert len(first) + sum(map(len, batches)) == ROWS


def test_pages_neither_overlap_nor_miss_rows(url):
    def ids(name, **query):
        return lakesift.scan(url, ["id"], table=name, **query).to_arrow()["id"].to_pylist()

    assert len({*ids("parted", limit=50_000), *ids("parted", offset=50_000)}) == ROWS
    for name in ("viewed", "parted"):
        pages = (ids(name, order_by="n", limit=5, offset=5 * page) for page in range(8))
        assert len({i for page in pages for i in page}) == 40


def test_a_column_that_changes_after_opening_is_an_error(postgres, table_of):
    table = table_of("numeric(9, 2)", 1)
    postgres.run("ALTER TABLE one ADD COLUMN more int")
    assert values(table) == [1]
    postgres.run("ALTER TABLE one ALTER v TYPE numeric(12, 4)")
    with pytest.raises(lakesift.Error, match="column v has changed; open the table again"):
        values(table)


def test_a_child_table_may_have_nulls_that_its_parent_forbids(postgres):
    postgres.run("""
        CREATE TABLE parent (v int NOT NULL); CREATE TABLE child () INHERITS (parent);
        ALTER TABLE child ALTER v DROP NOT NULL;
        INSERT INTO parent VALUES (1); INSERT INTO child VALUES (NULL)
    """)
    assert values(lakesift.open(postgres.url(), table="parent"), order_by="v DESC") == [1, None]
