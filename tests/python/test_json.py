import json
import math
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest

import lakesift

ROWS = [
    {"id": 1, "text": 'a "}],\\ é', "tags": ["x"], "geo": {"lat": 1.5, "city": "Oslo"}},
    {"id": 2, "text": None, "tags": [], "geo": None},
    {"id": 2**63 - 1, "text": "", "tags": None, "geo": {"lat": 2.0, "city": None}},
]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)
FORMS = {
    "lines": LINES,
    "crlf and blank lines": "\r\n" + LINES.replace("\n", "\r\n \r\n"),
    "cr": LINES.replace("\n", "\r"),
    "utf-8 mark": LINES.encode("utf-8-sig"),
    "utf-16": LINES.encode("utf-16"),
    "zstd": pa.compress(LINES.encode(), "zstd", asbytes=True),
    "array": json.dumps(ROWS),
    "indented array": "\n" + json.dumps(ROWS, indent=2) + "\n",
    "indented objects": "\n".join(json.dumps(row, indent=1) for row in ROWS),
    "reordered and absent keys": json.dumps(ROWS[0])
    + "".join(
        "\n" + json.dumps({k: v for k, v in reversed(row.items()) if v is not None})
        for row in ROWS[1:]
    ),
}


@pytest.fixture
def read(save):
    return lambda content, **options: lakesift.scan(
        save(content, "data.json"), **options
    ).to_arrow()


@pytest.mark.parametrize("name", ["data.jsonl", "data"])
@pytest.mark.parametrize("form", FORMS)
def test_forms(save, form, name):
    table = lakesift.open(save(FORMS[form], name))
    assert table.scan().to_arrow().to_pylist() == ROWS
    assert [row for split in table.scan().splits(1) for row in split.read().rows()] == ROWS
    assert table.scan(["geo.city"], "geo.lat < 2").to_arrow().to_pylist() == [{"geo.city": "Oslo"}]
    assert table.take([2, 0], ["id"])["id"].to_pylist() == [2**63 - 1, 1]
    assert table.scan().count() == 3


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["1", "2.5"], [1.0, 2.5]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        (["9007199254740993", "0.5"], ["9007199254740993", "0.5"]),
        (
            ["18446744073709551615", "-123456789012345678901234567890"],
            ["18446744073709551615", "-123456789012345678901234567890"],
        ),
        (["1e999", "1"], ["1e999", "1"]),
        (["-Infinity", '"Infinity"', "1"], [-math.inf, math.inf, 1.0]),
        (["1", '"x"', "true", '{"a": [1.0, null]}'], ["1", "x", "true", '{"a":[1.0,null]}']),
        (['"007"', '"1"'], ["007", "1"]),
        (['"2024-01-31"'], [date(2024, 1, 31)]),
        (['"2024-01-31T10:00:00"'], [datetime(2024, 1, 31, 10)]),
        (["[[1], []]", "[null, [2.5]]"], [[[1.0], []], [None, [2.5]]]),
        (['{"a": 1}', '{"b": 2, "b": 3}'], [{"a": 1, "b": None}, {"a": None, "b": 3}]),
    ],
)
def test_inferred_values(read, values, expected):
    got = read("".join(f'{{"v": {value}}}\n' for value in values))
    assert repr(got["v"].to_pylist()) == repr(expected)


def test_declared_types(read):
    schema = pa.schema(
        {
            "d": pa.decimal128(30, 10),
            "m": pa.map_(pa.int32(), pa.bool_()),
            "n": pa.uint64(),
            "s": pa.int8(),
            "late": pa.string(),
        }
    )
    content = '{"d": 12345678901234567890.0123456789, "m": {"1": true}, '
    content += '"n": 18446744073709551615, "s": "7", "other": 1}'
    assert read(content, schema=schema).to_pylist() == [
        {
            "d": Decimal("12345678901234567890.0123456789"),
            "m": [(1, True)],
            "n": 2**64 - 1,
            "s": 7,
            "late": None,
        }
    ]


@pytest.mark.parametrize(
    ("late", "key"), [('{"a": 2, "b": 3}', "b"), ('{"a": 2, "s": {"y": 3}}', "s.y")]
)
def test_a_key_past_the_sample_is_not_dropped_silently(read, late, key):
    content = '{"a": 1, "s": {"x": 1}}\n' + late
    with pytest.raises(lakesift.BadDataError, match=f"line 2: the key '{key}' .*sample_rows"):
        read(content, sample_rows=1)
    assert read(content, sample_rows=1, columns=["a", "s.x"])["a"].to_pylist() == [1, 2]
    assert len(read(content)) == 2


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ('[{"a": 1},\n{"a": 2}', 2),
        ('[{"a": 1},\n', 2),
        ('[{"a": 1}]\n\nmore', 3),
        ('[{"a": 1},\n{"a": 2} {"a": 3}]', 2),
        ('[{"a": 1},\n5]', 2),
    ],
)
def test_a_broken_array_is_corrupt(read, content, line):
    seen = []
    assert read(content, on_corrupt=seen.append).to_pylist() == [{"a": 1}]
    assert [record.line for record in seen] == [line]


def test_a_file_without_a_valid_record_says_why(read):
    with pytest.raises(lakesift.BadDataError, match="line 1: the record is not a JSON object"):
        read("[1, 2]")
    with pytest.raises(lakesift.BadDataError, match="nests more than"):
        read('{"a":' * 500 + "1" + "}" * 500)
    assert len(read("[]", schema=pa.schema({"a": pa.int8()}))) == 0
