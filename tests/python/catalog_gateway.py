"""What SeaweedFS's catalog lacks, put in front of it: OAuth, a prefix, and vended credentials."""

import json
import threading
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from seaweed import BUCKET, KEY, SECRET

CLIENT, CLIENT_SECRET, TOKEN = "app", "s3cr&t:+ é", "token-of-the-app"


class Gateway(ThreadingHTTPServer):
    def __init__(self, seaweed):
        super().__init__(("127.0.0.1", 0), Handler)
        self.seaweed, self.url = seaweed, f"http://127.0.0.1:{self.server_port}/api"
        self.loads, self.vends = 0, True
        self.first_keys = {}  # In place of the good ones, for the first load.
        self.sign_in_redirect = None
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, answer, **headers):
        body = json.dumps(answer).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if self.server.sign_in_redirect:
            return self.reply(307, {}, Location=self.server.sign_in_redirect)
        wanted = {
            "grant_type": "client_credentials",
            "client_id": CLIENT,
            "client_secret": CLIENT_SECRET,
            "scope": "catalog",
        }
        is_form = self.headers["Content-Type"] == "application/x-www-form-urlencoded"
        if self.path in ("/api/v1/oauth/tokens", "/login") and is_form and form == wanted:
            return self.reply(200, {"access_token": TOKEN, "token_type": "bearer"})
        return self.reply(401, {"error": "invalid_client", "error_description": str(form)})

    def do_GET(self):
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            return self.reply(401, {"error": {"message": f"bad {self.headers['Authorization']}"}})
        if self.path == "/api/v1/config?warehouse=my%20lake":
            return self.reply(
                200,
                {
                    "defaults": {"s3.endpoint": self.server.seaweed.s3},
                    "overrides": {"prefix": "lakes/1"},
                },
            )
        if not self.path.startswith("/api/v1/lakes/1/"):
            return self.reply(404, {"error": {"message": "no such warehouse"}})
        try:
            with urllib.request.urlopen(
                f"{self.server.seaweed.catalog}/v1/{self.path[16:]}"
            ) as real:
                answer = json.load(real)
        except urllib.error.HTTPError as refusal:
            return self.reply(refusal.code, json.load(refusal))
        if "vended-credentials" in self.headers.get("X-Iceberg-Access-Delegation", ""):
            if not self.server.vends:
                return self.reply(400, {"error": {"message": "no credentials are available"}})
            answer["storage-credentials"] = self.credentials()
        return self.reply(200, answer)

    def credentials(self):
        self.server.loads += 1
        good = {"s3.access-key-id": KEY, "s3.secret-access-key": SECRET}
        wrong = good | {"s3.secret-access-key": "wrong"}
        return [
            {"prefix": "s3://", "config": wrong},
            {
                "prefix": f"s3://{BUCKET}/db",
                "config": good | (self.server.first_keys if self.server.loads == 1 else {}),
            },
            {"prefix": f"s3://{BUCKET}/some/other/table", "config": wrong},
        ]
