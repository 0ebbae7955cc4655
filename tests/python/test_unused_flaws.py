"""A flaw or an unsupported type fails only the queries that need that part."""

import json

import pyarrow as pa
import pyarrow.compute as pc
import pytest

import handmade_orc as orc
import lakesift
from handmade import column, int32s, page, write_file
from lakesift.parquet import HybridScan
from outcomes import read
from test_avro import encoded, handmade, long, record
from test_cli import run


def assert_only_its_use_fails(source, name, error, reason, good="x"):
    assert read(source, [good], f"{good} > 0") == {good: [1]}
    assert lakesift.open(source).scan([good]).count() == 1
    for query in ({}, {"columns": [name]}, {"columns": [good], "where": f"{name} IS NOT NULL"}):
        with pytest.raises(error, match=f"column {name}: .*{reason}"):
            read(source, **query)
    with pytest.raises(error, match=reason):
        lakesift.open(source).take([0])
    if not isinstance(source, pa.Table):
        assert run("inspect", source).returncode == 0


@pytest.mark.parametrize(
    "key_values", [[{1: "made", 2: 7}], [{1: 7, 2: "x"}], [{2: "x"}], ["text"], "text", {1: 2}]
)
def test_key_values_of_the_wrong_type(tmp_path, key_values):
    path = write_file(tmp_path / "p", column(), 1, [page(1, int32s(1))], key_values=key_values)
    assert read(path) == {"x": [1]}


def test_statistics_of_the_wrong_type(tmp_path):
    statistics = {3: "none", 5: 7, 6: 7}
    path = write_file(tmp_path / "p", column(), 1, [page(1, int32s(1))], statistics=statistics)
    assert read(path, where="x = 1") == {"x": [1]}


def test_a_parquet_group_without_fields(tmp_path):
    group = {3: 1, 4: "empty", 5: 0}
    path = write_file(tmp_path / "p", column(), 1, [page(1, int32s(1))], others=[group])
    assert_only_its_use_fails(path, "empty", lakesift.BadDataError, "has no fields")
    with pytest.raises(lakesift.BadDataError, match="has no fields"):
        HybridScan(path.read_bytes(), columns=["empty"])


def orc_with(save, others, **options):
    types = [{1: 12, 2: [1, 2], 3: ["x", "other"]}, {1: 3}, *others]
    streams = {(1, orc.DATA): orc.literals([1]), **options.pop("streams", {})}
    return save(orc.orc_file(types, 1, streams, **options), "data.orc")


@pytest.mark.parametrize(
    ("others", "error", "reason"),
    [
        ([{1: 77}], lakesift.UnsupportedError, "not known"),
        ([{1: 14, 5: 99}], lakesift.BadDataError, r"decimal\(99"),
        ([{1: 13, 2: list(range(3, 132))}, *[{1: 3}] * 129], lakesift.UnsupportedError, "128"),
    ],
)
def test_orc_types(save, others, error, reason):
    assert_only_its_use_fails(orc_with(save, others), "other", error, reason)


def test_an_orc_encoding_that_is_not_known(save):
    path = orc_with(save, [{1: 3}], encodings=[{1: 0}, {1: 0}, {1: 9}])
    assert read(path, ["x"]) == {"x": [1]}
    with pytest.raises(lakesift.UnsupportedError, match="encoding number 9"):
        read(path)


def test_an_orc_stripe_without_encodings_for_columns_without_values(save):
    lists = [{1: 10, 2: 3}, {1: 10, 2: 4}, {1: 7}]
    lengths = {(2, orc.LENGTH): orc.literals([0], signed=False)}
    path = orc_with(save, lists, streams=lengths, encodings=[{1: 0}] * 3)
    assert read(path) == {"x": [1], "other": [[]]}
    path = orc_with(save, lists, streams=lengths, encodings=[{1: 0}] * 2)
    assert read(path, ["x"]) == {"x": [1]}
    with pytest.raises(lakesift.BadDataError, match="no encoding"):
        read(path)


@pytest.mark.parametrize("default", [float("nan"), float("-inf"), 10**30, 1e300, "\ud83d"])
def test_avro_defaults(save, default):
    schema = {**record({}), "fields": [{"name": "NaN", "type": "long", "default": default}]}
    assert read(save(handmade(schema, 1, long(1)), "data.avro")) == {"NaN": [1]}


