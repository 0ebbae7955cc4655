"""What a cache spares, what it holds, and when it must not be believed."""

import os
import pickle
import random
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import duckdb
import fastavro
import pyarrow as pa
import pyarrow.csv
import pyarrow.orc
import pyarrow.parquet as pq
import pytest

import lakesift
from programs import SANITIZED, run_python

ROWS = 60_000
NAMES = ["rows.parquet", "rows.orc", "rows.csv", "rows.csv.gz", "rows.jsonl", "rows.avro"]


def sample(seed=0):
    rng = random.Random(seed)
    return pa.table(
        {
            "id": range(ROWS),
            "key": [rng.randrange(1000) for _ in range(ROWS)],
            "token": [f"t{rng.getrandbits(64):016x}" for _ in range(ROWS)],
        }
    )


@pytest.fixture(scope="module")
def settled(tmp_path_factory):
    """Files that are old enough for tables to share what they cache."""
    folder, rows = tmp_path_factory.mktemp("settled"), sample()
    for name in ("rows", "replaced"):
        pq.write_table(
            rows,
            folder / f"{name}.parquet",
            row_group_size=20_000,
            write_page_index=True,
            max_rows_per_page=2000,
            bloom_filter_options={"token": {"ndv": 20_000}},
        )
    pyarrow.orc.write_table(rows, folder / "rows.orc", compression="zstd", bloom_filter_columns=[3])
    pyarrow.csv.write_csv(rows, folder / "rows.csv")
    for name in ("rows.csv.gz", "rows.jsonl"):
        lakesift.scan(rows).write(folder / name)
    types = {"id": "long", "key": "long", "token": "string"}
    fields = [{"name": name, "type": kind} for name, kind in types.items()]
    with (folder / "rows.avro").open("wb") as out:
        schema = {"type": "record", "name": "row", "fields": fields}
        fastavro.writer(out, schema, rows.to_pylist(), codec="deflate")
    (folder / "same-size.csv").write_text("n\n1\n")
    (folder / "nulls.csv").write_text("a;b\nx,y;1\nx;2\n")
    time.sleep(2.1)
    return folder


def cost_of(scan):
    scan.to_arrow()
    metrics = scan.metrics
    return metrics.bytes_read + metrics.bytes_decompressed + metrics.cache_misses


@pytest.mark.parametrize("name", NAMES)
def test_after_a_preload_no_query_reads(settled, name):
    cache, rows = lakesift.Cache("100MB"), sample()
    lakesift.open(settled / name, cache=cache).preload()
    misses = cache.stats().misses
    token = rows["token"][777].as_py()
    for query in ({}, {"where": f"token = '{token}'"}, {"order_by": "key, id", "limit": 5}):
        scan = lakesift.scan(settled / name, **query, cache=cache)
        assert scan.to_arrow() == lakesift.scan(settled / name, **query).to_arrow()
        assert cost_of(scan) == 0 < scan.metrics.cache_hits
    taken = lakesift.open(settled / name, cache=cache).take([59_999, 3])
    assert taken.to_pylist() == rows.take([59_999, 3]).to_pylist()
    assert cache.stats().misses == misses


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("where", ["key = 7", "id BETWEEN 30000 AND 30100", "token = 'tf'"])
def test_a_query_that_is_repeated_reads_nothing(settled, name, where):
    scan = lakesift.open(settled / name, cache=lakesift.Cache()).scan(["token"], where)
    assert cost_of(scan) > 0
    assert cost_of(scan) == 0


def test_without_a_cache_nothing_is_kept(settled):
    scan = lakesift.open(settled / "rows.parquet").scan(where="key = 7")
    assert cost_of(scan) == cost_of(scan) > 0 == scan.metrics.cache_hits
    assert "cache" not in scan.explain(analyze=True).partition("Run")[2]
    with pytest.raises(lakesift.InvalidArgumentError, match="preload needs a cache"):
        lakesift.open(settled / "rows.parquet").preload()


def test_a_preload_of_some_columns_and_rows(settled):
    table = lakesift.open(settled / "rows.parquet", cache=lakesift.Cache())
    table.preload(["token"], "id < ?", params=[20_000])
    assert cost_of(table.scan(["token"], "id < 20000")) == 0
    assert cost_of(table.scan(["key"], "id < 20000")) > 0
    assert cost_of(table.scan(["token"], "id >= 40000")) > 0


def test_explain_and_the_statistics_show_hits(settled):
    cache = lakesift.Cache()
    table = lakesift.open(settled / "rows.parquet", cache=cache)
    table.preload()
    before = cache.stats()
    assert " 6 hits, 0 misses\n" in table.scan(["id", "key"]).explain(analyze=True)
    assert (cache.stats().hits - before.hits, cache.stats().evictions) == (6, 0)
    assert 0 < before.bytes < sample().nbytes


