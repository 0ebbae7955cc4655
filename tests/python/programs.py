"""The native programs under test, and a way to run Python in a process of its own."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

BUILD = Path(os.environ.get("LAKESIFT_BUILD", Path(__file__).parents[2] / "build/dev"))
SANITIZED = "LAKESIFT_SANITIZED" in os.environ

# For programs without Python, which leaks by design.
FINDING_LEAKS = os.environ | {"ASAN_OPTIONS": "detect_leaks=1"}


def run_python(script, *arguments, timeout=120):
    """What the script prints. It must end by itself, well, and with nothing on standard error."""
    command = [sys.executable, "-c", textwrap.dedent(script), *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=timeout)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout
