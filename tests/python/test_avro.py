"""Avro files, against fastavro."""

import datetime as dt
import io
import json
import os
import pickle
import random
import subprocess
import sys
import uuid
from decimal import Decimal

import fastavro
import pyarrow as pa
import pytest

import lakesift
from altered import assert_damage_is_handled
from oracle import assert_rows, assert_same, columns_of, sorted_rows
from random_filters import RandomFilter

SEEDS = range(int(os.environ.get("LAKESIFT_SEEDS", "150")) // 3)
CODECS = ["null", "deflate", "snappy", "zstandard", "bzip2", "xz"]
SYNC = b"0123456789abcdef"


def record(fields, name="row"):
    return {
        "type": "record",
        "name": name,
        "fields": [{"name": n, "type": t} for n, t in fields.items()],
    }


def logical(base, name, /, **more):
    return {"type": base, "logicalType": name, **more}


def encoded(schema, rows, **options):
    out = io.BytesIO()
    fastavro.writer(out, schema, rows, **options)
    return out.getvalue()


def long(number):
    out = io.BytesIO()
    fastavro.schemaless_writer(out, "long", number)
    return out.getvalue()


def handmade(schema, count, data, codec="null"):
    """One block of any bytes, under any schema."""
    texts = ["avro.schema", json.dumps(schema), "avro.codec", codec]
    header = b"Obj\x01" + long(2) + b"".join(long(len(t)) + t.encode() for t in texts) + long(0)
    return header + SYNC + long(count) + long(len(data)) + data + SYNC


def as_fastavro(value, kind):
    if value is None:
        return None
    if pa.types.is_map(kind):
        return {key: as_fastavro(item, kind.item_type) for key, item in value}
    if pa.types.is_list(kind):
        return [as_fastavro(item, kind.value_type) for item in value]
    if pa.types.is_struct(kind):
        return {field.name: as_fastavro(value[field.name], field.type) for field in kind}
    return value.value if pa.types.is_timestamp(kind) and kind.unit == "ns" else value


def rows_of(table):
    table.validate(full=True)
    return [as_fastavro(row, pa.struct(table.schema)) for row in table.to_pylist()]


def test_the_corpus(corpus):
    entries = [
        e
        for e in json.loads((corpus / "manifest.json").read_text())
        if e["path"].startswith("avro/")
    ]
    assert len(entries) >= 18
    for entry in entries:
        path = corpus / entry["path"]
        rows = rows_of(lakesift.scan(path).to_arrow())
        assert len(rows) == entry["rows"] == lakesift.scan(path).count(), path
        if entry["expect"] == "fastavro":
            assert rows == list(fastavro.reader(io.BytesIO(path.read_bytes()))), path
        else:
            assert [list(row.values()) for row in rows[:2]] == [
                [1, "Dante", "Hicks", "(0)", 32],
                [2, "Randal", "Graves", "(555) 123-5678", 30],
            ]


MOMENT = dt.datetime(1969, 7, 20, 20, 17, 40, 123000)
TYPES = [
    ("null", pa.null(), None),
    ("boolean", pa.bool_(), True),
    ("int", pa.int32(), -(2**31)),
    ("long", pa.int64(), -(2**63)),
    ("float", pa.float32(), 1.5),
    ("double", pa.float64(), -1e300),
    ("bytes", pa.binary(), b"\0\xff"),
    ("string", pa.string(), "žluťoučký"),
    ({"type": "fixed", "name": "f", "size": 3}, pa.binary(3), b"abc"),
    ({"type": "enum", "name": "e", "symbols": ["a", "b"]}, pa.string(), "b"),
    (logical("int", "date"), pa.date32(), MOMENT.date()),
    (logical("int", "time-millis"), pa.time32("ms"), MOMENT.time()),
    (logical("long", "time-micros"), pa.time64("us"), MOMENT.time()),
    (
        logical("long", "timestamp-millis"),
        pa.timestamp("ms", "UTC"),
        MOMENT.replace(tzinfo=dt.timezone.utc),
    ),
    (logical("long", "local-timestamp-micros"), pa.timestamp("us"), MOMENT),
    (logical("long", "timestamp-nanos"), pa.timestamp("ns", "UTC"), -5),
    (logical("bytes", "decimal", precision=9, scale=2), pa.decimal128(9, 2), Decimal("-1.28")),
    (
        logical("fixed", "decimal", name="d", size=20, precision=45),
        pa.decimal256(45, 0),
        Decimal(-(10**27)),
    ),
    (logical("bytes", "unheard-of"), pa.binary(), b"x"),
    (logical("string", "date"), pa.string(), "misplaced"),
]


@pytest.mark.parametrize(("avro", "arrow", "value"), TYPES, ids=str)
def test_each_type(avro, arrow, value, save):
    for kind, values in [
        (avro, [value]),
        (["null", avro], [None, value]),
        ([avro, "null"], [value, None]),
    ][: 1 if avro == "null" else 3]:
        path = save(
            encoded(record({"v": kind, "after": "int"}), [{"v": v, "after": 7} for v in values]),
            "data",
        )
        table = lakesift.scan(path).to_arrow()
        assert table.schema.field("v") == pa.field("v", arrow, None in values)
        assert [row["v"] for row in rows_of(table)] == values
        assert lakesift.scan(path, ["after"]).to_arrow()["after"].to_pylist() == [7] * len(values)


def test_types_that_arrow_spells_otherwise(save):
    identity = uuid.UUID(int=12345)
    schema = record(
        {
            "span": logical("fixed", "duration", name="span", size=12),
            "id": logical("fixed", "uuid", name="id", size=16),
            "any": ["int", "null", "string", {"type": "array", "items": "span"}],
        }
    )
    span = b"\1\0\0\0\2\0\0\0\3\0\0\0"
    parts = {"months": 1, "days": 2, "milliseconds": 3}
    rows = [{"span": span, "id": identity.bytes, "any": value} for value in (5, None, "x", [span])]
    table = lakesift.scan(save(encoded(schema, rows), "data")).to_arrow()
    table.validate(full=True)
    assert table.to_pylist() == [
        {"span": parts, "id": identity, "any": v} for v in (5, None, "x", [parts])
    ]
    assert [member.name for member in table.schema.field("any").type] == ["int", "string", "array"]


def test_a_schema_that_is_no_record_has_the_column_value(save):
    assert list(lakesift.scan(save(encoded("long", [1, 2]), "data")).rows()) == [
        {"value": 1},
        {"value": 2},
    ]


def test_names_are_found_in_their_namespace(save):
    one, two = ({"type": "fixed", "name": "f", "size": size} for size in (1, 2))
    schema = record(
        {"a": one, "b": record({"c": two, "d": "f", "e": "x.f"}, "y.inner"), "g": "f"}, "x.row"
    )
    row = {"a": b"a", "b": {"c": b"cc", "d": b"dd", "e": b"e"}, "g": b"g"}
    assert list(lakesift.scan(save(encoded(schema, [row]), "data")).rows()) == [row]


def test_arrays_in_sized_blocks_are_read_and_skipped(save):
    items = long(-2) + long(2) + long(1) + long(2) + long(1) + long(3) + long(0)
    path = save(
        handmade(record({"a": {"type": "array", "items": "int"}, "b": "int"}), 1, items + long(9)),
        "data",
    )
    assert list(lakesift.scan(path).rows()) == [{"a": [1, 2, 3], "b": 9}]
    assert list(lakesift.scan(path, ["b"]).rows()) == [{"b": 9}]


def random_column(rng, names, depth=0):
    """An Avro type, and a function that makes its values."""
    choice = rng.choice(["flat"] * 3 + ["null", "array", "map", "record"] * (depth < 3))
    if choice == "flat":
        return rng.choice(
            [
                ("boolean", lambda: rng.random() < 0.5),
                ("int", lambda: rng.randint(-50, 50)),
                ("long", lambda: rng.randint(-(2**63), 2**63 - 1) >> rng.randrange(64)),
                ("double", lambda: rng.choice([0.5, -0.0, 1e100, rng.random()])),
                ("string", lambda: "".join(rng.choices("abé", k=rng.choice([0, 2, 70])))),
                (
                    {"type": "enum", "name": next(names), "symbols": ["a", "b", "c"]},
                    lambda: rng.choice("abc"),
                ),
                (
                    logical("bytes", "decimal", precision=9, scale=2),
                    lambda: Decimal(rng.randint(-999, 999)).scaleb(-2),
                ),
            ]
        )
    if choice == "record":
        return random_record(rng, names, depth + 1)
    inner, make = random_column(rng, names, depth + 1)
    if choice == "array":
        return {"type": "array", "items": inner}, lambda: [make() for _ in range(rng.randrange(4))]
    if choice == "map":
        return {"type": "map", "values": inner}, lambda: {
            key: make() for key in "xy"[: rng.randrange(3)]
        }
    optional = inner if isinstance(inner, list) else rng.sample(["null", inner], 2)
    return optional, lambda: make() if rng.random() < 0.7 else None


def random_record(rng, names, depth=0):
    columns = {f"c{i}": random_column(rng, names, depth) for i in range(rng.randint(1, 5 - depth))}
    kind = record({name: kind for name, (kind, _) in columns.items()}, next(names))
    return kind, lambda: {name: make() for name, (_, make) in columns.items()}


def write_randomly(rng, path, count):
    schema, make = random_record(rng, (f"t{i}" for i in range(10**6)))
    rows = [make() for _ in range(count)]
    path.write_bytes(
        encoded(
            schema, rows, codec=rng.choice(CODECS), sync_interval=rng.choice([200, 2000, 16000])
        )
    )
    return rows


@pytest.mark.parametrize("seed", SEEDS)
def test_random_files_and_queries(seed, tmp_path):
    rng, path = random.Random(seed), tmp_path / "data.avro"
    rows = write_randomly(rng, path, rng.choice([1, 60, 900]))
    table = lakesift.open(path)
    whole = table.scan().to_arrow()
    assert rows_of(whole) == rows
    full = columns_of(whole) | {"_row": list(range(len(rows)))}
    for _ in range(6):
        where = RandomFilter(rng, whole.schema, full)
        passing = where.rows(len(rows))
        options = {
            "params": where.params,
            "batch_rows": rng.choice([None, 7]),
            "memory_limit": rng.choice([None, "1MB"]),
        }
        scan = table.scan(rng.sample(list(full), rng.randint(1, len(full))), where.sql, **options)
        assert_rows(scan.to_arrow(), full, passing, where.sql)
        splits = pickle.loads(pickle.dumps(scan.splits(rng.choice([1, 3000, 10**9]))))
        assert_same(
            pa.concat_tables([scan.schema.empty_table(), *(s.read().to_arrow() for s in splits)]),
            scan.to_arrow(),
        )
        assert sum(split.statistics().rows for split in splits) == len(rows) or not passing
    positions = rng.choices(range(len(rows)), k=9)
    assert_rows(table.take(positions), full, positions)
    for name in [field.name for field in whole.schema if not pa.types.is_nested(field.type)][:1]:
        best = sorted_rows(full, range(len(rows)), [(name, True, False)])[:5]
        assert_rows(table.scan(order_by=f"{name} DESC", limit=5).to_arrow(), full, best)


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_altered_bytes_give_valid_arrow_or_an_error(seed, tmp_path):
    rng, path = random.Random(seed), tmp_path / "altered.avro"
    write_randomly(rng, path, 150)
    assert_damage_is_handled(rng, path)


@pytest.mark.parametrize(
    ("metadata", "is_julian"),
    [
        ({"org.apache.spark.version": "2.4.8"}, True),
        ({"org.apache.spark.version": "3.5.0", "org.apache.spark.legacyDateTime": ""}, True),
        ({"org.apache.spark.version": "3.5.0"}, False),
        ({"writer.proleptic": "false"}, True),
    ],
)
def test_dates_in_the_calendar_that_spark_and_hive_state(save, metadata, is_julian):
    # The Julian 1582-10-04 is the day before the Gregorian 1582-10-15.
    data = encoded(record({"d": logical("int", "date")}), [{"d": -141_428}], metadata=metadata)
    [row] = lakesift.scan(save(data, "data.avro")).rows()
    assert row["d"].isoformat() == ("1582-10-04" if is_julian else "1582-10-14")


NUMBERS = record({"n": "long"})


def test_only_the_blocks_of_wanted_rows_are_decompressed(save):
    table = lakesift.open(
        save(
            encoded(
                NUMBERS, [{"n": n} for n in range(50_000)], codec="deflate", sync_interval=1000
            ),
            "data",
        )
    )
    counting, one = table.scan([]), table.scan(where="_row = 40000")
    assert (counting.count(), counting.metrics.bytes_decompressed) == (50_000, 0)
    assert list(one.rows()) == [{"n": 40_000}]
    assert 0 < one.metrics.bytes_decompressed < 1100


def test_a_pipe_and_inspect(save):
    content = encoded(NUMBERS, [{"n": n} for n in range(9000)], codec="xz", metadata={"who": "me"})
    command = [sys.executable, "-m", "lakesift"]
    assert (
        subprocess.check_output([*command, "scan", "-", "-w", "n > 8998"], input=content)
        == b"n\n8999\n"
    )
    path = save(content, "data")
    assert b"xz" in subprocess.check_output([*command, "inspect", path])
    assert lakesift.open(path).schema.metadata == {b"who": b"me"}


def test_a_file_without_blocks_is_empty(save):
    table = lakesift.open(save(encoded(NUMBERS, []), "data"))
    assert (table.scan().count(), table.scan().splits(1), table.statistics().rows) == (0, [], 0)


def doubling(levels):
    schema = record({"x": "int"}, "t0")
    for level in range(levels):
        schema = record({"a": schema, "b": f"t{level}"}, f"t{level + 1}")
    return schema


GOOD = handmade(NUMBERS, 2, long(1) + long(2))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not an Avro file"),
        (GOOD[:30], "header is cut short"),
        (GOOD[:-3], r"block at byte \d+: the file is cut short"),
        (GOOD[:-1] + b"?", "sync marker"),
        (handmade(NUMBERS, 3, long(1) + long(2)), "a record"),
        (handmade(NUMBERS, 1, long(1) + long(2)), "1 bytes follow its last record"),
        (handmade(NUMBERS, 2**40, b""), "claims"),
        (handmade(NUMBERS, 1, b"\1\0\2\0\0\0\0", "snappy"), "checksum"),
        (handmade(NUMBERS, 1, b"", "lzip"), "codec 'lzip'"),
        (handmade(record({"n": "int"}), 1, long(2**31)), "an int is 2147483648"),
        (handmade(record({"n": ["null", "int"]}), 1, long(2)), "a union has no choice 2"),
        (handmade(record({"n": "string"}), 1, long(1) + b"\xff"), "UTF-8"),
        (
            handmade(record({"n": {"type": "array", "items": "null"}}), 1, long(2**50) + long(0)),
            "empty items",
        ),
        (handmade(record({"n": "nothing"}), 0, b""), "'nothing' is not defined"),
        (handmade(record({"next": ["null", "row"]}), 0, b""), "'row' contains itself"),
        (handmade(doubling(40), 0, b""), "too large"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("has_cache", [False, True])
def test_a_bad_file_is_named_with_the_cause(content, message, has_cache, save):
    cache = lakesift.Cache() if has_cache else None
    with pytest.raises(lakesift.Error, match=f"data.avro: .*{message}"):
        lakesift.scan(save(content, "data.avro"), cache=cache).to_arrow()
