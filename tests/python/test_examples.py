import re
import shlex
import subprocess
import sys

import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from programs import BUILD
from sample_logs import (
    ROOT,
    failures_by_country,
    make_logs,
    run_snippets,
    slowest,
    slowest_failures_at_the_cart,
    snippets,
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


def test_the_python_of_the_readme(tmp_path):
    names = run_snippets("README.md", tmp_path)
    failed = pq.read_table(tmp_path / "build/demo/logs").filter(pc.field("status") >= 500)
    assert names["table"].to_pydict() == failed.select(["ts", "url"]).to_pydict()


def test_the_commands_of_the_readme(tmp_path):
    make_logs(tmp_path / "build/demo/logs")
    commands = [line for code in snippets("README.md", "sh") for line in code.splitlines()]
    ours = [
        shlex.split(command, comments=True)
        for command in commands
        if command.startswith("lakesift ")
    ]
    assert ours
    for _, *words in ours:
        shown = subprocess.check_output([sys.executable, "-m", "lakesift", *words], cwd=tmp_path)
        assert len(shown.splitlines()) > 2, words


@pytest.mark.parametrize("page", ["python.md", "cache.md", "splits.md", "engines.md"])
def test_the_python_of_the_docs(page, tmp_path, capsys):
    run_snippets(
        f"docs/{page}", tmp_path, lambda code: not re.search(r"lakesift\.(ray|spark)", code)
    )
    assert capsys.readouterr().out
