"""Checks that each folder includes only from itself and from the layers below it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# From the bottom up. Folders of one layer do not include each other.
LAYERS = [
    ["vocabulary"],
    ["base"],
    ["simd"],
    ["column"],
    ["expr", "codec", "cache", "options"],
    ["format", "io"],
    ["read"],
    ["table"],
    ["source"],
    ["query"],
    ["hybrid", "sink"],
    ["cuda"],
    ["api"],
    ["cli"],
    ["python"],
]
HEIGHT = {folder: height for height, layer in enumerate(LAYERS) for folder in layer}

# Public headers of plain types, which every layer may use. The others are part of the API.
VOCABULARY = {
    "arrow_abi",
    "arrow_device_abi",
    "byte_range",
    "cache",
    "device_metrics",
    "error",
    "expr",
    "metrics",
    "open_options",
    "options",
    "source",
    "storage",
    "types",
    "value",
}

# nvcc compiles these, so they include only each other.
KERNELS = Path("cuda/kernels")


def folder_of(path: Path) -> str:
    """`path` is as an include spells it."""
    if path.parts[0] == "lakesift":
        return "vocabulary" if path.stem in VOCABULARY else "api"
    return path.parts[0]


def format_of(path: Path) -> str | None:
    return path.parts[1] if path.parts[0] == "format" and len(path.parts) > 2 else None


def may_include(source: Path, target: Path) -> bool:
    if source.parts[0] == "lakesift" and target.parts[0] != "lakesift":
        return False
    if source.parent == KERNELS:
        return target.parent == KERNELS
    if folder_of(source) == folder_of(target):
        return format_of(target) in (None, format_of(source))
    return HEIGHT[folder_of(target)] < HEIGHT[folder_of(source)]


def violations(root: Path) -> Iterator[str]:
    for path in sorted([*root.rglob("*.h"), *root.rglob("*.cc"), *root.rglob("*.cu")]):
        source, text = path.relative_to(root), path.read_text()
        for target in re.findall(r'^#include "(.+)"', text, re.MULTILINE):
            if not may_include(source, Path(target)):
                yield f"{path} may not include {target}"
        if root.name == "include":
            for target in re.findall(r"^#include <(.*[./].*)>", text, re.MULTILINE):
                yield f"{path} is public, so it may not include {target}"


if __name__ == "__main__":
    sys.exit("\n".join([*violations(Path("include")), *violations(Path("src"))]) or None)
