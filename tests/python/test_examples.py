import subprocess
import sys
from pathlib import Path

import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

ROOT = Path(__file__).parents[2]
BUILT = ROOT / "build/dev/examples"


def lines(*command):
    return subprocess.check_output(list(map(str, command)), text=True, timeout=60).splitlines()


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    lines(sys.executable, ROOT / "examples/make_logs.py", folder, 20_000)
    return folder


def slowest(table):
    return table.sort_by([("latency_ms", "descending")])[:5].to_pylist()


def test_scan(logs):
    failed = (pc.field("status") >= 500) & pc.match_substring(pc.field("url"), "cart")
    expected = slowest(pq.read_table(logs).filter(failed))
    assert lines(BUILT / "example_scan", logs) == [
        f"{r['latency_ms']} {r['url']}" for r in expected
    ]


def test_deferred_columns(logs):
    assert lines(BUILT / "example_deferred_columns", logs) == [
        r["url"] for r in slowest(pq.read_table(logs))
    ]


@pytest.mark.parametrize(
    "program",
    [[BUILT / "example_hybrid_scan"], [sys.executable, ROOT / "examples/hybrid_scan.py"]],
    ids=["c++", "python"],
)
def test_hybrid_scan(logs, program):
    count = len(pq.read_table(logs / "day-1.parquet").filter(pc.field("status") == 503))
    assert lines(*program, logs / "day-1.parquet", "status = 503") == [f"{count} rows of 5 columns"]


def test_own_source():
    # The longest sequence below 100,000 is well known.
    assert lines(BUILT / "example_own_source") == ["10 rows", "n,steps", "77031,350"]
