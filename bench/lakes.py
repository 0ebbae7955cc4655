"""Iceberg and Delta tables, each opened afresh for every query."""

from __future__ import annotations

import re
import statistics
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

import engines
import lakesift
from answers import same_rows
from lake_data import FILE_ROWS, WANTED_FILE, table_at
from report import markdown
from studies import in_own_process, medians
from workloads import Workload

POINT = f"id = {WANTED_FILE * FILE_ROWS + 7}"
WORKLOADS = [
    *(
        Workload(f"{kind}_{name}", "lakes", kind, where=where)
        for kind in ("iceberg", "delta")
        for name, where in (("point", POINT), ("partition", "shop = 42"))
    ),
    *(
        Workload(f"{kind}_top", "lakes top-N", kind, order_by="ts DESC", limit=100)
        for kind in ("iceberg", "delta")
    ),
    *(
        Workload(f"{kind}_100k", "lakes planning", f"many_{kind}", where=POINT)
        for kind in ("iceberg", "delta")
    ),
]
DELETES = Workload("deletes", "lakes deletes", "deletes")
DELETE_KINDS = {
    "vectors": "Iceberg's vectors",
    "positions": "Iceberg's position files",
    "equalities": "Iceberg's equality files",
    "delta": "Delta's vectors",
}


def newest_metadata(path: Path) -> str:
    """The peers are told it, as a catalog would. lakesift finds it itself."""
    files = (path / "metadata").glob("*.metadata.json")
    return str(max(files, key=lambda file: int(re.findall(r"\d+", file.name)[0])))


def run_lakesift(path: Path, w: Workload, **options: Any) -> pa.Table:
    table = lakesift.open(path, **options)
    return table.scan(None, w.where, w.order_by, w.limit, threads=engines.THREADS).to_arrow()


def run_polars(path: Path, w: Workload, engine: str) -> pa.Table:
    import polars as pl

    frame = pl.scan_iceberg(str(path)) if path.is_file() else pl.scan_delta(str(path))
    if w.where:
        frame = frame.filter(engines.polars_predicate(w))
    if w.order_by:
        frame = frame.sort("ts", descending=True).head(w.limit)
    return frame.collect(engine=engine).to_arrow(compat_level=pl.CompatLevel.newest())


def run_pyiceberg(path: Path, w: Workload) -> pa.Table:
    from pyiceberg.table import StaticTable

    return engines.top(w, StaticTable.from_metadata(str(path)).scan(w.where or "true").to_arrow())


def run_deltalake(path: Path, w: Workload, mode: str) -> pa.Table:
    import deltalake

    table = deltalake.DeltaTable(path)
    if mode == "sql":
        return pa.table(
            deltalake.QueryBuilder().register("t", table).execute(engines.sql(w, "t")).read_all()
        )
    if mode == "pruned" and w.where:
        dataset = table.to_pyarrow_dataset(file_pruning_predicate=w.where)
    else:
        dataset = table.to_pyarrow_dataset()
    return engines.top(w, dataset.to_table(filter=engines.predicate(w, pc.field, None, None)))


def peers_of(path: Path, w: Workload) -> list[tuple[str, Callable[[], pa.Table]]]:
    is_iceberg = (path / "metadata").exists()
    source = Path(newest_metadata(path)) if is_iceberg else path
    polars = [
        ("Polars", partial(run_polars, source, w, mode)) for mode in ("streaming", "in-memory")
    ]
    if is_iceberg:
        return [*polars, ("pyiceberg", partial(run_pyiceberg, source, w))]
    return [
        *polars,
        *(("deltalake", partial(run_deltalake, source, w, mode)) for mode in ("sql", "pruned")),
    ]


def race_one(path: Path, w: Workload, repeats: int) -> tuple[list[str], float]:
    """Its row of the table, and its ratio."""
    ours, peers = partial(run_lakesift, path, w), peers_of(path, w)
    expected = ours()
    for name, job in peers:
        if not expected or not same_rows(w, expected, job().select(expected.column_names)):
            raise SystemExit(f"{w.name}: {name} and lakesift give different rows")
    own_ms, *peer_ms = medians([ours, *(job for _, job in peers)], repeats)
    best = {
        name: min(ms for (other, _), ms in zip(peers, peer_ms, strict=True) if other == name)
        for name, _ in peers
    }
    ratio = min(peer_ms) / own_ms
    times = [
        f"{best[name]:.0f}" if name in best else "" for name in ("Polars", "deltalake", "pyiceberg")
    ]
    memory = in_own_process(partial(lakesift.open, path), ours)
    return [f"`{w.name}`", *times, f"{own_ms:.1f}", f"{ratio:.1f}x", f"{memory:.0f}"], ratio


def cost_of_deletes(path: Path, repeats: int) -> str:
    rows, lengths = [], set()
    for name, label in DELETE_KINDS.items():
        before = partial(run_lakesift, path / name, DELETES, snapshot=0 if name == "delta" else 1)
        after = partial(run_lakesift, path / name, DELETES)
        lengths.add((len(before()), len(after())))
        none_ms, some_ms = medians([before, after], 3 * repeats)
        rows.append([label, f"{none_ms:.0f}", f"{some_ms:.0f}", f"{some_ms / none_ms - 1:+.0%}"])
    if len(lengths) > 1:
        raise SystemExit(f"deletes: the tables differ in their rows: {lengths}")
    return markdown(["Deletes", "None, ms", "1% of rows, ms", "Cost"], rows)


def race(root: Path, chosen: Sequence[Workload], repeats: int) -> str:
    results = {w: race_one(table_at(root, w.path), w, repeats) for w in chosen if w != DELETES}
    rows = [row for row, _ in results.values()]
    if ratios := [ratio for w, (_, ratio) in results.items() if w.kind == "lakes"]:
        rows.insert(
            len(ratios),
            ["**The class**", "", "", "", "", f"**{statistics.geometric_mean(ratios):.1f}x**", ""],
        )
    header = [
        "Workload",
        "Polars, ms",
        "deltalake, ms",
        "pyiceberg, ms",
        "lakesift, ms",
        "Ratio",
        "lakesift, MB",
    ]
    tables = [markdown(header, rows)] if rows else []
    if DELETES in chosen:
        tables.append(cost_of_deletes(table_at(root, DELETES.path), repeats))
    return "\n".join(tables)
