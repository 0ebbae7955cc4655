import datetime as dt
import os
import signal
import sys
import tempfile

import pyarrow as pa
import pyarrow.csv
import pytest
from pyarrow.fs import LocalFileSystem, SubTreeFileSystem

import handmade_paimon
import lakesift
from clusters import LOOPBACK, listening_addresses, ray_environment
from engine_data import NAN, ROWS, awkward_table, extreme_table, watch_scans, write_awkward
from sample_logs import make_logs, run_example, run_snippets, slowest_failures_at_the_cart
from test_lake_queries import LIVE, write_delta, write_iceberg


@pytest.fixture(scope="module")
def ray(tmp_path_factory):
    """A cluster with two worker processes."""
    # The folder holds sockets, whose paths must be short.
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as scratch:
        for name, value in ray_environment(tmp_path_factory.mktemp("home")).items():
            patch.setenv(name, value)
        assert "ray" not in sys.modules, "Ray reads its environment when it is imported"
        import ray

        ray.init(
            num_cpus=2, include_dashboard=False, object_store_memory=200 << 20, _temp_dir=scratch
        )
        ray.data.DataContext.get_current().execution_options.preserve_order = True
        yield ray
        ray.shutdown()


@pytest.fixture
def read(ray):
    return lakesift.ray.read_lakesift


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_awkward(tmp_path_factory.mktemp("awkward"))


def rows_of(dataset):
    """As text, in which NaN equals itself."""
    batches = dataset.iter_batches(batch_format="pyarrow", batch_size=None)
    return repr([row for batch in batches for row in batch.to_pylist()])


def check(read, source, *query, **options):
    dataset = read(source, *query, split_bytes=1, **options)
    expected = lakesift.scan(source, *query, **options).to_arrow()
    assert rows_of(dataset) == repr(expected.to_pylist())
    assert dataset.schema().names == expected.schema.names
    return dataset


def pushed_predicates():
    from ray.data.expressions import col, lit

    return [
        col("real") > 1,
        col("real") != NAN,
        col("single") <= 1.5,
        lit(0) < col("tiny"),
        col("tiny") < col("int"),
        col("flag") | col("text").is_null(),
        col("text").is_not_null() & (col("text") >= "a"),
        col("text").is_in(["a", "ab"]),
        col("text").is_in(["a", None]),
        col("tiny").not_in([1, 1000]),
        col("tiny") + 1 > 127,
        col("tiny") * col("tiny") > 0,
        col("big") - 1 > 0,
        col("real") * 2 - col("single") > 0,
        col("int") / 1000.0 == 0.009,
        col("text").str.starts_with("a"),
        col("text").str.ends_with("b"),
        col("text").str.contains("."),
        col("wall").dt.year() == 1969,
        col("utc").dt.hour() * 60 + col("utc").dt.minute() == 184,
        col("nanos").dt.second() == 59,
        col("day").dt.month() == 12,
        col("utc") > dt.datetime(2021, 1, 3, tzinfo=dt.timezone.utc),
    ]


def test_predicates_are_pushed_and_give_the_rows_of_rays_own_filter(
    read, ray, tmp_path, monkeypatch
):
    from ray.data.expressions import col

    monkeypatch.setattr(ray.data, "read_datasource", lambda source, **_: source)
    source = read(write_awkward(tmp_path, extreme_table))
    whole, scans = ray.data.block.BlockAccessor.for_block(extreme_table()), watch_scans(monkeypatch)

    def rows_read(predicate):
        scans.clear()
        pushed = source.apply_predicate(predicate).apply_projection({"id": "id"})
        tasks = ray.cloudpickle.loads(ray.cloudpickle.dumps(pushed.get_read_tasks(1)))
        got = pa.concat_tables(block for task in tasks for block in task())
        assert got == whole.filter(predicate).select(["id"]), predicate
        return sum(scan.metrics.rows for scan in scans)

    for predicate in pushed_predicates():
        assert min(rows_read(predicate), rows_read(~predicate)) < ROWS, predicate
    for predicate in (
        col("real").is_in([0.0, NAN]),
        col("int") / 2 == 4,
        col("single") > 0.1,
        col("text").str.lower() == "a",
        col("text").str.contains("A", ignore_case=True),
    ):
        assert rows_read(predicate) == ROWS, predicate
        assert rows_read(predicate & (col("id") < 9)) == 9


