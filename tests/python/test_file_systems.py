import os
import pickle

import fsspec
import polars as pl
import pyarrow.fs
import pytest

import lakesift


@pytest.fixture(params=["fsspec", "pyarrow"])
def filesystem(request):
    return fsspec.filesystem("file") if request.param == "fsspec" else pyarrow.fs.LocalFileSystem()


def test_it_reads_as_the_disk_does(filesystem, events):
    for source in (events, f"{events}/part-[12].*", [events / "part-3.parquet", events]):
        for query in ({}, {"where": "id = 5555"}, {"order_by": "noise DESC", "limit": 5}):
            through = lakesift.scan(source, filesystem=filesystem, **query)
            assert pl.DataFrame(through).equals(pl.DataFrame(lakesift.scan(source, **query)))


def test_partitions_and_splits_in_memory():
    memory = fsspec.filesystem("memory")
    memory.pipe({"/t/k=1/a.csv": b"n\n1\n", "/t/k=2/a.csv": b"n\n2\n", "/t/_SUCCESS": b""})
    scan = lakesift.scan("memory://t", where="k = 2", filesystem=memory)
    assert list(scan.rows()) == [{"n": 2, "k": 2}]
    [split] = pickle.loads(pickle.dumps(scan.splits(1)))
    assert split.read(filesystem=memory).count() == 1
    with pytest.raises(lakesift.InvalidArgumentError, match="must be read with one"):
        split.read()


def test_failures_name_the_file(filesystem, write, tmp_path):
    with pytest.raises(lakesift.NotFoundError, match=r"absent\.csv"):
        lakesift.scan(tmp_path / "absent.csv", filesystem=filesystem)
    path = write({"n": range(100_000)})
    scan = lakesift.scan(path, filesystem=filesystem)
    os.utime(path, (1, 1))
    with pytest.raises(lakesift.StorageError, match=r"data\.parquet: .*changed"):
        scan.to_arrow()
    with pytest.raises(lakesift.TypeMismatchError, match="fsspec or pyarrow"):
        lakesift.open(path, filesystem="s3")


def test_dropping_a_run_does_not_wait_for_the_interpreter_lock(filesystem, events):
    for _ in range(20):
        assert len(next(lakesift.scan([events] * 10, filesystem=filesystem).batches())) == 1000
