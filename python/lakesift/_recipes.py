"""How a table or a scan was made, so that another process can make it again."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any
from urllib.parse import urlsplit

from lakesift import _core
from lakesift.errors import TypeMismatchError

# What says where a service is, and not who asks.
_PUBLIC_STORAGE_OPTIONS = frozenset(
    [
        "account_name",
        "anon",
        "anonymous",
        "ca_bundle",
        "client_kwargs",
        "connect_timeout",
        "default_region",
        "endpoint",
        "endpoint_override",
        "endpoint_url",
        "force_path_style",
        "force_virtual_addressing",
        "max_retries",
        "path_style",
        "profile",
        "profile_name",
        "region",
        "region_name",
        "request_payer",
        "request_timeout",
        "requester_pays",
        "retries",
        "skip_signature",
        "stall_timeout",
        "timeout",
        "user_project",
        "virtual_hosted_style_request",
    ]
)
_PUBLIC_CATALOG_OPTIONS = ("warehouse", "prefix")


class Recipe:
    """A call. Its pickle has no credentials, and its paths hold in any working folder."""

    def __init__(
        self,
        make: Callable[..., Any],
        arguments: tuple[Any, ...],
        options: Mapping[str, Any] | None = None,
        folder: str | None = None,
    ) -> None:
        self.make = make
        self.arguments = arguments
        self.options = dict(options or {})
        self.folder = folder  # Where the paths of the first argument start, if it has such.

    @classmethod
    def of_paths(
        cls, make: Callable[..., Any], paths: list[Any], options: Mapping[str, Any]
    ) -> Recipe:
        is_relative = not options.get("catalog") and not all(map(os.path.isabs, paths))
        return cls(make, (paths,), options, os.getcwd() if is_relative else "")

    def follow(self) -> Any:
        return self.make(*self.arguments, **self.options)

    def reduce(self) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        """What `__reduce__` gives for the result of the call."""
        return Recipe.follow, (self,)

    def database_url(self) -> str | None:
        """The one that was opened, with its password."""
        first = self.arguments[0]
        if self.folder is not None:
            return database_url_in(first)
        earlier = getattr(first, "_recipe", None)
        return earlier.database_url() if isinstance(earlier, Recipe) else None

    def at_snapshot(self, snapshot: int) -> Recipe:
        version = {"snapshot": snapshot, "tag": None, "as_of": None}
        return Recipe(self.make, self.arguments, self.options | version, self.folder)

    def __reduce__(self) -> tuple[type[Recipe], tuple[Any, ...]]:
        options = dict(self.options)
        if options.get("filesystem") is not None:
            raise TypeMismatchError(
                "a file system may hold credentials, so its table cannot be pickled; send the "
                "scan's splits, and give each the file system to read with"
            )
        if options.get("storage_options"):
            options["storage_options"] = _public(options["storage_options"])
        if given := options.get("catalog_options"):
            options["catalog_options"] = {
                n: given[n] for n in _PUBLIC_CATALOG_OPTIONS if n in given
            }
        for name in ("catalog", "url"):
            if options.get(name):
                options[name] = _without_secrets(options[name])
        arguments = self.arguments
        if self.folder is not None:
            arguments = (portable_paths(arguments[0], self.folder),)
        return Recipe, (self.make, arguments, options, self.folder)


def database_url_in(paths: Iterable[Any]) -> str | None:
    return next((p for p in paths if isinstance(p, str) and _core.shown_database_url(p)), None)


def portable_paths(paths: Iterable[Any], folder: str | None) -> list[str]:
    return [
        _without_secrets(path)
        if "://" in path or path.startswith("file:")
        else os.path.join(folder or "", path)
        for path in map(os.fsdecode, paths)
    ]


def _public(options: Mapping[str, object]) -> dict[str, object]:
    return {
        name: _public(value)
        if isinstance(value, Mapping)
        else _without_secrets(value)
        if isinstance(value, str)
        else value
        for name, value in options.items()
        if name.lower().removeprefix("aws_") in _PUBLIC_STORAGE_OPTIONS
    }


def _without_secrets(text: str) -> str:
    if (shown := _core.shown_database_url(text)) is not None:
        return shown
    if not text.lower().startswith(("http://", "https://")):
        return text
    url = urlsplit(text)
    return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"
