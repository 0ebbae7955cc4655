"""The manual's examples print what it says they do, and its links lead somewhere.

A page's `python` and `console` blocks run in order, in a folder with the demo's data. A `text`
block straight after Python is its output, where "..." stands for anything. `py` and `sh` blocks
are not run.
"""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from sample_logs import ROOT, run_example

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(python|console)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.M | re.S)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.M)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    run_example("make_logs.py", folder := tmp_path_factory.mktemp("demo"), 300_000)
    return folder


def assert_prints(got, shown, code):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.OutputChecker().check_output(shown, got, flags), f"{code}\nprints\n{got}"


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text())], ids=lambda page: page.name
)
def test_examples(page, demo, tmp_path, monkeypatch, capsys):
    (tmp_path / "build/demo").mkdir(parents=True)
    (tmp_path / "build/demo/logs").symlink_to(demo)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {"__name__": "__main__"}
    for language, code, shown in EXAMPLE.findall(page.read_text()):
        if language == "console":
            for command, output in COMMAND.findall(code):
                result = subprocess.run(
                    ["bash", "-c", command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT
                )
                assert_prints(result.stdout.decode(), output, command)
        # test_ray.py and test_spark.py run those that need their clusters.
        elif not re.search(r"lakesift\.(ray|spark)", code):
            exec(compile(code, page.name, "exec"), names)
            assert_prints(capsys.readouterr().out, shown, code)


def anchors(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)
    headings = re.findall(r"^#+ (.*)", prose, re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
