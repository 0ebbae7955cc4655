"""What servers may answer, and how wide listings, globs and splits go."""

import gzip
import json
import pickle
import random
import time
import zlib
from email.utils import formatdate

import pyarrow as pa
import pytest

import cloud_mocks
import lakesift
from object_server import Handler
from test_http import TABLE, read, url  # noqa: F401


def with_headers(change):
    """A fault that answers as usual, with the headers that `change` makes of the usual ones."""

    def fault(handler, number):
        def send_head(status, length, headers):
            Handler.send_head(handler, status, length, change(dict(headers), number))

        return handler.answer_with(send_head=send_head)

    return fault


ENCODERS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "br": lambda data: pa.Codec("brotli", 1).compress(data, asbytes=True),
    "zstd": lambda data: pa.compress(data, "zstd", asbytes=True),
    "aws-chunked": bytes,
}


@pytest.mark.parametrize("coding", ENCODERS)
@pytest.mark.parametrize("name", ["a.parquet", "a.csv"])
def test_a_stored_content_encoding(server, tmp_path, coding, name):
    lakesift.scan(TABLE).write(path := tmp_path / name)
    path.write_bytes(encoded := ENCODERS[coding](path.read_bytes()))
    server.fault = with_headers(lambda headers, _: headers | {"Content-Encoding": coding})
    assert read(f"{server.url}/{name}") == TABLE
    if coding != "aws-chunked":
        path.write_bytes(encoded[:-1000])
        with pytest.raises(lakesift.BadDataError, match="cut short"):
            read(f"{server.url}/{name}")


@pytest.mark.parametrize(
    "change",
    [
        lambda headers, _: (
            headers | {"Content-Range": headers["Content-Range"].split("/")[0] + "/*"}
        ),
        lambda headers, number: headers | {"ETag": "W/" * (number == 0) + headers["ETag"]},
        lambda headers, number: headers | {"ETag": "W/" * (number > 0) + headers["ETag"]},
    ],
    ids=["no complete length", "weak at first", "weak later"],
)
def test_heads_that_the_standard_allows(server, url, change):  # noqa: F811
    server.fault = with_headers(change)
    assert read(url) == TABLE


def test_ranges_are_tried_though_a_server_does_not_offer_them(server, url):  # noqa: F811
    without_offer = with_headers(lambda headers, _: {**headers, "Accept-Ranges": ""})

    def fault(handler, number):
        if handler.headers["Range"].startswith("bytes=-"):
            del handler.headers["Range"]
        return without_offer(handler, number)

    server.fault = fault
    scan = lakesift.scan(url, where="ts = 7")
    assert scan.to_arrow() == TABLE.slice(7, 1)
    assert 0 < scan.metrics.bytes_read < TABLE.nbytes / 10


def test_attempts_that_get_further_are_not_failures(server, url):  # noqa: F811
    def fault(handler, number):
        def send_body(file, sent):
            handler.close_connection = len(sent) > 100_000
            Handler.send_body(handler, file, sent[:100_000])

        return handler.answer_with(send_body=send_body)

    server.fault = fault
    assert read(url, retries=0) == TABLE


def test_retry_after_as_a_date_and_beyond_all_patience(server, url):  # noqa: F811
    opens = time.time() + 1
    asked = {"Retry-After": formatdate(opens + 2, usegmt=True)}
    server.fault = lambda handler, _: time.time() < opens and handler.refuse(503, headers=asked)
    assert read(url, retries=1) == TABLE
    server.fault = lambda handler, _: handler.refuse(429, headers={"Retry-After": "3600"})
    with pytest.raises(lakesift.StorageError, match="asks for a pause of 3600 s"):
        read(url)


@pytest.mark.parametrize("code", ["RequestTimeout", "SlowDown", "Throttling"])
def test_refusals_of_s3_that_pass(server, write, code):
    write(TABLE, "lake/a.parquet")
    body = f"<Error><Code>{code}</Code></Error>".encode()
    server.fault = lambda handler, number: number < 2 and handler.refuse(400, body)
    assert read("s3://lake/a.parquet", endpoint=server.url) == TABLE


@pytest.mark.parametrize("sent_bytes", [None, 20_000])
@pytest.mark.parametrize("straggler", [0, 1])
def test_a_straggler_gets_a_second_request(server, url, straggler, sent_bytes):  # noqa: F811
    """The first never ends, and no time-out would end it before the test's own."""

    def fault(handler, number):
        if number == straggler and sent_bytes:
            handler.answer_with(
                send_body=lambda file, sent: Handler.send_body(handler, file, sent[:sent_bytes])
            )
        return number == straggler and handler.stall()

    server.fault = fault
    assert read(url, stall_timeout=3600) == TABLE


