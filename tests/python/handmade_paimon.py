"""Writes the Paimon tables that no writer on PyPI can, from the format's description."""

import io
import json
import re
import struct
import zlib
from decimal import Decimal
from itertools import count

import fastavro
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import pyroaring

import lakesift

ARROW_TYPES = {
    "BOOLEAN": pa.bool_(),
    "TINYINT": pa.int8(),
    "SMALLINT": pa.int16(),
    "INT": pa.int32(),
    "BIGINT": pa.int64(),
    "FLOAT": pa.float32(),
    "DOUBLE": pa.float64(),
    "DATE": pa.date32(),
    "TIME": pa.int32(),
    "STRING": pa.string(),
    "CHAR": pa.string(),
    "VARCHAR": pa.string(),
    "BYTES": pa.binary(),
    "BINARY": pa.binary(),
}
SLOTS = {
    "BOOLEAN": "?",
    "TINYINT": "b",
    "SMALLINT": "h",
    "INT": "i",
    "BIGINT": "q",
    "FLOAT": "f",
    "DOUBLE": "d",
    "DATE": "i",
    "TIME": "i",
}


def parsed(kind):
    return re.match(r"\w+", kind)[0], [int(number) for number in re.findall(r"\d+", kind)]


def stored_type(kind):
    """Dates and times are given as numbers: days, and milliseconds or microseconds by precision."""
    if isinstance(kind, dict):
        if kind["type"] == "ROW":
            return pa.struct([(f["name"], stored_type(f["type"])) for f in kind["fields"]])
        item = stored_type(kind["element"])
        return pa.list_(item) if kind["type"] == "ARRAY" else pa.map_(item, pa.int32())
    word, numbers = parsed(kind)
    if word == "TIMESTAMP":
        return pa.timestamp("ms" if numbers[0] <= 3 else "us", "UTC" if "ZONE" in kind else None)
    return pa.decimal128(*numbers) if word == "DECIMAL" else ARROW_TYPES[word]


