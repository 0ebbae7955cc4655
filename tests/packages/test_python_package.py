import re
import shutil
import sys
import zipfile
from pathlib import Path

import nanobind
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


ROOT = Path(__file__).resolve().parents[2]
WHEELS = sorted(ROOT.glob("dist/lakesift-*.whl"))
NEWEST_PYTHON = "3"

# The GIL is let go of while a scan waits, so that its source can run on another thread.
OWN_SOURCE = """
import lakesift, pyarrow as pa
rows = pa.table({"n": range(100_000)})
print(lakesift.Cache("1MB").stats().hits, lakesift.scan(rows, where="n % 2 = 0").count())
"""


def pythons_for(wheel):
    version = "3." + re.search(r"-cp3(\d+)-", wheel.name)[1]
    return [version, NEWEST_PYTHON] if "-abi3-" in wheel.name else [version]


@pytest.fixture
def venv(tmp_path):
    return tmp_path / "venv"


@pytest.fixture
def check_installed(run, venv, logs, slowest, check_command):
    def check():
        check_command(venv / "bin/lakesift")
        assert run(venv / "bin/python", "-c", MAIN_JOB, logs).splitlines() == slowest
        run(venv / "bin/lakesift", "scan", logs, "-n", 7, "-o", "some.parquet")
        assert run(venv / "bin/lakesift", "count", "some.parquet") == "7\n"

    return check


def test_wheels_were_built():
    assert WHEELS


@pytest.mark.parametrize(
    ("wheel", "python"),
    [(wheel, python) for wheel in WHEELS for python in pythons_for(wheel)],
    ids=lambda value: value.name.split("-")[2] if isinstance(value, Path) else value,
)
def test_the_wheel(run, venv, wheel, python, check_installed, tmp_path):
    conda = ["micromamba", "create", "-qy", "-c", "conda-forge", "--override-channels"]
    run(*conda, "-p", tmp_path / "python", f"python={python}")
    run(tmp_path / "python/bin/python", "-m", "venv", venv)
    run(venv / "bin/pip", "install", "--no-compile", wheel)
    check_installed()

    assert run(venv / "bin/python", "-c", OWN_SOURCE) == "0 50000\n"

    (tmp_path / "summer.csv").write_text("ts\n2050-07-01T00:00:00Z\n")
    in_paris = ["scan", "summer.csv", "-c", "hour(ts AT TIME ZONE 'Europe/Paris') AS h"]
    assert run(venv / "bin/lakesift", *in_paris, TZDIR=tmp_path / "nowhere") == "h\n2\n"

    (module,) = venv.rglob("lakesift/_core*.so")
    loaded = [Path(path) for path in re.findall(r"=> (\S+)", run("ldd", module))]
    outside = [path.name for path in loaded if not path.is_relative_to(venv)]
    assert len(outside) < len(loaded)
    assert [name for name in outside if not EVERYWHERE.match(name)] == []

    for extra in ("polars", "duckdb", "ray", "spark"):
        complaint = run(venv / "bin/python", "-c", f"import lakesift.{extra}", status=1)
        assert f"pip install 'lakesift[{extra}]'" in complaint


@pytest.mark.parametrize("wheel", WHEELS, ids=lambda wheel: wheel.name.split("-")[2])
def test_the_wheel_has_a_notice_for_all_that_it_holds(wheel):
    assert wheel.name.endswith("-manylinux_2_28_x86_64.whl")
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
            assert len((notices / f"{package}.txt").read_bytes()) > 300
            assert not re.search("gnutls|ldap|nss", library.name)
        for name in (
            "libcli11-dev",
            "libfast-float-dev",
            "libprotozero-dev",
            "nanobind",
            "robin-map",
        ):
            assert b"copyright" in (notices / f"{name}.txt").read_bytes().lower()


@pytest.mark.timeout(1800)  # For a compiler cache that lacks the library.
def test_pip_installs_the_source_archive(run, root, venv, tmp_path, check_installed):
    (archive,) = root.glob("dist/lakesift-*.tar.gz")
    run(sys.executable, "-m", "venv", venv)
    # The compiler cache goes by relative paths. So pip builds where the checkout would, and with a
    # nanobind whose place, unlike that of pip's own copy, is the same on every run.
    shutil.copytree(Path(nanobind.__file__).parent, tmp_path / "nanobind")
    own_nanobind = f"--config-settings=cmake.define.nanobind_DIR={tmp_path}/nanobind/cmake"
    build_dir = "--config-settings=build-dir=build/wheel"
    run(
        venv / "bin/pip",
        "install",
        "--no-compile",
        build_dir,
        own_nanobind,
        archive,
        TMPDIR=tmp_path,
        CCACHE_BASEDIR=tmp_path,
    )
    check_installed()
