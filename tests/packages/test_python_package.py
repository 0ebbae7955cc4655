import re
import sys
import zipfile
from pathlib import Path

import pytest

MAIN_JOB = """
import sys, lakesift
assert lakesift.__file__.startswith(sys.prefix), lakesift.__file__
scan = lakesift.scan(sys.argv[1], ["latency_ms", "url"], "status >= ? AND url LIKE ?",
                     "latency_ms DESC", 5, params=[500, "%cart%"])
for row in scan.to_arrow().to_pylist():
    print(*row.values(), sep=",")
"""

# What the manylinux standard lets a wheel expect of every system.
EVERYWHERE = re.compile(r"lib(c|m|dl|rt|pthread|resolv|z|gcc_s|stdc\+\+)\.so")


@pytest.fixture(scope="module")
def wheel(root):
    (path,) = root.glob("dist/lakesift-*.whl")
    return path


@pytest.fixture
def venv(run, tmp_path):
    run(sys.executable, "-m", "venv", "venv")
    return tmp_path / "venv"


@pytest.fixture
def check_installed(run, venv, logs, slowest, check_command):
    def check():
        check_command(venv / "bin/lakesift")
        assert run(venv / "bin/python", "-c", MAIN_JOB, logs).splitlines() == slowest
        run(venv / "bin/lakesift", "scan", logs, "-n", 7, "-o", "some.parquet")
        assert run(venv / "bin/lakesift", "count", "some.parquet") == "7\n"

    return check


def test_the_wheel(run, venv, wheel, check_installed):
    run(venv / "bin/pip", "install", "--no-compile", wheel)
    check_installed()

    (module,) = venv.rglob("lakesift/_core*.so")
    loaded = [Path(path) for path in re.findall(r"=> (\S+)", run("ldd", module))]
    outside = [path.name for path in loaded if not path.is_relative_to(venv)]
    assert len(outside) < len(loaded)
    assert [name for name in outside if not EVERYWHERE.match(name)] == []

    for extra in ("polars", "duckdb", "ray", "spark"):
        complaint = run(venv / "bin/python", "-c", f"import lakesift.{extra}", status=1)
        assert f"pip install 'lakesift[{extra}]'" in complaint


def test_the_wheel_has_a_notice_for_all_that_it_holds(wheel):
    assert "manylinux" in wheel.name
    with zipfile.ZipFile(wheel) as archive:
        root = zipfile.Path(archive)
        (info,) = (path for path in root.iterdir() if path.name.endswith(".dist-info"))
        assert {path.name for path in root.iterdir()} == {
            info.name,
            "lakesift",
            "lakesift.libs",
            "pyspark_lakesift",
        }
        assert "Apache License" in (info / "licenses/LICENSE").read_text()
        notices = info / "licenses/third-party"
        index = (notices / "NOTICE").read_text()
        for library in (root / "lakesift.libs").iterdir():
            package = re.search(rf"^(\S+) .*{re.escape(library.name)}", index, re.M)[1]
            assert b"copyright" in (notices / f"{package}.txt").read_bytes().lower()
        for name in (
            "libcli11-dev",
            "libfast-float-dev",
            "libprotozero-dev",
            "nanobind",
            "robin-map",
        ):
            assert b"copyright" in (notices / f"{name}.txt").read_bytes().lower()


def test_pip_installs_the_repository(run, root, venv, tmp_path, check_installed):
    """The last commit, that is. It builds where the checkout would, for the compiler cache."""
    build_dir = "--config-settings=build-dir=build/wheel"
    run(
        venv / "bin/pip",
        "install",
        "--no-compile",
        build_dir,
        f"git+file://{root}",
        TMPDIR=tmp_path,
        CCACHE_BASEDIR=tmp_path,
    )
    check_installed()
