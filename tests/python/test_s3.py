"""Against MinIO, which checks signatures; and against a small server for what MinIO never does."""

import hmac
import os
import pickle
import shutil
import socket
import subprocess
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone
from hashlib import sha256
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.fs
import pyarrow.parquet as pq
import pytest

import lakesift
from test_cli import run

KEY, SECRET, REGION = "test-user", "test-secret-key", "eu-north-1"
ODD_NAMES = ["a b", "a+b", "a%20b", "é&=<ü>", "[1]"]


@pytest.fixture(scope="module")
def minio(tmp_path_factory):
    """The endpoint of a server whose bucket `lake` has been filled."""
    if not shutil.which("minio"):
        (pytest.fail if "LAKESIFT_REQUIRE_MINIO" in os.environ else pytest.skip)(
            "minio is not installed"
        )
    folder = tmp_path_factory.mktemp("minio")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    settings = {
        "UPDATE": "off",
        "BROWSER": "off",
        "CALLHOME_ENABLE": "off",
        "ROOT_USER": KEY,
        "ROOT_PASSWORD": SECRET,
        "SITE_REGION": REGION,
    }
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        **{f"MINIO_{k}": v for k, v in settings.items()},
    }
    with subprocess.Popen(
        ["minio", "server", folder / "data", "--quiet", "--address", address], env=environment
    ) as process:
        try:
            wait_until_ready(f"http://{address}/minio/health/cluster", process)
            fill(s3_filesystem(f"http://{address}"))
            yield f"http://{address}"
        finally:
            process.kill()


def wait_until_ready(url, process):
    for _ in range(600):
        assert process.poll() is None
        try:
            return urllib.request.urlopen(url).close()
        except OSError:
            time.sleep(0.1)
    pytest.fail("minio did not start")


def s3_filesystem(endpoint):
    return pyarrow.fs.S3FileSystem(
        access_key=KEY,
        secret_key=SECRET,
        region=REGION,
        endpoint_override=endpoint,
        allow_bucket_creation=True,
        allow_delayed_open=True,
    )


def put(s3, key, content):
    with s3.open_output_stream(f"lake/{key}") as out:
        out.write(content.encode())


def fill(s3):
    s3.create_dir("lake/table.parquet/empty")
    pq.write_table(
        pa.table({"n": range(300_000)}),
        "lake/one.parquet",
        filesystem=s3,
        use_dictionary=False,
        compression="none",
    )
    objects = {f"many/{i:04}.csv": f"n\n{i}\n" for i in range(1100)}
    objects |= {f"odd keys+%/{name}.csv": f"n\n{i}\n" for i, name in enumerate(ODD_NAMES)}
    objects |= {f"table.parquet/day={day}/city=a%20b/part": f"n\n{day}\n" for day in (1, 2, 3)}
    objects |= {
        "table.parquet/_SUCCESS": "",
        "table.parquet/_temporary/0/part": "junk",
        "bare": "n\n7\n",
    }
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda item: put(s3, *item), objects.items()))


@pytest.fixture
def options(minio):
    return {"endpoint": minio, "access_key_id": KEY, "secret_access_key": SECRET, "region": REGION}


def numbers(source, options=None, **more):
    return lakesift.scan(source, storage_options=options, **more).to_arrow()["n"].to_pylist()


def test_a_cache_is_shared_only_with_those_whom_the_server_lets_in(options, tmp_path):
    def scan(**changes):
        cache = lakesift.Cache(directory=tmp_path)
        table = lakesift.open(
            ["s3://lake/one.parquet"], storage_options=options | changes, cache=cache
        )
        everything = table.scan()
        assert len(everything.to_arrow()) == 300_000
        return everything.metrics

    assert scan().bytes_read > 0
    assert (scan().bytes_read, scan().requests) == (0, 0)
    with pytest.raises(lakesift.StorageError, match="403"):
        scan(secret_access_key="wrong")


