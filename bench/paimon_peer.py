"""pypaimon, in the process and the environment of its own that its old dependencies need."""

from __future__ import annotations

import atexit
import os
import pickle
import subprocess
from functools import cache
from pathlib import Path
from typing import Any

PYTHON = Path(__file__).resolve().parent.parent / "build" / "paimon" / "bin" / "python"


@cache
def worker() -> subprocess.Popen[bytes]:
    command = [str(PYTHON), str(Path(__file__).with_name("paimon_worker.py"))]
    # A sanitizer that the tests preload is not for the peer.
    environment = os.environ | {"LD_PRELOAD": ""}
    process = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
    )
    atexit.register(process.communicate)
    return process


def call(function: str, *arguments: Any, **options: Any) -> Any:
    """Calls a function of paimon_worker.py."""
    process = worker()
    assert process.stdin
    assert process.stdout
    pickle.dump((function, arguments, options), process.stdin)
    process.stdin.flush()
    answer, failure = pickle.load(process.stdout)
    if failure:
        raise RuntimeError(f"pypaimon failed:\n{failure}")
    return answer
