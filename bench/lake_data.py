"""The Iceberg and Delta tables of the benchmark."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from lake_writers import (
    DeltaWriter,
    IcebergWriter,
    Json,
    bound,
    delta_field,
    field,
    iceberg_statistics,
)

COMMITS, SHOPS, FILE_ROWS = 20, 100, 2_000
MANY_COMMITS, MANY_SHOPS = 100, 1_000
LARGE_FILES, LARGE_FILE_ROWS = 8, 1_000_000
WANTED_FILE = 1_234  # It holds the id that is looked up.

COLUMNS = [
    field(1, "id", pa.int64()),
    field(2, "shop", pa.int32()),
    field(3, "ts", pa.timestamp("us", "UTC")),
    field(4, "customer", pa.int64()),
    field(5, "amount", pa.float64()),
    field(6, "quantity", pa.int32()),
    field(7, "status", pa.string()),
    field(8, "note", pa.string()),
]
DELTA_TYPES = ["long", "integer", "timestamp", "long", "double", "integer", "string", "string"]
DELTA_COLUMNS = [
    delta_field(one.name, kind) for one, kind in zip(COLUMNS, DELTA_TYPES, strict=True)
]


def sales(file: int, rows: int, shops: int) -> pa.Table:
    """The rows of one file. Ids and times rise from each file to the next."""
    rng = np.random.default_rng(file)
    ids = np.arange(file * rows, (file + 1) * rows)
    return pa.table(
        [
            ids,
            np.full(rows, file % shops, np.int32),
            1_700_000_000_000_000 + ids * 250_000,
            rng.integers(0, 10**6, rows),
            rng.gamma(2, 30, rows).round(2),
            rng.integers(1, 20, rows, np.int32),
            rng.choice(["open", "paid", "shipped", "returned"], rows),
            [f"order {number:x}" for number in rng.integers(0, 2**48, rows).tolist()],
        ],
        schema=pa.schema(COLUMNS),
    )


def commits() -> Iterator[pa.Table]:
    plain = pa.schema([one.remove_metadata() for one in COLUMNS])
    for commit in range(COMMITS):
        files = range(commit * SHOPS, (commit + 1) * SHOPS)
        yield pa.concat_tables(sales(file, FILE_ROWS, SHOPS) for file in files).cast(plain)


def write_delta(path: Path) -> None:
    import deltalake

    for rows in commits():
        deltalake.write_deltalake(path, rows, mode="append", partition_by=["shop"])


def write_iceberg(path: Path) -> None:
    from pyiceberg.catalog.memory import InMemoryCatalog

    catalog = InMemoryCatalog("bench", warehouse=str(path))
    catalog.create_namespace("db")
    table = None
    for rows in commits():
        if table is None:
            table = catalog.create_table("db.sales", rows.schema, location=str(path))
            table.update_spec().add_identity("shop").commit()
        table.append(rows)


def write_many_iceberg(path: Path) -> None:
    """Only the file that is looked up exists. The others differ from it in their ids."""
    table = IcebergWriter(path, COLUMNS)
    table.set_spec((2, "identity", "int"))
    wanted = table.data(sales(WANTED_FILE, FILE_ROWS, MANY_SHOPS), [WANTED_FILE % MANY_SHOPS])

    def entry(file: int) -> Json:
        ends = {"lower_bounds": file * FILE_ROWS, "upper_bounds": (file + 1) * FILE_ROWS - 1}
        shop = file % MANY_SHOPS
        own = {
            name: [
                {"key": 1, "value": bound(end)},
                {"key": 2, "value": bound(shop, True)},
                *wanted[name][2:],
            ]
            for name, end in ends.items()
        }
        return (
            wanted
            | own
            | {"file_path": f"{path}/data/absent-{file}.parquet", "partition": {"p0": shop}}
        )

    for commit in range(MANY_COMMITS):
        files = range(commit * MANY_SHOPS, (commit + 1) * MANY_SHOPS)
        table.commit(*(wanted if file == WANTED_FILE else entry(file) for file in files))


def write_many_delta(path: Path) -> None:
    """The same, with a checkpoint before the last five commits."""
    import deltalake

    table = DeltaWriter(path)
    rows = sales(WANTED_FILE, FILE_ROWS, MANY_SHOPS).drop_columns("shop")
    wanted = table.add(rows)["add"]
    least = {
        "ts": "2023-01-01T00:00:00Z",
        "customer": 0,
        "amount": 0.0,
        "quantity": 1,
        "status": "open",
        "note": "order",
    }
    most = {
        "ts": "2030-01-01T00:00:00Z",
        "customer": 10**6,
        "amount": 1e4,
        "quantity": 19,
        "status": "shipped",
        "note": "orders",
    }

    def entry(file: int) -> Json:
        statistics = {
            "numRecords": FILE_ROWS,
            "minValues": {"id": file * FILE_ROWS, **least},
            "maxValues": {"id": (file + 1) * FILE_ROWS - 1, **most},
            "nullCount": dict.fromkeys(rows.column_names, 0),
        }
        name = wanted["path"] if file == WANTED_FILE else f"{file}-{wanted['path']}"
        return table.entry(name, wanted["size"], {"shop": str(file % MANY_SHOPS)}, statistics)

    first = [
        {"protocol": {"minReaderVersion": 1, "minWriterVersion": 2}},
        table.metadata(DELTA_COLUMNS, ["shop"]),
    ]
    for commit in range(MANY_COMMITS):
        if commit == MANY_COMMITS - 5:
            deltalake.DeltaTable(path).create_checkpoint()
        files = range(commit * MANY_SHOPS, (commit + 1) * MANY_SHOPS)
        table.commit(*first[: 2 * (commit == 0)], *map(entry, files))


def write_deletes(path: Path) -> None:
    """Tables of the same files, whose last commits delete the same random hundredth of the rows."""
    rng = np.random.default_rng(0)
    path.mkdir()
    files = [path / f"{file}.parquet" for file in range(LARGE_FILES)]
    statistics = []
    for number, file in enumerate(files):
        pq.write_table(rows := sales(number, LARGE_FILE_ROWS, SHOPS), file)
        statistics.append(iceberg_statistics(rows))
    deleted = [np.flatnonzero(rng.random(LARGE_FILE_ROWS) < 0.01).tolist() for _ in files]

    for kind in ("positions", "vectors", "equalities"):
        table = IcebergWriter(path / kind, COLUMNS, 3 if kind == "vectors" else 2)
        added = [
            table.entry(file, LARGE_FILE_ROWS, **stated)
            for file, stated in zip(files, statistics, strict=True)
        ]
        table.commit(*added)
        pairs = list(zip(added, deleted, strict=True))
        if kind == "equalities":
            ids = [
                number * LARGE_FILE_ROWS + row for number, own in enumerate(deleted) for row in own
            ]
            deletes = [table.equality_deletes(pa.table([ids], schema=pa.schema(COLUMNS[:1])), [1])]
        else:
            deletes = [
                table.vector(*pair) if kind == "vectors" else table.position_deletes([pair])
                for pair in pairs
            ]
        table.commit(*deletes, operation="delete")

    delta = DeltaWriter(path / "delta")
    added = [
        delta.entry(file.as_uri(), file.stat().st_size, {}, {"numRecords": LARGE_FILE_ROWS})
        for file in files
    ]
    delta.commit(delta.protocol("deletionVectors"), delta.metadata(DELTA_COLUMNS), *added)
    delta.commit(
        *(action for pair in zip(added, deleted, strict=True) for action in delta.delete(*pair))
    )


WRITERS: dict[str, Callable[[Path], None]] = {
    "iceberg": write_iceberg,
    "delta": write_delta,
    "many_iceberg": write_many_iceberg,
    "many_delta": write_many_delta,
    "deletes": write_deletes,
}


def table_at(root: Path, name: str) -> Path:
    """Writes it if it is missing. Iceberg records its place, so it cannot be renamed."""
    path, mark = root / name, root / f"{name}.done"
    if not mark.exists():
        shutil.rmtree(path, ignore_errors=True)
        root.mkdir(parents=True, exist_ok=True)
        WRITERS[name](path)
        mark.touch()
    return path