def test_files_prefixes_and_globs(options):
    assert numbers("s3://lake/one.parquet", options, where="n = 5") == [5]
    assert numbers("s3://lake/bare", options) == [7]
    assert numbers(
        ["s3://lake/bare", "s3://lake/many/0002.csv", "s3://lake/table.parquet/"], options
    ) == [7, 2, 1, 2, 3]
    assert numbers("s3://lake/many/00[12]?.csv", options) == list(range(10, 30))
    assert numbers("s3://lake/t*/**/part", options) == [1, 2, 3]
    table = lakesift.open("s3://lake/table.parquet", storage_options=options)
    assert list(table.scan(where="day = 2").rows()) == [{"n": 2, "day": 2, "city": "a b"}]
    assert table.statistics().bytes == 12
    assert numbers("s3://lake/table.parquet", options, where="day > 1") == [2, 3]


def test_a_listing_of_more_than_a_thousand_keys(options):
    assert (
        numbers("s3://lake/many", options)
        == numbers("s3://lake/many/*.csv", options)
        == list(range(1100))
    )


def test_odd_keys(options):
    table = lakesift.open("s3://lake/odd keys+%", storage_options=options)
    assert table.files == sorted(f"s3://lake/odd keys+%/{name}.csv" for name in ODD_NAMES)
    for i, name in enumerate(ODD_NAMES):
        assert numbers(f"s3://lake/odd keys+%/{name}.csv", options) == [i]


def test_credentials_from_the_environment_and_from_profiles(minio, tmp_path, monkeypatch):
    (tmp_path / "aws-config").write_text(
        f"[default]\nregion = us-west-1\n[profile lake]\nregion={REGION}\nendpoint_url = {minio}\n"
    )
    (tmp_path / "aws-credentials").write_text(
        f"# Keys\n[lake]\naws_access_key_id = {KEY}\naws_secret_access_key = {SECRET}\n"
    )
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "aws-config"))
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "aws-credentials"))
    # Were the profile's endpoint lost, the request would still stay on this machine.
    monkeypatch.setenv("https_proxy", minio)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert numbers("s3://lake/bare", {"profile": "lake"}) == [7]
    with pytest.raises(lakesift.InvalidArgumentError, match="no AWS profile 'absent'"):
        numbers("s3://lake/bare", {"profile": "absent", "endpoint": minio})
    with monkeypatch.context() as patch:
        patch.setenv("AWS_PROFILE", "lake")
        assert numbers("s3://lake/bare") == [7]
    for name, value in {
        "ENDPOINT_URL": minio,
        "ACCESS_KEY_ID": KEY,
        "SECRET_ACCESS_KEY": SECRET,
    }.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    # The default profile's region is wrong, and the server says which is right.
    assert numbers("s3://lake/bare") == [7]
    assert (
        run("count", "s3://lake/many/000?.csv", "--storage-option", f"region={REGION}").stdout
        == "10\n"
    )
    with pytest.raises(lakesift.StorageError, match=r"HTTP 403: .*no credentials were used"):
        numbers("s3://lake/bare", {"anonymous": True})


def test_the_callback_is_asked_again_after_a_refusal_and_before_an_expiry(minio):
    calls = []

    def credentials():
        calls.append(None)
        expiry = datetime.now(timezone.utc) + timedelta(hours=-1 if len(calls) == 2 else 1)
        return {
            "access_key_id": KEY,
            "secret_access_key": "stale" if len(calls) == 1 else SECRET,
            "expiry": expiry,
        }

    storage = {"endpoint": minio, "region": REGION, "credentials": credentials}
    assert (
        pa.table(lakesift.scan("s3://lake/one.parquet", storage_options=storage)).num_rows
        == 300_000
    )
    assert len(calls) == 3
    with pytest.raises(
        lakesift.StorageError, match="credentials callback failed: ZeroDivisionError"
    ):
        numbers("s3://lake/bare", {**storage, "credentials": lambda: 1 / 0})


@pytest.mark.parametrize(
    ("source", "changed", "error", "message"),
    [
        ("lake/absent.csv", {}, lakesift.NotFoundError, "NoSuchKey.*check the bucket and the key"),
        ("lake/absent", {}, lakesift.NotFoundError, "NoSuchKey"),
        ("lake/absent/", {}, lakesift.NotFoundError, "no data files"),
        ("absent/a.csv", {}, lakesift.NotFoundError, "no such bucket"),
        (
            "lake/one.parquet",
            {"secret_access_key": SECRET + "x"},
            lakesift.StorageError,
            "403.*SignatureDoesNotMatch.*check the credentials",
        ),
        ("lake/many", {"session_token": SECRET}, lakesift.StorageError, "check .*credentials"),
    ],
)
def test_refusals_name_the_object_and_no_secret(options, source, changed, error, message):
    with pytest.raises(error, match=f"s3://{source}.*{message}") as raised:
        numbers(f"s3://{source}", options | changed)
    assert SECRET not in str(raised.value)


