"""SeaweedFS, which is an Iceberg REST catalog and an S3 server that checks signatures."""

import contextlib
import json
import os
import random
import socket
import subprocess
import time
import urllib.request
from dataclasses import dataclass
from pathlib import Path

KEY, SECRET = "test-user", "test-secret-key"
BUCKET = "warehouse"  # The one that its catalog uses by default.
# Each service also listens on its port plus this.
GRPC_OFFSET = 10_000


@dataclass(frozen=True)
class Seaweed:
    catalog: str
    s3: str


def free_ports(count):
    """With their twins, and below those that the system hands out."""
    ports = []
    for port in random.SystemRandom().sample(range(12_000, 22_000), 200):
        with (
            contextlib.suppress(OSError),
            socket.create_server(("127.0.0.1", port)),
            socket.create_server(("127.0.0.1", port + GRPC_OFFSET)),
        ):
            ports.append(port)
    return ports[:count]


@contextlib.contextmanager
def running(folder):
    master, volume, filer, s3, catalog = ports = free_ports(5)
    keys = [{"accessKey": KEY, "secretKey": SECRET}]
    identity = {"name": "admin", "credentials": keys, "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    flags = {
        **dict.fromkeys(["ip", "ip.bind", "s3.ip.bind"], "127.0.0.1"),
        "dir": folder,
        "master.telemetry": "false",
        "master.volumeSizeLimitMB": 64,
        "volume.max": 100,
        "volume.minFreeSpace": "10MiB",
        "master.port": master,
        "volume.port": volume,
        "filer.port": filer,
        "s3": "true",
        "s3.config": folder / "s3.json",
        "s3.port": s3,
        "s3.port.iceberg": catalog,
    }
    place = {"cwd": folder, "env": {"PATH": os.environ["PATH"], "HOME": str(folder)}}
    command = ["weed", "server", *(f"-{name}={value}" for name, value in flags.items())]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, stderr=log, **place) as process,
    ):
        try:
            server = Seaweed(f"http://127.0.0.1:{catalog}", f"http://127.0.0.1:{s3}")
            wait_for(f"{server.catalog}/v1/config", process, folder)
            subprocess.run(
                ["weed", "shell", f"-master=127.0.0.1:{master}", f"-filer=127.0.0.1:{filer}"],
                input=f"s3tables.bucket -create -name {BUCKET} -account 000000000000".encode(),
                capture_output=True,
                check=True,
                timeout=120,
                **place,
            )
            wait_for(f"{server.catalog}/v1/namespaces", process, folder)
            yield server
        finally:
            process.kill()
            for port in [*ports, *(port + GRPC_OFFSET for port in ports)]:
                for path in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                    path.unlink()


def wait_for(url, process, folder):
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError):
            return urllib.request.urlopen(url).close()
        time.sleep(0.1)
    raise AssertionError(f"SeaweedFS did not start:\n{(folder / 'log').read_text()[-3000:]}")
