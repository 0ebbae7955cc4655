"""Keeps one process under mixed strain. usage: soak.py SECONDS

Threads query local and remote tables through a small cache, while the files are replaced, the store
fails, runs are dropped and interrupted, and children are forked. Every answer must be that of one
version of its table, or a lakesift.Error; and memory, threads and descriptors must stay flat.
"""

import contextlib
import multiprocessing
import os
import random
import shutil
import signal
import statistics
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.orc
import pyarrow.parquet as pq

import lakesift
from faulty_server import FaultyHandler
from lake_writers import DeltaWriter, IcebergWriter, delta_field, field
from object_server import ObjectServer

ROWS, VERSIONS, THREADS = 60_000, 3, 8
FILES = ["snappy.parquet", "zstd.parquet", "rows.orc", "rows.csv", "rows.jsonl"]
LAKES = ["iceberg", "delta"]
DELETED = range(0, ROWS, 100)
# By how much the last quarter's median may pass the second's.
ALLOWANCES = {"megabytes": 40, "threads": 8, "descriptors": 24}


@cache
def rows_of(version, has_deletes=False):
    ids = [i for i in range(ROWS) if not (has_deletes and i in DELETED)]
    return pa.table(
        {
            "id": ids,
            "version": [version] * len(ids),
            "noise": [(i + version) * 7919 % 10_007 for i in ids],
            "text": [f"row {i % 977} of version {version}" for i in ids],
        }
    )


def write_file(rows, path):
    if path.suffix == ".parquet":
        shape = {"row_group_size": 10_000, "max_rows_per_page": 1000, "write_page_index": True}
        pq.write_table(rows, path, compression=path.stem, **shape)
    elif path.suffix == ".jsonl":
        lakesift.scan(rows).write(path)
    else:
        (pyarrow.orc.write_table if path.suffix == ".orc" else pyarrow.csv.write_csv)(rows, path)


def write_tables(root):
    for version in range(VERSIONS):
        (root / str(version)).mkdir()
        for name in FILES:
            write_file(rows_of(version), root / str(version) / name)
    shutil.copytree(root / "0", root / "lake")
    rows = rows_of(0)
    columns = [field(i + 1, one.name, one.type) for i, one in enumerate(rows.schema)]
    iceberg = IcebergWriter(root / "lake/iceberg", columns, 3)
    iceberg.commit(file := iceberg.data(rows.to_pydict()))
    iceberg.commit(iceberg.vector(file, DELETED))
    delta = DeltaWriter(root / "lake/delta")
    fields = [delta_field(n, "string" if n == "text" else "long") for n in rows.column_names]
    delta.commit(delta.protocol("deletionVectors"), delta.metadata(fields), file := delta.add(rows))
    delta.commit(*delta.delete(file, DELETED))


def disturb(root, urls):
    """Serves the folder badly, and keeps replacing its files. It has a process of its own."""
    rng = random.Random(0)
    faults = [FaultyHandler.reset, FaultyHandler.cut_short, lambda handler: handler.refuse(503)]
    server = ObjectServer(root, 0, FaultyHandler)
    server.fault = lambda handler, _: rng.random() < 0.05 and rng.choice(faults)(handler)
    server.handle_error = lambda *_: None
    server.start()
    urls.put(server.url)
    while True:
        time.sleep(0.5)
        del server.requests[:-1000]
        name = rng.choice(FILES)
        shutil.copy(root / str(rng.randrange(VERSIONS)) / name, root / "next")
        (root / "next").replace(root / "lake" / name)


def filtered(rng, table, limits):
    least = rng.randrange(10_000)
    got = table.scan(where="noise BETWEEN ? AND ?", params=[least, least + 50], **limits).to_arrow()
    return got, lambda rows: rows.filter(pc.field("noise").isin(range(least, least + 51)))


def matched(rng, table, limits):
    part = f"w {rng.randrange(977)} o"
    got = table.scan(where="text LIKE ?", params=[f"%{part}%"], **limits).to_arrow()
    return got, lambda rows: rows.filter(pc.match_substring(rows["text"], part))


def ordered(rng, table, limits):
    limit = rng.choice([1, 50, 5000, None])
    got = table.scan(order_by="noise DESC, id", limit=limit, **limits).to_arrow()
    return got, lambda rows: rows.sort_by([("noise", "descending"), ("id", "ascending")])[:limit]


def taken(rng, table, limits):
    positions = rng.sample(range(ROWS - len(DELETED)), 20)
    return table.take(positions, **limits), lambda rows: rows.take(positions)