def test_a_hit_opens_no_file(settled):
    table = lakesift.open(settled / "rows.parquet", cache=lakesift.Cache())
    table.preload()
    for _ in table.scan(batch_rows=100).batches():
        links = (os.path.realpath(f"/proc/self/fd/{fd}") for fd in os.listdir("/proc/self/fd"))
        assert str(settled / "rows.parquet") not in links
        break


def test_a_field_is_served_by_its_struct(events):
    table = lakesift.open(events, cache=lakesift.Cache())
    table.preload()
    scan = table.scan(["place.name"], "place.x = 77", pruning=False)
    assert cost_of(scan) == 0
    assert scan.to_arrow()[0].to_pylist() == ["place 77"]


def test_threads_that_miss_together_load_once(settled):
    alone = lakesift.open(settled / "rows.parquet").scan()
    alone.to_arrow()
    table = lakesift.open(settled / "rows.parquet", cache=lakesift.Cache())
    barrier = threading.Barrier(8)

    def decompressed(_):
        scan = table.scan()
        barrier.wait()
        scan.to_arrow()
        return scan.metrics.bytes_decompressed

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(decompressed, range(8))) == alone.metrics.bytes_decompressed


def test_a_large_scan_leaves_what_is_hot_until_it_is_hot_itself(write):
    cache = lakesift.Cache("2MB")
    hot = lakesift.open(write(sample(1), "hot.parquet"), cache=cache).scan()
    large = lakesift.open(write(sample(2), "other.parquet"), cache=cache).scan()
    assert cost_of(hot) > 0 == cost_of(hot)
    assert cost_of(large) > 0 == cost_of(hot)
    assert 0 in [cost_of(large) for _ in range(12)]
    assert cache.stats().evictions > 0
    assert cache.stats().bytes <= 2e6


def test_a_cycle_that_does_not_fit_keeps_a_part(write):
    cache = lakesift.Cache("1MB")
    scan = lakesift.open(write(sample(), row_group_size=2000), cache=cache).scan()
    whole, *_, part = (cost_of(scan) for _ in range(5))
    evictions = cache.stats().evictions
    assert [cost_of(scan) for _ in range(5)] == [part] * 5
    assert part < 0.7 * whole
    assert cache.stats().evictions == evictions


def test_a_preload_displaces_and_stops_when_full(write):
    cache = lakesift.Cache("2MB")
    lakesift.open(write(sample(1), "old.parquet"), cache=cache).preload()
    table = lakesift.open(write(sample(2), "new.parquet"), cache=cache)
    table.preload()
    assert cost_of(table.scan()) == 0
    misses = cache.stats().misses
    lakesift.open([write(sample(i), f"{i}.parquet") for i in range(3)], cache=cache).preload()
    assert cache.stats().misses > misses
    assert 1e6 < cache.stats().bytes <= 2e6


def test_batches_and_runs_outlive_clear_and_the_cache(settled):
    cache = lakesift.Cache()
    table = lakesift.open(settled / "rows.parquet", cache=cache)
    table.preload()
    run = table.scan(batch_rows=15_000).batches()
    batches = [next(run)]
    cache.clear()
    assert cache.stats().bytes == 0
    batches += run
    del cache, table, run
    lakesift.scan(settled / "rows.csv").to_arrow()
    assert pa.Table.from_batches(batches) == sample()


