import _thread
import multiprocessing
import os
import pickle
import random
import socket
import ssl
import subprocess
import threading
import time

import numpy as np
import pyarrow as pa
import pytest

import lakesift
from object_server import Handler
from test_cli import run

ROWS = 60_000
SECRET = "s3cr3t"


def wide_table(columns):
    rng = random.Random(0)
    noise = {
        f"c{i}": pa.Array.from_buffers(
            pa.int64(), ROWS, [None, pa.py_buffer(rng.randbytes(8 * ROWS))]
        )
        for i in range(columns)
    }
    return pa.table({"ts": range(ROWS), **noise})


TABLE = wide_table(3)


@pytest.fixture
def url(server, write):
    write(
        TABLE,
        row_group_size=20_000,
        max_rows_per_page=2000,
        write_page_index=True,
        use_dictionary=False,
    )
    return f"{server.url}/data.parquet"


def read(url, **storage):
    return lakesift.scan(url, storage_options=storage).to_arrow()


@pytest.mark.parametrize("name", ["a.parquet", "a.orc", "a.csv", "a é+%.jsonl"])
def test_every_format(server, tmp_path, name):
    lakesift.scan(TABLE).write(tmp_path / name)
    table = lakesift.open(f"{server.url}/{name.replace('%', '%25')}")
    assert table.scan().to_arrow() == TABLE
    assert table.scan(where="ts = 777").to_arrow() == table.take([777]) == TABLE.slice(777, 1)
    assert table.scan(order_by="ts DESC", limit=1).to_arrow() == TABLE.slice(ROWS - 1)
    splits = pickle.loads(pickle.dumps(table.scan().splits(10**6)))
    assert pa.concat_tables(split.read().to_arrow() for split in splits) == TABLE
    assert all(request.headers["accept-encoding"] == "identity" for request in server.requests)


@pytest.mark.parametrize("columns", [3, 40])
@pytest.mark.parametrize(
    ("query", "most"),
    [
        ({"order_by": "ts DESC", "limit": 10}, 3),
        ({"where": "ts BETWEEN 100 AND 200 AND c0 > 0 AND c1 > 0 AND c2 != 0"}, 2),
    ],
)
def test_round_trips_do_not_grow_with_the_columns(server, write, columns, query, most):
    path = write(
        wide_table(columns),
        row_group_size=20_000,
        max_rows_per_page=2000,
        write_page_index=True,
        use_dictionary=False,
    )
    server.latency = 0.4
    scan = lakesift.scan(f"{server.url}/data.parquet", threads=1, **query)
    assert scan.to_arrow() == lakesift.scan(path, **query).to_arrow()
    assert server.round_trips <= most
    assert sum(request.body_bytes for request in server.requests) < 0.28 * path.stat().st_size
    assert scan.metrics.requests == len(server.requests) - 1


@pytest.mark.parametrize(
    ("where", "is_broad"),
    [
        ("k < 100", True),  # A page's bounds tell whether it has such a row.
        ("k BETWEEN 200000 AND 400000 AND x > 0.5", True),
        ("k BETWEEN 500000 AND 500100", False),
        ("k < 2000 AND x < 0.01", False),
        ("level = 2", False),
    ],
)
def test_the_payload_comes_with_a_filter_that_will_spare_little(server, write, where, is_broad):
    rng = np.random.default_rng(0)
    rows = 200_000
    keys = {"k": rng.integers(0, 10**6, rows), "x": rng.random(rows), "level": np.arange(rows) % 5}
    path = write(keys | {f"c{i}": rng.random(rows) for i in range(4)}, use_dictionary=False)
    server.latency = 0.2
    found = lakesift.scan(f"{server.url}/data.parquet", where=where).to_arrow()
    assert len(found) > 0
    assert found == lakesift.scan(path, where=where).to_arrow()
    assert (server.round_trips == 2) == is_broad


def test_many_files_are_in_flight_on_one_thread_over_reused_connections(server, write):
    urls = [f"{server.url}/{write({'n': [i]}, f'{i}.parquet').name}" for i in range(25)]
    server.latency = 0.4
    assert lakesift.scan(urls, threads=1).to_arrow()["n"].to_pylist() == list(range(25))
    assert (len(server.requests), server.round_trips <= 4) == (25, True)
    assert lakesift.scan(urls, threads=1).count() == 25
    assert len({request.client_port for request in server.requests}) <= 25