def summarized(rng, table, limits):
    below = rng.randrange(10, ROWS)
    scan = table.scan(where="id < ?", params=[below], **limits)
    got = scan.summarize("max(id + noise) AS most", by="version").to_arrow()

    def expect(rows):
        own = rows.filter(pc.field("id") < below)
        most = pc.max(pc.add(own["id"], own["noise"])).as_py()
        return pa.table({"version": rows["version"][:1], "most": [most]})

    return got, expect


def dropped(rng, table, limits):
    got = pa.table(next(iter(table.scan(batch_rows=100, **limits).batches())))
    return got, lambda rows: rows[: len(got)]


QUERIES = [filtered, matched, ordered, taken, summarized, dropped]


class Soak:
    def __init__(self, root, url):
        self.root = root
        self.storage = {"endpoint": url, "anonymous": True}
        self.cache = lakesift.Cache("4MB", root / "cache", "3MB")
        self.tables = {}

    def ask(self, rng):
        """Runs and checks one query, and says how it went."""
        name = rng.choice(FILES + LAKES)
        # Iceberg's files are named by their local paths.
        is_remote = name != "iceberg" and rng.random() < 0.4
        source = f"s3://lake/{name}" if is_remote else self.root / "lake" / name
        limits = {"threads": rng.choice([1, 2]), "memory_limit": rng.choice(["8MB", "200MB"])}
        query = rng.choice(QUERIES)
        try:
            table = self.tables.get(source)
            if table is None or rng.random() < 0.3:
                options = {"storage_options": self.storage} if is_remote else {}
                table = self.tables[source] = lakesift.open(source, cache=self.cache, **options)
            got, expect = query(rng, table, limits)
        except (lakesift.StorageError, lakesift.OutOfMemoryError) as error:
            self.tables.pop(source, None)
            return type(error).__name__
        expected = expect(rows_of(got["version"][0].as_py(), name in LAKES))
        assert got.cast(expected.schema) == expected, (source, query.__name__)
        return "right"

    def ask_until(self, end, seed):
        rng, outcomes = random.Random(seed), Counter()
        while time.monotonic() < end:
            outcomes[self.ask(rng)] += 1
        return outcomes

    def ask_in_a_child(self, rng):
        if (child := os.fork()) == 0:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(120)
            try:
                self.ask(rng)
            except BaseException:
                traceback.print_exc()
                os._exit(1)
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0, "a child failed or hung"
        return "forked"

    def ask_and_interrupt(self, rng):
        with contextlib.suppress(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, rng.uniform(0.001, 0.1))
            outcome = self.ask(rng)
            signal.setitimer(signal.ITIMER_REAL, 0)
            return outcome
        return "interrupted"


def usage():
    resident_pages = int(Path("/proc/self/statm").read_text().split()[1])
    return {
        "megabytes": resident_pages * os.sysconf("SC_PAGESIZE") // 10**6,
        "threads": len(list(Path("/proc/self/task").iterdir())),
        "descriptors": len(list(Path("/proc/self/fd").iterdir())),
    }


def strain(soak, seconds):
    """The outcomes of the queries, and samples of the process's usage."""
    rng, outcomes, samples = random.Random(0), Counter(), []
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    # No thread may be importing when the process forks.
    for query in QUERIES:
        query(rng, lakesift.open(soak.root / "0" / FILES[0]), {})[1](rows_of(0))
    end = time.monotonic() + seconds
    with ThreadPoolExecutor(THREADS) as pool:
        threads = [pool.submit(soak.ask_until, end, seed) for seed in range(THREADS)]
        while time.monotonic() < end:
            outcomes.update([soak.ask_in_a_child(rng), soak.ask_and_interrupt(rng)])
            rng.random()  # What the child drew has not moved this process's generator on.
            samples.append(usage())
    return sum((thread.result() for thread in threads), outcomes), samples


def main(seconds):
    warnings.simplefilter("ignore", DeprecationWarning)  # Of forking with threads.
    spawning = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as folder:
        write_tables(root := Path(folder))
        urls = spawning.Queue()
        disturber = spawning.Process(target=disturb, args=[root, urls], daemon=True)
        disturber.start()
        try:
            outcomes, samples = strain(Soak(root, urls.get(timeout=120)), seconds)
        finally:
            disturber.kill()
            disturber.join()
    print(dict(outcomes))
    assert outcomes["right"] > outcomes.total() / 2
    quarter = max(len(samples) // 4, 1)
    for name, allowance in ALLOWANCES.items():
        early, late = (
            statistics.median(sample[name] for sample in part)
            for part in (samples[: 2 * quarter][-quarter:], samples[-quarter:])
        )
        print(f"{name}: {early:.0f} in the second quarter, {late:.0f} in the last")
        # A short run is still warming up.
        assert late <= early + allowance or seconds < 60, name


if __name__ == "__main__":
    main(float(sys.argv[1]))