@pytest.mark.parametrize("query", [{}, {"limit": 4001}, {"order_by": "id", "limit": 4001}], ids=str)
def test_a_dataset_pushes_its_filter_and_columns(read, events, query):
    from ray.data.expressions import col

    dataset = read(events, **query).filter(expr=(col("id") >= 3999) & (col("id") < 4003))
    expected = lakesift.scan(
        lakesift.scan(events, **query), ["token", "id"], "id BETWEEN 3999 AND 4002"
    )
    assert rows_of(dataset.select_columns(["token", "id"])) == repr(list(expected.rows()))
    assert dataset.count() == expected.count()


def test_a_task_for_each_split_with_its_size(read, ray, events, monkeypatch):
    sources, read_datasource = [], ray.data.read_datasource
    monkeypatch.setattr(
        ray.data,
        "read_datasource",
        lambda source, **k: sources.append(source) or read_datasource(source, **k),
    )
    whole = read(events, split_bytes=1)
    assert (whole.count(), len(whole.input_files())) == (16000, 4)
    assert [task.metadata.num_rows for task in sources[0].get_read_tasks(1)] == [1000] * 16
    assert (
        0.5 < sources[0].estimate_inmemory_data_size() / pa.table(lakesift.open(events)).nbytes < 2
    )

    some = read(events, ["id"], "id BETWEEN ? AND ?", params=[3990, 5010], split_bytes=1)
    assert [task.metadata.num_rows for task in sources[1].get_read_tasks(1)] == [None] * 3
    assert some.count() == 1021


def test_rows_are_those_of_a_scan(read, folder):
    check(read, folder, None, "real > ? OR text = ?", params=[0, "?"])
    check(read, folder, ["id"], "id < 0")


@pytest.mark.parametrize("write_table", [write_iceberg, write_delta])
def test_tables_with_deletes(read, write_table, tmp_path):
    root = write_table(tmp_path / "t")
    assert sorted(row["id"] for row in read(root).take_all()) == LIVE
    top = read(root, ["id"], "day < 2", order_by="id DESC", limit=60)
    assert [row["id"] for row in top.take_all()] == LIVE[78:18:-1]


def test_workers_use_the_cache(read, server, write, tmp_path):
    write({"n": range(200_000)}, use_dictionary=False, compression="none")
    cache = lakesift.Cache("64MB", tmp_path / "cache")
    for is_cached in (False, True):
        server.forget()
        assert read(f"{server.url}/data.parquet", where="n <> 5", cache=cache).count() == 199_999
        assert (sum(request.body_bytes for request in server.requests) == 0) == is_cached


def test_workers_are_given_the_file_system(read, folder):
    check(
        read,
        "part-1.parquet",
        ["id"],
        "tiny = 1",
        filesystem=SubTreeFileSystem(str(folder), LocalFileSystem()),
    )


def test_a_source_of_the_users_own_is_read_by_its_splits(read):
    class Tens(lakesift.Source):
        schema = pa.schema({"id": pa.int64()})

        def splits(self, request, target_bytes):
            return [lakesift.SourceSplit(bytes([first])) for first in (0, 10, 20)]

        def read(self, request):
            first, count = (request.split[0], 10) if request.split else (0, 30)
            return pa.table({"id": range(first, first + count)})

    check(read, Tens(), None, "id > 4")
    check(read, Tens(), None, "id > 4", None, 12)
    check(read, Tens(), None, "id <> 28", "id DESC", 3)


def test_a_limit_takes_the_first_rows(read, folder):
    assert check(read, folder, ["id"], "tiny > 0", None, 70).count() == 70
    check(read, folder, ["id"], None, None, 150)


