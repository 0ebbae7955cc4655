"""`storage_options` and `filesystem`, as the native option object."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import partial
from typing import Any, TypeAlias

from lakesift import _core
from lakesift.errors import TypeMismatchError

# A name, whether it is a folder, a size and a version.
FileInfo: TypeAlias = "tuple[str, bool, int, str]"


def to_storage(settings: Mapping[str, object] | None, filesystem: object) -> _core.StorageOptions:
    if settings is not None and not isinstance(settings, Mapping):
        raise TypeMismatchError("storage_options must be a dict")
    options = _core.StorageOptions()
    for name, value in (settings or {}).items():
        if value is None:
            continue
        if callable(value) and name in ("credentials", "credential_provider"):
            options.set_credentials(partial(_credentials, value))
        elif isinstance(value, Mapping) and name in ("headers", "client_kwargs"):
            for key, item in value.items():
                if item is not None:
                    (options.add_header if name == "headers" else options.set)(str(key), str(item))
        else:
            options.set(str(name), str(value))
    if filesystem is not None:
        options.set_file_system(_adapter(filesystem))
    return options


def _credentials(callback: Callable[[], Any]) -> tuple[str, str, str, int | None]:
    """The callback gives a dict, or an object with these attributes, as botocore's credentials;
    or one of those and an expiry, as the providers of Polars do; or a bearer token."""
    given, expiry = callback(), None
    if isinstance(given, str):
        given = {"token": given}
    if isinstance(given, tuple) and len(given) == 2 and not isinstance(given[0], str):
        given, expiry = given

    def find(name: str) -> Any:
        return given.get(name) if isinstance(given, Mapping) else getattr(given, name, None)

    def first(*names: str) -> Any:
        return next(filter(None, (find(prefix + n) for n in names for prefix in ("", "aws_"))), "")

    expiry = expiry or first("expiry", "expiration", "expires_on") or None
    if isinstance(expiry, str):
        expiry = datetime.fromisoformat(expiry.replace("Z", "+00:00"))
    return (
        os.fsdecode(first("access_key_id", "access_key", "key")),
        os.fsdecode(first("secret_access_key", "secret_key", "secret")),
        os.fsdecode(first("session_token", "token", "bearer_token")),
        None
        if expiry is None
        else int(expiry.timestamp() if isinstance(expiry, datetime) else expiry),
    )


def _adapter(filesystem: object) -> FsspecAdapter | ArrowAdapter:
    if hasattr(filesystem, "cat_file"):
        return FsspecAdapter(filesystem)
    if hasattr(filesystem, "open_input_file"):
        return ArrowAdapter(filesystem)
    raise TypeMismatchError(
        f"filesystem must be one of fsspec or pyarrow, not {type(filesystem).__name__}"
    )


class FsspecAdapter:
    # Each kind of storage has its own name for what changes with a file's content.
    _VERSIONS = ("ETag", "etag", "generation", "mtime", "LastModified", "last_modified", "created")

    def __init__(self, filesystem: Any) -> None:
        self._filesystem = filesystem

    def stat(self, path: str) -> FileInfo | None:
        self._filesystem.invalidate_cache(posixpath.dirname(path))
        try:
            return self._convert(self._filesystem.info(path))
        except FileNotFoundError:
            return None

    def list(self, folder: str) -> list[FileInfo]:
        own_name = self._filesystem._strip_protocol(folder).rstrip("/")
        entries = self._filesystem.ls(folder, detail=True)
        # A listing does not say what a link leads to.
        infos = (self._filesystem.info(e["name"]) if e.get("islink") else e for e in entries)
        return [self._convert(info) for info in infos if info["name"].rstrip("/") != own_name]

    def read(self, path: str, offset: int, size: int) -> object:
        return self._filesystem.cat_file(path, start=offset, end=offset + size)

    def _convert(self, info: Mapping[str, Any]) -> FileInfo:
        version = next(filter(None, map(info.get, self._VERSIONS)), "")
        name = posixpath.basename(info["name"].rstrip("/"))
        return name, info["type"] == "directory", info["size"] or 0, str(version)


class ArrowAdapter:
    def __init__(self, filesystem: Any) -> None:
        self._filesystem = filesystem

    def stat(self, path: str) -> FileInfo | None:
        info = self._filesystem.get_file_info(path)
        return None if info.type.name == "NotFound" else self._convert(info)

    def list(self, folder: str) -> list[FileInfo]:
        from pyarrow.fs import FileSelector

        return [self._convert(i) for i in self._filesystem.get_file_info(FileSelector(folder))]

    def read(self, path: str, offset: int, size: int) -> object:
        with self._filesystem.open_input_file(path) as file:
            return file.read_at(size, offset)

    @staticmethod
    def _convert(info: Any) -> FileInfo:
        return info.base_name, info.type.name == "Directory", info.size or 0, str(info.mtime_ns)