def test_a_straggler_that_answers_first_is_taken(server, url):  # noqa: F811
    def fault(handler, number):
        while number == 0 and len(server.requests) < 2:
            time.sleep(0.01)
        return number == 1 and handler.stall()

    server.fault = fault
    assert read(url, stall_timeout=3600) == TABLE


KEYS = {
    "counted": [f"part-{i:05}.csv" for i in range(600)],
    "random": [f"{random.Random(i).getrandbits(64):016x}.csv" for i in range(600)],
    "folders": [
        f"d=2025-{i // 28 + 1:02}-{i % 28 + 1:02}/{j}.csv" for i in range(200) for j in "abc"
    ],
    "ragged": [f"{i}{'é~ !'[i % 4]}{'/x' * (i % 3)}.csv" for i in range(600)],
}


@pytest.mark.parametrize("scheme", ["s3", "gs"])
@pytest.mark.parametrize("kind", KEYS)
def test_wide_listings_go_in_parallel(server, tmp_path, scheme, kind):
    for key in KEYS[kind]:
        (tmp_path / "lake/t" / key).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "lake/t" / key).write_text("n\n1\n")
    server.page_keys = 10
    server.latency = 0.1
    server.fault = cloud_mocks.gcs if scheme == "gs" else None
    options = {"storage_options": {"endpoint": server.url}}
    table = lakesift.open(f"{scheme}://lake/t/**", **options)
    assert table.files == sorted(f"{scheme}://lake/t/{key}" for key in KEYS[kind])
    assert server.round_trips < 40
    assert len(server.requests) < 240


@pytest.mark.parametrize("order", [lambda key: key.split("/"), str.lower], ids=["walk", "caseless"])
@pytest.mark.parametrize("pattern", ["", "**"])
def test_a_listing_in_another_order_than_bytes_loses_nothing(server, tmp_path, order, pattern):
    sizes = {"us": 60, "us-east": 5, "us.b": 31, "Uz": 25}
    keys = [f"t/{folder}/p{i:03}.csv" for folder, size in sizes.items() for i in range(size)]
    for key in keys:
        (tmp_path / "lake" / key).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "lake" / key).write_text("n\n1\n")
    server.page_keys, server.key_order = 10, order
    table = lakesift.open(f"s3://lake/t/{pattern}", storage_options={"endpoint": server.url})
    assert table.files == sorted(f"s3://lake/{key}" for key in keys)


def test_a_server_that_cannot_start_after_a_key_still_lists_each_once(server, save, tmp_path):
    (tmp_path / "lake").mkdir()
    names = [save("n\n1\n", f"lake/{i:03}.csv").name for i in range(50)]
    server.page_keys = 3

    def fault(handler, number):
        handler.path = handler.path.partition("&start-after")[0]

    server.fault = fault
    table = lakesift.open("s3://lake/", storage_options={"endpoint": server.url})
    assert table.files == [f"s3://lake/{name}" for name in names]


@pytest.mark.parametrize(
    "pattern",
    ["*/*/a.parquet", "**/a.parquet", "day=*/hour=[01]/*", "day=*", "day=[!0]/*/b*", "*/*/"],
)
def test_a_glob_is_pruned_by_partition(server, write, tmp_path, pattern):
    for day in range(6):
        for hour in range(3):
            for name in "ab":
                write({"n": [f"{day}{hour}{name}"]}, f"lake/t/day={day}/hour={hour}/{name}.parquet")
    options = {"storage_options": {"endpoint": server.url}}
    scan = lakesift.scan(f"s3://lake/t/{pattern}", where="day = 4", **options)
    local = lakesift.scan(f"{tmp_path}/lake/t/{pattern}", where="day = 4")
    assert scan.to_arrow() == local.to_arrow()
    assert scan.metrics.folders_skipped_by_partition >= 9


def test_remote_lines_are_cut_without_being_downloaded(server, save):
    lines = [json.dumps({"n": i, "text": "x" * 100}) for i in range(100_000)]
    lines[90_000] = "{"
    path = save("\n".join(lines), "a.jsonl")
    table = lakesift.open(f"{server.url}/a.jsonl", sample_rows=100)
    splits = pickle.loads(pickle.dumps(table.scan().splits("1MB")))
    assert len(splits) > 10
    assert sum(request.body_bytes for request in server.requests) < path.stat().st_size / 4
    records = []
    rows = pa.concat_tables(split.read(on_corrupt=records.append).to_arrow() for split in splits)
    assert rows["n"].to_pylist() == [i for i in range(100_000) if i != 90_000]
    assert [record.line for record in records] == [90_001]
    last = table.scan(["_row"], on_corrupt="skip").splits("1MB")[-1]
    assert last.read().to_arrow()["_row"][-1].as_py() == 99_999
