"""Iceberg and Delta metadata written from the specifications, for what pyiceberg and deltalake
cannot write: deletes of every kind, version 3, and very many files."""

from __future__ import annotations

import json
import struct
import uuid
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import fastavro
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyroaring import BitMap

Json = dict[str, Any]

Z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
FILE_PATH_ID, POSITION_ID = 2147483546, 2147483545
FIRST_COMMIT_MILLIS = 1_700_000_000_000


def vector_payload(positions: Iterable[int]) -> bytes:
    return b"\xd1\xd3\x39\x64" + struct.pack("<qi", 1, 0) + bytes(BitMap(positions).serialize())


def framed(payload: bytes) -> bytes:
    return struct.pack(">i", len(payload)) + payload + struct.pack(">I", zlib.crc32(payload))


def z85(data: bytes) -> str:
    words = struct.iter_unpack(">I", data + bytes(-len(data) % 4))
    return "".join(Z85[word // 85**power % 85] for (word,) in words for power in range(4, -1, -1))


def field(number: int, name: str, kind: pa.DataType, **iceberg: object) -> pa.Field:
    """`iceberg` adds to the field's JSON, with "_" for "-"."""
    more = {key.replace("_", "-"): value for key, value in iceberg.items()}
    return pa.field(
        name, kind, metadata={"PARQUET:field_id": str(number), "json": json.dumps(more)}
    )


def id_of(column: pa.Field) -> int:
    return int(column.metadata[b"PARQUET:field_id"])


def iceberg_type(kind: pa.DataType) -> str | Json:
    if pa.types.is_struct(kind):
        fields = [
            {"id": id_of(one), "name": one.name, "required": False, "type": iceberg_type(one.type)}
            | json.loads(one.metadata[b"json"])
            for one in kind
        ]
        return {"type": "struct", "fields": fields}
    if pa.types.is_list(kind):
        item = {"element-id": id_of(kind.value_field), "element": iceberg_type(kind.value_type)}
        return {"type": "list", "element-required": False, **item}
    if pa.types.is_timestamp(kind):
        return f"timestamp{'tz' * bool(kind.tz)}{'_ns' * (kind.unit == 'ns')}"
    if pa.types.is_decimal(kind):
        return f"decimal({kind.precision}, {kind.scale})"
    names = {"int32": "int", "int64": "long", "date32[day]": "date", "null": "unknown"}
    return names.get(str(kind), str(kind))


def avro_record(name: str, *fields: tuple[int, str, object]) -> Json:
    listed = [{"field-id": number, "name": own, "type": kind} for number, own, kind in fields]
    return {"type": "record", "name": name, "fields": listed}


def avro_map(key_id: int, kind: str) -> list[object]:
    items = avro_record(f"k{key_id}", (key_id, "key", "int"), (key_id + 1, "value", kind))
    return ["null", {"type": "array", "logicalType": "map", "items": items}]


def entry_schema(partition: Json) -> Json:
    file = avro_record(
        "r2",
        (134, "content", "int"),
        (100, "file_path", "string"),
        (101, "file_format", "string"),
        (102, "partition", partition),
        (103, "record_count", "long"),
        (104, "file_size_in_bytes", "long"),
        (108, "column_sizes", avro_map(117, "long")),
        (109, "value_counts", avro_map(119, "long")),
        (110, "null_value_counts", avro_map(121, "long")),
        (125, "lower_bounds", avro_map(126, "bytes")),
        (128, "upper_bounds", avro_map(129, "bytes")),
        (131, "key_metadata", ["null", "bytes"]),
        (135, "equality_ids", ["null", {"type": "array", "items": "int", "element-id": 136}]),
        (143, "referenced_data_file", ["null", "string"]),
        (144, "content_offset", ["null", "long"]),
        (145, "content_size_in_bytes", ["null", "long"]),
    )
    return avro_record(
        "manifest_entry",
        (0, "status", "int"),
        (1, "snapshot_id", ["null", "long"]),
        (3, "sequence_number", ["null", "long"]),
        (2, "data_file", file),
    )


SUMMARY = avro_record(
    "r508",
    (509, "contains_null", "boolean"),
    (510, "lower_bound", ["null", "bytes"]),
    (511, "upper_bound", ["null", "bytes"]),
)
MANIFEST_LIST = avro_record(
    "manifest_file",
    (500, "manifest_path", "string"),
    (501, "manifest_length", "long"),
    (502, "partition_spec_id", "int"),
    (517, "content", "int"),
    (515, "sequence_number", "long"),
    (516, "min_sequence_number", "long"),
    (503, "added_snapshot_id", "long"),
    (504, "added_files_count", "int"),
    (505, "existing_files_count", "int"),
    (506, "deleted_files_count", "int"),
    (512, "added_rows_count", "long"),
    (513, "existing_rows_count", "long"),
    (514, "deleted_rows_count", "long"),
    (507, "partitions", ["null", {"type": "array", "items": SUMMARY, "element-id": 508}]),
)


def bound(value: object, is_narrow: bool = False) -> bytes:
    if isinstance(value, str):
        return value.encode()
    return struct.pack("<d" if isinstance(value, float) else "<i" if is_narrow else "<q", value)


def iceberg_statistics(rows: pa.Table) -> Json:
    """Of the columns of numbers, times and strings."""
    maps: Json = {name: [] for name in ("column_sizes", "value_counts", "null_value_counts")}
    maps |= {"lower_bounds": [], "upper_bounds": []}
    for column, values in zip(rows.schema, rows.columns, strict=True):
        kind = column.type
        if pa.types.is_temporal(kind):
            kind = pa.int32() if kind.bit_width == 32 else pa.int64()
        if kind not in (pa.int32(), pa.int64(), pa.float64(), pa.string()):
            continue
        ends = pc.min_max(values.cast(kind)).as_py().values()
        bounds = [bound(end, kind == pa.int32()) for end in ends if end is not None]
        stated = [values.nbytes, len(values), values.null_count, *bounds]
        for entries, value in zip(maps.values(), stated, strict=False):
            entries.append({"key": id_of(column), "value": value})
    return maps


class IcebergWriter:
    """Its methods for files give what `commit` takes. `metadata` may be changed between commits."""

    def __init__(self, root: Path, columns: Sequence[pa.Field], version: int = 2) -> None:
        self.root = root
        (root / "metadata").mkdir(parents=True)
        (root / "data").mkdir()
        self.metadata: Json = {
            "format-version": version,
            "table-uuid": str(uuid.UUID(int=1)),
            "location": str(root),
            "last-updated-ms": FIRST_COMMIT_MILLIS,
            "last-column-id": 999,
            "last-partition-id": 1999,
            "properties": {},
            "refs": {},
            **{name: [] for name in ("schemas", "partition-specs", "snapshots", "snapshot-log")},
        }
        self.manifests: list[Json] = []
        self._partition_types: list[list[str]] = []
        self._files = 0
        self.set_schema(columns)
        self.set_spec()

    def set_schema(self, columns: Sequence[pa.Field]) -> None:
        self.schema = pa.schema(columns)
        number = self.metadata["current-schema-id"] = len(self.metadata["schemas"])
        stored = iceberg_type(pa.struct(columns))
        assert isinstance(stored, dict)
        self.metadata["schemas"].append(stored | {"schema-id": number})

    def set_spec(self, *fields: tuple[int, str, str]) -> None:
        """Each has the id of its source, a transform, and the Avro type of its values."""
        number = self.metadata["default-spec-id"] = len(self._partition_types)
        self._partition_types.append([kind for _, _, kind in fields])
        stored = [
            {
                "source-id": source,
                "field-id": 1000 + 10 * number + i,
                "transform": transform,
                "name": f"p{i}",
            }
            for i, (source, transform, _) in enumerate(fields)
        ]
        self.metadata["partition-specs"].append({"spec-id": number, "fields": stored})

    def new_path(self, pattern: str) -> Path:
        self._files += 1
        return self.root / pattern.format(self._files)

    def entry(
        self, path: Path, rows: int, partition: Sequence[object] = (), **more: object
    ) -> Json:
        """In the spec that is now the default."""
        return {
            "content": 0,
            "file_path": str(path),
            "file_format": path.suffix[1:].upper(),
            "partition": {f"p{i}": value for i, value in enumerate(partition)},
            "record_count": rows,
            "file_size_in_bytes": path.stat().st_size if path.exists() else 1000,
            "spec": self.metadata["default-spec-id"],
            **more,
        }

    def data(self, rows: Any, partition: Sequence[object] = (), **more: object) -> Json:
        """Rows that are no pyarrow table take the current schema."""
        table = rows if isinstance(rows, pa.Table) else pa.table(rows, schema=self.schema)
        pq.write_table(table, path := self.new_path("data/{}.parquet"))
        return self.entry(path, len(table), partition, **iceberg_statistics(table) | more)

    def position_deletes(self, deleted: Sequence[tuple[Json, Sequence[int]]]) -> Json:
        schema = pa.schema(
            [field(FILE_PATH_ID, "file_path", pa.string()), field(POSITION_ID, "pos", pa.int64())]
        )
        paths = [file["file_path"] for file, rows in deleted for _ in rows]
        table = pa.table([paths, [row for _, rows in deleted for row in rows]], schema=schema)
        return self.data(table, content=1) | {
            key: deleted[0][0][key] for key in ("partition", "spec")
        }

    def vector(self, file: Json, rows: Sequence[int]) -> Json:
        blob = framed(vector_payload(rows))
        place = {"offset": 4, "length": len(blob), "snapshot-id": -1, "sequence-number": -1}
        about = {"referenced-data-file": file["file_path"], "cardinality": str(len(rows))}
        described = {"type": "deletion-vector-v1", "fields": [], "properties": about, **place}
        footer = json.dumps({"blobs": [described]}).encode()
        path = self.new_path("data/{}.puffin")
        path.write_bytes(
            b"PFA1" + blob + b"PFA1" + footer + struct.pack("<ii", len(footer), 0) + b"PFA1"
        )
        return self.entry(
            path,
            len(rows),
            content=1,
            referenced_data_file=file["file_path"],
            content_offset=4,
            content_size_in_bytes=len(blob),
        ) | {key: file[key] for key in ("partition", "spec")}

    def equality_deletes(
        self, keys: pa.Table, ids: Sequence[int], partition: Sequence[object] = ()
    ) -> Json:
        return self.data(keys, partition, content=2, equality_ids=list(ids))

    def commit(self, *files: Json, operation: str = "append") -> int:
        """Returns the snapshot's id. Commits are a second apart."""
        number = self.metadata["last-sequence-number"] = len(self.metadata["snapshots"]) + 1
        groups: dict[tuple[int, bool], list[Json]] = {}
        for file in files:
            groups.setdefault((file["spec"], file["content"] > 0), []).append(file)
        for (spec, has_deletes), group in groups.items():
            self.manifests.insert(0, self._manifest(group, spec, has_deletes, number))
        path = self.new_path("metadata/snap-{}.avro")
        with path.open("wb") as out:
            fastavro.writer(out, MANIFEST_LIST, self.manifests, codec="deflate")
        data = [manifest for manifest in self.manifests if manifest["content"] == 0]
        summary = {
            "operation": operation,
            "total-data-files": str(sum(manifest["added_files_count"] for manifest in data)),
            "total-records": str(sum(manifest["added_rows_count"] for manifest in data)),
        }
        logged = {"snapshot-id": number, "timestamp-ms": FIRST_COMMIT_MILLIS + 1000 * number}
        self.metadata["snapshot-log"].append(logged)
        self.metadata["snapshots"].append(
            logged
            | {
                "parent-snapshot-id": self.metadata.get("current-snapshot-id"),
                "sequence-number": number,
            }
            | {
                "manifest-list": str(path),
                "summary": summary,
                "schema-id": self.metadata["current-schema-id"],
            }
        )
        self.metadata["current-snapshot-id"] = number
        self.save()
        return number

    def save(self) -> Path:
        self.path = self.new_path("metadata/v{}.metadata.json")
        self.path.write_text(json.dumps(self.metadata))
        return self.path

    def _manifest(self, files: list[Json], spec: int, has_deletes: bool, snapshot: int) -> Json:
        fields = zip(
            self.metadata["partition-specs"][spec]["fields"],
            self._partition_types[spec],
            strict=True,
        )
        partition = avro_record(
            "r102", *((one["field-id"], one["name"], ["null", kind]) for one, kind in fields)
        )
        entries = [
            {
                "status": 1,
                "snapshot_id": snapshot,
                "sequence_number": file.get("sequence"),
                "data_file": file,
            }
            for file in files
        ]
        path = self.new_path("metadata/{}-m0.avro")
        with path.open("wb") as out:
            # In blocks as large as Java's.
            fastavro.writer(
                out, entry_schema(partition), entries, codec="deflate", sync_interval=64_000
            )
        summaries = []
        for i, kind in enumerate(self._partition_types[spec]):
            values = [file["partition"][f"p{i}"] for file in files]
            valid = sorted(value for value in values if value is not None)
            ends = [bound(end, kind == "int") for end in valid[:1] + valid[-1:]]
            summaries.append(
                {
                    "contains_null": None in values,
                    **dict(zip(["lower_bound", "upper_bound"], ends, strict=False)),
                }
            )
        return {one["name"]: 0 for one in MANIFEST_LIST["fields"]} | {
            "manifest_path": str(path),
            "manifest_length": path.stat().st_size,
            "partition_spec_id": spec,
            "content": int(has_deletes),
            "sequence_number": snapshot,
            "min_sequence_number": snapshot,
            "added_snapshot_id": snapshot,
            "added_files_count": len(files),
            "added_rows_count": sum(file["record_count"] for file in files),
            "partitions": summaries,
        }


def delta_field(name: str, kind: object, **metadata: object) -> Json:
    return {"name": name, "type": kind, "nullable": True, "metadata": metadata}


class DeltaWriter:
    """Its methods for actions give what `commit` takes."""

    def __init__(self, root: Path) -> None:
        self.root, self.log = root, root / "_delta_log"
        self.log.mkdir(parents=True, exist_ok=True)
        self._millis = FIRST_COMMIT_MILLIS
        self._files = 0

    @staticmethod
    def protocol(*features: str) -> Json:
        versions = {"minReaderVersion": 3, "minWriterVersion": 7}
        return {"protocol": versions | {"readerFeatures": features, "writerFeatures": features}}

    @staticmethod
    def metadata(
        fields: Sequence[Json], partitions: Sequence[str] = (), **configuration: str
    ) -> Json:
        return {
            "metaData": {
                "id": str(uuid.UUID(int=1)),
                "format": {"provider": "parquet", "options": {}},
                "schemaString": json.dumps({"type": "struct", "fields": fields}),
                "partitionColumns": partitions,
                "configuration": configuration,
            }
        }

    def entry(self, uri: str, size: int, partition: Json, statistics: Json | None) -> Json:
        stated = None if statistics is None else json.dumps(statistics)
        self._millis += 1
        rest = {"modificationTime": self._millis, "dataChange": True, "stats": stated}
        return {"add": {"path": uri, "partitionValues": partition, "size": size, **rest}}

    def add(self, rows: Any, partition: Json | None = None, **statistics: object) -> Json:
        table = pa.table(rows)
        pq.write_table(table, path := self.root / f"{self._next_name()}.parquet")
        return self.entry(
            path.name,
            path.stat().st_size,
            partition or {},
            {"numRecords": len(table), **statistics},
        )

    def delete(self, added: Json, rows: Sequence[int], storage: str = "u") -> list[Json]:
        """Replaces the file's deletion vector. The last action adds it again."""
        payload, name = vector_payload(rows), self._next_name()
        vector: Json = {
            "storageType": storage,
            "sizeInBytes": len(payload),
            "cardinality": len(rows),
        }
        if storage == "i":
            vector["pathOrInlineDv"] = z85(payload)
        else:
            (path := self.root / f"deletion_vector_{name}.bin").write_bytes(
                b"\x01" + framed(payload)
            )
            vector |= {
                "offset": 1,
                "pathOrInlineDv": z85(name.bytes) if storage == "u" else path.as_uri(),
            }
        return [{"remove": added["add"]}, {"add": added["add"] | {"deletionVector": vector}}]

    def commit(self, *actions: Json) -> Path:
        version = max((int(path.name[:20]) for path in self.log.glob("0*.json")), default=-1) + 1
        path = self.log / f"{version:020}.json"
        path.write_text("".join(json.dumps(action) + "\n" for action in actions))
        return path

    def _next_name(self) -> uuid.UUID:
        self._files += 1
        return uuid.uuid5(uuid.NAMESPACE_URL, f"{self.root} {self._files}")
