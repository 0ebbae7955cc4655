"""lakesift returns the few rows you want from large data files, as Arrow.

import lakesift

scan = lakesift.scan("logs/", ["ts", "url"], "status >= ?", params=[500])
table = scan.to_arrow()
"""

from importlib import import_module
from types import ModuleType

from lakesift import _core
from lakesift._corrupt import CorruptRecord
from lakesift._metrics import Metrics, Statistics
from lakesift._scan import Scan, Split
from lakesift._table import Table, open, scan
from lakesift.errors import (
    BadDataError,
    CancelledError,
    Error,
    InvalidArgumentError,
    NotFoundError,
    OutOfMemoryError,
    OutOfRangeError,
    ScanWarning,
    StorageError,
    TypeMismatchError,
    UnsupportedError,
)

__version__: str = _core.version()

__all__ = [
    "BadDataError",
    "CancelledError",
    "CorruptRecord",
    "Error",
    "InvalidArgumentError",
    "Metrics",
    "NotFoundError",
    "OutOfMemoryError",
    "OutOfRangeError",
    "Scan",
    "ScanWarning",
    "Split",
    "Statistics",
    "StorageError",
    "Table",
    "TypeMismatchError",
    "UnsupportedError",
    "open",
    "scan",
]


def __getattr__(name: str) -> ModuleType:
    """Adapters import their engines, so each is loaded only when it is named."""
    if name in ("duckdb", "polars", "ray", "spark"):
        return import_module(f"lakesift.{name}")
    raise AttributeError(f"module 'lakesift' has no attribute {name!r}")
