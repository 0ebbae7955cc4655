"""A cache never changes an answer: the differential tests, through roomy and tiny ones."""

import os
import random
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.orc
import pyarrow.parquet as pq
import pytest

import lakesift
import test_avro
import test_differential as stored
import test_paimon_corpus as paimon
import test_text_differential as text
from oracle import assert_rows, columns_of
from random_filters import RandomFilter
from table_checks import check_queries

SEEDS = range(1000, 1000 + int(os.environ.get("LAKESIFT_SEEDS", "150")) // 6)


@pytest.fixture(params=["64MB", "40KB"])
def cache(request, monkeypatch):
    """Every table that the test opens has it."""
    cache = lakesift.Cache(request.param)
    monkeypatch.setattr(lakesift, "open", partial(lakesift.open, cache=cache))
    yield cache
    stats = cache.stats()
    assert stats.hits + stats.misses > 0
    assert stats.bytes <= {"64MB": 64e6, "40KB": 40e3}[request.param]


@pytest.mark.parametrize("seed", SEEDS)
@stored.each_format
@pytest.mark.parametrize(
    "test", [stored.test_filters, stored.test_top_n, stored.test_take_and_extract]
)
def test_parquet_and_orc(test, seed, extension, cache, tmp_path):
    test(seed, extension, tmp_path)


@pytest.mark.parametrize("seed", SEEDS[::3])
@pytest.mark.parametrize("strings", ["view", "dictionary"])
def test_string_layouts(seed, strings, cache, tmp_path):
    stored.test_string_layouts(seed, strings, "parquet", tmp_path)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("test", [text.test_queries, test_avro.test_random_files_and_queries])
def test_formats_that_are_read_forward(test, seed, cache, tmp_path):
    test(seed, tmp_path)


@pytest.mark.usefixtures("corpus")
@paimon.each_read
def test_paimon(read, cache):
    table = paimon.open_read(read)
    for _ in range(2):
        paimon.assert_expected(table.scan(read.get("columns")).to_arrow(), read)
    check_queries(random.Random(read["expected"]), table, filters=5)


def test_the_corpus_reads_the_same_again(corpus):
    compared = 0
    for path in sorted([*corpus.glob("parquet/**/*.parquet"), *corpus.glob("orc/**/*.orc")]):
        try:
            if lakesift.open(path).statistics().rows > 200_000 or "large_string" in path.name:
                continue
            expected = columns_of(lakesift.scan(path).to_arrow())
        except lakesift.Error:
            continue
        table = lakesift.open(path, cache=lakesift.Cache())
        table.preload()
        scan = table.scan()
        assert repr(columns_of(scan.to_arrow())) == repr(expected), path
        assert scan.metrics.bytes_decompressed == 0, path
        compared += 1
    assert compared > 50


@pytest.fixture(scope="module")
def long_table():
    """Of many granules, so that a cache comes to hold some rows of a column and not others."""
    rng, count = np.random.default_rng(0), 60_000
    words = pa.array([f"word {i}" for i in range(300)])
    rows = pa.table(
        {
            "id": np.arange(count),
            "small": pa.array(rng.integers(-100, 100, count), mask=rng.random(count) < 0.1),
            "wide": rng.integers(-(2**63), 2**63 - 1, count),
            "real": rng.integers(0, 50, count) / 4,
            "word": words.take(pa.array(rng.integers(0, 300, count), mask=rng.random(count) < 0.2)),
            "token": [f"t{number:x}" for number in rng.integers(0, 2**40, count)],
        }
    )
    return rows, columns_of(rows)


WRITERS = {
    "parquet": partial(
        pq.write_table, row_group_size=40_000, max_rows_per_page=3000, write_page_index=True
    ),
    "orc": pyarrow.orc.write_table,
    "csv": pyarrow.csv.write_csv,
}


@pytest.mark.parametrize("size", ["64MB", "1MB", "200KB"])
@pytest.mark.parametrize("extension", WRITERS)
def test_many_threads_while_it_evicts_and_is_cleared(long_table, extension, size, tmp_path):
    rows, full = long_table
    WRITERS[extension](rows, tmp_path / f"rows.{extension}")
    cache = lakesift.Cache(size)
    table = lakesift.open(tmp_path, cache=cache)

    def client(seed):
        rng = random.Random(seed)
        for _ in range(6):
            columns = rng.sample(list(full), 3)
            limits = {"memory_limit": rng.choice([None, "8MB"]), "threads": rng.choice([1, 4])}
            first = rng.randrange(len(rows))
            wanted = range(first, min(first + rng.choice([1, 300, 9000]), len(rows)))
            between = f"id BETWEEN {wanted[0]} AND {wanted[-1]}"
            assert_rows(table.scan(columns, between, **limits).to_arrow(), full, wanted)
            wanted = rng.sample(range(len(rows)), rng.choice([1, 3, 200]))
            assert_rows(table.take(wanted, columns, **limits), full, wanted)
            token = table.scan(["id"], "token = ?", params=[full["token"][first]], **limits)
            assert token.to_arrow()["id"].to_pylist() == [first]
            if rng.random() < 0.1:
                cache.clear()
        where = RandomFilter(rng, rows.schema, full)
        got = table.scan(["id"], where.sql, params=where.params).to_arrow()
        assert got["id"].to_pylist() == where.rows(len(rows)), where.sql

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(client, range(6)))
    assert cache.stats().hits > 0
