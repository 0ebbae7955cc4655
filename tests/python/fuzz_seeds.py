"""Small valid inputs for the targets of tests/fuzz. usage: fuzz_seeds.py FOLDER"""

import gzip
import io
import os
import random
import struct
import sys
import tempfile
from pathlib import Path

import deltalake
import fastavro
import pyarrow as pa
import pyroaring

import handmade_paimon
import lakesift
import test_avro
import test_text_differential
from lake_writers import DeltaWriter, IcebergWriter, delta_field, field, framed, vector_payload
from random_data import random_orc_table, random_table, write_orc_randomly, write_randomly
from test_arrow_files import LAYOUTS, write_ipc

FILTERS = [
    "i = 1 AND (f < 0.5 OR NOT b); s DESC NULLS FIRST, i",
    "s LIKE '%a_!%' ESCAPE '!' OR s ILIKE 'A%' OR regexp_matches(s, '^a.+')",
    "d BETWEEN -1.5 AND 1e3 AND i NOT IN (2, NULL, 18446744073709551615)",
    "day >= DATE '2024-01-01' AND t < TIMESTAMP '2025-01-01 00:00:00.5+02' AND time = '12:00'",
    'CAST(i AS DECIMAL(38, 10)) <> d AND t::DATE = day AND geo."x" IS DISTINCT FROM f; geo.name',
    "list_contains(l, 1) AND (i < f) IS NOT NULL AND starts_with(lower(s), 'a') AND NOT isnan(f)",
    "(i * 3 - d) // 2 % 5 > round(d, 1) / pow(f, 2) OR abs(-i) < greatest(f, 1); floor(d) * i DESC",
    "CASE i WHEN 1 THEN upper(s) ELSE coalesce(nullif(s, 'a'), 'b') END || l[-1] > substr(s, 2, 1)",
    "split_part(trim(s), 'a', 2) = regexp_replace(left(s, -1), '(.)', '\\1', 'g'); strpos(s, 'é')",
    "date_trunc('week', t - INTERVAL '1 year 2h') < now() AT TIME ZONE 'Asia/Tokyo'; year(day + i)",
    "time_bucket(INTERVAL 5 MINUTES, t) = strptime(strftime(t, '%c %z'), '%c %z'); epoch_ms(t)",
    "date_diff('month', day, t) IN (0, 1) AND (i, s) IN ((1, 'a'), (2, NULL))",
    "TRY(s ->> '$.a[0]') = '{\"a\": [1.5, {\"b\": null}]}' -> 'a' ->> 0; t - day",
]
EXPRESSIONS = [
    "i * 2 + f AS n; count(*) AS c",
    "upper(s) || '!'; round(avg(d), 1) + sum(i) AS total",
    "date_trunc('month', t) AS m; count(DISTINCT geo.name)",
    "CASE WHEN b THEN day ELSE DATE '2020-01-01' END; max(t) - min(t)",
    "strftime(t + INTERVAL 3 DAYS, '%Y %j'); min(s)",
    "TRY_CAST(s AS DECIMAL(20, 3)) / d; sum(d * i)",
    "geo.x // 2 % 3; max(l[1])",
]


def parquet(rng, folder):
    write_randomly(rng, random_table(rng, 20), folder / "data")
    return folder / "data"


def arrow(rng, folder):
    options = {"stream": rng.random() < 0.5, "compression": rng.choice([None, None, "lz4", "zstd"])}
    layouts = pa.table(rng.sample(LAYOUTS, 4), list("abcd"))
    return write_ipc(folder / "data", rng.choice([random_table(rng, 20), layouts]), **options)


def orc(rng, folder):
    write_orc_randomly(rng, random_orc_table(rng, 20), folder / "data")
    return folder / "data"


def avro(rng, folder):
    test_avro.write_randomly(rng, folder / "data", 20)
    return folder / "data"


def text(rng, folder, suffix):
    path = folder / f"data.{suffix}"
    lakesift.scan(test_text_differential.random_table(rng, 12)).write(path)
    content = path.read_text()
    if suffix == "csv":
        content = content.replace("\n", rng.choice(["\n", "\r\n"]))
    data = content.encode(rng.choice(["utf-8", "utf-8", "utf-8", "utf-8-sig", "utf-16"]))
    path.write_bytes(gzip.compress(data, mtime=0) if rng.random() < 0.1 else data)
    return path


