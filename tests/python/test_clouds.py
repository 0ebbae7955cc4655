"""gs://, az:// and hf://. Every request goes to a mock or an emulator on the loopback address."""

import base64
import os
import pickle
import random
import socket
import urllib.request
from types import SimpleNamespace

import pyarrow as pa
import pytest

import cloud_mocks
import lakesift
from test_cli import run

ODD_NAME = "a b+%é&#?.parquet"
NOISE = pa.table({"n": [random.Random(0).getrandbits(62) + i for i in range(100_000)]})


@pytest.fixture(params=["gs://lake", "az://lake", "abfss://lake@acme.dfs.core.windows.net", "hf"])
def cloud(request, server, start_server, write):
    """The root of a lake, and the options that reach it."""
    for day in range(4):
        for name in ("part.parquet", ODD_NAME):
            write({"n": [day]}, f"lake/t.parquet/day={day}/{name}")
    write(NOISE, "lake/one.parquet", row_group_size=10_000, compression="none")
    server.page_keys = 3
    server.fault = cloud_mocks.gcs if request.param.startswith("gs") else cloud_mocks.azure
    if request.param != "hf":
        return request.param, {"endpoint": server.url, "token": "t0ken"}
    server.files = start_server()
    server.fault = cloud_mocks.hub(server.files.url)
    return "hf://datasets/ada/lake", {"endpoint": server.url, "token": "t0ken"}


def numbers(source, options, where=None):
    return lakesift.scan(source, ["n"], where, storage_options=options).to_arrow()["n"].to_pylist()


def test_files_folders_and_globs(cloud, server):
    root, options = cloud
    assert numbers(f"{root}/t.parquet", options) == [0, 0, 1, 1, 2, 2, 3, 3]
    assert numbers(f"{root}/t.parquet/", options, "day = 2") == [2, 2]
    assert numbers(f"{root}/t.parquet/day=[12]/part*", options) == [1, 2]
    assert numbers(f"{root}/one.parquet", options) == NOISE["n"].to_pylist()
    assert {request.headers["authorization"] for request in server.requests} == {"Bearer t0ken"}
    if root.startswith("hf"):
        assert not any("authorization" in request.headers for request in server.files.requests)
    with pytest.raises(lakesift.NotFoundError, match=r"missing\.parquet"):
        numbers(f"{root}/missing.parquet", options)


def test_one_row_is_read_by_ranges_of_one_version(cloud, write):
    root, options = cloud
    table = lakesift.open(f"{root}/one.parquet", storage_options=options)
    scan = table.scan(where="n = ?", params=[NOISE["n"][5].as_py()])
    assert scan.to_arrow() == NOISE.slice(5, 1)
    assert scan.metrics.bytes_read < NOISE.nbytes / 5
    splits = pickle.dumps(scan.splits("1GB"))
    assert b"t0ken" not in splits
    assert pickle.loads(splits)[0].read({"token": "t0ken"}).count() == 1
    os.utime(write(NOISE, "lake/one.parquet", row_group_size=10_000, compression="none"), (1, 1))
    with pytest.raises(lakesift.StorageError, match="changed"):
        scan.to_arrow()


def test_a_token_is_renewed_after_a_refusal_and_never_shown(cloud, server):
    root, options = cloud
    serve = server.fault
    server.fault = lambda handler, number: (
        serve(handler, number)
        if handler.headers["Authorization"] == "Bearer fresh"
        else handler.refuse(401, b"t0ken")
    )
    with pytest.raises(lakesift.StorageError, match="access is denied; check") as raised:
        numbers(f"{root}/one.parquet", options)
    assert "t0ken" not in str(raised.value)
    with pytest.raises(lakesift.StorageError, match="no credentials were used"):
        numbers(f"{root}/one.parquet", {"endpoint": server.url})
    tokens = iter(["stale"])
    renewing = {"endpoint": server.url, "credentials": lambda: next(tokens, "fresh")}
    assert len(numbers(f"{root}/t.parquet", renewing)) == 8


def test_keys_of_aws_go_to_no_other_cloud_and_nothing_is_written(cloud, server):
    root, _ = cloud
    keys = {"endpoint": server.url, "key": "id", "secret": "secret", "session_token": "session"}
    scan = lakesift.scan(f"{root}/one.parquet", storage_options=keys)
    assert not any("authorization" in request.headers for request in server.requests)
    with pytest.raises(lakesift.UnsupportedError, match="only local paths and s3://"):
        scan.write(f"{root}/copy.csv")


