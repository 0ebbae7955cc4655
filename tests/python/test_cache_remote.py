"""Remote files through a cache, and its directory."""

import fcntl
import os
import random
import shutil
import signal
import stat
import subprocess
import time

import pyarrow as pa
import pytest

import lakesift
from programs import run_python
from test_cli import NATIVE, run


def rows(seed=0):
    rng = random.Random(seed)
    return pa.table({"id": range(200_000), "noise": [rng.getrandbits(63) for _ in range(200_000)]})


@pytest.fixture
def lake(server, write):
    """The storage options for s3://lake/t, of two files."""
    for part in (0, 1):
        write(rows(part), f"lake/t/{part}.parquet", use_dictionary=False, compression="none")
    return {"endpoint": server.url, "anonymous": True}


@pytest.fixture
def expected():
    return pa.concat_tables([rows(0), rows(1)])


def read(options, directory, directory_size="1GB"):
    cache = lakesift.Cache(0, directory, directory_size)
    return lakesift.scan("s3://lake/t", storage_options=options, cache=cache).to_arrow()


def take_file_bytes(server):
    sent = sum(r.body_bytes for r in server.requests if "list-type" not in r.target)
    server.forget()
    return sent


def entries(directory):
    return sorted(path for path in directory.rglob("*-*") if path.is_file())


def room(directory):
    return sum(path.stat().st_blocks * 512 for path in directory.rglob("*") if path.is_file())


def command(server, directory, *more):
    storage = [f"--storage-option={o}" for o in (f"endpoint={server.url}", "anonymous=true")]
    return ["scan", "s3://lake/t", "-w", "noise < 1e16", *storage, "--cache-dir", directory, *more]


def test_a_second_command_fetches_only_the_listing_and_the_versions(server, lake, tmp_path):
    first = run(*command(server, tmp_path / "cache"))
    assert (first.returncode, first.stderr) == (0, "")
    assert take_file_bytes(server) > 6e6
    assert run(*command(server, tmp_path / "cache")).stdout == first.stdout
    asked = [r for r in server.requests if "list-type" not in r.target]
    assert [("if-none-match" in r.headers, r.body_bytes) for r in asked] == [(True, 0)] * 2


def test_text_is_kept_too(server, save, tmp_path):
    save("n\n" + "1234567\n" * 100_000)
    for most in (1e6, 0):
        cache = lakesift.Cache(0, tmp_path / "cache")
        assert lakesift.scan(f"{server.url}/data.csv", cache=cache).count() == 100_000
        assert take_file_bytes(server) <= most


def test_an_open_table_asks_nothing_and_a_new_one_only_for_access(server, lake, expected):
    cache = lakesift.Cache()
    table = lakesift.open("s3://lake/t", storage_options=lake, cache=cache)
    table.preload()
    server.forget()
    assert table.scan().to_arrow() == expected
    assert server.requests == []
    assert lakesift.scan("s3://lake/t", storage_options=lake, cache=cache).to_arrow() == expected
    assert take_file_bytes(server) == 0
    server.fault = lambda handler, _: ".parquet" in handler.path and handler.refuse(403)
    with pytest.raises(lakesift.StorageError, match="403"):
        lakesift.scan("s3://lake/t", storage_options=lake, cache=cache).to_arrow()


@pytest.mark.parametrize("size", [0, "100MB"])
def test_a_new_version_is_a_miss(lake, write, tmp_path, size):
    cache = lakesift.Cache(size, tmp_path / "cache")
    for seed in (0, 5, 6):
        write(rows(seed), "lake/t/0.parquet", use_dictionary=False, compression="none")
        scan = lakesift.scan("s3://lake/t/0.parquet", storage_options=lake, cache=cache)
        assert scan.to_arrow() == rows(seed)


@pytest.mark.parametrize(
    "tag", [lambda s: "", lambda s: 'W/"weak"', lambda s: f'"{int(s.st_mtime):x}-{s.st_size:x}"']
)
def test_a_tag_that_may_outlast_a_rewrite_is_not_believed(server, save, tmp_path, tag):
    server.fault = lambda handler, _: handler.answer_with(etag=tag)
    cache, now = lakesift.Cache(directory=tmp_path / "cache"), time.time() + 60
    for n in range(3):
        os.utime(save(f"n\n{n}\n"), (now, now))
        assert list(lakesift.scan(f"{server.url}/data.csv", cache=cache).rows()) == [{"n": n}]


@pytest.mark.filterwarnings("ignore::lakesift.ScanWarning")
def test_a_file_without_a_version_is_not_cached(server, save):
    def without_version(handler, _):
        return handler.refuse(200, (server.root / handler.path[1:]).read_bytes())

    server.fault = without_version
    for name in ("first.csv", "second.csv"):
        save("a,b\n" + "1,1\n" * 100_000, name)
    urls = [f"{server.url}/first.csv", f"{server.url}/second.csv"]
    table = lakesift.open(urls, cache=lakesift.Cache())
    table.scan(["a"]).to_arrow()
    save("a,b\n" + "2,2\n" * 100_000, "second.csv")
    assert table.scan(where="a <> b").count() == 0


