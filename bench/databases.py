"""A whole table out of PostgreSQL and SQLite, against connectorx and ADBC alone."""

from __future__ import annotations

import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing
from functools import partial
from importlib import import_module
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

import lakesift
import postgres_server
from engines import THREADS
from report import markdown
from studies import medians

ROWS = 5_000_000
QUERY = "SELECT * FROM events"

POSTGRES = """
CREATE TABLE events (id bigint PRIMARY KEY, ts timestamptz, status int, latency float8,
  price numeric(12, 2), paid bool, country text, url text);
INSERT INTO events SELECT i, '2025-03-01'::timestamptz + i * interval '0.1 s', 200 + i % 7 * 50,
  random() * 1000, random() * 500, i % 3 = 0, 'C' || i % 40, '/shop/' || md5(i::text)
FROM generate_series(1, {}) AS i;
VACUUM (FREEZE, ANALYZE) events;
CHECKPOINT;
"""
SQLITE = """
CREATE TABLE events (id INTEGER PRIMARY KEY, ts INTEGER, status INTEGER, latency REAL,
  price REAL, paid INTEGER, country TEXT, url TEXT);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {})
INSERT INTO events SELECT i, 1740787200000 + i * 100, 200 + i % 7 * 50, random() / 1e16,
  abs(random() % 50000) / 100.0, i % 3 = 0, 'C' || (i % 40), '/shop/' || hex(randomblob(16)) FROM n;
"""


def by_lakesift(source: str) -> pa.Table:
    return lakesift.scan(source, table="events", threads=THREADS).to_arrow()


def by_adbc(driver: str, source: str) -> pa.Table:
    dbapi = import_module(f"adbc_driver_{driver}.dbapi")
    with dbapi.connect(source) as connection, connection.cursor() as cursor:
        cursor.execute(QUERY)
        return cursor.fetch_arrow_table()


def by_connectorx(url: str, partitions: int) -> pa.Table:
    import connectorx

    split = {"partition_on": "id", "partition_num": partitions} if partitions > 1 else {}
    return connectorx.read_sql(url, QUERY, return_type="arrow", **split)


def digest(rows: pa.Table) -> list[object]:
    sums = [rows["id"], rows["status"], pc.binary_length(rows["url"])]
    cents = pc.round(pc.multiply(rows["price"].cast(pa.float64()), 100))
    return [len(rows), *(pc.sum(column).as_py() for column in [*sums, cents])]


def line(name: str, driver: str, source: str, url: str, repeats: int) -> list[str]:
    jobs: list[Callable[[], pa.Table]] = [
        partial(by_lakesift, source),
        partial(by_adbc, driver, source),
        *(partial(by_connectorx, url, partitions) for partitions in (1, THREADS, 2 * THREADS)),
    ]
    digests = [digest(job()) for job in jobs]
    if digests.count(digests[0]) != len(digests):
        raise SystemExit(f"{name}: the answers differ: {digests}")
    ours, adbc, *others = medians(jobs, repeats)
    times = [f"{ms:,.0f}" for ms in (ours, adbc, min(others))]
    return [name, *times, f"{min(adbc, *others) / ours:.2f}x"]


def race(scale: float, repeats: int) -> str:
    rows = round(ROWS * scale)
    with postgres_server.running("shared_buffers=2GB") as server:
        server.run(POSTGRES.format(rows))
        lines = [line("PostgreSQL", "postgresql", server.url(), server.url(), repeats)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "events.sqlite")
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(SQLITE.format(rows))
        lines.append(line("SQLite", "sqlite", str(path), f"sqlite://{path}", repeats))
    return markdown(["Median ms", "lakesift", "ADBC alone", "connectorx", "Ratio"], lines)
