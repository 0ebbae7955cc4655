import os
import pickle
import subprocess
import sys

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


@pytest.mark.parametrize("pattern", ["x[1].csv", "x[0-9].csv", "*/", "**/*.csv"])
def test_globs_and_links_give_the_files_that_they_do_on_a_disk(filesystem, tmp_path, pattern):
    (tmp_path / "inner").mkdir()
    (tmp_path / "link").symlink_to("inner")
    for name in ("x[1].csv", "x1.csv", "inner/y.csv", "inner/_hidden.csv"):
        (tmp_path / name).write_text("n\n1\n")
    source = f"{tmp_path}/{pattern}"
    assert lakesift.open(source, filesystem=filesystem).files == lakesift.open(source).files


def test_the_interpreter_exits_with_a_run_under_way(events):
    program = (
        "import sys, fsspec, lakesift\n"
        "run = lakesift.scan(sys.argv[1:], filesystem=fsspec.filesystem('file')).batches()\n"
        "next(run)"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, *[events] * 30], capture_output=True, timeout=60
    )
    assert (done.returncode, done.stderr) == (0, b"")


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