def binary_row(values, kinds):
    header = bytearray((len(kinds) + 71) // 64 * 8)
    slots, tail = b"", b""

    def in_tail(data, low_half, room):
        nonlocal tail
        slot = struct.pack("<II", low_half, len(header) + 8 * len(kinds) + len(tail))
        tail += data.ljust(room, b"\0")
        return slot

    for i, (value, kind) in enumerate(zip(values, kinds, strict=True)):
        word, numbers = (None, None) if value is None else parsed(kind)
        if value is None:
            header[(i + 8) // 8] |= 1 << i % 8
            slot = b""
        elif word in SLOTS:
            slot = struct.pack("<" + SLOTS[word], value)
        elif word == "DECIMAL":
            unscaled = int(Decimal(value).scaleb(numbers[1]))
            data = unscaled.to_bytes(unscaled.bit_length() // 8 + 1, "big", signed=True)
            slot = struct.pack("<q", unscaled) if numbers[0] <= 18 else in_tail(data, len(data), 16)
        elif word == "TIMESTAMP":
            millis, micros = divmod(value, 1000)
            slot = (
                struct.pack("<q", value)
                if numbers[0] <= 3
                else in_tail(struct.pack("<q", millis), micros * 1000, 8)
            )
        else:
            data = value.encode() if isinstance(value, str) else value
            slot = (
                data.ljust(7, b"\0") + bytes([0x80 + len(data)])
                if len(data) < 8
                else in_tail(data, len(data), -(-len(data) // 8) * 8)
            )
        slots += slot.ljust(8, b"\0")
    return struct.pack(">I", len(kinds)) + header + slots + tail


def ranges(rows, kinds):
    """Statistics, with no bounds for nested columns."""
    columns = [[row[i] for row in rows if row[i] is not None] for i in range(len(kinds))]
    flat = [
        values if isinstance(kind, str) else [] for values, kind in zip(columns, kinds, strict=True)
    ]
    return {
        "_MIN_VALUES": binary_row([min(values, default=None) for values in flat], kinds),
        "_MAX_VALUES": binary_row([max(values, default=None) for values in flat], kinds),
        "_NULL_COUNTS": [len(rows) - len(values) for values in columns],
    }


def avro_type(values, names):
    """A nullable type that holds all of `values`."""
    present = [value for value in values if value is not None]
    if present and isinstance(present[0], dict):
        keys = dict.fromkeys(key for value in present for key in value)
        fields = [
            {"name": key, "type": avro_type([v.get(key) for v in present], names)} for key in keys
        ]
        return ["null", {"type": "record", "name": f"r{next(names)}", "fields": fields}]
    if present and isinstance(present[0], list):
        return [
            "null",
            {"type": "array", "items": avro_type([i for v in present for i in v], names)},
        ]
    simple = {int: "long", str: "string", bytes: "bytes", float: "double", bool: "boolean"}
    return ["null", simple[type(present[0])]] if present else "null"


def write_avro(path, records):
    out = io.BytesIO()
    schema = avro_type(records or [{"_VERSION": 2}], count())
    fastavro.writer(out, schema, records, codec="deflate", sync_interval=500)
    path.write_bytes(out.getvalue())


def deletion_vector(positions, bits):
    bitmap = (pyroaring.BitMap if bits == 32 else pyroaring.BitMap64)(positions)
    bitmap.run_optimize()
    payload = bytes.fromhex("5E43F2D0" if bits == 32 else "D1D33964") + bitmap.serialize()
    return struct.pack(">I", len(payload)) + payload + struct.pack(">I", zlib.crc32(payload))


class Table:
    def __init__(self, root, columns, key=(), partition=(), options=None):
        """`columns` maps names to Paimon's types."""
        self.root, self.key, self.partition = root, list(key), list(partition)
        self.fields = [{"id": i, "name": n, "type": t} for i, (n, t) in enumerate(columns.items())]
        self.options = {"bucket": "1" if key else "-1", **(options or {})}
        self.schema = -1
        self.snapshot = self.sequence = 0
        self.numbers = count()
        self.manifests, self.entries, self.indexes = [], [], []
        for folder in ("schema", "snapshot", "manifest", "index"):
            (root / folder).mkdir(parents=True)
        self.alter()

    def alter(self, fields=None, options=None):
        self.fields, self.schema = fields or self.fields, self.schema + 1
        self.options |= options or {}
        schema = {
            "version": 3,
            "id": self.schema,
            "fields": self.fields,
            "partitionKeys": self.partition,
            "primaryKeys": self.key,
            "options": self.options,
        }
        (self.root / f"schema/schema-{self.schema}").write_text(json.dumps(schema))

    def add(
        self,
        rows,
        kinds=None,
        sequences=None,
        folder="",
        bucket=0,
        level=0,
        suffix="parquet",
        twins=True,
        without=(),
        **changes,
    ):
        """Writes tuples of one partition as one file. Returns its manifest entry."""
        types = {field["name"]: field["type"] for field in self.fields}
        key = [name for name in self.key if name not in self.partition]

        def pick(names):
            return [[row[list(types).index(name)] for name in names] for row in rows], [
                types[n] for n in names
            ]

        kinds = kinds or [0] * len(rows)
        sequences = sequences or list(range(self.sequence, self.sequence + len(rows)))
        self.sequence = max(self.sequence, max(sequences) + 1)
        columns = {
            name: pa.array([row[i] for row in rows], stored_type(kind))
            for i, (name, kind) in enumerate(types.items())
        }
        if key:
            system = {
                "_SEQUENCE_NUMBER": pa.array(sequences, pa.int64()),
                "_VALUE_KIND": pa.array(kinds, pa.int8()),
            }
            columns = {f"_KEY_{name}": columns[name] for name in key if twins} | system | columns
        path = self.root / folder / f"bucket-{bucket}" / f"data-{next(self.numbers)}.{suffix}"
        self.write(pa.table(columns).drop_columns(list(without)), path)
        (keys, key_types), (partitions, partition_types) = pick(key), pick(self.partition)
        file = {
            "_FILE_NAME": path.name,
            "_FILE_SIZE": path.stat().st_size,
            "_ROW_COUNT": len(rows),
            "_MIN_KEY": binary_row(min(keys), key_types),
            "_MAX_KEY": binary_row(max(keys), key_types),
            "_KEY_STATS": ranges(keys, key_types),
            "_VALUE_STATS": ranges(rows, list(types.values())),
            "_MIN_SEQUENCE_NUMBER": min(sequences),
            "_MAX_SEQUENCE_NUMBER": max(sequences),
            "_SCHEMA_ID": self.schema,
            "_LEVEL": level,
            "_DELETE_ROW_COUNT": sum(kind % 2 for kind in kinds),
            **changes,
        }
        entry = {
            "_VERSION": 2,
            "_KIND": 0,
            "_PARTITION": binary_row(partitions[0], partition_types),
            "_BUCKET": bucket,
            "_TOTAL_BUCKETS": int(self.options["bucket"]),
            "_FILE": file,
            "path": str(path),
        }
        self.entries.append((entry, partitions[0]))
        return entry

    @staticmethod
    def write(table, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".orc":
            pyarrow.orc.write_table(table, path, row_index_stride=64)
        elif path.suffix == ".avro":
            write_avro(path, table.to_pylist())
        else:
            rows = max(50, len(table) // 4)
            pq.write_table(
                table,
                path,
                row_group_size=rows,
                max_rows_per_page=min(rows // 3, 1000),
                dictionary_pagesize_limit=100_000,
                write_page_index=len(table) % 2 == 0,
            )

    def delete_rows(self, entry, vector, length=None, cardinality=None):
        """`vector` is as deletion_vector gives it."""
        name = f"index-{next(self.numbers)}"
        (self.root / "index" / name).write_bytes(b"\1" + vector)
        length = length or len(vector) - (8 if vector[4] == 0x5E else 0)
        place = {
            "f0": entry["_FILE"]["_FILE_NAME"],
            "f1": 1,
            "f2": length,
            "_CARDINALITY": cardinality,
        }
        self.indexes.append(
            {
                "_KIND": 0,
                "_PARTITION": entry["_PARTITION"],
                "_BUCKET": entry["_BUCKET"],
                "_INDEX_TYPE": "DELETION_VECTORS",
                "_FILE_NAME": name,
                "_DELETIONS_VECTORS_RANGES": [place],
            }
        )

    def manifest(self, kind, records):
        name = f"{kind}-{next(self.numbers)}"
        write_avro(self.root / "manifest" / name, records)
        return name

    def commit(self):
        """Snapshot n is committed n seconds after 1970 began."""
        self.snapshot += 1
        types = [next(f["type"] for f in self.fields if f["name"] == n) for n in self.partition]
        delta = {
            "_FILE_NAME": self.manifest("manifest", [entry for entry, _ in self.entries]),
            "_NUM_ADDED_FILES": sum(entry["_KIND"] == 0 for entry, _ in self.entries),
            "_NUM_DELETED_FILES": sum(entry["_KIND"] == 1 for entry, _ in self.entries),
            "_PARTITION_STATS": ranges([partition for _, partition in self.entries], types),
        }
        snapshot = {
            "version": 3,
            "id": self.snapshot,
            "schemaId": self.schema,
            "timeMillis": 1000 * self.snapshot,
            "baseManifestList": self.manifest("manifest-list", self.manifests),
            "deltaManifestList": self.manifest("manifest-list", [delta]),
            "indexManifest": self.manifest("index-manifest", self.indexes)
            if self.indexes
            else None,
        }
        (self.root / f"snapshot/snapshot-{self.snapshot}").write_text(json.dumps(snapshot))
        self.manifests, self.entries = [*self.manifests, delta], []
        return self.root


def read(root, *arguments, **options):
    rows = lakesift.scan(root, *arguments, **options).to_arrow()
    rows.validate(full=True)
    return [tuple(row.values()) for row in rows.to_pylist()]