def test_googles_emulator(monkeypatch, write):
    from gcp_storage_emulator.server import create_server

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    monkeypatch.setenv("STORAGE_EMULATOR_HOST", url := f"http://127.0.0.1:{port}")
    with create_server("127.0.0.1", port, in_memory=True, default_bucket="lake"):
        for day in (1, 2):
            target = (
                f"{url}/upload/storage/v1/b/lake/o?uploadType=media&name=t/day%3D{day}/a.parquet"
            )
            content = write(NOISE, row_group_size=10_000).read_bytes()
            kind = {"Content-Type": "application/octet-stream"}
            urllib.request.urlopen(urllib.request.Request(target, content, kind)).close()
        scan = lakesift.scan("gs://lake/t", ["n"], "day = 2", limit=5)
        with pytest.warns(lakesift.ScanWarning, match="ETag"):
            assert scan.to_arrow() == NOISE.slice(0, 5)
        assert scan.metrics.bytes_read < NOISE.nbytes / 2


@pytest.fixture
def blob(server, write):
    write({"n": [7]}, f"lake/t/{ODD_NAME}")
    server.fault = cloud_mocks.azure
    return "az://lake/t/"


def test_a_shared_access_signature(blob, server, monkeypatch):
    options = {"endpoint": server.url}
    assert numbers(blob, options | {"sas_token": "?sv=1&sig=a%2Bb"}) == [7]
    monkeypatch.setenv("AZURE_STORAGE_SAS_TOKEN", "sv=1&sig=a%2Bb")
    assert numbers(blob, options) == [7]
    assert all("?sv=1&sig=a%2Bb" in request.target for request in server.requests)


def test_a_signature_goes_to_no_plain_url(server, write):
    write({"n": [7]})
    assert numbers(f"{server.url}/data.parquet", {"sas_token": "sv=1&sig=a"}) == [7]
    assert not any("sig=" in f"{request}" for request in server.requests)


def test_a_connection_string_may_name_its_account_by_the_endpoint(blob, server, monkeypatch):
    connection = "BlobEndpoint=https://acme.blob.core.windows.net/;SharedAccessSignature=sig=a"
    monkeypatch.setenv("AZURE_STORAGE_CONNECTION_STRING", connection)
    for account in ("acme", "other"):
        server.forget()
        source = f"abfss://lake@{account}.dfs.core.windows.net/t/"
        assert numbers(source, {"endpoint": server.url}) == [7]
        assert {"sig=a" in request.target for request in server.requests} == {account == "acme"}


def test_a_shared_key_signs_as_azures_own_library_does(blob, server, monkeypatch):
    from azure.core.pipeline.transport import HttpRequest
    from azure.storage.blob._shared.authentication import SharedKeyCredentialPolicy

    key = base64.b64encode(bytes(range(64))).decode()
    connection = f"AccountName=acme;AccountKey={key};BlobEndpoint={server.url}"
    monkeypatch.setenv("AZURE_STORAGE_CONNECTION_STRING", connection)
    assert run("scan", blob).stdout == "n\n7\n"
    assert len(server.requests) == 2
    for request in server.requests:
        # The library has its own name for the range.
        headers = request.headers | {"byte_range": request.headers.get("range")}
        theirs = HttpRequest("GET", server.url + request.target, headers)
        SharedKeyCredentialPolicy("acme", key).on_request(
            SimpleNamespace(http_request=theirs, context=SimpleNamespace(transport=None))
        )
        assert theirs.headers["Authorization"] == request.headers["authorization"]
    server.forget()
    assert numbers("abfss://lake@other.dfs.core.windows.net/t/", {"endpoint": server.url}) == [7]
    assert not any("authorization" in request.headers for request in server.requests)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("az://lake/t", "set the storage option account_name"),
        ("abfss://lake@acme.localhost/t", "no host of Azure"),
        ("hf://ada/model/t", "not of the form hf://datasets/"),
    ],
)
def test_paths_that_name_no_service(source, message):
    with pytest.raises(lakesift.InvalidArgumentError, match=message):
        lakesift.open(source, storage_options={"token": "t0ken"})


@pytest.mark.parametrize(
    ("written", "sent"),
    [("", "main"), ("@v1.0", "v1.0"), ("@~parquet", "refs%2Fconvert%2Fparquet")]
    + [(f"@{ref}", "refs%2Fpr%2F3") for ref in ("refs/pr/3", "refs%2Fpr%2F3")],
)
def test_the_hubs_revisions_and_saved_token(
    server, start_server, save, write, monkeypatch, written, sent
):
    write({"n": [7]}, "lake/t/a.parquet")
    server.fault = cloud_mocks.hub(start_server().url)
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setenv("HF_TOKEN_PATH", str(save("hf_saved\n", "token")))
    assert numbers(f"hf://datasets/ada/lake{written}/t", None) == [7]
    assert [(r.target.split("?")[0], r.headers["authorization"]) for r in server.requests] == [
        (f"/api/datasets/ada/lake/tree/{sent}/t", "Bearer hf_saved"),
        (f"/datasets/ada/lake/resolve/{sent}/t/a.parquet", "Bearer hf_saved"),
    ]
