"""A folder as a small object store on 127.0.0.1, with a real one's limits: plain HTTP, and as much
of S3 as reading needs. It checks no signatures. The tests add their faults to it.

usage: object_server.py FOLDER   (prints its URL, and stops when stdin closes)
"""

from __future__ import annotations

import contextlib
import json
import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, quote, quote_plus, unquote, urlsplit
from xml.sax.saxutils import escape

# The benchmarks' limits, which are about those of S3 for a machine in its region.
LATENCY_SECONDS = 0.03
CONNECTION_BYTES_A_SECOND = 90e6
TOTAL_BYTES_A_SECOND = 1.25e9


@dataclass
class Request:
    target: str  # The path and the query.
    headers: dict[str, str]
    client_port: int
    # One more than that of the last request that had been answered when this one came.
    round_trip: int
    body_bytes: int = 0


class ObjectServer(ThreadingHTTPServer):
    request_queue_size = 1024
    block_on_close = False

    def __init__(self, root: Path, latency: float, handler: type[Handler]) -> None:
        super().__init__(("127.0.0.1", 0), handler)
        self.root, self.latency = root, latency
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.page_keys = 1000
        self.key_order: Callable[[str], Any] = str
        self.requests: list[Request] = []
        self.round_trips = 0

    def forget(self) -> None:
        self.requests, self.round_trips = [], 0

    def start(self) -> None:
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: ObjectServer

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def handle(self) -> None:
        with contextlib.suppress(OSError):  # Clients hang up when they have enough.
            super().handle()

    def do_GET(self) -> None:
        server = self.server
        if self.path == "/.usage":
            usage = [len(server.requests), sum(request.body_bytes for request in server.requests)]
            server.forget()
            self.send_head(200, len(body := json.dumps(usage).encode()))
            self.wfile.write(body)
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.logged = Request(self.path, headers, self.client_address[1], server.round_trips + 1)
        server.requests.append(self.logged)
        self.delay()
        server.round_trips = max(server.round_trips, self.logged.round_trip)
        self.answer()

    do_HEAD = do_GET

    def delay(self) -> None:
        time.sleep(self.server.latency)

    def answer(self) -> None:
        url = urlsplit(self.path)
        path, query = self.server.root / unquote(url.path).strip("/"), dict(parse_qsl(url.query))
        if ".." in path.parts:
            self.reply(400)
        elif "list-type" in query:
            self.reply(200, self.listing(path, query).encode())
        elif path.is_file() and not url.path.endswith("/"):
            self.send_file(path)
        else:
            self.reply(404, b"<Error><Code>NoSuchKey</Code></Error>")

    def send_head(self, status: int, length: int, headers: dict[str, str] | None = None) -> None:
        self.send_response(status)
        for name, value in {"Content-Length": str(length), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()

    def reply(self, status: int, body: bytes = b"", headers: dict[str, str] | None = None) -> None:
        self.send_head(status, len(body), headers)
        if self.command == "GET":
            self.logged.body_bytes = len(body)
            self.wfile.write(body)

    def etag(self, status: os.stat_result) -> str:
        return f'"{status.st_mtime_ns:x}-{status.st_size:x}"'

    def wanted_range(self, size: int) -> range | None:
        asked = re.fullmatch(r"bytes=(\d*)-(\d*)", self.headers.get("Range", ""))
        if not asked:
            return None
        if not asked[1]:
            return range(max(size - int(asked[2]), 0), size)
        return range(int(asked[1]), min(int(asked[2] or size) + 1, size))

    def send_file(self, path: Path) -> None:
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            etag, size = self.etag(status), status.st_size
            headers = {
                "ETag": etag,
                "Last-Modified": formatdate(status.st_mtime, usegmt=True),
                "Accept-Ranges": "bytes",
            }
            wanted = self.wanted_range(size)
            if self.headers.get("If-Match", etag) != etag:
                return self.reply(412)
            if self.headers.get("If-None-Match") == etag:
                return self.reply(304, headers=headers)
            if wanted is not None and not wanted:
                return self.reply(416, headers={"Content-Range": f"bytes */{size}"})
            if wanted:
                headers["Content-Range"] = f"bytes {wanted.start}-{wanted.stop - 1}/{size}"
            self.send_head(206 if wanted else 200, len(sent := wanted or range(size)), headers)
            if self.command == "GET" and sent:
                self.logged.body_bytes = len(sent)
                self.send_body(file, sent)

    def send_body(self, file: Any, sent: range) -> None:
        self.connection.sendfile(file, sent.start, len(sent))

    def listing(self, bucket: Path, query: dict[str, str]) -> str:
        prefix, is_encoded = query.get("prefix", ""), "encoding-type" in query
        files = {
            str(f.relative_to(bucket)): f
            for f in (bucket / prefix.rpartition("/")[0]).rglob("*")
            if f.is_file()
        }
        keys = {key for key in files if key.startswith(prefix)}
        if "delimiter" in query:
            keys = {key[: key.find("/", len(prefix)) + 1] or key for key in keys}
        after = unquote(query.get("continuation-token", "")) or query.get("start-after", "")
        order = self.server.key_order
        later = sorted((key for key in keys if order(key) > order(after)), key=order)
        page = later[: min(self.server.page_keys, int(query.get("max-keys", "1000")))]
        parts = ["<EncodingType>url</EncodingType>"] * is_encoded
        for key in page:
            name = quote_plus(key, "/") if is_encoded else escape(key)
            if key.endswith("/"):
                parts.append(f"<CommonPrefixes><Prefix>{name}</Prefix></CommonPrefixes>")
                continue
            status = files[key].stat()
            changed = time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(status.st_mtime))
            parts.append(
                f"<Contents><Key>{name}</Key><Size>{status.st_size}</Size><ETag>{self.etag(status)}</ETag>"
                f"<LastModified>{changed}</LastModified></Contents>"
            )
        parts.append(f"<IsTruncated>{str(page != later).lower()}</IsTruncated>")
        if page != later:
            parts.append(f"<NextContinuationToken>{quote(page[-1])}</NextContinuationToken>")
        return f"<ListBucketResult>{''.join(parts)}</ListBucketResult>"


class PacedHandler(Handler):
    """Sends each piece of a body when both its connection and the whole link would have."""

    PIECE_BYTES = 1 << 20
    link_lock = threading.Lock()
    link_is_free_at = 0.0

    def send_body(self, file: Any, sent: range) -> None:
        due = time.monotonic()
        for start in sent[:: self.PIECE_BYTES]:
            size = min(self.PIECE_BYTES, sent.stop - start)
            with self.link_lock:
                turn = max(PacedHandler.link_is_free_at, time.monotonic())
                PacedHandler.link_is_free_at = turn + size / TOTAL_BYTES_A_SECOND
                due = max(due + size / CONNECTION_BYTES_A_SECOND, PacedHandler.link_is_free_at)
            time.sleep(max(due - time.monotonic(), 0))
            super().send_body(file, range(start, start + size))


@contextlib.contextmanager
def object_store(folder: Path) -> Iterator[str]:
    """The URL of a server in a process of its own, which does not need this one's GIL."""
    command = [sys.executable, __file__, str(folder)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:
        assert server.stdout
        yield server.stdout.readline().strip()


if __name__ == "__main__":
    server = ObjectServer(Path(sys.argv[1]), LATENCY_SECONDS, PacedHandler)
    server.start()
    print(server.url, flush=True)
    sys.stdin.read()
