"""The settings that keep Ray and Spark on this machine, and a check that they did."""

import os
import sys
from contextlib import suppress
from pathlib import Path


def ray_environment(home):
    """`home` is an empty folder."""
    # Even with usage statistics off, Ray asks the clouds' metadata services which of them it runs
    # in, unless it finds this file.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    return {
        "HOME": str(home),
        "RAY_ADDRESS": "local",
        "RAY_USAGE_STATS_ENABLED": "0",
        # Ray then takes 127.0.0.1, where it would find its address by a route to a public server.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_DATA_DISABLE_PROGRESS_BARS": "1",
    }


SPARK_ENVIRONMENT = {
    "SPARK_LOCAL_IP": "127.0.0.1",
    "SPARK_LOCAL_HOSTNAME": "localhost",
    "PYSPARK_PYTHON": sys.executable,
}


def _open_files(pid):
    """Those of a process and of all its descendants, which may end while they are looked at."""
    with suppress(OSError):
        for descriptor in Path(f"/proc/{pid}/fd").iterdir():
            with suppress(OSError):
                yield os.readlink(descriptor)
        for task in Path(f"/proc/{pid}/task").iterdir():
            with suppress(OSError):
                for child in (task / "children").read_text().split():
                    yield from _open_files(child)


def listening_addresses():
    """The addresses, as /proc spells them, on which this process and its descendants listen."""
    sockets = set(_open_files(os.getpid()))
    tables = [path for name in ("tcp", "tcp6") if (path := Path("/proc/net", name)).exists()]
    rows = (line.split() for table in tables for line in table.read_text().splitlines()[1:])
    return {
        row[1].partition(":")[0]
        for row in rows
        if row[3] == "0A" and f"socket:[{row[9]}]" in sockets
    }


# 127.0.0.1, and the same as IPv6 holds it.
LOOPBACK = {"0100007F", "0000000000000000FFFF00000100007F"}
