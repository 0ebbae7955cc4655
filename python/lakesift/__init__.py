"""lakesift returns the few rows you want from large data files, as Arrow.

import lakesift

scan = lakesift.scan("logs/", ["ts", "url"], "status >= ?", params=[500])
table = scan.to_arrow()
"""

from importlib import import_module

from lakesift import _core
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

TYPE_CHECKING = False  # As typing's, which takes milliseconds to import.
if TYPE_CHECKING:
    from lakesift import duckdb as duckdb
    from lakesift import polars as polars
    from lakesift import ray as ray
    from lakesift import spark as spark
    from lakesift._cache import Cache, CacheStats
    from lakesift._corrupt import CorruptRecord
    from lakesift._metrics import Metrics, Statistics
    from lakesift._scan import Scan, Split
    from lakesift._source import (
        Source,
        SourceConjunct,
        SourceKey,
        SourceReply,
        SourceRequest,
        SourceSplit,
    )
    from lakesift._table import Table, open, scan

__version__: str = _core.version()
_core.set_zone_folder(f"{__path__[0]}/zoneinfo/")  # Only a wheel has it.

__all__ = [
    "BadDataError",
    "Cache",
    "CacheStats",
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
    "Source",
    "SourceConjunct",
    "SourceKey",
    "SourceReply",
    "SourceRequest",
    "SourceSplit",
    "Split",
    "Statistics",
    "StorageError",
    "Table",
    "TypeMismatchError",
    "UnsupportedError",
    "open",
    "scan",
]

# Each is loaded when it is first named: the command needs none, and adapters import their engines.
_ADAPTERS = ("duckdb", "polars", "ray", "spark")
_HOMES = {
    "Cache": "_cache",
    "CacheStats": "_cache",
    "CorruptRecord": "_corrupt",
    "Metrics": "_metrics",
    "Scan": "_scan",
    "Source": "_source",
    "SourceConjunct": "_source",
    "SourceKey": "_source",
    "SourceReply": "_source",
    "SourceRequest": "_source",
    "SourceSplit": "_source",
    "Split": "_scan",
    "Statistics": "_metrics",
    "Table": "_table",
    "open": "_table",
    "scan": "_table",
}

# Hidden from type checkers, which would otherwise accept any name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in _ADAPTERS:
            return import_module(f"lakesift.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'lakesift' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"lakesift.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *_HOMES})