def test_hits_on_one_table_do_not_make_another_open_its_files_in_turn(server, write):
    cache = lakesift.Cache()
    for part in range(12):
        path = write({"n": [part]}, f"lake/t/{part:02}.parquet")
    options = {"endpoint": server.url, "anonymous": True}
    remote = lakesift.open("s3://lake/t", storage_options=options, cache=cache)
    local = lakesift.open(path, cache=cache)
    assert [local.scan().to_arrow().num_rows for _ in range(2)] == [1, 1]
    server.latency = 0.05
    server.forget()
    assert remote.take([11])["n"].to_pylist() == [11]
    assert server.round_trips <= 4


def test_a_preload_stops_when_the_directory_is_full_too(server, write, tmp_path):
    some = rows()[:5000]
    for part in range(200):
        write(some, f"lake/t/{part}.parquet")
    options = {"endpoint": server.url, "anonymous": True}
    cache = lakesift.Cache("300KB", tmp_path / "cache", "300KB")
    table = lakesift.open("s3://lake/t", storage_options=options, cache=cache)
    table.preload()
    assert len(server.requests) < 150


def test_a_directory_that_is_deleted_is_made_again(server, lake, tmp_path):
    cache = lakesift.Cache(0, tmp_path / "cache")
    shutil.rmtree(tmp_path / "cache")
    for is_cached in (False, True):
        lakesift.scan("s3://lake/t", storage_options=lake, cache=cache).to_arrow()
        assert (take_file_bytes(server) == 0) == is_cached


def flip_a_bit(paths):
    for path in paths:
        content = bytearray(path.read_bytes())
        content[len(content) // 2] ^= 1
        path.write_bytes(content)


def rotate(paths):
    contents = [path.read_bytes() for path in paths]
    for path, content in zip(paths, contents[1:] + contents[:1], strict=True):
        path.write_bytes(content)


@pytest.mark.parametrize(
    "damage",
    [
        flip_a_bit,
        rotate,
        lambda paths: [os.truncate(path, path.stat().st_size // 2) for path in paths],
        lambda paths: [path.write_bytes(b"") for path in paths],
    ],
)
def test_a_damaged_entry_is_a_miss_and_is_mended(server, lake, expected, tmp_path, damage):
    read(lake, tmp_path / "cache")
    damage([*entries(tmp_path / "cache"), *(tmp_path / "cache").rglob("usage")])
    for is_mended in (False, True):
        server.forget()
        assert read(lake, tmp_path / "cache") == expected
        assert (take_file_bytes(server) == 0) == is_mended


def test_it_is_private_and_can_be_cleared(lake, tmp_path):
    directory = tmp_path / "cache"
    read(lake, directory)
    assert all(path.stat().st_mode & 0o077 == 0 for path in [directory, *directory.rglob("*")])
    (directory / "mine.txt").write_text("kept")
    lakesift.Cache(directory=directory).clear()
    assert (entries(directory), (directory / "mine.txt").read_text()) == ([], "kept")
    [own] = directory.glob("lakesift-*")
    own.chmod(stat.S_IRWXU | stat.S_IRWXO)
    with pytest.raises(lakesift.StorageError, match="only this user can write; remove it"):
        lakesift.Cache(directory=directory)


def test_processes_share_it_within_its_bound_although_some_are_killed(server, lake, tmp_path):
    directory, rng = tmp_path / "cache", random.Random(0)
    words = [*NATIVE, *map(str, command(server, directory, "--cache-dir-size", "2MB"))]
    expected = run(*command(server, tmp_path / "roomy")).stdout
    for _ in range(5):
        victim, *others = [
            subprocess.Popen(words, stdout=subprocess.PIPE, text=True) for _ in "abcd"
        ]
        time.sleep(rng.random() / 10)
        victim.send_signal(signal.SIGKILL)
        victim.communicate()
        assert [other.communicate()[0] for other in others] == [expected] * 3
        assert 0 < room(directory) <= 2e6


def test_a_full_disk_fails_no_scan(server, lake, tmp_path):
    script = """
        import resource, sys, lakesift
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
        options = {"endpoint": sys.argv[1], "anonymous": True}
        cache = lakesift.Cache(0, sys.argv[2])
        table = lakesift.open("s3://lake/t", storage_options=options, cache=cache)
        print(table.scan(where="noise <> 1e18").count())
    """
    assert run_python(script, server.url, tmp_path / "cache") == "400000\n"
    assert all(path.stat().st_size < 5000 for path in entries(tmp_path / "cache"))


def test_a_writer_that_has_been_stopped_holds_up_no_scan(lake, expected, tmp_path):
    read(lake, tmp_path / "cache", "1MB")
    [ledger] = (tmp_path / "cache").rglob("usage")
    with ledger.open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert read(lake, tmp_path / "cache", "1MB") == expected