def paimon(rng, folder):
    options = rng.choice(
        [
            {},
            {"merge-engine": "partial-update", "fields.n.sequence-group": "s"},
            {"merge-engine": "aggregation", "fields.n.aggregate-function": "sum"},
            {"sequence.field": "n", "bucket": "2"},
        ]
    )
    columns = {"p": "INT", "k": "STRING", "n": "INT", "s": "STRING"}
    table = handmade_paimon.Table(folder, columns, rng.choice([["p", "k"], []]), ["p"], options)
    for commit in range(2):
        rows = [(1, f"key {k}", rng.randrange(9), "x" * k) for k in range(commit, 4)]
        entry = table.add(rows, suffix=rng.choice(["avro", "orc"]), folder="p=1")
        if commit == 0:
            table.delete_rows(entry, handmade_paimon.deletion_vector({1}, rng.choice([32, 64])))
            table.alter(
                [f | {"type": "DOUBLE"} if f["id"] == 2 else f for f in table.fields]
                if rng.random() < 0.3
                else None
            )
        table.commit()
    decompress(folder.glob("manifest/*"))
    return folder


def decompress(avro_files):
    """Without compression, a mutation changes a value and not a whole block."""
    for path in avro_files:
        records = fastavro.reader(io.BytesIO(path.read_bytes()))
        with path.open("wb") as out:
            fastavro.writer(out, records.writer_schema, records, sync_marker=test_avro.SYNC)


def iceberg(rng, folder):
    number, name = field(1, "n", pa.int64()), field(2, "name", pa.string())
    table = IcebergWriter(folder, [number, name], 3)
    table.set_spec(rng.choice([(1, "bucket[2]", "int"), (1, "truncate[5]", "long")]))
    table.commit(file := table.data({"n": [0, 1, 2], "name": ["a", "b", None]}, [0]))
    table.commit(
        table.vector(file, [1]) if rng.random() < 0.5 else table.position_deletes([(file, [1])]),
        table.equality_deletes(pa.table({"name": ["a"]}, schema=pa.schema([name])), [2], [0]),
    )
    table.set_schema([number, name, field(3, "day", pa.date32(), initial_default="2024-01-02")])
    table.save()
    for path in {*folder.glob("metadata/*.json")} - {table.path}:
        path.unlink()
    decompress(folder.glob("metadata/*.avro"))
    return folder


def delta(rng, folder):
    table = DeltaWriter(folder)
    fields = [delta_field("n", "long"), delta_field("day", "date")]
    file = table.add(
        {"n": [0, 1, 2]}, {"day": "2024-01-02"}, minValues={"n": 0}, maxValues={"n": 2}
    )
    table.commit(table.protocol("deletionVectors"), table.metadata(fields, ["day"]), file)
    if rng.random() < 0.5:
        deltalake.DeltaTable(folder).create_checkpoint()
    table.commit(*table.delete(file, [1], rng.choice("iu")))
    return folder


def packed(folder, keep=lambda path: True):
    """In the form that tests/fuzz/memory_files.h reads."""
    return b"".join(
        f"\n@file {path.relative_to(folder)}\n".encode() + path.read_bytes()
        for path in sorted(folder.rglob("*"))
        if path.is_file() and keep(path)
    )


def split(rng, folder):
    make = rng.choice(
        [parquet, orc, avro, paimon, delta, lambda *a: text(*a, rng.choice(["csv", "jsonl"]))]
    )
    source = make(rng, folder)
    for path in folder.rglob("*"):
        os.utime(path, ns=(0, 0))
    name = lakesift.open(source).schema.names[0]
    scan = lakesift.scan(source, where=f'"{name}" IS NOT NULL OR ? IN (1, 2.5)', params=[1])
    stored = scan.splits(1)[-1].to_json().replace(str(folder), "/data")
    return stored.encode() + packed(folder, lambda path: path.name in stored)