LEAF = {"x": 2, "other": None}
NODE = record({"next": {"type": "array", "items": ["node", "row"]}}, "node")


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        (["null", "row"], {"x": 2, "other": LEAF}),
        (["null", {"type": "map", "values": "row"}], {"a": LEAF, "b": LEAF}),
        (["null", NODE], {"next": [{"next": [LEAF]}, LEAF]}),
    ],
)
def test_a_recursive_avro_field_is_skipped(save, kind, value):
    data = encoded(record({"other": kind, "x": "long"}), [{"other": value, "x": 1}])
    path = save(data, "data.avro")
    assert_only_its_use_fails(path, "other", lakesift.UnsupportedError, "contains itself")


def test_the_depth_of_a_recursive_avro_value(save):
    def file(depth):
        schema = record({"other": ["null", "row"], "x": "long"})
        return save(
            handmade(schema, 1, long(1) * depth + long(0) + long(1) * (depth + 1)), "a.avro"
        )

    assert read(file(2048), ["x"]) == {"x": [1]}
    with pytest.raises(lakesift.UnsupportedError, match="more than 4096 levels"):
        read(file(2049), ["x"])


@pytest.mark.parametrize(
    "other",
    [
        pc.run_end_encode(pa.array([1])),
        pa.UnionArray.from_dense(
            pa.array([0], pa.int8()), pa.array([0], pa.int32()), [pa.array([1])]
        ),
        pa.ListArray.from_arrays([0, 1], pc.run_end_encode(pa.array([1]))),
        pa.DictionaryArray.from_arrays([0], [[1]]),
    ],
)
def test_arrow_types(other):
    rows = pa.table({"other": other, "x": [1]})
    assert_only_its_use_fails(rows, "other", lakesift.UnsupportedError, "not supported")
    with pytest.raises(lakesift.UnsupportedError, match="column other"):
        lakesift.open(rows, schema=rows.schema)


@pytest.mark.parametrize(("cell", "option"), [("01/02/2024", "date_order"), ('"1,234"', "decimal")])
def test_ambiguous_text(save, cell, option):
    path = save(f"x,other\n1,{cell}\n")
    assert_only_its_use_fails(path, "other", lakesift.BadDataError, f"set {option}")
    [split] = lakesift.scan(path, ["x"]).splits("1GB")
    assert json.loads(split.to_json())["text"]
    assert list(lakesift.Split.from_json(split.to_json()).read().rows()) == [{"x": 1}]


def test_a_later_file_with_an_unreadable_column(write, save, tmp_path):
    write({"x": [1], "other": [1]}, "a.parquet")
    save(encoded(record({"x": "long", "other": ["null", "row"]}), [LEAF]), "b.avro")
    for options in ({}, {"union_by_name": True}, {"schema": "x BIGINT, other BIGINT"}):
        assert read(tmp_path, ["x"], **options) == {"x": [1, 2]}
        with pytest.raises(lakesift.UnsupportedError, match=r"b\.avro: column other"):
            read(tmp_path, **options)


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [("v", "x", "v is int64 in .*, but string"), ("w", 2, "set match_by")],
)
def test_a_clash_in_a_union(write, tmp_path, name, value, reason):
    def numbered(**columns):
        fields = enumerate(pa.table(columns).schema, 1)
        schema = pa.schema(f.with_metadata({"PARQUET:field_id": str(n)}) for n, f in fields)
        return pa.table(columns, schema)

    write(numbered(a=[1], v=[1]), "0.parquet")
    write(numbered(a=[2], **{name: [value]}), "1.parquet")
    assert read(tmp_path, ["a"], union_by_name=True) == {"a": [1, 2]}
    assert run("count", tmp_path, "--union-by-name").stdout.strip() == "2"
    with pytest.raises(lakesift.BadDataError, match=reason):
        lakesift.open(tmp_path, union_by_name=True).take([0])
    for query in ({}, {"columns": ["a"], "where": "v IS NULL"}):
        with pytest.raises(lakesift.BadDataError, match=reason):
            read(tmp_path, union_by_name=True, **query)
