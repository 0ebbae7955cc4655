"""Offsets, samples, shuffles and pickles."""

import collections
import itertools
import multiprocessing
import pickle
import random

import deltalake
import pyarrow as pa
import pytest

import lakesift
from test_cli import run


def ids(rows):
    return (rows.to_arrow() if isinstance(rows, lakesift.Scan) else rows)["id"].to_pylist()


@pytest.fixture(params=["parquet", "csv", "arrow stream"])
def table(request, events, tmp_path):
    if request.param == "csv":
        lakesift.scan(events, ["id", "noise"]).write(tmp_path / "events.csv")
        return lakesift.open(tmp_path / "events.csv")
    return lakesift.open(events if request.param == "parquet" else lakesift.scan(events).to_arrow())


@pytest.mark.parametrize("where", [None, "id >= 4500", "noise % 3 = 0"])
@pytest.mark.parametrize("order", [None, "noise DESC"])
def test_an_offset_leaves_out_the_first_rows(table, where, order):
    rng = random.Random(0)
    every = ids(table.scan(["id"], where, order))
    for offset in (1, 1000, 4000, rng.randrange(len(every)), len(every), 10**30):
        for limit in (None, 0, 3, 5000):
            scan = table.scan(["id", "id * 2"], where, order, limit, offset=offset)
            expected = every[offset:][:limit]
            assert ids(scan) == expected
            assert scan.count() == len(expected)
            assert next(scan.summarize("sum(id) AS s").rows())["s"] == (sum(expected) or None)


def test_an_offset_skips_by_metadata(events):
    scan = lakesift.scan(events, offset=15_995)
    assert ids(scan) == list(range(15_995, 16_000))
    assert scan.metrics.row_groups_read <= 4
    assert scan.metrics.pages_read <= 8
    with pytest.raises(lakesift.UnsupportedError, match="offset"):
        scan.splits("1MB")


def test_head_tail_and_count(table):
    assert ids(table.head(2)) + ids(table.tail(2)) == [0, 1, 15_998, 15_999]
    assert len(table.tail(10**6)) == table.count() == 16_000
    assert table.count("id < 5") == 5


def test_samples_have_no_row_twice_and_follow_their_seed(table):
    drawn = ids(table.sample(500, ["id"], seed=1))
    assert len(set(drawn)) == 500
    assert drawn == ids(table.sample(500, ["id"], seed=1)) != ids(table.sample(500, ["id"]))
    assert sorted(ids(table.sample(10**6))) == list(range(16_000))
    assert len(table.sample(0)) == 0


@pytest.mark.parametrize("where", [None, "id IS NOT NULL"])
def test_samples_are_uniform(write, where):
    scan = lakesift.scan(write({"id": range(20)}, row_group_size=7), where=where)
    counts = collections.Counter(i for seed in range(1000) for i in ids(scan.sample(5, seed)))
    # With 19 degrees of freedom, chi-squared passes 44 once in a thousand times.
    assert sum((counts[i] - 250) ** 2 / 250 for i in range(20)) < 44


def test_the_command_samples_and_skips(events):
    words = ("scan", events, "-c", "id", "--no-output-header")
    drawn = run(*words, "--sample", 3, "--seed", 5).stdout.split()
    assert list(map(int, drawn)) == ids(lakesift.open(events).sample(3, seed=5))
    assert run(*words, "--offset", 7, "-n", 2).stdout == "7\n8\n"


def shuffled(scan, seed):
    return [i for batch in scan.batches(shuffle=seed) for i in ids(batch)]


def test_a_shuffle_gives_every_row_once(table):
    order = shuffled(table.scan(where="id % 10 > 0"), 0)
    assert sorted(order) == [i for i in range(16_000) if i % 10]
    assert order == shuffled(table.scan(where="id % 10 > 0", threads=1, batch_rows=100), 0)
    assert order != shuffled(table.scan(where="id % 10 > 0"), 1)


def test_a_shuffle_and_a_sample_count_as_runs_of_their_scan(events):
    scan = lakesift.scan(events)
    shuffled(scan, 0)
    assert scan.metrics.rows == 16_000
    scan.sample(3)
    assert scan.metrics.rows == 3


def test_a_shuffle_mixes_more_than_fits_the_memory(write):
    count = 2_000_000
    scan = lakesift.scan(write({"id": range(count)}, row_group_size=20_000), memory_limit="16MB")
    order = shuffled(scan, 3)
    assert sorted(order) == list(range(count))
    for start in range(0, count, count // 10):
        some = order[start : start + 256]
        assert len({i // 20_000 for i in some}) > 5
        assert sum(abs(a - b) == 1 for a, b in itertools.pairwise(some)) < 8


def test_workers_that_are_spawned_can_use_tables_and_scans(events, monkeypatch):
    monkeypatch.chdir(events)
    table = lakesift.open(".")
    scans = [
        table.scan(iter(["id"]), "id IN $ids", params={"ids": [3, 5]}),
        lakesift.scan("part-1.parquet", offset=10),
        table.scan().summarize("count(*)", by="colour"),
        table.scan().splits(1)[0].read(),
    ]
    monkeypatch.chdir("/")
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(lakesift.Scan.count, scans) == [2, 3990, 3, 1000]
        assert pool.apply(lakesift.Table.count, [table]) == 16_000


def test_a_pickled_table_keeps_its_files_and_its_snapshot(write, tmp_path):
    write({"id": [1]}, "folder/day=2/a.parquet")
    deltalake.write_deltalake(tmp_path / "delta", pa.table({"id": [1]}))
    sources = [lakesift.open(tmp_path / name) for name in ("folder", "delta")]
    sources.append(lakesift.scan(tmp_path / "delta"))
    before = [pa.table(source) for source in sources]
    pickled = pickle.dumps(sources)
    write({"id": [2]}, "folder/day=1/a.parquet")
    deltalake.write_deltalake(tmp_path / "delta", pa.table({"id": [2]}), mode="overwrite")
    assert [pa.table(source) for source in pickle.loads(pickled)] == before


def test_a_pickle_has_no_credentials(server, write):
    write({"id": [1]})
    url = f"{server.url.replace('//', '//me:hidden@')}/data.parquet?sig=hidden"
    options = {"headers": {"X-Key": "hidden"}, "secret_access_key": "hidden", "key": "hidden"}
    for source in (lakesift.open(url, storage_options=options), lakesift.scan(url)):
        assert b"hidden" not in (pickled := pickle.dumps(source))
        assert ids(pa.table(pickle.loads(pickled))) == [1]


def test_what_can_be_read_once_is_not_pickled():
    with pytest.raises(TypeError, match="only once"):
        pickle.dumps(lakesift.scan(pa.table({"id": [1]}).to_reader()))
