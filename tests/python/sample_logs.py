"""The sample data of the examples, and their answers as pyarrow finds them."""

import os
import re
import runpy
from pathlib import Path

import pyarrow.compute as pc
import pyarrow.parquet as pq

ROOT = Path(__file__).parents[2]


def run_example(name, *arguments):
    """Calls its `main` in this process, whose cluster or session it then uses."""
    runpy.run_path(str(ROOT / "examples" / name))["main"](*arguments)


def make_logs(folder):
    run_example("make_logs.py", folder, 20_000)
    return folder


def slowest(table):
    return table.sort_by([("latency_ms", "descending")])[:5].to_pylist()


def slowest_failures_at_the_cart(folder):
    failed = (pc.field("status") >= 500) & pc.match_substring(pc.field("url"), "cart")
    return [f"{r['latency_ms']} {r['url']}" for r in slowest(pq.read_table(folder).filter(failed))]


def failures_by_country(folder):
    countries = pq.read_table(folder).filter(pc.field("status") >= 500)["country"]
    return sorted(f"{r['values']} {r['counts']}" for r in countries.value_counts().to_pylist())


def snippets(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def run_snippets(page, folder, keep=lambda code: True):
    """Runs a page's Python in a folder that has the demo's data, and returns what it defined."""
    make_logs(folder / "build/demo/logs")
    chosen, names = [code for code in snippets(page, "python") if keep(code)], {}
    assert chosen
    before = os.getcwd()
    os.chdir(folder)
    try:
        for code in chosen:
            exec(compile(code, page, "exec"), names)
    finally:
        os.chdir(before)
    return names
