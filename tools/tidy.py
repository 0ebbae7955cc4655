"""Runs clang-tidy on every source of a build, skipping those that passed with the same content.

usage: tidy.py BUILD_DIR CACHE_DIR
"""

import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
OUR_FOLDERS = [ROOT / name for name in ("include", "src", "tests", "examples", "bench")]


@cache
def direct_includes(path: Path) -> list[Path]:
    names = re.findall(r'^#include ["<](.+)[">]', path.read_text(), re.MULTILINE)
    found = (folder / name for name in names for folder in OUR_FOLDERS)
    return [header for header in found if header.is_file()]


def with_includes(source: Path) -> list[Path]:
    seen, pending = set(), [source]
    while pending:
        if (path := pending.pop()) not in seen:
            seen.add(path)
            pending += direct_includes(path)
    return sorted(seen)


def is_ours(source: Path) -> bool:
    return source.parent.name == "joined" or any(map(source.is_relative_to, OUR_FOLDERS))


def fingerprint(source: Path, command: str, build: Path, version: str) -> str:
    portable = command.replace(str(build.resolve()), "").replace(str(ROOT), "")
    digest = hashlib.sha256((version + portable).encode())
    settings = [f / ".clang-tidy" for f in source.parents if f.is_relative_to(ROOT)]
    for path in [*filter(Path.is_file, settings), *with_includes(source)]:
        digest.update(path.read_bytes())
    return digest.hexdigest()


def passes(source: Path, build: Path, stamp: Path) -> bool:
    # The build's compiler may be GCC, whose flags clang does not all know.
    unknown = ("unknown-warning-option", "unused-command-line-argument")
    command = ["clang-tidy", "--quiet", f"-p={build}", *(f"--extra-arg=-Wno-{w}" for w in unknown)]
    result = subprocess.run([*command, str(source)], capture_output=True, text=True, check=False)
    if result.returncode == 0:
        stamp.touch()
    else:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main(build: Path, stamps: Path) -> int:
    stamps.mkdir(parents=True, exist_ok=True)
    version = subprocess.check_output(["clang-tidy", "--version"], text=True).splitlines()[0]
    entries = json.loads((build / "compile_commands.json").read_text())
    sources = {
        source: stamps / fingerprint(source, entry["command"], build, version)
        for entry in entries
        if is_ours(source := Path(entry["file"]))
    }
    pending = [source for source, stamp in sources.items() if not stamp.exists()]
    print(f"clang-tidy: {len(pending)} of {len(sources)} files have changed", flush=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda source: passes(source, build, sources[source]), pending))
    return 0 if sources and all(results) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
