import shutil
from pathlib import Path

import pytest


@pytest.fixture
def prefix(run, root, tmp_path):
    """An installation that has been moved since, as a packager would move it."""
    run("cmake", "--install", root / "build/dev", "--prefix", tmp_path / "staged")
    return (tmp_path / "staged").rename(tmp_path / "prefix")


@pytest.fixture
def configure_consumer(run, root, prefix, tmp_path):
    shutil.copytree(Path(__file__).parent / "consumer", tmp_path / "app")
    shutil.copy(root / "examples/scan.cc", tmp_path / "app")
    command = ["cmake", "-GNinja", "-Sapp", "-Bout", f"-DCMAKE_PREFIX_PATH={prefix}"]
    return lambda *flags, **options: run(*command, *flags, **options)


def test_the_native_command(prefix, check_command):
    check_command(prefix / "bin/lakesift")


def test_an_outside_project_finds_and_links_it(
    configure_consumer, run, root, prefix, logs, slowest
):
    configure_consumer()
    run("cmake", "--build", "out")
    assert run("out/app", logs).replace(" ", ",").splitlines() == slowest
    assert not any(str(root) in path.read_text() for path in prefix.rglob("*.cmake"))


def test_the_package_names_a_library_that_its_user_lacks(configure_consumer):
    complaint = configure_consumer("-DCMAKE_DISABLE_FIND_PACKAGE_simdjson=ON", status=1)
    assert "apt-get install libsimdjson-dev\n" in complaint


def test_a_build_names_all_that_is_missing(run, root, tmp_path):
    hidden = ["-DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON", "-DCMAKE_IGNORE_PATH=/usr/include;/include"]
    complaint = run(
        "cmake",
        "-GNinja",
        f"-S{root}",
        "-Bout",
        *hidden,
        status=1,
        PKG_CONFIG_LIBDIR=tmp_path,
        PKG_CONFIG_PATH="",
    )
    packages = complaint.partition("apt-get install ")[2].splitlines()[0].split()
    assert {"libfmt-dev", "libzstd-dev", "libcli11-dev"} <= set(packages)
    assert "libsimdjson-dev" not in packages
    assert set(packages) <= set((root / "dev").read_text().split())