def test_large_ranges_are_split_and_the_memory_limit_is_kept(server, write):
    table = pa.table(
        {
            "noise": pa.concat_arrays(
                wide_table(30).drop("ts").combine_chunks().to_batches()[0].columns
            )
        }
    )
    write(table, row_group_size=10**7, use_dictionary=False, compression="none")
    assert read(f"{server.url}/data.parquet") == table
    assert max(request.body_bytes for request in server.requests) <= 4 << 20
    scan = lakesift.scan(f"{server.url}/data.parquet", memory_limit="8MB")
    assert sum(map(len, scan.batches())) == len(table)
    assert scan.metrics.peak_memory < 8e6


@pytest.mark.parametrize(("rows", "skipped"), [(2000, 0), (ROWS, 1)])
def test_a_bloom_filter_is_fetched_only_if_it_can_spare_a_larger_read(server, write, rows, skipped):
    path = write(
        TABLE.slice(0, rows),
        use_dictionary=False,
        bloom_filter_options={"c0": {"ndv": rows, "fpp": 0.001}},
    )
    for source, expected in [(path, 1), (f"{server.url}/data.parquet", skipped)]:
        scan = lakesift.scan(source, where="c0 = 5")
        assert (scan.count(), scan.metrics.row_groups_skipped_by_bloom) == (0, expected)


PASSING_FAULTS = {
    **{
        str(status): lambda handler, status=status: handler.refuse(status)
        for status in (408, 429, 500, 503)
    },
    "reset": lambda handler: handler.reset(),
    "short body": lambda handler: handler.cut_short(),
    "stall": lambda handler: handler.stall(),
}


@pytest.mark.parametrize("fault", PASSING_FAULTS)
def test_a_fault_that_passes_is_retried(server, url, fault):
    server.fault = lambda handler, number: number in (0, 2, 3) and PASSING_FAULTS[fault](handler)
    assert read(url, stall_timeout=0.5) == TABLE


@pytest.mark.parametrize("fault", PASSING_FAULTS)
def test_retries_are_bounded(server, url, fault):
    server.fault = lambda handler, number: PASSING_FAULTS[fault](handler)
    with pytest.raises(lakesift.StorageError, match=r"data\.parquet: gave up .* after 3 attempts"):
        read(url, retries=2, stall_timeout=0.3)
    # An attempt that brought a good part of what was left does not count.
    assert len(server.requests) == (6 if fault == "short body" else 3)


def test_pauses_grow_and_follow_retry_after(server, url):
    times = []

    def fault(handler, number):
        times.append(time.monotonic())
        return number < 3 and handler.refuse(
            503, headers={"Retry-After": "1"} if number == 0 else {}
        )

    server.fault = fault
    assert read(url) == TABLE
    assert all(times[i + 1] - times[i] >= least for i, least in enumerate([1, 0.1, 0.2]))


def test_connect_timeout():
    # A listener that never speaks leaves the TLS handshake, a part of connecting, unfinished.
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        pytest.raises(lakesift.StorageError, match=r"(?i)time"),
    ):
        read(f"https://127.0.0.1:{silent.getsockname()[1]}/a", connect_timeout=0.2, retries=0)


@pytest.mark.parametrize(
    "wanted_range",
    [
        lambda handler, number, size: None,
        lambda handler, number, size: None if number > 0 else Handler.wanted_range(handler, size),
        lambda handler, number, size: (
            range(0) if "=-" in handler.headers["Range"] else Handler.wanted_range(handler, size)
        ),
        lambda handler, number, size: Handler.wanted_range(handler, size)[:100_000],
        lambda handler, number, size: range(0) if "Range" in handler.headers else None,
    ],
    ids=[
        "ignores ranges",
        "ignores later ranges",
        "refuses suffixes",
        "caps ranges",
        "refuses all ranges",
    ],
)
def test_a_server_with_its_own_idea_of_ranges(server, url, wanted_range):
    server.fault = lambda handler, number: handler.answer_with(
        wanted_range=lambda size: wanted_range(handler, number, size)
    )
    assert read(url) == TABLE