def lzo(rng, folder):
    literals = rng.randbytes(rng.randint(4, 200))
    matches = rng.choices([b"\x41\0z", b"\xe0\0", b"\x25\x04\0", b"\x20\0\x02\x08\0"], k=5)
    return bytes([17 + len(literals)]) + literals + b"".join(matches) + b"\x11\0\0"


def compressed(rng, codec):
    pieces = [bytes(rng.choices(b"aaaabbcdefgh", k=rng.choice([1, 3, 9, 70]))) for _ in range(99)]
    return pa.compress(b"".join(rng.choices(pieces, k=rng.choice([9, 200]))), codec, asbytes=True)


def roaring(rng, folder):
    bitmap = pyroaring.BitMap(rng.sample(range(rng.choice([10**4, 10**6])), rng.choice([9, 5000])))
    bitmap.add_range(start := rng.randrange(10**6), start + rng.choice([0, 999]))
    bitmap.run_optimize()
    return bitmap.serialize()


def deletions(rng, folder):
    rows = rng.sample(range(rng.choice([10**4, 10**6])), rng.choice([9, 5000]))
    narrow = b"\x5e\x43\xf2\xd0" + bytes(pyroaring.BitMap(rows).serialize())
    return rng.choice([b"PFA1", b"\1"]) + framed(rng.choice([vector_payload(rows), narrow]))


def variant_value(rng, depth=0):
    """Its objects have the keys a and b."""
    kind = rng.choice(["object", "array"][: 2 * (depth < 3)] + ["text", "other"] * min(depth, 1))
    if kind == "text":
        return rng.choice([b"\x0dabc", b"\x40\2\0\0\0\xc3\xa9", b"\x3c\1\0\0\0\xff"])
    if kind == "other":
        # By type: how many bytes follow. A decimal's first is its scale.
        sizes = {0: 0, 1: 0, 3: 1, 4: 2, 5: 4, 6: 8, 7: 8, 8: 5, 9: 9, 10: 17, 11: 4, 12: 8, 13: 8}
        number, size = rng.choice([*(sizes | {14: 4, 17: 8, 18: 8, 19: 8, 20: 16}).items()])
        return bytes([number << 2]) + b"\2".ljust(size, b"\0")[:size]
    first, second = (variant_value(rng, depth + 1) for _ in range(2))
    head = b"\x02\2\0\1" if kind == "object" else b"\x03\2"
    return head + bytes([0, len(first), len(first) + len(second)]) + first + second


def cache(rng, folder):
    """A ledger, and no change to the entry."""
    used = rng.choice([0, 4096, 2**20, 2**64 - 1])
    return struct.pack("<2Q", used, used ^ 2**64 - 1) + bytes(28)


MAKERS = {
    "arrow": arrow,
    "avro": avro,
    "cache": cache,
    "csv": lambda rng, folder: text(rng, folder, "csv"),
    "deletions": deletions,
    "delta": lambda rng, folder: packed(delta(rng, folder)),
    "expression": lambda rng, folder: rng.choice(EXPRESSIONS).encode(),
    "filter": lambda rng, folder: rng.choice(FILTERS).encode(),
    "iceberg": lambda rng, folder: packed(iceberg(rng, folder)),
    "json": lambda rng, folder: text(rng, folder, "jsonl"),
    "lzo": lzo,
    "orc": orc,
    "paimon": lambda rng, folder: packed(paimon(rng, folder)),
    "parquet": parquet,
    "roaring": roaring,
    "snappy": lambda rng, folder: compressed(rng, "snappy"),
    "split": split,
    "variant": lambda rng, folder: b"\7\1\2\0\1\2ab" + variant_value(rng),
    "zstd": lambda rng, folder: compressed(rng, "zstd"),
}


def write_seeds(target, folder, count):
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"seed-{seed}" for seed in range(count)]
    for seed, path in enumerate(paths):
        with tempfile.TemporaryDirectory() as scratch:
            made = MAKERS[target](random.Random(seed), Path(scratch))
            path.write_bytes(made.read_bytes() if isinstance(made, Path) else made)
    return paths


if __name__ == "__main__":
    for name in MAKERS:
        write_seeds(name, Path(sys.argv[1], name), 100)
