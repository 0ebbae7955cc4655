"""The object server's folder as Google's, Azure's and Hugging Face's services would show it.

Each is a fault for FaultyHandler. Pages are as short as the server's `page_keys`."""

import json
from email.utils import formatdate
from urllib.parse import parse_qsl, quote, unquote, urlsplit
from xml.sax.saxutils import escape


def parts_of(handler):
    url = urlsplit(handler.path)
    return url.path, dict(parse_qsl(url.query))


def page_of(handler, root, prefix, is_delimited, token, start="", with_folders=False):
    """Its keys, of which folders end in a slash, and the next token."""
    paths = [path for path in root.rglob("*") if with_folders or path.is_file()]
    keys = {key for path in paths if (key := str(path.relative_to(root))).startswith(prefix)}
    if is_delimited:
        keys = {key[: key.find("/", len(prefix)) + 1] or key for key in keys}
    keys = sorted(key for key in keys if key >= start)
    end = int(token or 0) + handler.server.page_keys
    return keys[int(token or 0) : end], str(end) if end < len(keys) else ""


def send(handler, path, **methods):
    if not path.is_file():
        return handler.refuse(404)
    vars(handler).update(methods)
    handler.send_file(path)
    for name in methods:
        delattr(handler, name)
    return True


def gcs(handler, number):
    path, query = parts_of(handler)
    bucket, _, key = path.partition("/storage/v1/b/")[2].partition("/o")
    root = handler.server.root / bucket
    if query.get("alt") == "media":
        file = root / unquote(key[1:])
        own_head = type(handler).send_head

        def send_head(status, length, headers=None):
            generation = {"x-goog-generation": str(file.stat().st_mtime_ns), "ETag": "same"}
            own_head(handler, status, length, (headers or {}) | generation)

        return send(handler, file, send_head=send_head)
    wanted = query.get("prefix", ""), "delimiter" in query, query.get("pageToken")
    keys, token = page_of(handler, root, *wanted, query.get("startOffset", ""))
    files = [key for key in keys if not key.endswith("/")]
    listing = {
        "items": [{"name": key, "size": str((root / key).stat().st_size)} for key in files],
        "prefixes": [key for key in keys if key.endswith("/")],
        "nextPageToken": token,
    }
    return handler.refuse(200, json.dumps({k: v for k, v in listing.items() if v}).encode())


def azure(handler, number):
    """With a hierarchical namespace, in which folders are blobs too."""
    path, query = parts_of(handler)
    root = handler.server.root / unquote(path).strip("/")
    if query.get("comp") != "list":
        if root.is_dir():
            return handler.refuse(416, headers={"Content-Range": "bytes */0"})
        if handler.headers.get("Range", "").startswith("bytes=-"):
            del handler.headers["Range"]
        return send(handler, root)
    wanted = query.get("prefix", ""), "delimiter" in query, query.get("marker")
    keys, token = page_of(handler, root, *wanted, with_folders=True)
    blobs = [
        f"<BlobPrefix><Name>{escape(key)}</Name></BlobPrefix>"
        if key.endswith("/")
        else f'<Blob><Name Encoded="true">{quote(key)}</Name><Properties>'
        f"<Last-Modified>{formatdate((root / key).stat().st_mtime, usegmt=True)}</Last-Modified>"
        f"<Content-Length>{(root / key).stat().st_size}</Content-Length>"
        f"<ResourceType>{'directory' if (root / key).is_dir() else 'file'}</ResourceType>"
        "</Properties></Blob>"
        for key in keys
    ]
    listing = f"<Blobs>{''.join(blobs)}</Blobs><NextMarker>{token}</NextMarker>"
    return handler.refuse(200, f"\ufeff<EnumerationResults>{listing}</EnumerationResults>".encode())


def hub(files_url):
    """The data set ada/lake, whose files are served by another host."""

    def hub(handler, number):
        path, query = parts_of(handler)
        root = handler.server.root / "lake"
        if path.startswith("/datasets/ada/lake/resolve/"):
            return handler.refuse(
                302, headers={"Location": f"{files_url}/lake/{path.split('/', 6)[6]}"}
            )
        folder = unquote("".join(path.split("/")[7:]))
        if not path.startswith("/api/datasets/ada/lake/tree/"):
            return handler.refuse(401, headers={"X-Error-Code": "RepoNotFound"})
        if not (root / folder).is_dir():
            return handler.refuse(404, headers={"X-Error-Code": "EntryNotFound"})
        wanted = folder and folder + "/", query["recursive"] == "false", query.get("cursor")
        keys, token = page_of(handler, root, *wanted)
        items = [
            {
                "type": "directory" if key.endswith("/") else "file",
                "path": key.rstrip("/"),
                "size": 9,
            }
            for key in keys
        ]
        following = f"{handler.server.url}{path}?recursive={query['recursive']}&cursor={token}"
        headers = {"Link": f'<{following}>; rel="next"'} if token else {}
        return handler.refuse(200, json.dumps(items).encode(), headers)

    return hub