def test_a_server_that_ignores_only_suffixes_is_still_read_in_ranges(server, url):
    server.fault = lambda handler, number: (
        number == 0 and handler.answer_with(wanted_range=lambda size: None)
    )
    assert lakesift.scan(url, where="ts = 5").count() == 1
    assert (
        sum(request.body_bytes for request in server.requests[1:])
        < 300_000
        < server.requests[0].body_bytes
    )
    assert len(server.requests) > 2


def test_a_status_does_not_make_something_the_whole_file(server, save):
    save("n\n" + "1234567\n" * 100_000)
    server.fault = lambda handler, number: handler.answer_with(
        send_head=lambda status, *rest: Handler.send_head(handler, 200, *rest)
    )
    assert lakesift.scan(f"{server.url}/data.csv").count() == 100_000
    server.fault = lambda handler, number: handler.refuse(202)
    with pytest.raises(lakesift.StorageError, match="HTTP 202"):
        lakesift.scan(f"{server.url}/data.csv", schema={"n": pa.int64()}).count()


def test_a_url_that_ends_in_a_slash_is_a_file_and_keeps_its_query(server):
    server.fault = lambda handler, number: handler.refuse(200, f"n\n{handler.path[-1]}\n".encode())
    assert lakesift.scan(
        [f"{server.url}/export/?id={i}" for i in (1, 2)], where="n > 0"
    ).to_arrow()["n"].to_pylist() == [1, 2]


def test_urls_that_differ_only_in_their_queries_are_not_mistaken(server, url):
    table = lakesift.open([f"{url}?day=1", f"{url}?day=2"])
    with pytest.raises(lakesift.InvalidArgumentError, match="give the files by their numbers"):
        table.extract(files=table.files[:1], rows=[0])
    assert len(table.extract(files=[0, 1], rows=[0, 0])) == 2


@pytest.mark.parametrize("scheme", ["http", "s3"])
@pytest.mark.parametrize("mark", "/?#")
def test_a_password_that_is_not_escaped_is_not_shown(server, scheme, mark):
    source = server.url.replace("http://", f"{scheme}://me:{SECRET}{mark}{SECRET}@") + "/a.csv"
    with pytest.raises(lakesift.Error) as raised:
        read(source, endpoint=server.url)
    assert SECRET not in str(raised.value)


def test_the_wrong_range_is_an_error(server, url):
    server.fault = lambda handler, number: (
        number > 0
        and handler.answer_with(wanted_range=lambda size: Handler.wanted_range(handler, size)[1:])
    )
    with pytest.raises(lakesift.StorageError, match="wrong bytes"):
        read(url)


@pytest.mark.parametrize("weak", [False, True])
def test_an_object_replaced_mid_scan_is_an_error(server, url, tmp_path, weak):
    def fault(handler, number):
        if number == 1:
            os.utime(tmp_path / "data.parquet", (1, 1))
        return weak and handler.answer_with(
            etag=lambda status: "W/" + Handler.etag(handler, status)
        )

    server.fault = fault
    with pytest.raises(lakesift.StorageError, match=r"data\.parquet: .*changed"):
        lakesift.scan(url, where="ts = 5").to_arrow()
    assert ("if-match" in server.requests[1].headers) != weak


def test_refusals_say_which_object_and_what_to_check(server, url, save):
    with pytest.raises(lakesift.NotFoundError, match=r"/absent\.csv: HTTP 404: .*check the URL"):
        read(f"{server.url}/absent.csv")
    save("")
    with pytest.raises(lakesift.BadDataError, match="the file is empty"):
        read(f"{server.url}/data.csv")
    server.fault = lambda handler, number: handler.refuse(403)
    server.forget()
    with pytest.raises(
        lakesift.StorageError, match=r"data\.parquet: HTTP 403: .*check the permissions"
    ):
        read(url)
    assert len(server.requests) == 1


