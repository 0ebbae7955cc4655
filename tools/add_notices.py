"""Adds the licence of every third party's code in a wheel that auditwheel has repaired.

usage: add_notices.py WHEEL TOOLCHAIN OUTPUT_DIR

TOOLCHAIN is the conda prefix that the wheel was built with.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

COMMON_LICENSES = Path("/usr/share/common-licenses")
# Debian's packages, by the library that each gives; the others are compiled or copied in.
DEBIAN = {
    "libcctz-dev": "libcctz",
    "libhwy-dev": "libhwy",
    "libcli11-dev": None,
    "libfast-float-dev": None,
    "libprotozero-dev": None,
    "tzdata": None,
}

PREFACE = """\
This wheel holds code of the projects below. Each one's licence is in the file named after it, and
the full texts that those refer to are in common-licenses/.

The files in lakesift.libs/ are the unmodified shared libraries of these packages, renamed and
relinked by auditwheel; you may replace them. Their sources are named in conda-forge's recipes, and
for Debian `apt-get source PACKAGE=VERSION` gives them.
"""


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def original_name(copy: str) -> str:
    return re.sub(r"-[0-9a-f]{8}(?=\.)", "", copy, count=1)


def conda_notice(package: dict[str, Any]) -> bytes:
    root = Path(package["extracted_package_dir"])
    texts = sorted([*root.glob("info/licenses/**/*"), *root.glob("share/licenses/**/*")])
    if not texts:
        sys.exit(f"conda-forge's {package['name']} has no licence text")
    return b"\n".join(text.read_bytes() for text in texts if text.is_file())


def write_notices(libraries: list[str], toolchain: Path, folder: Path) -> None:
    (folder / "common-licenses").mkdir(parents=True)
    index = []
    for name, library in DEBIAN.items():
        notice = Path(f"/usr/share/doc/{name}/copyright").read_bytes()
        (folder / f"{name}.txt").write_bytes(notice)
        for text in COMMON_LICENSES.iterdir():
            if f"common-licenses/{text.name}".encode() in notice:
                shutil.copyfile(text, folder / "common-licenses" / text.name)
        version = output("dpkg-query", "-W", "-f=${Version}\n", name).split()[0]
        files = [copy for copy in libraries if copy.startswith(f"{library}-")]
        index.append(f"{name} {version} (Debian): {', '.join(files) or 'included'}")
    for record in sorted(toolchain.glob("conda-meta/*.json")):
        package = json.loads(record.read_text())
        files = [copy for copy in libraries if f"lib/{original_name(copy)}" in package["files"]]
        # The compiler's C++ library is linked in.
        if files or package["name"] == "gcc_impl_linux-64":
            (folder / f"{package['name']}.txt").write_bytes(conda_notice(package))
            held = ", ".join(files) or "included"
            index.append(f"{package['name']} {package['version']} (conda-forge): {held}")
    if unknown := [copy for copy in libraries if not any(copy in line for line in index)]:
        sys.exit(f"The licence of {unknown[0]} is unknown")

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


def main(wheel: Path, toolchain: Path, destination: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        output(sys.executable, "-m", "wheel", "unpack", "--dest", scratch, wheel)
        (root,) = Path(scratch).iterdir()
        (info,) = root.glob("*.dist-info")
        libraries = sorted(path.name for path in (root / "lakesift.libs").iterdir())
        write_notices(libraries, toolchain, info / "licenses/third-party")
        destination.mkdir(parents=True, exist_ok=True)
        output(sys.executable, "-m", "wheel", "pack", "--dest-dir", destination, root)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]))
