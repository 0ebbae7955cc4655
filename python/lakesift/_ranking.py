"""Joins the sorted results of a scan's splits, in the scan's own order."""

from __future__ import annotations

from collections.abc import Iterable

import pyarrow as pa

from lakesift import _table
from lakesift._arrow import without_rows
from lakesift._scan import Scan


def missing_keys(scan: Scan) -> list[str]:
    """The sort keys that are not among its columns, and that a merge would need."""
    return [key.name for key in scan._native.order() if key.position is None]


def merge_sorted(scan: Scan, results: Iterable[pa.Table], limit: int | None) -> pa.Table:
    """`results` are those of the splits in source order, which is what breaks ties."""
    schema = scan.schema
    order = [
        f"c{key.position}{' DESC' * key.descending}{' NULLS FIRST' * key.nulls_first}"
        for key in scan._native.order()
    ]

    def best_of(tables: list[pa.Table]) -> pa.Table:
        # By position, since the names of struct fields and columns may coincide.
        rows = pa.concat_tables(tables).rename_columns([f"c{i}" for i in range(len(schema))])
        best = _table.scan(rows, order_by=order, limit=limit).to_arrow()
        return pa.Table.from_arrays(best.columns, schema=schema)

    held, count = [without_rows(schema)], 0
    for result in results:
        held.append(result)
        count += result.num_rows
        if limit is not None and count > 4 * limit:
            held, count = [best_of(held)], limit
    return best_of(held)