def test_secrets_are_sent_and_never_shown(server, url):
    signed = url.replace("//", f"//me:{SECRET}@") + f"?X-Signature={SECRET}"
    server.fault = lambda handler, number: SECRET not in handler.path and handler.refuse(403)
    table = lakesift.open(signed, storage_options={"headers": {"X-Key": SECRET}})
    scan = table.scan(["_file"], limit=1)
    [split] = scan.splits(10**9)
    assert split.read().count() == 1
    assert all({"authorization", "x-key"} <= request.headers.keys() for request in server.requests)
    shown = [
        table,
        table.files,
        scan,
        scan.explain(True),
        scan.to_arrow(),
        split,
        split.to_json(),
        pickle.dumps(split),
    ]
    assert SECRET not in repr(shown)

    copy = pickle.loads(pickle.dumps(split))
    assert copy.read({"url_query": f"X-Signature={SECRET}"}).count() == 1
    with pytest.raises(lakesift.StorageError, match="url_query"):
        copy.read().count()

    server.fault = lambda handler, number: handler.refuse(403, handler.path.encode())
    for failing in (signed, signed.replace("127.0.0.1:", "127.0.0.1:bad")):
        result = run("scan", failing)
        assert (result.returncode > 0, SECRET in result.stderr) == (True, False)
    with pytest.raises(
        lakesift.InvalidArgumentError, match="no storage option 'pasword'"
    ) as raised:
        read(url, pasword=SECRET)
    assert SECRET not in str(raised.value)


def test_secrets_do_not_follow_a_redirect_to_another_origin(server, start_server, url):
    other = start_server()
    server.fault = lambda handler, number: handler.refuse(
        302,
        headers={
            "Location": (server.url + "/moved" if number == 0 else other.url)
            + handler.path.removeprefix("/moved")
            + "&via=here"
        },
    )
    assert (
        read(url.replace("//", f"//me:{SECRET}@") + f"?sig={SECRET}", headers={"X-Key": SECRET})
        == TABLE
    )
    assert [request.headers["x-key"] for request in server.requests] == [SECRET, SECRET]
    assert all("authorization" in request.headers for request in server.requests)
    assert SECRET not in repr(other.requests)
    assert not any("authorization" in request.headers for request in other.requests)


@pytest.mark.parametrize(
    ("location", "message"),
    [("/again", "after 8 redirects"), ("ftp://127.0.0.1/a", "neither http")],
)
def test_redirects_are_bounded_and_stay_with_http(server, url, location, message):
    server.fault = lambda handler, number: handler.refuse(307, headers={"Location": location})
    with pytest.raises(lakesift.Error, match=message):
        read(url)


def test_tls_is_verified(start_server, url, tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    request += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        ["openssl", *request.split(), "-keyout", key, "-out", certificate],
        check=True,
        capture_output=True,
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    secure = start_server(context)
    secure_url = secure.url.replace("http", "https") + "/data.parquet"
    with pytest.raises(lakesift.StorageError, match=r"certificate.*ca_bundle"):
        read(secure_url)
    assert read(secure_url, ca_bundle=certificate) == TABLE
    with pytest.raises(lakesift.StorageError, match="no TLS, start its URL"):
        read(start_server().url.replace("http", "https") + "/data.parquet", retries=0)
    monkeypatch.setenv("CURL_CA_BUNDLE", str(certificate))
    assert read(secure_url) == TABLE
    secure.fault = lambda handler, number: handler.refuse(302, headers={"Location": url})
    with pytest.raises(lakesift.StorageError, match="refused a redirect from HTTPS"):
        read(secure_url)


@pytest.mark.parametrize(("files", "from_request"), [(1, 0), (1, 1), (4, 0), (4, 3)])
def test_ctrl_c_ends_a_wait(server, url, files, from_request):
    def fault(handler, number):
        if number == from_request:
            _thread.interrupt_main()
        return number >= from_request and handler.stall()

    server.fault = fault
    with pytest.raises(KeyboardInterrupt):
        read([url] * files, stall_timeout=600)


def test_threads_and_a_forked_child_read_at_the_same_time(url):
    assert read(url) == TABLE
    child = multiprocessing.get_context("fork").Process(
        target=lambda: os._exit(lakesift.scan(url, where="c0 != 0").count() != ROWS)
    )
    child.start()
    results = []
    threads = [threading.Thread(target=lambda: results.append(read(url))) for _ in range(8)]
    for thread in threads:
        thread.start()
    for worker in [*threads, child]:
        worker.join()
    assert (results, child.exitcode) == ([TABLE] * 8, 0)
