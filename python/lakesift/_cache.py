from __future__ import annotations

import os
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias
from weakref import WeakValueDictionary

from lakesift import _core, _options
from lakesift.errors import InvalidArgumentError, TypeMismatchError

# A name that no other cache has, the size, the directory and its size.
_Identity: TypeAlias = "tuple[str, int | str, str | None, int | str]"


@dataclass(frozen=True)
class CacheStats:
    """Look-ups and evictions count from when the cache was made."""

    bytes: int  # In memory now.
    hits: int
    misses: int
    evictions: int


class Cache:
    """Keeps what scans have read, for later scans of any table that is opened with it.

        cache = lakesift.Cache("2GB")
        table = lakesift.open("logs/", cache=cache)

    It never changes an answer, and any number of threads may use it. Pickling sends none of its
    contents: each process that receives it gets one cache of the same size, for as long as it runs.

    Args:
        size: The most memory that it takes, besides what scans do. It may be 0.
        directory: Where the bytes of remote files are kept, for other processes too.
        directory_size: The most that is kept there.
    """

    def __init__(
        self,
        size: int | str = "2GB",
        directory: str | os.PathLike[str] | None = None,
        directory_size: int | str = "10GB",
    ) -> None:
        if directory is not None:
            if not isinstance(directory, str | bytes | os.PathLike):
                raise TypeMismatchError(f"directory must be a path, not {type(directory).__name__}")
            if not os.fspath(directory):
                raise InvalidArgumentError("directory is empty; pass None for none")
            directory = os.path.abspath(os.fsdecode(_options.with_home(directory)))
        self._native = _core.Cache(
            _options.byte_size("size", size, 0),
            directory or "",
            _options.byte_size("directory_size", directory_size, 1),
        )
        self._identity: _Identity = (uuid.uuid4().hex, size, directory, directory_size)
        _MADE_HERE[self._identity] = self

    def stats(self) -> CacheStats:
        return CacheStats(*self._native.stats())

    def clear(self) -> None:
        """Empties the memory and the directory. Runs and batches are not disturbed."""
        self._native.clear()

    def __reduce__(self) -> tuple[Callable[[_Identity], Cache], tuple[_Identity]]:
        return of_this_process, (self._identity,)

    def __repr__(self) -> str:
        _, size, directory, directory_size = self._identity
        tier = f", {directory=}, {directory_size=}" if directory else ""
        return f"lakesift.Cache({size!r}{tier}): {self.stats().bytes:,} bytes in memory"


_MADE_HERE: WeakValueDictionary[_Identity, Cache] = WeakValueDictionary()
_RECEIVED: dict[_Identity, Cache] = {}


def of_this_process(identity: _Identity) -> Cache:
    """The one cache here that stands for another process's."""
    if known := _MADE_HERE.get(identity) or _RECEIVED.get(identity):
        return known
    cache = Cache(*identity[1:])
    cache._identity = identity
    return _RECEIVED.setdefault(identity, cache)
