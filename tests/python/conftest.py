import os
import signal
import sys
import types
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import postgres_server
from clusters import LOOPBACK, listening_addresses
from faulty_server import FaultyHandler
from object_server import ObjectServer

# No test may use this machine's accounts or proxies, or look for a cloud's metadata service.
ACCOUNTS = ("AWS_", "AZURE_", "CLOUDSDK_", "GOOGLE_", "HF_", "HUGGING_", "PG", "STORAGE_EMULATOR")
for name in [name for name in os.environ if name.startswith(ACCOUNTS)]:
    del os.environ[name]
os.environ |= {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "AZURE_TOKEN_CREDENTIALS": "EnvironmentCredential",
    "CLOUDSDK_CONFIG": os.devnull,
    "HF_TOKEN_PATH": os.devnull,
    "NO_GCE_CHECK": "true",
    "no_proxy": "*",
}


def pytest_configure():
    # A shell's background job ignores SIGINT, and the tests of Ctrl-C would wait for it in vain.
    signal.signal(signal.SIGINT, signal.default_int_handler)


class SkippingModule(types.ModuleType):
    def __getattr__(self, name):
        # Importing a submodule asks for __path__.
        if name.startswith("__") and name != "__path__":
            raise AttributeError(name)
        pytest.skip(f"importing {self.__name__} crashes under TSan", allow_module_level=True)


if os.environ.get("LAKESIFT_SANITIZED") == "thread":
    sys.modules |= {name: SkippingModule(name) for name in ("polars", "deltalake")}


@pytest.fixture
def start_server(tmp_path):
    """Starts a server of the test's folder, with TLS if it is given a context."""
    servers = []

    def start(tls=None):
        servers.append(server := ObjectServer(tmp_path, 0, FaultyHandler))
        server.fault = None
        if tls:
            server.socket = tls.wrap_socket(
                server.socket, server_side=True, do_handshake_on_connect=False
            )
        server.start()
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture(scope="session")
def corpus():
    if "LAKESIFT_CORPUS" not in os.environ:
        pytest.skip("LAKESIFT_CORPUS is not set")
    return Path(os.environ["LAKESIFT_CORPUS"])


@pytest.fixture
def write(tmp_path):
    """Writes columns or a table with pyarrow, and returns the file's path."""

    def write(data, name="data.parquet", **options):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(data), path, **options)
        return path

    return write


@pytest.fixture
def save(tmp_path):
    """Writes text or bytes as they are, and returns the file's path."""

    def save(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(scope="session")
def events(tmp_path_factory):
    """Four files of four row groups of ten pages, made so that each layer has something to skip."""
    folder = tmp_path_factory.mktemp("events")
    for part in range(4):
        ids = range(part * 4000, (part + 1) * 4000)
        table = pa.table(
            {
                "id": ids,
                "token": [f"{i * 7919 % 16001:05}" for i in ids],
                "colour": ["green" if i == 5555 else ("blue", "red")[i % 2] for i in ids],
                "noise": [i * 104729 % 9973 for i in ids],
                "text": [f"row {i} of the events table" for i in ids],
                "place": [{"x": i, "name": f"place {i}"} for i in ids],
            }
        )
        pq.write_table(
            table,
            folder / f"part-{part}.parquet",
            row_group_size=1000,
            max_rows_per_page=100,
            write_page_index=True,
            use_dictionary=["colour"],
            bloom_filter_options={"token": {"ndv": 1000, "fpp": 0.0001}},
        )
    return folder


@pytest.fixture(scope="session")
def postgres():
    if postgres_server.programs() is None:
        (pytest.fail if "LAKESIFT_REQUIRE_POSTGRES" in os.environ else pytest.skip)(
            "PostgreSQL is not installed"
        )
    with postgres_server.running("autovacuum=off") as server:
        assert listening_addresses() <= LOOPBACK
        yield server
