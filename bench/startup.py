"""Times `lakesift --version` plus a small scan against only importing each peer.

usage: startup.py [--rounds N] [COMMAND...]

Each COMMAND is a lakesift executable; by default, the checkout's native and Python ones. All are
run in turns, so that the ratios hold on a machine whose speed drifts.
"""

import argparse
import importlib.util
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PEERS = ["duckdb", "polars", "pyarrow.parquet", "datafusion"]


def milliseconds(commands: list[list[str]]) -> float:
    start = time.perf_counter()
    for command in commands:
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return 1000 * (time.perf_counter() - start)


def medians(jobs: dict[str, list[list[str]]], rounds: int) -> dict[str, float]:
    # The first round fills the page cache and Python's cache of compiled modules.
    times = [{name: milliseconds(job) for name, job in jobs.items()} for _ in range(rounds + 1)]
    return {name: statistics.median(row[name] for row in times[1:]) for name in jobs}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=21)
    own = [ROOT / "build/dev/lakesift", ROOT / "build/venv/bin/lakesift"]
    parser.add_argument("commands", nargs="*", default=[str(path) for path in own])
    arguments = parser.parse_args()

    peers = {
        f"import {peer}": [[sys.executable, "-c", f"import {peer}"]]
        for peer in PEERS
        if importlib.util.find_spec(peer)
    }
    with tempfile.TemporaryDirectory() as logs:
        subprocess.check_call([sys.executable, ROOT / "examples/make_logs.py", logs, "10000"])
        scan = ["scan", logs, "-c", "ts,url", "-w", "status = 503"]
        ours = {path: [[path, "--version"], [path, *scan]] for path in arguments.commands}
        times = medians(ours | peers, arguments.rounds)

    quickest = min(times[name] for name in peers)
    print(f"{'ms':>7}  {'ratio':>5}  (to the quickest import)")
    for name, taken in times.items():
        print(f"{taken:7.1f}  {taken / quickest:5.2f}  {name}")


if __name__ == "__main__":
    main()
