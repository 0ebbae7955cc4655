"""lakesift as a data source of Spark.

lakesift.spark.register(spark)
spark.read.format("lakesift").option("where", "status >= 500").load("s3://bucket/logs/")
"""

from __future__ import annotations

import csv
import json
from collections.abc import Iterator, Mapping
from typing import Any

import pyarrow as pa

from lakesift import _cache, _table
from lakesift._conditions import sort_out
from lakesift._extras import needs_extra
from lakesift._intervals import without_intervals
from lakesift._pushdown import narrow
from lakesift._recipes import database_url_in
from lakesift._scan import Scan
from lakesift._tree import Tree
from lakesift.errors import InvalidArgumentError

with needs_extra("spark"):
    from pyspark.sql import SparkSession
    from pyspark.sql.datasource import DataSource, DataSourceReader, Filter, InputPartition
    from pyspark.sql.pandas.types import to_arrow_schema
    from pyspark.sql.types import StructType

    from lakesift._spark_filters import translate
    from lakesift._spark_types import to_spark_batch, to_spark_schema

__all__ = ["LakesiftDataSource", "register"]

_STORAGE_PREFIX = "storage."


def _whole_number(name: str, text: str) -> int:
    if not text.isdecimal():
        raise InvalidArgumentError(f"the option {name} takes a whole number, not {text!r}")
    return int(text)


def _truth(name: str, text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise InvalidArgumentError(f"the option {name} takes true or false, not {text!r}")
    return text.lower() == "true"


def _json(name: str, text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError as error:
        raise InvalidArgumentError(f"the option {name} takes JSON: {error}") from None


# Spark's options are all text. Those not listed here are taken as text by lakesift too.
_PARSERS = {
    "columns": lambda _, text: next(csv.reader([text], skipinitialspace=True)),
    "params": _json,
    "null_values": _json,
    "options": _json,
    "catalog_options": _json,
    "paths": _json,
    "threads": _whole_number,
    "batch_rows": _whole_number,
    "push_filters": _truth,
    "union_by_name": _truth,
}


class _Query:
    """Spark's options as the arguments of `lakesift.scan`."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        options: dict[str, Any] = {"threads": 1}  # Spark runs a task on each core.
        self.storage_options: dict[str, object] = {}
        for key, text in texts.items():
            name = key.lower()
            if name.startswith(_STORAGE_PREFIX):
                self.storage_options[name.removeprefix(_STORAGE_PREFIX)] = text
            elif name in ("order_by", "limit"):
                raise InvalidArgumentError(f"{name} would apply to each partition; use Spark's own")
            else:
                options[name] = _PARSERS[name](name, text) if name in _PARSERS else text
        self.catalog_options = options.get("catalog_options")
        self.pushes_filters = options.pop("push_filters", False)
        self.split_bytes = options.pop("split_bytes", "128MB")
        size, directory = options.pop("cache", None), options.pop("cache_dir", None)
        directory_size = options.pop("cache_dir_size", "10GB")
        # Queries that ask for the same cache share one, in each of Spark's Python processes.
        self.cache = (
            _cache.of_this_process(("spark", size or 0, directory, directory_size))
            if size or directory
            else None
        )
        self._paths = options.pop("paths", []) + (
            [options.pop("path")] if "path" in options else []
        )
        if not self._paths:
            raise InvalidArgumentError('give a path, as in load("logs/")')
        self.url = database_url_in(self._paths)
        self._options = options

    def scan(self, declared: pa.Schema | None = None) -> Scan:
        return _table.scan(
            self._paths,
            schema=declared,
            storage_options=self.storage_options,
            cache=self.cache,
            **self._options,
        )


class _Reader(DataSourceReader):  # type: ignore[misc]
    """Spark pickles it for the executors, so it holds only what pickles."""

    def __init__(self, query: _Query, schema: StructType, is_declared: bool) -> None:
        self._query = query
        self._schema = to_arrow_schema(schema, timezone="UTC")
        self._is_declared = is_declared
        self._condition: Tree | None = None
        self._opened: Scan | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_opened": None, "_condition": None}

    def _scan(self) -> Scan:
        if self._opened is None:
            self._opened = self._query.scan(self._schema if self._is_declared else None)
        return self._opened

    def partitions(self) -> list[InputPartition]:
        scan = narrow(self._scan(), condition=self._condition)
        assert scan is not None, "only a limit keeps a filter out of a scan"
        splits = scan.splits(self._query.split_bytes)
        return [InputPartition(split) for split in splits] or [InputPartition(None)]

    def read(self, partition: InputPartition) -> Iterator[pa.RecordBatch]:
        if partition.value is not None:
            query = self._query
            scan = partition.value.read(
                query.storage_options or None,
                cache=query.cache,
                catalog_options=query.catalog_options,
                url=query.url,
            )
            for batch in without_intervals(scan.schema, scan.batches())[1]:
                yield to_spark_batch(batch, self._schema)


class _FilteringReader(_Reader):
    """Only on request. Spark 4.3 keeps one set of partitions for each `load`, the last that it
    planned, so a second query on the same DataFrame can get the rows of the first one's filter.
    It does not ask the source again, which therefore cannot notice."""

    def pushFilters(self, filters: list[Filter]) -> list[Filter]:
        schema = self._scan().schema
        self._condition, left = sort_out(filters, lambda test: translate(test, schema))
        return left


class LakesiftDataSource(DataSource):  # type: ignore[misc]
    """The format "lakesift". docs/engines.md lists its options."""

    _is_declared = True  # Spark asks for a schema only when the user gave none.

    @classmethod
    def name(cls) -> str:
        return "lakesift"

    def schema(self) -> StructType:
        self._is_declared = False
        return to_spark_schema(without_intervals(_Query(self.options).scan().schema)[0])

    def reader(self, schema: StructType) -> DataSourceReader:
        query = _Query(self.options)
        kind = _FilteringReader if query.pushes_filters else _Reader
        return kind(query, schema, self._is_declared)


def register(spark: SparkSession) -> None:
    """Adds the format to a session, and turns on the setting that `push_filters` needs."""
    spark.conf.set("spark.sql.python.filterPushdown.enabled", "true")
    spark.dataSource.register(LakesiftDataSource)