def rewrite_unnoticed(path, content):
    """In place, at the same size, and with the same modification time."""
    before = path.stat()
    assert len(content) == before.st_size
    with path.open("r+b") as file:
        file.write(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_a_rewritten_file_is_never_stale_to_a_new_table(settled):
    cache, path = lakesift.Cache(), settled / "same-size.csv"
    old = lakesift.open(path, cache=cache)
    assert list(old.scan().rows()) == [{"n": 1}]
    for turn in range(300):
        rewrite_unnoticed(path, b"n\n%d\n" % (turn % 8 + 2))
        assert list(lakesift.scan(path, cache=cache).rows()) == [{"n": turn % 8 + 2}]
    with pytest.raises(lakesift.StorageError, match="changed after the table was opened"):
        old.scan().to_arrow()


def test_a_file_that_is_replaced_or_removed(settled):
    cache, path = lakesift.Cache(), settled / "replaced.parquet"
    old = lakesift.open(path, cache=cache)
    old.preload()
    pq.write_table(pa.table({"id": [5]}), settled / "next")
    shutil.move(settled / "next", path)
    assert list(lakesift.scan(path, cache=cache).rows()) == [{"id": 5}]
    path.unlink()
    with pytest.raises(lakesift.NotFoundError):
        old.scan().to_arrow()


def test_tables_with_other_options_do_not_share_values(settled):
    cache, path = lakesift.Cache(), settled / "nulls.csv"
    for options in 2 * (
        {"null_values": ["x,y"]},
        {"null_values": ["x", "y"]},
        {"types": {"b": pa.string()}},
        {"skip_rows": 1, "header": True},
        {},
    ):
        expected = lakesift.scan(path, delimiter=";", **options).to_arrow()
        assert lakesift.scan(path, delimiter=";", cache=cache, **options).to_arrow() == expected
    assert cache.stats().hits > 0


def test_corrupt_records_are_reported_every_time(save):
    lines = [f"{i},{i}" for i in range(300_000)]
    lines[250_000] = "250000,oops"
    table = lakesift.open(save("a,b\n" + "\n".join(lines)), cache=lakesift.Cache())
    table.preload()
    for limit in (None, "8MB", None):
        seen = []
        assert len(table.scan(on_corrupt=seen.append, memory_limit=limit).to_arrow()) == 299_999
        assert [(record.line, record.text) for record in seen] == [(250_002, "250000,oops")]
        assert table.scan(["a"], memory_limit=limit).to_arrow()[0].to_pylist() == [*range(300_000)]
        with pytest.raises(lakesift.BadDataError, match=r"250,?002"):
            table.scan(memory_limit=limit).to_arrow()


def test_a_text_is_read_right_where_a_preload_and_scans_cut_it_differently(save):
    path = save("a,b\n" + "".join(f"{i},{-i}\n" for i in range(400_000)))
    expected = lakesift.scan(path).to_arrow()
    table = lakesift.open(path, cache=lakesift.Cache())
    for limit in (None, "100MB", "4MB"):
        table.preload(["a"], memory_limit=limit)
        assert table.scan(limit=200_000).to_arrow() == expected[:200_000]
        assert table.take([399_999, 5]) == expected.take([399_999, 5])
        assert table.scan().to_arrow() == expected


def test_a_damaged_page_fails_only_the_scans_that_want_it(write):
    options = {"max_rows_per_page": 100, "use_dictionary": False, "write_page_index": True}
    path = write({"n": range(1000)}, compression="none", write_page_checksum=True, **options)
    content = path.read_bytes()
    middle = content.index((555).to_bytes(8, "little"))
    path.write_bytes(content[:middle] + b"\xff" + content[middle + 1 :])
    table = lakesift.open(path, verify_checksums=True, cache=lakesift.Cache())
    for _ in range(2):
        assert table.take([3, 999])["n"].to_pylist() == [3, 999]
        with pytest.raises(lakesift.BadDataError, match="column n"):
            table.take([555])


def test_values_at_the_ends_of_their_types(write):
    columns = {
        "i8": pa.array([-128, None, 127], pa.int8()),
        "i64": pa.array([-(2**63), 0, 2**63 - 1]),
        "u64": pa.array([0, 2**63, 2**64 - 1], pa.uint64()),
        "high": pa.array([2**64 - 3, 2**64 - 2, 2**64 - 1], pa.uint64()),
        "same": pa.array([7, 7, None]),
        "near": pa.array([Decimal(-(2**63)), Decimal(0), Decimal(2**63 - 1)], pa.decimal128(38, 0)),
        "far": pa.array([Decimal(-(2**63) - 1), None, Decimal(2**63)], pa.decimal128(38, 0)),
    }
    table = lakesift.open(write(columns), cache=lakesift.Cache())
    table.preload()
    assert table.scan().to_arrow() == pa.table(columns)
    for name, values in pa.table(columns).to_pydict().items():
        for bound in (v + step for v in values if v is not None for step in (-1, 0, 1)):
            for op, holds in {"<": bound.__gt__, "=": bound.__eq__, ">=": bound.__le__}.items():
                scan = table.scan([name], f"{name} {op} {bound}", pruning=False)
                expected = [v for v in values if v is not None and holds(v)]
                assert scan.to_arrow()[0].to_pylist() == expected, (name, op, bound)


def test_an_ordered_dictionary_keeps_its_entries(write):
    sizes = pa.DictionaryArray.from_arrays([2, 0, 2], ["small", "medium", "large"], ordered=True)
    path = write({"size": sizes})
    table = lakesift.open(path, cache=lakesift.Cache())
    table.preload()
    assert table.scan().to_arrow() == lakesift.scan(path).to_arrow()


def test_look_ups_do_not_multiply_a_large_dictionary(write):
    names = pa.array([f"name {i % 20_000}" for i in range(200_000)]).dictionary_encode()
    path = write({"name": names}, write_page_index=True, max_rows_per_page=5000)
    cache = lakesift.Cache()
    table = lakesift.open(path, cache=cache)
    for row in range(0, len(names), 8000):
        assert table.take([row])[0].to_pylist() == [names[row].as_py()]
    assert cache.stats().bytes < names.nbytes


def test_a_large_avro_header_is_charged(tmp_path):
    kind = {"type": "enum", "name": "e", "symbols": [f"s{i}" for i in range(20_000)]}
    with (tmp_path / "a.avro").open("wb") as out:
        schema = {"type": "record", "name": "row", "fields": [{"name": "e", "type": kind}]}
        fastavro.writer(out, schema, [{"e": "s1"}])
    cache = lakesift.Cache()
    assert lakesift.scan(tmp_path, cache=cache).count() == 1
    assert cache.stats().bytes > 32 * 20_000


def test_adapters_splits_and_pickles(settled):
    cache, path = lakesift.Cache(), settled / "rows.parquet"
    lakesift.open(path, cache=cache).preload()
    assert pickle.loads(pickle.dumps(cache)) is cache
    for split in pickle.loads(pickle.dumps(lakesift.scan(path, cache=cache).splits(1))):
        assert cost_of(split.read(cache=cache)) == 0 < cost_of(split.read())
    hits = cache.stats().hits
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        relation = lakesift.duckdb.read_lakesift(path, connection, cache=cache)
        assert relation.max("id").fetchall() == [(ROWS - 1,)]
    assert cache.stats().hits > hits


def test_what_is_no_file_is_left_alone():
    cache = lakesift.Cache()
    table = lakesift.open(sample().to_reader(), cache=cache)
    table.preload()
    assert table.scan().to_arrow() == sample()
    assert cache.stats().bytes == 0


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: lakesift.Cache("big"), ValueError, "'big' is not a size"),
        (lambda: lakesift.Cache(-1), ValueError, "size must be at least 0"),
        (lambda: lakesift.Cache(directory=5), TypeError, "directory must be a path"),
        (lambda: lakesift.Cache(directory=__file__), OSError, "the cache directory .*cannot make"),
        (lambda: lakesift.open("x", cache="2GB"), TypeError, "must be a lakesift.Cache"),
    ],
)
def test_bad_arguments(make, error, message):
    with pytest.raises(error, match=message):
        make()


