"""The process's one set of workers: how many there are, fork, and Ctrl-C."""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import lakesift
from programs import SANITIZED, run_python

CORES = len(os.sched_getaffinity(0))


@pytest.mark.parametrize("is_remote", [False, True])
def test_open_scans_share_their_threads(write, server, is_remote):
    path = write({"a": range(400_000)}, row_group_size=2000)
    script = """
        import os, sys, lakesift, pyarrow
        before = len(os.listdir("/proc/self/task"))
        scans = [lakesift.scan(sys.argv[1], threads=8, memory_limit="1MB") for _ in range(24)]
        runs = [scan.batches() for scan in scans]
        rows = sum(len(next(run)) for run in runs)
        print(len(os.listdir("/proc/self/task")) - before)
        print(rows + sum(len(batch) for run in runs for batch in run))
    """
    added, rows = run_python(script, f"{server.url}/{path.name}" if is_remote else path).split()
    assert int(rows) == 24 * 400_000
    assert 0 < int(added) <= CORES + 4


@pytest.mark.skipif(SANITIZED, reason="the sanitizers do not let a child start threads")
def test_a_child_starts_its_own_workers_while_the_parents_are_busy(events):
    script = """
        import os, sys, threading, warnings, lakesift
        warnings.simplefilter("ignore")
        table = lakesift.open(sys.argv[1])
        count = lambda: table.scan(where="noise > 10", order_by="token", limit=5000).count()
        busy = threading.Thread(target=lambda: [count() for _ in range(200)])
        busy.start()
        for _ in range(20):
            if (child := os.fork()) == 0:
                os._exit(lakesift.scan(sys.argv[1], where="noise >= 0").count() != 16_000)
            assert os.waitpid(child, 0)[1] == 0
        busy.join()
    """
    run_python(script, events)


@pytest.mark.skipif(SANITIZED, reason="the sanitizers do not let a child start threads")
def test_a_child_can_use_a_table_whose_schema_its_parent_is_still_reading(write, server):
    write({"n": [1, 2]}, "bucket/t/0.parquet")
    # The first request for the file is never answered.
    server.fault = lambda handler, number: number == 1 and handler.stall()
    script = """
        import os, signal, sys, threading, time, warnings, lakesift
        warnings.simplefilter("ignore")
        options = {"endpoint": sys.argv[1], "anonymous": True}
        table = lakesift.open("s3://bucket/t/*.parquet", storage_options=options)
        threading.Thread(target=table.count, daemon=True).start()
        time.sleep(0.2)
        if (child := os.fork()) == 0:
            signal.alarm(20)
            os._exit(table.count() != 2)
        os._exit(os.waitpid(child, 0)[1] != 0)
    """
    run_python(script, server.url)


@pytest.mark.skipif(SANITIZED, reason="the sanitizers do not let a child start threads")
def test_a_child_forked_during_the_first_scan_inherits_no_lock(save):
    # Each parent is a child itself, so that its scan is the first of its process.
    script = """
        import os, signal, sys, threading, time, warnings
        from lakesift import scan
        warnings.simplefilter("ignore")
        count = lambda: scan(sys.argv[1], where="contains(b, 'x')").count()

        def in_child(work):
            if (child := os.fork()) == 0:
                signal.alarm(20)
                os._exit(not work())
            return os.waitpid(child, 0)[1] == 0

        def fork_after(seconds):
            threading.Thread(target=count).start()
            time.sleep(seconds)
            return in_child(lambda: count() == 1)

        print(all(in_child(lambda: fork_after(step * 20e-6)) for step in range(150)))
    """
    assert run_python(script, save("a,b\n1,x\n2,y\n", "rows.csv").parent).strip() == "True"


def long_jobs(write, save):
    """Each makes work that takes many seconds."""
    numbers = np.random.default_rng(0).integers(0, 1 << 30, 200_000)

    def union():
        path = write({f"c{i}": range(200) for i in range(200)}, row_group_size=20)
        return lambda: lakesift.open([path] * 100_000, union_by_name=True).schema

    def long_filter(path):
        chain = " AND ".join(f"s NOT LIKE '{x}%'" for x in numbers[:8000])
        return lakesift.scan([path] * 20, where=chain, types={"s": "string"}).count

    def sort():
        path = write({"a": numbers})
        return lambda: next(
            lakesift.scan([path] * 5000, order_by="a", memory_limit="64MB").batches()
        )

    def planning():
        path = write({"a": numbers})
        where = " OR ".join(f"(a > {x} AND a < {x + 2})" for x in [*numbers] * 3)
        return lambda: lakesift.scan(path, where=where).count()

    def lonely_pipe():
        path = save("", "pipe.csv")
        path.unlink()
        os.mkfifo(path)
        return lambda: lakesift.scan(pa.table({"a": [1]})).write(path)

    return {
        "opening": union,
        "planning": planning,
        "a pipe without a reader": lonely_pipe,
        "filter": lambda: long_filter(write({"s": pa.array(numbers).cast("string")})),
        "filter of text": lambda: long_filter(save("\n".join(["s", *map(str, numbers)]))),
        "sort": sort,
    }


@pytest.mark.skipif(SANITIZED, reason="a step of work takes many times as long")
@pytest.mark.parametrize("name", long_jobs(None, None))
def test_ctrl_c_is_answered_without_finishing_the_work(write, save, name):
    work, sent = long_jobs(write, save)[name](), []

    def interrupt():
        sent.append(time.process_time())
        os.kill(os.getpid(), signal.SIGINT)

    timer = threading.Timer(0.5, interrupt)
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            work()
    finally:
        timer.cancel()
    # In CPU time, which a busy machine does not stretch.
    assert time.process_time() - sent[0] < 0.5 * CORES


def test_threads_that_a_burst_started_end_under_a_light_load(write, tmp_path):
    for number in range(32):
        write({"n": [number]}, f"t/{number}.parquet")
    script = """
        import os, sys, time, lakesift
        from fsspec.implementations.local import LocalFileSystem

        class Slow(LocalFileSystem):
            pause = 0.2

            def _open(self, *arguments, **options):
                time.sleep(Slow.pause)
                return super()._open(*arguments, **options)

        threads = lambda: len(os.listdir("/proc/self/task"))
        count = lambda name: lakesift.scan(name, where="n >= 0", filesystem=Slow()).count()
        count(f"{sys.argv[1]}/0.parquet")
        before = threads()
        assert count(sys.argv[1]) == 32 and threads() > before + 8
        Slow.pause, end = 0, time.monotonic() + 30
        while threads() > before + 4:
            assert time.monotonic() < end
            count([f"{sys.argv[1]}/{number}.parquet" for number in (0, 1)])
    """
    run_python(script, tmp_path / "t")


@pytest.mark.skipif(SANITIZED, reason="it forks while threads run")
def test_a_short_soak():
    here = Path(__file__).parent
    paths = {"PYTHONPATH": str(here.parents[1] / "bench")}
    subprocess.run([sys.executable, here / "soak.py", "5"], env=os.environ | paths, check=True)
