"""What a query on an Iceberg or a Delta table reads, and what it leaves alone."""

import json
import pickle
import re
import shutil
from pathlib import Path

import pyarrow as pa
import pytest

import cloud_mocks
import lakesift
from lake_writers import DeltaWriter, IcebergWriter, delta_field, field
from table_checks import values
from test_cli import run

FILES, ROWS = 12, 10
DELETED = {22, 119}
LIVE = [i for i in range(FILES * ROWS) if i not in DELETED]


def ids_of(file):
    return list(range(file * ROWS, (file + 1) * ROWS))


def write_iceberg(root):
    """Three commits, each a partition of four files; and one that deletes two rows."""
    table = IcebergWriter(root, [field(1, "id", pa.int64()), field(2, "day", pa.int32())], 3)
    table.set_spec((2, "identity", "int"))
    files = [
        table.data({"id": ids_of(file), "day": [file // 4] * ROWS}, [file // 4])
        for file in range(FILES)
    ]
    for first in range(0, FILES, 4):
        table.commit(*files[first : first + 4])
    table.commit(*(table.vector(files[i // ROWS], [i % ROWS]) for i in DELETED), operation="delete")
    return root


def write_delta(root):
    table = DeltaWriter(root)
    files = [
        table.add(
            {"id": ids},
            {"day": str(file // 4)},
            minValues={"id": ids[0]},
            maxValues={"id": ids[-1]},
            nullCount={"id": 0},
        )
        for file in range(FILES)
        for ids in [ids_of(file)]
    ]
    fields = [delta_field("id", "long"), delta_field("day", "integer")]
    table.commit(table.protocol("deletionVectors"), table.metadata(fields, ["day"]), *files[:4])
    table.commit(*files[4:8])
    table.commit(*files[8:])
    table.commit(
        {"commitInfo": {"operation": "delete"}},
        *(a for i in DELETED for a in table.delete(files[i // ROWS], [i % ROWS])),
    )
    return root


@pytest.fixture(params=[write_iceberg, write_delta], ids=["iceberg", "delta"])
def root(request, tmp_path):
    return request.param(tmp_path / "lake" / "t")


def keep_only(root, ids):
    """Removes the data files that hold none of them, so that opening one is an error."""
    rows = lakesift.scan(root, ["id", "_file"]).to_arrow().to_pylist()
    for path in {row["_file"] for row in rows} - {row["_file"] for row in rows if row["id"] in ids}:
        Path(path).unlink()


def both_ways(root):
    """A table's first query lists only what it needs, and later ones choose from all its files."""
    listed = lakesift.open(root)
    assert len(listed.files) == FILES
    return lakesift.open(root), listed


def test_partitions_and_bounds_spare_files(root):
    keep_only(root, [55])
    for table in both_ways(root):
        scan = table.scan(["id"], "day = 1 AND id = 55")
        assert scan.to_arrow()["id"].to_pylist() == [55]
        metrics = scan.metrics
        assert (
            metrics.files_read,
            metrics.files_skipped_by_partition,
            metrics.files_skipped_by_statistics,
        ) == (1, 8, 3)
        assert "1 of 12 left by partitions and bounds" in scan.explain()
    with pytest.raises(lakesift.NotFoundError):
        values(root, where="id = 55", pruning=False)


def test_manifests_of_other_partitions_are_not_read(tmp_path):
    root = write_iceberg(tmp_path / "t")
    for manifest in sorted(root.glob("metadata/*-m0.avro"), key=lambda path: int(path.name[:-8]))[
        :2
    ]:
        manifest.unlink()
    scan = lakesift.scan(root, where="day = 2")
    assert len(scan.to_arrow()) == 39
    assert re.search(r"manifests +2 of 4 read", scan.explain())


def test_a_top_n_visits_the_best_files_first(root):
    keep_only(root, [118])
    for table in both_ways(root):
        assert table.scan(["id"], order_by="id DESC", limit=3).to_arrow()["id"].to_pylist() == [
            118,
            117,
            116,
        ]


def test_a_top_n_without_a_filter_lists_only_the_files_that_may_hold_winners(root):
    # The last file has nine rows left.
    for limit, files in [(9, 1), (10, 2)]:
        scan = lakesift.scan(root, ["id"], order_by="id DESC", limit=limit)
        assert scan.to_arrow()["id"].to_pylist() == LIVE[: -limit - 1 : -1]
        assert re.search(rf"source +{files} file", scan.explain())


def test_a_count_that_metadata_proves_opens_no_file(root):
    keep_only(root, [55])
    for where, count in [
        (None, 118),
        ("day != 1", 78),
        ("id >= 20 AND id < 50", 29),
        ("id < 55", 54),
    ]:
        for table in both_ways(root):
            assert table.scan(where=where).count() == count
            assert table.scan(where=where, limit=52).count() == min(count, 52)
    size = lakesift.open(root).statistics()
    assert (size.rows, size.exact) == (118, True)


def test_rows_by_number_and_by_id(root):
    everything = lakesift.scan(root, ["id", "_row_id"]).to_arrow()
    assert sorted(everything["id"].to_pylist()) == LIVE
    for table in both_ways(root):
        found = table.scan(["id", "_row_id"], "id IN (23, 70)").to_arrow()
        assert table.extract(found["_row_id"].to_pylist())["id"] == found["id"]
        assert table.take([117, 0, 22])["id"] == everything["id"].take([117, 0, 22])
    after_deleted = lakesift.scan(root, ["_row_id"], "id = 23").to_arrow()[0][0].as_py()
    with pytest.raises(lakesift.OutOfRangeError, match="has been deleted"):
        lakesift.open(root).extract([after_deleted - 1])


def test_an_open_table_keeps_its_version(tmp_path):
    table = DeltaWriter(tmp_path)
    table.commit(
        table.protocol(), table.metadata([delta_field("id", "long")]), table.add({"id": [1]})
    )
    opened = lakesift.open(tmp_path)
    table.commit(table.add({"id": [2]}))
    assert [opened.scan(where=where).count() for where in ("id > 0", None)] == [1, 1]
    assert len(opened.history()) == 1


def test_a_cache_serves_later_queries(root):
    table = lakesift.open(root, cache=lakesift.Cache("50MB"))
    table.preload()
    scan = table.scan(["id"], "id >= 15")
    assert sorted(scan.to_arrow()["id"].to_pylist()) == LIVE[15:]
    assert (scan.metrics.bytes_read, scan.metrics.cache_misses) == (0, 0)


def test_declared_types(root):
    rows = lakesift.scan(
        root, where="id = '23' AND day = 0.0", types={"id": pa.string(), "day": pa.float64()}
    )
    assert rows.to_arrow().to_pylist() == [{"id": "23", "day": 0.0}]
    narrow = lakesift.open(root).with_schema(pa.schema([("day", pa.int8()), ("id", pa.int16())]))
    assert narrow.scan(where="id < 23 AND id > 20").to_arrow().to_pylist() == [{"day": 0, "id": 21}]


def test_splits_need_no_metadata_and_no_working_folder(root, monkeypatch):
    monkeypatch.chdir(root.parent)
    splits = pickle.dumps(lakesift.scan(root.name).splits(1))
    monkeypatch.chdir("/")
    for name in ("metadata", "_delta_log"):
        shutil.rmtree(root / name, ignore_errors=True)
    scans = [split.read() for split in pickle.loads(splits)]
    assert sorted(row["id"] for scan in scans for row in scan.to_arrow().to_pylist()) == LIVE
    assert sum(scan.count() for scan in scans) == len(LIVE)


def test_a_users_file_system(root):
    import fsspec

    assert sorted(values(str(root), filesystem=fsspec.filesystem("file"))) == LIVE


def test_in_an_object_store_a_look_up_takes_few_round_trips(root, server):
    options = {"endpoint": server.url, "anonymous": True}
    # The listing of a table's own folder must not go on for all its data files.
    server.latency, server.page_keys = 0.05, 10 if (root / "_delta_log").exists() else 1000
    assert values("s3://lake/t", where="id = 55", storage_options=options) == [55]
    assert server.round_trips <= 8
    assert len([request for request in server.requests if request.target.endswith(".parquet")]) == 1


GOOGLE, AZURE = "gs://lake", "abfss://lake@acme.dfs.core.windows.net"
CLOUDS = [(GOOGLE, cloud_mocks.gcs, AZURE), (AZURE, cloud_mocks.azure, GOOGLE)]


@pytest.mark.parametrize(("lake", "mock", "other_lake"), CLOUDS)
def test_a_table_names_files_in_its_own_cloud_only(tmp_path, server, write, lake, mock, other_lake):
    size = write({"id": [1]}, "lake/a.parquet").stat().st_size
    for name, root in (("clone", lake), ("stray", other_lake)):
        table = DeltaWriter(tmp_path / "lake" / name)
        file = table.entry(f"{root}/a.parquet", size, {}, None)
        table.commit(table.protocol(), table.metadata([delta_field("id", "long")]), file)
    server.fault, options = mock, {"endpoint": server.url, "token": "t0ken"}
    assert values(f"{lake}/clone", storage_options=options) == [1]
    with pytest.raises(lakesift.UnsupportedError, match="in another cloud may not name"):
        values(f"{lake}/stray", storage_options=options)


def test_a_catalog_cannot_send_googles_token_elsewhere(tmp_path, start_server, monkeypatch):
    google, catalog, elsewhere = start_server(), start_server(), start_server()
    table = IcebergWriter(tmp_path / "lake/t", [field(1, "id", pa.int64())])
    table.commit(table.data({"id": [1]}))
    manifests = Path(table.metadata["snapshots"][0]["manifest-list"]).name
    table.metadata["snapshots"][0]["manifest-list"] = f"{GOOGLE}/t/metadata/{manifests}"
    answer = {
        "metadata": table.metadata | {"location": f"{GOOGLE}/t"},
        "config": {"s3.endpoint": elsewhere.url},
    }
    catalog.fault = lambda handler, _: handler.refuse(200, json.dumps(answer).encode())
    google.fault = cloud_mocks.gcs
    monkeypatch.setenv("STORAGE_EMULATOR_HOST", google.url)
    opened = lakesift.open("db.t", catalog=catalog.url, storage_options={"token": "t0ken"})
    # The list of manifests is read, and it has the paths that the table was written at.
    with pytest.raises(lakesift.UnsupportedError, match=r"\.avro, which a table in remote storage"):
        opened.scan().to_arrow()
    assert (len(google.requests) > 0, elsewhere.requests) == (True, [])
    with pytest.raises(lakesift.InvalidArgumentError, match="URL of a REST catalog"):
        lakesift.open("db.t", catalog="sqlite:///catalog.db")


def test_a_table_in_remote_storage_may_not_name_local_files(tmp_path, server):
    table = DeltaWriter(tmp_path / "lake/t")
    file = table.add({"id": [1]})
    file["add"]["path"] = (table.root / file["add"]["path"]).as_uri()
    table.commit(table.protocol(), table.metadata([delta_field("id", "long")]), file)
    with pytest.raises(lakesift.UnsupportedError, match="in remote storage may not name"):
        values("s3://lake/t", storage_options={"endpoint": server.url, "anonymous": True})


def test_its_files_can_still_be_read_as_they_are(root):
    with pytest.warns(lakesift.ScanWarning, match="left out"):
        assert lakesift.scan(root, format="parquet").count() == FILES * ROWS
    with pytest.raises(lakesift.UnsupportedError, match="must be opened by itself"):
        lakesift.open(root.parent)


def test_the_command_line(root):
    history = run("history", root).stdout.splitlines()
    assert (history[0], len(history), history[-1].split(",")[2]) == (
        "snapshot,time,operation",
        5,
        "delete",
    )
    assert run("count", root).stdout == "118\n"
    assert run("count", root, "--snapshot", history[2].split(",")[0]).stdout == "80\n"
    assert re.search(
        r"files +12, .*\nrows +118\ndeletes +2 deletion vectors\n(.*\n)*partitions +day",
        run("inspect", root).stdout,
    )
    explained = run("explain", root, "-w", "id = 23", "--analyze").stdout
    assert re.search(r"deletes +1 deletion vector\n +constants +day from the partition", explained)


def test_plain_files_have_no_history_and_no_versions(write):
    path = write({"id": [1]})
    with pytest.raises(lakesift.UnsupportedError, match="has no history"):
        lakesift.open(path).history()
    with pytest.raises(lakesift.InvalidArgumentError, match="Iceberg, Delta or Paimon table"):
        lakesift.open(path, snapshot=1)