@pytest.mark.skipif(SANITIZED, reason="the sanitizers do not let a child start threads")
def test_a_child_forked_amid_scans_uses_its_parents_cache(settled):
    script = """
        import os, signal, sys, threading, warnings, lakesift
        warnings.simplefilter("ignore")
        table = lakesift.open(sys.argv[1], cache=lakesift.Cache())
        table.preload()
        busy_cache = lakesift.Cache("1MB")
        busy = lakesift.open(sys.argv[1], cache=busy_cache)
        expected, done = busy.scan(where="key = 7").count(), threading.Event()

        def churn():
            while not done.is_set():
                busy.scan(where="key = 7").count()
                busy_cache.clear()

        def child_succeeds():
            if (child := os.fork()) == 0:
                signal.alarm(20)
                scan = table.scan(where="key = 7")
                counts = {scan.count(), busy.scan(where="key = 7").count()}
                os._exit(counts != {expected} or scan.metrics.bytes_read > 0)
            return os.waitpid(child, 0)[1] == 0

        threads = [threading.Thread(target=churn) for _ in range(2)]
        for thread in threads:
            thread.start()
        print(all(child_succeeds() for _ in range(100)))
        done.set()
    """
    assert run_python(script, settled / "rows.parquet").strip() == "True"


@pytest.mark.skipif(SANITIZED, reason="the sanitizers take memory of their own")
@pytest.mark.parametrize("extension", ["parquet", "csv"])
def test_the_process_stays_within_the_cache_and_the_limit(tmp_path, extension):
    lakesift.scan(sample()).write(tmp_path / f"0.{extension}")
    for copy in range(1, 100):
        shutil.copy(tmp_path / f"0.{extension}", tmp_path / f"{copy}.{extension}")
    script = """
        import re, sys, lakesift, pyarrow
        def megabytes(name):
            return int(re.search(name + r":\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1000
        cache = lakesift.Cache("48MB")
        table = lakesift.open(sys.argv[1], cache=cache)
        table.take([0])
        open("/proc/self/clear_refs", "w").write("5")
        before = megabytes("VmRSS")
        for first in range(0, 100, 20):
            lakesift.open(table.files[first:], cache=cache).preload(memory_limit="32MB")
            for batch in table.scan(memory_limit="32MB").batches():
                pass
        print(cache.stats().bytes / 1e6, megabytes("VmHWM") - before)
    """
    held, grown = map(float, run_python(script, tmp_path).split())
    assert 40 < held <= 48
    assert grown < 48 + 32