def test_top_n_sends_keys_and_extracts_only_the_winners(read, folder, monkeypatch):
    sent, extracted = [], []
    merge, extract = lakesift.ray.merge_sorted, lakesift.Table.extract
    monkeypatch.setattr(
        lakesift.ray,
        "merge_sorted",
        lambda scan, found, limit: merge(scan, (sent.append(t) or t for t in found), limit),
    )
    monkeypatch.setattr(
        lakesift.Table,
        "extract",
        lambda self, ids, *a, **k: extracted.append(len(ids)) or extract(self, ids, *a, **k),
    )
    check(read, folder, ["text", "place.y", "zoned"], "flag", "real DESC NULLS FIRST, place.x", 9)
    assert [(t.schema.names, len(t)) for t in sent] == [(["_row_id", "real", "place.x"], 9)] * 6
    assert sum(extracted) == 9


def test_top_n_carries_rows_that_cannot_be_extracted(read, folder, tmp_path):
    check(read, folder, ["_file", "_row", "colour"], None, "COLOUR DESC, single", 20)
    check(read, folder, ["id"], "tiny = 5", ["single DESC", "text"])
    pyarrow.csv.write_csv(awkward_table().select(["id", "tiny"])[:5], tmp_path / "a.csv")
    check(read, tmp_path / "a.csv", None, None, "tiny", 3)
    merged = handmade_paimon.Table(tmp_path / "paimon", {"k": "INT", "v": "INT"}, ["k"])
    merged.add([(1, 9), (2, 8), (3, 7)])
    merged.add([(1, 0)])
    check(read, merged.commit(), ["k"], None, "v DESC", 2)


def test_a_worker_that_is_killed_loses_and_doubles_no_row(read, ray, write, tmp_path, monkeypatch):
    rows = 120_000
    path = write({"id": range(rows)}, row_group_size=5000, use_dictionary=False)
    victim = tmp_path / "victim"

    def fatal_stream(*arguments):
        """Kills the worker that is half way through the second split, once."""
        for block in lakesift.ray._stream(*arguments):  # The worker's, which is not patched.
            if 90_000 in block["id"].to_pylist() and not victim.exists():
                victim.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            yield block

    monkeypatch.setattr(lakesift.ray, "_stream", fatal_stream)

    # Small blocks, so that the task has handed some over when it dies.
    monkeypatch.setattr(lakesift.ray, "_BLOCK_BYTES", 16_000)
    monkeypatch.setattr(ray.data.DataContext.get_current(), "target_max_block_size", 16_000)
    dataset = read(path, split_bytes=path.stat().st_size // 2 + 1000)
    blocks = list(dataset.iter_batches(batch_format="pyarrow", batch_size=None))
    assert victim.exists()
    assert len(blocks) > 20
    assert pa.concat_tables(blocks)["id"].to_pylist() == list(range(rows))


def test_bad_arguments_fail_before_any_task(read, events):
    with pytest.raises(lakesift.InvalidArgumentError, match="did you mean 'id'"):
        read(events, order_by="idd", limit=1)
    with pytest.raises(lakesift.UnsupportedError, match="only files can be split"):
        read(pa.table({"a": [1]}))
    with pytest.raises(lakesift.InvalidArgumentError, match="takes no delimiter"):
        read(lakesift.open(events), delimiter=";")


def test_the_example(ray, tmp_path, capsys):
    run_example("ray_data.py", str(make_logs(tmp_path)))
    shown = [line for line in capsys.readouterr().out.splitlines() if "https://shop" in line]
    assert shown == slowest_failures_at_the_cart(tmp_path)


def test_the_docs(ray, tmp_path):
    newest = run_snippets("docs/engines.md", tmp_path, lambda code: "lakesift.ray" in code)[
        "newest"
    ]
    assert newest.count() == 10


def test_the_cluster_listens_on_loopback_only(ray):
    addresses = listening_addresses()
    assert addresses
    assert addresses <= LOOPBACK


def test_a_database_whose_url_has_a_password(read, postgres):
    postgres.run("CREATE TABLE for_ray AS SELECT generate_series(1, 600) AS id")
    check(read, postgres.url(), None, "id % 3 = 0", table="for_ray")
    check(read, postgres.url(), None, "id < 500", "id DESC", 5, table="for_ray")
