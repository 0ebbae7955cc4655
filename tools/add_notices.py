"""Adds the licence of every third party's code in a wheel that auditwheel has repaired.

usage: add_notices.py WHEEL MODULE OUTPUT_DIR

MODULE is the native module as it was built, whose libraries are still the system's.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import distribution
from pathlib import Path

DEPENDENCIES = Path(__file__).resolve().parent.parent / "cmake/Dependencies.cmake"
COMMON_LICENSES = Path("/usr/share/common-licenses")

PREFACE = """\
This wheel holds code of the projects below. Each one's licence is in the file named after it, and
the full texts that those refer to are in common-licenses/.

The files in lakesift.libs/ are the unmodified shared libraries of these packages, renamed and
relinked by auditwheel; you may replace them. `apt-get source PACKAGE=VERSION` gives their sources.
"""


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def package_of(library: Path) -> str:
    # dpkg knows a file by the path it was packaged under, which may be /lib or /usr/lib.
    pattern = f"*/{library.parent.name}/{library.name}"
    found = subprocess.run(["dpkg-query", "-S", pattern], capture_output=True, text=True)
    if found.returncode != 0:
        sys.exit(f"{library} belongs to no Debian package, so its licence is unknown")
    return found.stdout.split(":")[0]


def bundled_packages(bundled: Path, module: Path) -> dict[str, list[str]]:
    """The files that auditwheel copied, by the package that they came from."""
    linked = (Path(path).resolve() for path in re.findall(r"=> (/\S+)", output("ldd", module)))
    originals = {path.name: path for path in linked}
    packages: dict[str, list[str]] = {}
    for copy in sorted(bundled.iterdir()):
        original = originals[re.sub(r"-[0-9a-f]{8}(?=\.)", "", copy.name, count=1)]
        packages.setdefault(package_of(original), []).append(copy.name)
    return packages


def write_notices(packages: dict[str, list[str]], folder: Path) -> None:
    (folder / "common-licenses").mkdir(parents=True)
    index = []
    for package, files in sorted(packages.items()):
        notice = Path(f"/usr/share/doc/{package}/copyright").read_bytes()
        (folder / f"{package}.txt").write_bytes(notice)
        for text in COMMON_LICENSES.iterdir():
            if f"common-licenses/{text.name}".encode() in notice:
                shutil.copyfile(text, folder / "common-licenses" / text.name)
        version = output("dpkg-query", "-W", "-f=${Version}\n", package).split()[0]
        index.append(f"{package} {version}: {', '.join(files) or 'compiled in'}")

    nanobind = distribution("nanobind")
    texts = [file for file in nanobind.files or [] if file.name.startswith("LICENSE")]
    if not texts:
        sys.exit("nanobind is installed without its licence")
    # Its hash table, robin-map, has its licence at the top of its header.
    table = next(file for file in nanobind.files or [] if file.name == "robin_map.h")
    (folder / "nanobind.txt").write_text("\n".join(file.read_text() for file in texts))
    (folder / "robin-map.txt").write_text(table.read_text().partition("*/")[0] + "*/\n")
    index += [f"nanobind {nanobind.version}: compiled in", "robin-map: compiled in, with nanobind"]
    (folder / "NOTICE").write_text("\n".join([PREFACE, *index, ""]))


def main(wheel: Path, module: Path, destination: Path) -> None:
    if not shutil.which("dpkg-query"):
        sys.exit("Licence notices are taken from dpkg, so build the wheel on Debian or Ubuntu")
    with tempfile.TemporaryDirectory() as scratch:
        output(sys.executable, "-m", "wheel", "unpack", "--dest", scratch, wheel)
        (root,) = Path(scratch).iterdir()
        (info,) = root.glob("*.dist-info")
        compiled_in = re.findall(r"^lakesift_header\(\S+ (\S+)\)", DEPENDENCIES.read_text(), re.M)
        packages = bundled_packages(root / "lakesift.libs", module)
        packages |= {package: [] for package in compiled_in}
        write_notices(packages, info / "licenses/third-party")
        destination.mkdir(parents=True, exist_ok=True)
        output(sys.executable, "-m", "wheel", "pack", "--dest-dir", destination, root)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]))
