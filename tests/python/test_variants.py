"""Variants, intervals and geometries. DuckDB writes the first two."""

import json
import random

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lakesift
from lakesift.polars import scan_lakesift
from test_cli import run

pytestmark = pytest.mark.filterwarnings("ignore::lakesift.ScanWarning")


def copy(query, path, options=""):
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    connection.sql(f"COPY ({query}) TO '{path}' (FORMAT parquet{options})")
    return path


def write_variants(documents, path):
    rows = ", ".join(f"({i}, '{json.dumps(one)}')" for i, one in enumerate(documents))
    return copy(f"SELECT i, j::JSON::VARIANT v FROM (VALUES {rows}) t(i, j)", path)


def random_value(rng, depth=0):
    kind = rng.choice("oooiiilsbfn" if depth < 3 else "isbfn") if depth else rng.choice("ooooooi")
    if kind == "o":
        return {key: random_value(rng, depth + 1) for key in rng.sample("abé", rng.randrange(4))}
    if kind == "l":
        return [random_value(rng, depth + 1) for _ in range(rng.randrange(3))]
    text = rng.choice(["x", 'quo"te', "long " * 20])
    return {"i": rng.randrange(-3, 4), "s": text, "b": True, "f": 0.5, "n": None}[kind]


def part(value, *steps):
    for step in steps:
        if isinstance(step, int):
            value = value[step - 1] if isinstance(value, list) and len(value) >= step else None
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


@pytest.mark.parametrize("seed", range(10))
def test_random_values_and_their_parts(seed, tmp_path):
    rng = random.Random(seed)
    documents = [random_value(rng) for _ in range(200)]
    table = lakesift.open(write_variants(documents, tmp_path / "v.parquet"))
    assert [json.loads(row["v"]) for row in table.scan().rows()] == documents
    for name, steps in {"v.a": "a", "v.b.a": "ba", "v['é']": "é", "v.a[1]": ["a", 1]}.items():
        parts = [part(document, *steps) for document in documents]
        numbers = [p if type(p) in (int, float) else None for p in parts]
        for where, passes in {
            f"{name} > 0": [n is not None and n > 0 for n in numbers],
            f"{name} IN (0.5, -1)": [n in (0.5, -1) for n in numbers],
            f"{name} = 'x'": [p == "x" for p in parts],
            f"{name} IS NULL": [p is None for p in parts],
        }.items():
            found = table.scan(["i"], where).to_arrow()["i"].to_pylist()
            assert found == [i for i, does in enumerate(passes) if does], where


@pytest.fixture
def shredded(tmp_path):
    value = "{'a': i, 'day': DATE '2024-01-01' + (i // 10000)::INT, 'text': md5(i::TEXT)}::VARIANT"
    query = f"SELECT {value} v FROM range(100000) t(i)"
    return copy(query, tmp_path / "v.parquet", ", ROW_GROUP_SIZE 10240")


def test_a_shredded_field_is_read_alone_and_pruned_by_its_bounds(shredded):
    scan = lakesift.scan(shredded, ["v.a"], "v.a BETWEEN 50000 AND 50001")
    assert scan.to_arrow().to_pydict() == {"v.a": [50_000, 50_001]}
    assert scan.metrics.row_groups_read == 1
    assert scan.metrics.bytes_read < shredded.stat().st_size / 20
    assert lakesift.scan(shredded, where="v.day = '2024-01-03'").count() == 10_000


def test_parts_are_keys_like_any_column(shredded):
    table = lakesift.open(shredded)
    assert list(table.scan(["v.a + 1 AS n"], order_by="v.a DESC", limit=1).rows()) == [
        {"n": 100_000}
    ]
    groups = table.scan().summarize("max(v.a) AS most", by="v.day").to_arrow()
    assert groups["most"].to_pylist() == list(range(9_999, 100_000, 10_000))
    assert table.take([7], ["v.a"]).to_pylist() == [{"v.a": 7}]
    [split] = table.scan(["v.a"], "v.a = 7").splits("1GB")
    assert list(lakesift.Split.from_json(split.to_json()).read().rows()) == [{"v.a": 7}]


def test_a_parameter_of_the_command_is_a_number_beside_shredded_numbers(shredded):
    assert run("count", shredded, "-w", "v.a > $n", "--param", "n=9").stdout == "99990\n"
    assert "--layout" not in run("inspect", shredded).stdout


def test_a_part_of_unknown_type_is_ordered_only_when_it_is_cast(tmp_path):
    table = lakesift.open(write_variants([{"a": 9}, {"a": 10}, 1, 2, 3], tmp_path / "v.parquet"))
    with pytest.raises(lakesift.TypeMismatchError, match=r"v\.a::DOUBLE"):
        table.scan(order_by="v.a")
    with pytest.raises(lakesift.TypeMismatchError, match=r"v\.a::DOUBLE"):
        table.scan().summarize("max(v.a)")
    assert next(table.scan(["i"], order_by="v.a::DOUBLE DESC").rows()) == {"i": 1}


