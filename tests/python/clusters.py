"""The settings that keep Ray and Spark on this machine, and a check that they did."""

import os
import sys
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


def _descendants(pid):
    for task in Path(f"/proc/{pid}/task").iterdir():
        for child in (task / "children").read_text().split():
            yield child
            yield from _descendants(child)


def listening_addresses():
    """The addresses, as /proc spells them, on which the processes started by this one listen."""
    sockets = set()
    for pid in [os.getpid(), *_descendants(os.getpid())]:
        sockets |= {
            os.path.realpath(fd).rpartition("/")[2] for fd in Path(f"/proc/{pid}/fd").iterdir()
        }
    tables = [path for name in ("tcp", "tcp6") if (path := Path("/proc/net", name)).exists()]
    rows = (line.split() for table in tables for line in table.read_text().splitlines()[1:])
    return {
        row[1].partition(":")[0]
        for row in rows
        if row[3] == "0A" and f"socket:[{row[9]}]" in sockets
    }


# 127.0.0.1, and the same as IPv6 holds it.
LOOPBACK = {"0100007F", "0000000000000000FFFF00000100007F"}
