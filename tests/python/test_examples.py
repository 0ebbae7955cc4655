import subprocess
import sys

import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from programs import BUILD
from sample_logs import (
    ROOT,
    failures_by_country,
    slowest,
    slowest_failures_at_the_cart,
)

BUILT = BUILD / "examples"


def lines(*command):
    return subprocess.check_output(list(map(str, command)), text=True, timeout=60).splitlines()


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    lines(sys.executable, ROOT / "examples/make_logs.py", folder, 20_000)
    return folder


def test_scan(logs):
    assert lines(BUILT / "example_scan", logs) == slowest_failures_at_the_cart(logs)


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


def test_data_loader(logs):
    rows = len(pq.read_table(logs))
    assert lines(sys.executable, ROOT / "examples/data_loader.py", logs) == [
        f"epoch {epoch}: {rows} rows" for epoch in range(2)
    ]


def test_own_source():
    # The longest sequence below 100,000 is well known.
    assert lines(BUILT / "example_own_source") == ["10 rows", "n,steps", "77031,350"]


# test_ray.py and test_spark.py run the examples and the snippets that need their clusters.
@pytest.mark.parametrize("name", ["polars_frame.py", "duckdb_query.py"])
def test_engines(logs, name):
    assert lines(sys.executable, ROOT / "examples" / name, logs) == failures_by_country(logs)
