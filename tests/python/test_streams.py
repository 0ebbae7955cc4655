"""Pipes and Arrow streams as sources."""

import gzip
import os
import random
import threading

import duckdb
import polars as pl
import pyarrow as pa
import pytest

import lakesift
from oracle import assert_rows, assert_same, columns_of
from random_data import random_table
from random_filters import RandomFilter

NUMBERS = pa.table({"n": range(50_000), "s": [f"row {i}" for i in range(50_000)]})


@pytest.fixture
def pipe(tmp_path):
    """Makes a named pipe that gives the content, and if asked stays open until the test ends."""
    done, writers = threading.Event(), []

    def make(content, stay_open=False):
        path = tmp_path / f"pipe-{len(writers)}"
        os.mkfifo(path)

        def feed():
            with open(path, "wb") as out:
                out.write(content)
                out.flush()
                if stay_open:
                    done.wait()

        writers.append(threading.Thread(target=feed, daemon=True))
        writers[-1].start()
        return path

    yield make
    done.set()


@pytest.fixture(params=["csv", "jsonl", "parquet", "csv.gz"])
def content(request, tmp_path):
    path = tmp_path / f"numbers.{request.param.removesuffix('.gz')}"
    lakesift.scan(NUMBERS).write(path)
    return (
        gzip.compress(path.read_bytes(), 1) if request.param.endswith("gz") else path.read_bytes()
    )


def test_sniffing_a_pipe_loses_nothing_and_a_second_run_raises(pipe, content):
    table = lakesift.open(pipe(content))
    assert not table.is_repeatable
    assert table.schema == NUMBERS.schema
    assert table.statistics() == lakesift.Statistics(None, None, False)
    scan = table.with_schema(NUMBERS.schema).scan()
    assert scan.to_arrow() == NUMBERS
    for again in (scan.to_arrow, table.scan().count, lambda: table.take([0])):
        with pytest.raises(lakesift.Error, match="only once"):
            again()


def test_top_n_and_take_on_a_pipe(pipe, content):
    assert lakesift.scan(pipe(content), order_by="n DESC", limit=2).to_arrow() == NUMBERS.take(
        [49_999, 49_998]
    )
    assert lakesift.open(pipe(content)).take([49_999, 3, 3]) == NUMBERS.take([49_999, 3, 3])


def test_a_limit_does_not_wait_for_a_writer_that_has_paused(pipe):
    assert (
        len(lakesift.scan(pipe(b"n\n" + b"12345\n" * 12_000, stay_open=True), limit=5).to_arrow())
        == 5
    )


def test_a_one_shot_arrow_stream_is_pulled_lazily_on_the_consumers_thread():
    pulled = []

    def batches():
        for batch in NUMBERS.to_batches(1000):
            pulled.append(threading.current_thread())
            yield batch

    table = lakesift.open(pa.RecordBatchReader.from_batches(NUMBERS.schema, batches()))
    assert (table.is_repeatable, table.schema, pulled) == (False, NUMBERS.schema, [])
    assert table.scan(["s"], "n > 1500", limit=1).to_arrow().to_pylist() == [{"s": "row 1501"}]
    assert pulled == [threading.current_thread()] * 2
    with pytest.raises(lakesift.Error, match="only once"):
        table.scan().to_arrow()
    with pytest.raises(lakesift.UnsupportedError, match="only files"):
        table.scan().splits(1)


def test_a_streams_failure_keeps_its_message():
    def batches():
        yield NUMBERS.to_batches()[0]
        raise RuntimeError("the tap ran dry")

    with pytest.raises(lakesift.StorageError, match="the tap ran dry"):
        lakesift.scan(pa.RecordBatchReader.from_batches(NUMBERS.schema, batches())).count()


@pytest.mark.parametrize(
    "make",
    [
        lambda: NUMBERS,
        lambda: pl.DataFrame(NUMBERS),
        lambda: duckdb.from_arrow(NUMBERS),
        lambda: lakesift.scan(NUMBERS),
    ],
)
def test_what_holds_its_rows_can_be_scanned_again(make):
    table = lakesift.open(make())
    assert table.is_repeatable
    assert pl.DataFrame(table.scan(["n"], "s LIKE '%9999'"))["n"].to_list() == list(
        range(9999, 50_000, 10_000)
    )
    assert table.scan(["n"], order_by="s DESC", limit=1).to_arrow()[0].to_pylist() == [9999]
    assert table.take([7])["s"].to_pylist() == ["row 7"]


@pytest.mark.parametrize("seed", range(40))
def test_arrow_of_every_type_and_offset(seed):
    rng = random.Random(seed)
    whole = random_table(rng, 300)
    expected = pa.concat_tables(
        [whole.slice(rng.randrange(99)), whole.slice(3, 0), whole.slice(7, 50)]
    )
    table, full = lakesift.open(expected), columns_of(expected)
    assert table.statistics() == lakesift.Statistics(len(expected), None, True)
    assert_same(table.scan().to_arrow(), expected)
    where = RandomFilter(rng, expected.schema, full)
    assert_rows(
        table.scan(list(full), where.sql, params=where.params).to_arrow(),
        full,
        where.rows(len(expected)),
    )