def test_a_split_holds_the_endpoint_and_no_credentials(options):
    scan = lakesift.scan("s3://lake/one.parquet", where="n < 3", storage_options=options)
    sent = pickle.dumps(scan.splits(10**9))
    assert not any(secret in repr([sent, scan.explain(True)]) for secret in (KEY, SECRET))
    [split] = pickle.loads(sent)
    assert split.read({"key": KEY, "secret": SECRET}).count() == 3
    with pytest.raises(lakesift.StorageError, match="403"):
        split.read().count()


def test_an_object_replaced_after_the_table_was_opened(minio, options):
    put(s3_filesystem(minio), "replaced.csv", "n\n" + "1\n" * 300_000)
    scan = lakesift.scan("s3://lake/replaced.csv", storage_options=options)
    put(s3_filesystem(minio), "replaced.csv", "n\n" + "2\n" * 300_000)
    with pytest.raises(lakesift.StorageError, match="changed"):
        scan.to_arrow()


def test_pyarrows_file_system(minio):
    assert numbers("lake/table.parquet", filesystem=s3_filesystem(minio), where="day != 2") == [
        1,
        3,
    ]


@pytest.fixture
def served(server, write):
    for day in range(3):
        for hour in range(3):
            write({"n": [10 * day + hour]}, f"lake/t/day={day}/hour={hour}/part.parquet")
    return {"endpoint": server.url, "access_key_id": KEY, "secret_access_key": SECRET}


def test_one_file_takes_one_request(server, served):
    assert numbers("s3://lake/t/day=1/hour=2/part.parquet", served) == [12]
    assert len(server.requests) == 1


def test_credentials_that_may_not_list_read_a_file_named_like_a_folder(server, served, write):
    write({"n": [5]}, "lake/plain")
    server.fault = lambda handler, number: "list-type" in handler.path and handler.refuse(403)
    assert numbers("s3://lake/plain", served) == [5]


def test_a_folder_named_like_a_file_is_listed_if_reading_it_is_forbidden(server, served, write):
    write({"n": [5]}, "lake/t.parquet/part.parquet")
    server.fault = lambda handler, number: handler.path == "/lake/t.parquet" and handler.refuse(403)
    assert numbers("s3://lake/t.parquet", served) == [5]
    assert server.requests[0].target == "/lake/t.parquet"


def test_the_bucket_can_be_part_of_the_host(server, served, write):
    write({"n": [5]}, "a.parquet")
    # libcurl itself takes any name under .localhost for the loopback address.
    endpoint = server.url.replace("127.0.0.1", "localhost")
    assert numbers("s3://lake/a.parquet", served | {"endpoint": endpoint, "path_style": False}) == [
        5
    ]
    assert server.requests[0].headers["host"] == f"lake.localhost:{server.server_port}"


def test_listings_are_paged_and_pruned_by_partition(server, served):
    server.page_keys = 2
    assert numbers("s3://lake/t", served, where="day = 2 AND hour > 0") == [21, 22]
    touched = {
        target[target.index("day=") :][:12]
        for request in server.requests
        if "hour=" in (target := unquote(request.target))
    }
    assert touched == {"day=0/hour=0", "day=2/hour=1", "day=2/hour=2"}


@pytest.mark.parametrize(
    "body", [b"<ListBucketResult><Contents>", b"<Error><Code>InternalError</Code></Error>"]
)
def test_a_success_with_a_bad_listing_is_retried(server, served, body):
    server.fault = lambda handler, number: number == 0 and handler.refuse(200, body)
    assert len(numbers("s3://lake/t/", served)) == 9


def test_a_listing_that_cannot_go_on_is_an_error(server, served):
    server.fault = lambda handler, number: handler.refuse(
        200, b"<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>"
    )
    with pytest.raises(lakesift.StorageError, match="listing is incomplete"):
        numbers("s3://lake/t/", served)


