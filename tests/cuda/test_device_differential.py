"""The device against the CPU reader, on random files and filters and on the corpus."""

import contextlib
import os
import random
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lakesift
from device_steps import MEMORY_KINDS, assert_equal, compare_steps, open_scan, read_all
from oracle import columns_of
from random_data import FLAT_TYPES, random_table, random_values, write_randomly
from random_filters import RandomFilter, to_parameter, types_of
from test_corpus import entries

SEEDS = range(int(os.environ.get("LAKESIFT_SEEDS", "60")))
CPU_ENCODINGS = {"DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"}


def flat_table(rng, rows):
    fields = [
        pa.field(f"c{i}", rng.choice(FLAT_TYPES), rng.random() < 0.8)
        for i in range(rng.randint(2, 5))
    ]
    columns = [pa.array(random_values(rng, field, rows), field.type) for field in fields]
    return pa.Table.from_arrays(columns, schema=pa.schema(fields))


def has_only_kernel_encodings(path):
    footer = pq.read_metadata(path)
    groups = map(footer.row_group, range(footer.num_row_groups))
    chunks = [group.column(i) for group in groups for i in range(group.num_columns)]
    return not any(CPU_ENCODINGS & set(chunk.encodings) for chunk in chunks)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("make", [flat_table, random_table])
def test_random_files_and_filters(seed, make, tmp_path):
    rng, path = random.Random(seed + 5 * 10**6), tmp_path / "data.parquet"
    write_randomly(rng, make(rng, rng.choice([1, 50, 700, 1500])), path)
    table = pq.ParquetFile(path).read()
    full = columns_of(table)
    for _ in range(4):
        where = RandomFilter(rng, table.schema, full)
        is_flat = make is flat_table
        scan = compare_steps(
            path,
            rng.sample(list(full), rng.randint(1, len(full))),
            where.sql,
            where.params,
            index=rng.random() < 0.7,
            memory=rng.choice(MEMORY_KINDS),
            limit=rng.choice([0, 0, 2000, 30_000]),
            strings=rng.choice([None, "large"] if is_flat else [None, "view", "dictionary"]),
            verify_checksums=True,
        )
        if not is_flat or not has_only_kernel_encodings(path):
            continue
        metrics = scan.metrics
        assert metrics.columns_on_cpu == 0
        if where.rows(len(table)):
            assert metrics.columns_on_device > 0
            assert metrics.pages_decoded > 0
        if not any(word in where.sql for word in ("LIKE", "lower", ") IS NULL")):
            assert metrics.conjuncts_on_cpu == metrics.groups_judged_on_cpu == 0


@pytest.mark.parametrize("entry", entries("pyarrow", "duckdb", "rows"))
def test_corpus(entry):
    path, rng = Path(os.environ["LAKESIFT_CORPUS"], entry["path"]), random.Random(entry["path"])
    data, options = path.read_bytes(), {"int96_unit": "us"}
    table = read_all(open_scan(data, device="cpu", **options), data)
    scan = open_scan(data, **options)
    assert_equal(read_all(scan, data, rng.choice(MEMORY_KINDS)).to_arrow(), table)
    if len(table) and "device (" in scan.explain():
        assert scan.metrics.pages_decoded > 0

    full = columns_of(table)
    flat = [(n, t) for n, t in types_of(table.schema).items() if not pa.types.is_nested(t)]
    for name, kind in rng.sample(flat, min(len(flat), 3)):
        quoted = ".".join(f'"{part}"' for part in name.split("."))
        value = rng.choice([v for v in full[name] if v is not None] or [None])
        compare_steps(
            path,
            rng.sample(list(full), min(len(full), 2)),
            f"{quoted} {rng.choice(['=', '<', '>='])} ?",
            [to_parameter(value, kind)],
            memory=rng.choice(MEMORY_KINDS),
            **options,
        )


def outcome(data, **options):
    """Nothing for an error. Any fault that a GPU would punish ends the emulator's process."""
    with contextlib.suppress(lakesift.Error):
        return read_all(open_scan(data, **options), data)


@pytest.mark.parametrize("seed", SEEDS)
def test_damaged_pages(seed, tmp_path):
    """Damage gives an error, or else the rows that the CPU reader sees in the same bytes."""
    rng, path = random.Random(seed + 6 * 10**6), tmp_path / "data.parquet"
    table = flat_table(rng, 300)
    write_randomly(rng, table, path)
    sound = path.read_bytes()
    scan = open_scan(sound)
    chunks = scan.all_column_ranges(scan.all_row_groups())
    errors = 0
    for _ in range(40):
        data = bytearray(sound)
        chunk = rng.choice(chunks)
        for _ in range(rng.choice([1, 1, 3, 20])):
            at = chunk.offset + rng.randrange(chunk.length)
            data[at] = rng.choice([0, 0xFF, 0x7F, data[at] ^ 1 << rng.randrange(8)])
        data = bytes(data)
        got = outcome(data, index=rng.random() < 0.5)
        errors += got is None
        if got is None:
            continue
        got = got.to_arrow()
        got.validate(full=True)
        if (expected := outcome(data, device="cpu")) is not None:
            assert_equal(got, expected)
    assert errors > 0
