"""These tests install lakesift outside the checkout. `./dev packages` builds what they need."""

import os
import subprocess
import sys
from pathlib import Path

import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture
def run(tmp_path):
    """Runs a command in the test's folder, where nothing of the checkout can be imported."""

    def run(*command, status=0, **variables):
        env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        env |= {name: str(value) for name, value in variables.items()}
        result = subprocess.run(
            list(map(str, command)), cwd=tmp_path, env=env, capture_output=True, text=True
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result.stderr if status else result.stdout

    return run


@pytest.fixture(scope="session")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    subprocess.check_call([sys.executable, ROOT / "examples/make_logs.py", folder, "20000"])
    return folder


@pytest.fixture(scope="session")
def slowest(logs):
    """The main job's answer: the five slowest failures at the cart, as pyarrow finds them."""
    failed = (pc.field("status") >= 500) & pc.match_substring(pc.field("url"), "cart")
    rows = pq.read_table(logs).filter(failed).sort_by([("latency_ms", "descending")])[:5]
    return [f"{row['latency_ms']},{row['url']}" for row in rows.to_pylist()]


@pytest.fixture
def check_command(run, logs, slowest):
    def check(command):
        assert run(command, "--version").startswith("lakesift 0.")
        query = ["-w", "status >= 500 AND url LIKE '%cart%'", "-s", "latency_ms DESC", "-n", 5]
        shown = run(command, "scan", logs, "-c", "latency_ms,url", *query)
        assert shown.splitlines() == ["latency_ms,url", *slowest]

    return check