@pytest.mark.parametrize("status", [301, 307, 400])
def test_a_wrong_region_is_corrected_once(server, served, status):
    server.fault = lambda handler, number: (
        f"/{REGION}/s3/" not in handler.headers["Authorization"]
        and handler.refuse(status, headers={"x-amz-bucket-region": REGION})
    )
    assert len(numbers("s3://lake/t/", served)) == 9
    assert sum("us-east-1" in request.headers["authorization"] for request in server.requests) == 1


def test_a_signature_does_not_follow_a_redirect_to_another_origin(server, start_server, served):
    other = start_server()
    server.fault = lambda handler, number: handler.refuse(
        307, headers={"Location": other.url + handler.path}
    )
    assert numbers(
        "s3://lake/t/day=1/hour=2/part.parquet", served | {"session_token": "token"}
    ) == [12]
    assert {"authorization", "x-amz-security-token"} <= server.requests[0].headers.keys()
    assert not {"authorization", "x-amz-security-token"} & other.requests[0].headers.keys()


def unfinished_uploads(minio):
    """Of the key kept.arrow. pyarrow cannot ask for these, so the request is signed here."""
    now, empty = datetime.now(timezone.utc).strftime("%Y%m%dT%H%M%SZ"), sha256().hexdigest()
    query, scope = "prefix=kept.arrow&uploads=", f"{now[:8]}/{REGION}/s3/aws4_request"
    headers = {
        "host": minio.removeprefix("http://"),
        "x-amz-content-sha256": empty,
        "x-amz-date": now,
    }
    lines = "".join(f"{name}:{value}\n" for name, value in headers.items())
    request = sha256(f"GET\n/lake/\n{query}\n{lines}\n{';'.join(headers)}\n{empty}".encode())
    key = f"AWS4{SECRET}".encode()
    for part in (*scope.split("/"), f"AWS4-HMAC-SHA256\n{now}\n{scope}\n{request.hexdigest()}"):
        key = hmac.digest(key, part.encode(), "sha256")
    headers["Authorization"] = (
        f"AWS4-HMAC-SHA256 Credential={KEY}/{scope}, SignedHeaders={';'.join(headers)}, "
        f"Signature={key.hex()}"
    )
    with urllib.request.urlopen(
        urllib.request.Request(f"{minio}/lake/?{query}", None, headers)
    ) as reply:
        return reply.read().count(b"<Upload>")


LARGE = pa.table({"n": range(3_000_000)})


def test_writing_files_and_folders(options, minio):
    def write(table, key, **more):
        lakesift.scan(table).write(f"s3://lake/out/{key}", storage_options=options, **more)
        return f"s3://lake/out/{key}"

    small = pa.table({"n": [1, 2], "k": ["a b", "é"]})
    assert numbers(write(small, "a b+%.csv.gz"), options) == [1, 2]
    assert numbers(write(small, "folder", partition_by="k"), options, where="k = 'é'") == [2]
    write(LARGE, "large.arrow")
    with s3_filesystem(minio).open_input_file("lake/out/large.arrow") as file:
        assert pa.ipc.open_file(file).read_all() == LARGE
    with pytest.raises(lakesift.InvalidArgumentError, match="not empty"):
        write(small, "folder", partition_by="k")
    url = "s3://lake/out/large.arrow"
    with pytest.raises(lakesift.InvalidArgumentError, match="an input"):
        lakesift.scan(url, storage_options=options).write(url)


def test_an_upload_that_fails_leaves_the_old_object_and_no_parts(options, minio):
    url, calls = "s3://lake/kept.arrow", []
    lakesift.scan(pa.table({"n": [1]})).write(url, storage_options=options)

    def credentials():
        # They are asked for at each request, and are wrong for the last of the three parts.
        calls.append(None)
        if len(calls) == 4:
            assert unfinished_uploads(minio) == 1
            raise RuntimeError("the vault is closed")
        return {"key": KEY, "secret": SECRET, "expiry": 1}

    failing = {"endpoint": minio, "region": REGION, "credentials": credentials}
    with pytest.raises((RuntimeError, lakesift.Error), match="vault"):
        lakesift.scan(LARGE).write(url, storage_options=failing)
    assert numbers(url, options) == [1]
    assert unfinished_uploads(minio) == 0
