"""How time and memory follow a job that is ten times as large in some way."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import engines
import lakesift
from datasets import orders, wide, write_indexed
from lake_writers import DeltaWriter, IcebergWriter, delta_field, field
from report import markdown
from studies import Job, collect, in_own_process, medians, stream
from workloads import Workload

FILE_ROWS = 1000


def count_groups(source: Path) -> int:
    scan = lakesift.scan(source, threads=engines.THREADS)
    return sum(map(len, scan.summarize("count(*)", "id").batches()))


def look_up(source: Path, ids: Sequence[int]) -> int:
    scan = lakesift.scan(source, where="id IN ?", params=[ids], threads=engines.THREADS)
    return sum(map(len, scan.batches()))


def ids_of(file: int, rows: int = FILE_ROWS) -> dict[str, range]:
    return {"id": range(file * rows, (file + 1) * rows)}


def new_iceberg(path: Path) -> IcebergWriter:
    return IcebergWriter(path, [field(1, "id", pa.int64())])


def rows(path: Path, count: int) -> Job:
    some = orders(np.random.default_rng(0), 150_000)
    write_indexed(pa.concat_tables([some] * (count // len(some))), path, row_group_size=len(some))
    return partial(stream, path)


def files(path: Path, count: int) -> Job:
    path.mkdir()
    write_indexed(orders(np.random.default_rng(0), FILE_ROWS), path / "0.parquet")
    for number in range(1, count):
        (path / f"{number}.parquet").hardlink_to(path / "0.parquet")
    return partial(stream, path)


def columns(path: Path, count: int) -> Job:
    features = wide(np.random.default_rng(0), 2000).columns
    all_columns = features * (count // len(features))
    write_indexed(pa.table(all_columns, [f"c{i}" for i in range(len(all_columns))]), path)
    return partial(stream, path)


def manifests(path: Path, count: int) -> Job:
    table = new_iceberg(path)
    for number in range(count):
        table.commit(table.data(ids_of(number)))
    return partial(stream, path)


def delta_commits(path: Path, count: int) -> Job:
    table = DeltaWriter(path)
    table.commit(table.protocol(), table.metadata([delta_field("id", "long")]))
    for number in range(count):
        table.commit(table.add(ids_of(number)))
    return partial(stream, path)


def position_deletes(path: Path, count: int) -> Job:
    table = new_iceberg(path)
    table.commit(*(data := [table.data(ids_of(number)) for number in range(count)]))
    table.commit(*(table.position_deletes([(file, range(0, FILE_ROWS, 9))]) for file in data))
    return partial(stream, path)


def upserts(path: Path, count: int) -> Job:
    """Each commit adds a file, and deletes keys from anywhere in those before it."""
    table, rng = new_iceberg(path), np.random.default_rng(0)
    for number in range(count):
        keys = pa.table([rng.integers((number + 1) * FILE_ROWS, size=100)], table.schema)
        table.commit(table.data(ids_of(number)), table.equality_deletes(keys, [1]))
    return partial(stream, path)


def deleted_keys(path: Path, count: int) -> Job:
    table = new_iceberg(path)
    table.commit(table.data(ids_of(0, 4 * count)))
    table.commit(table.equality_deletes(pa.table([range(0, 4 * count, 4)], table.schema), [1]))
    return partial(stream, path)


def groups(path: Path, count: int) -> Job:
    pq.write_table(pa.table({"id": np.random.default_rng(0).permutation(2 * count) // 2}), path)
    return partial(count_groups, path)


def listed_keys(path: Path, count: int) -> Job:
    pq.write_table(pa.table({"id": np.arange(20 * count) * 1009}), path)
    return partial(look_up, path, list(range(0, 20 * count * 1009, 20 * 1009)))


# What grows, from how many, and what makes the job.
DIMENSIONS: list[tuple[str, int, Callable[[Path, int], Job]]] = [
    ("Rows", 600_000, rows),
    ("Files", 500, files),
    ("Columns", 2000, columns),
    ("Iceberg manifests", 50, manifests),
    ("Delta commits", 100, delta_commits),
    ("Files, each with position deletes", 100, position_deletes),
    ("Commits, each with equality deletes", 30, upserts),
    ("Deleted keys", 100_000, deleted_keys),
    ("Groups", 300_000, groups),
    ("Keys of an `IN` list", 20_000, listed_keys),
]


def growth(root: Path, _: Sequence[Workload], repeats: int) -> str:
    lines = []
    for name, count, make in DIMENSIONS:
        with tempfile.TemporaryDirectory(dir=root) as folder:
            jobs = [make(Path(folder, f"{times}.parquet"), times * count) for times in (1, 10)]
            small, large = medians(jobs, repeats)
            warm_up = partial(collect, pa.table({"a": [1]}))
            sizes = " to ".join(f"{in_own_process(warm_up, job):.0f}" for job in jobs)
        lines.append([f"{name}, from {count:,}", f"{small:.0f}", f"{large / small:.1f}x", sizes])
    return markdown(["Ten times the", "ms at first", "Time", "Peak memory, MB"], lines)
