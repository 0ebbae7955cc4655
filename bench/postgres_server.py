"""A PostgreSQL server on the loopback address, for the tests and the benchmark."""

from __future__ import annotations

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# Not this process's, which may preload a sanitizer that PostgreSQL hangs under.
ENVIRONMENT = {"PATH": os.environ["PATH"]}
PASSWORD = "hunter2-secret"


def programs() -> Path | None:
    """The folder of the server's programs, which Debian keeps off the path."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return None if found is None else Path(found).resolve().parent


@dataclass(frozen=True)
class Postgres:
    programs: Path
    port: int

    def url(self, database: str = "postgres") -> str:
        return f"postgresql://ada:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def run(self, sql: str, database: str = "postgres") -> list[str]:
        """The lines that psql prints."""
        command = [str(self.programs / "psql"), "-XqAt", "-vON_ERROR_STOP=1", self.url(database)]
        environment = ENVIRONMENT | {"PGCLIENTENCODING": "UTF8"}
        return subprocess.check_output(command, input=sql, text=True, env=environment).splitlines()


@contextmanager
def running(*settings: str) -> Iterator[Postgres]:
    folder = programs()
    assert folder is not None, "PostgreSQL is not installed"
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as scratch:
        place: dict[str, Any] = {"cwd": scratch, "stdout": subprocess.DEVNULL, "env": ENVIRONMENT}
        if os.geteuid() == 0:  # The server refuses to run as root.
            shutil.chown(scratch, "nobody")
            place["user"] = "nobody"
        Path(scratch, "password").write_text(PASSWORD)
        flags = ["-Uada", "-Ascram-sha-256", "--pwfile=password", "-EUTF8", "--locale=C", "-N"]
        subprocess.run([str(folder / "initdb"), *flags, "data"], check=True, **place)
        own = [
            "listen_addresses=127.0.0.1",
            f"port={port}",
            "unix_socket_directories=",
            "fsync=off",
        ]
        command = [str(folder / "postgres"), "-Ddata", *(f"-c{s}" for s in [*own, *settings])]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL, **place) as process:
            try:
                is_ready = [str(folder / "pg_isready"), "-q", "-h127.0.0.1", f"-p{port}"]
                while subprocess.run(is_ready, env=ENVIRONMENT).returncode != 0:
                    assert process.poll() is None, "PostgreSQL did not start"
                    time.sleep(0.05)
                yield Postgres(folder, port)
            finally:
                process.send_signal(signal.SIGINT)
