from __future__ import annotations

import os
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from lakesift import _core
from lakesift._arrow import to_batches, to_schema, to_table, warn
from lakesift._metrics import Metrics
from lakesift._writers import BINARY_FORMATS, write_binary
from lakesift.errors import InvalidArgumentError

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    import pyarrow as pa


class Scan:
    """A checked query, made by `Table.scan`.

    It holds no rows: each way of consuming it starts a new run. Any library that speaks Arrow's
    PyCapsule interface takes it directly, as in `pyarrow.table(scan)`.
    """

    def __init__(self, native: _core.Scan) -> None:
        self._native = native

    @property
    def schema(self) -> pa.Schema:
        """The schema of the result."""
        return to_schema(self._native.schema())

    @property
    def metrics(self) -> Metrics:
        """What the last run read and skipped."""
        return Metrics(**self._native.metrics().to_dict())

    @property
    def warnings(self) -> list[str]:
        """The warnings of the last run."""
        return self._native.warnings()

    def __arrow_c_schema__(self) -> object:
        return self._native.schema().__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._native.run().__arrow_c_stream__(requested_schema)

    def to_arrow(self) -> pa.Table:
        return to_table(self._native.collect())

    def to_polars(self) -> pl.DataFrame:
        import polars as pl

        rows = self._native.collect()
        warn(rows.warnings)
        return pl.DataFrame(rows)

    def to_pandas(self, **options: Any) -> pd.DataFrame:
        """The options are those of `pyarrow.Table.to_pandas`."""
        return to_table(self._native.collect()).to_pandas(**options)

    def batches(self) -> Iterator[pa.RecordBatch]:
        """Streams the result. Dropping the iterator stops the run."""
        yield from to_batches(self._native.run())
        warn(self.warnings)

    def rows(self) -> Iterator[dict[str, Any]]:
        """Streams the result, one dict for each row."""
        for batch in self.batches():
            yield from batch.to_pylist()

    def count(self) -> int:
        """The number of rows, from metadata wherever that proves it."""
        return self._native.count()

    def write(self, path: str | os.PathLike[str]) -> None:
        """Streams the result to a .parquet, .orc, .arrow, .csv or .jsonl file.

        The file appears only once it is whole, and may not be one of the scan's inputs.
        """
        format = os.path.splitext(path)[1][1:].lower()
        if format in BINARY_FORMATS:
            self._native.write_with(path, partial(write_binary, self._native.run(), format))
        elif format in ("csv", "jsonl", "ndjson"):
            self._native.write_text(path)
        else:
            raise InvalidArgumentError(
                f"{path}: the name must end in .parquet, .orc, .arrow, .csv or .jsonl"
            )
        warn(self.warnings)

    def explain(self, analyze: bool = False) -> str:
        """The plan as text; with `analyze`, also what a run of it read and skipped."""
        return self._native.explain(bool(analyze))

    def __repr__(self) -> str:
        return "lakesift.Scan" + self.explain().removeprefix("Plan").rstrip()