def test_files_that_are_shredded_differently_are_one_table(tmp_path):
    write_variants([{"a": 1}], tmp_path / "0.parquet")
    write_variants([{"a": "x", "b": 2}], tmp_path / "1.parquet")
    assert run("scan", tmp_path, "-c", "v", "-f", "jsonl").stdout.split() == [
        '{"v":{"a":1}}',
        '{"v":{"a":"x","b":2}}',
    ]
    assert lakesift.scan(tmp_path, where="v.b = 2").count() == 1
    scan = lakesift.scan(tmp_path, ["v.a"])
    assert scan.to_arrow()["v.a"].to_pylist() == [1, None]
    assert "1 value" in scan.warnings[0]


def test_the_stored_group_can_still_be_asked_for(tmp_path):
    path = write_variants([{"a": 1}], tmp_path / "v.parquet")
    stored = pa.schema({"v": pa.struct({"metadata": pa.binary()})})
    assert next(lakesift.scan(path, schema=stored).rows())["v"]["metadata"].endswith(b"a")


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (b"", "Variant"),
        (b"\x02\x01\x09\x00\x01\x00", "key that its metadata lacks"),
        (b"\x03\x03\x00\x00\x00\x02\x0c\x01", "overlap"),
        (b"\xfc", "unknown type 63"),
    ],
)
def test_a_damaged_value_is_refused(value, words, write):
    path = write({"v": [{"metadata": b"\1\0\0", "value": value}]})
    with pytest.raises(lakesift.Error, match=words):
        lakesift.scan(path, types={"v": "TEXT"}).to_arrow()


def test_intervals(tmp_path):
    rows = "VALUES (INTERVAL '14 months 2 days 3.5 seconds'), (NULL), (INTERVAL 0 DAYS)"
    path = copy(f"FROM ({rows}) t(span)", tmp_path / "i.parquet")
    table = lakesift.scan(path).to_arrow()
    assert table["span"].to_pylist() == [(14, 2, 3_500_000_000), None, (0, 0, 0)]
    assert lakesift.scan(table, where="span IS NOT NULL").to_arrow() == table.drop_null()
    for frame in (lakesift.scan(path).to_polars(), scan_lakesift(path).collect()):
        assert frame["span"][0] == {"months": 14, "days": 2, "nanoseconds": 3_500_000_000}
    for name in ("copy.parquet", "copy.orc"):
        lakesift.scan(path).write(tmp_path / name)
        assert [row["span"] for row in lakesift.scan(tmp_path / name).rows()] == frame[
            "span"
        ].to_list()
    assert run("scan", path).stdout.split() == ["span", "P14M2DT3.5S", "PT0S"]
    assert lakesift.scan(path, types={"span": pa.binary(12)}).to_arrow() == pq.read_table(path)


def test_a_list_of_an_extension_type_reaches_polars_and_the_writers(tmp_path):
    rows = "SELECT INTERVAL 1 DAY AS span, ['00000000-0000-0000-0000-000000000007'::UUID] AS ids"
    table = lakesift.open(copy(rows, tmp_path / "i.parquet"))
    assert table.schema.field("ids").type.value_type == pa.uuid()
    assert scan_lakesift(table).collect()["ids"].list.len().to_list() == [1]
    table.scan().write(tmp_path / "copy.parquet")
    assert pq.read_table(tmp_path / "copy.parquet")["ids"] == table.scan().to_arrow()["ids"]


class WellKnownBinary(pa.ExtensionType):
    def __init__(self, text=b"{}"):
        self.text = text
        super().__init__(pa.binary(), "geoarrow.wkb")

    def __arrow_ext_serialize__(self):
        return self.text

    @classmethod
    def __arrow_ext_deserialize__(cls, storage, text):
        return cls(text)


def test_geometries_have_the_type_that_pyarrow_gives_them(corpus):
    paths = sorted((corpus / "parquet/geospatial").glob("*.parquet"))
    assert paths
    pa.register_extension_type(WellKnownBinary())
    try:
        for path in paths:
            ours, theirs = (
                [
                    json.loads(kind.text)
                    for kind in schema.types
                    if isinstance(kind, WellKnownBinary)
                ]
                for schema in (lakesift.open(path).schema, pq.ParquetFile(path).schema_arrow)
            )
            assert ours == theirs != [], path
    finally:
        pa.unregister_extension_type("geoarrow.wkb")
