"""The limits of Iceberg, Delta, Arrow IPC and Variants from both sides.

Each attempt is a command whose memory and time are capped, so a refusal has to be quick and small.
"""

import os
import resource
import struct
import subprocess
from functools import partial

import pyarrow as pa
import pytest

from lake_writers import DeltaWriter, IcebergWriter, delta_field, field
from programs import BUILD, SANITIZED
from test_arrow_files import write_ipc

MIB = 2**20
MOST_SECONDS = 20  # Of the processor, so that a busy machine changes nothing.


def run_capped(*arguments, gigabytes=3):
    """The command's output, or its error."""

    def cap():
        if not SANITIZED:
            resource.setrlimit(resource.RLIMIT_DATA, (gigabytes * 10**9,) * 2)
            resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS,) * 2)

    command = [BUILD / "lakesift", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap)
    assert result.returncode in (0, 1, 2), result.stderr
    return (result.stderr if result.returncode else result.stdout).strip()


count = partial(run_capped, "count")


def iceberg_of_one_row(root):
    table = IcebergWriter(root, [field(1, "n", pa.int64())])
    table.commit(table.data({"n": [7]}))
    return table


def delta_of_one_row(root, more_fields=()):
    table = DeltaWriter(root)
    definition = table.metadata([delta_field("n", "long"), *more_fields])
    table.commit(table.protocol(), definition, table.add({"n": [7]}))
    return table


def test_size_of_icebergs_metadata(tmp_path):
    path = iceberg_of_one_row(tmp_path).path
    text = path.read_bytes()
    path.write_bytes(text.ljust(256 * MIB))
    assert count(tmp_path, gigabytes=6) == "1"
    for size in (256 * MIB + 1, 2**40):
        os.truncate(path, size)
        assert f"{path.name}: it is larger than 268" in count(tmp_path)


def test_size_of_an_iceberg_manifest(tmp_path):
    table = iceberg_of_one_row(tmp_path)
    [manifest] = tmp_path.glob("metadata/*-m0.avro")
    assert count(tmp_path, "-w", "n = 7") == "1"
    os.truncate(manifest, 2**32 + 1)
    assert f"{manifest.name}: it is larger than 4.3 GB" in count(table.root, "-w", "n = 7")


def test_size_of_a_line_of_deltas_log(tmp_path):
    commit = delta_of_one_row(tmp_path).commit({"commitInfo": {}})
    line = commit.read_bytes().strip()
    commit.write_bytes(line.ljust(256 * MIB - 1) + b"\n")
    assert count(tmp_path, "-w", "n = 7", gigabytes=6) == "1"
    commit.write_bytes(line)
    for size in (260 * MIB, 2**40):
        os.truncate(commit, size)
        assert "a line is longer than 268" in count(tmp_path, "-w", "n = 7")


def nested(levels, leaf, wrap):
    for level in range(1, levels):
        leaf = wrap(leaf, level)
    return leaf


def nested_iceberg(root, levels):
    def wrap(inner, level):
        return {
            "type": "list",
            "element-id": 2 + level,
            "element": inner,
            "element-required": False,
        }

    table = iceberg_of_one_row(root)
    deep = {"id": 2, "name": "deep", "required": False, "type": nested(levels, "int", wrap)}
    table.metadata["schemas"][0]["fields"].append(deep)
    return table.save()


def nested_delta(root, levels):
    def wrap(inner, _):
        return {"type": "array", "elementType": inner, "containsNull": True}

    return delta_of_one_row(root, [delta_field("deep", nested(levels, "long", wrap))]).root


def nested_arrow(root, levels):
    kind = nested(levels, pa.int8(), lambda inner, _: pa.list_(inner))
    # pyarrow writes no batch of such a type.
    with pa.ipc.new_stream(root / "data.arrow", pa.schema({"deep": kind})):
        return root / "data.arrow"


@pytest.mark.parametrize("make", [nested_iceberg, nested_delta, nested_arrow])
def test_nesting_of_a_schema(make, tmp_path):
    for levels in (200, 201):
        (tmp_path / str(levels)).mkdir()
    assert count(make(tmp_path / "200", 200), "-w", "deep IS NULL") in ("0", "1")
    assert "nested more than 200 deep" in count(make(tmp_path / "201", 201))


def test_nesting_of_a_table_that_no_parser_should_follow(tmp_path):
    path = iceberg_of_one_row(tmp_path / "iceberg").path
    deep = "[" * 10**6 + "]" * 10**6
    path.write_text(path.read_text().replace('"properties": {}', f'"properties": {deep}'))
    assert "nests 1024 levels deep" in count(path)
    table = delta_of_one_row(tmp_path / "delta")
    definition = table.metadata([])
    definition["metaData"]["schemaString"] = deep
    table.commit(definition)
    assert "nests 1024 levels deep" in count(table.root)


def test_rows_of_an_arrow_batch(tmp_path):
    def attempt(rows):
        path = write_ipc(tmp_path / "data.arrow", pa.table({"n": pa.nulls(12_345)}))
        stated = path.read_bytes().replace(struct.pack("<q", 12_345), struct.pack("<q", rows))
        path.write_bytes(stated)
        return count(path)

    assert attempt(2**31 - 1) == str(2**31 - 1)
    assert "more than 2147483647 values" in attempt(2**31)


def test_nesting_of_a_variant(write):
    def attempt(levels):
        heads = (b"\x0f\1" + struct.pack("<2I", 0, 10 * inner + 1) for inner in range(levels))
        value = b"".join(reversed(list(heads))) + b"\0"
        path = write({"v": [{"metadata": b"\1\0\0", "value": value}]})
        return count(path, "--types", "v TEXT", "-w", f"v = '{'[' * 500}null{']' * 500}'")

    assert attempt(500) == "1"
    assert "more than 500 levels" in attempt(501)
    assert "more than 500 levels" in attempt(10**6)


def test_parts_that_an_expression_repeats(write):
    def attempt(uses):
        # Each use of the alias repeats its 1,001 parts.
        alias = f"greatest({', '.join(['n'] * 1000)}) AS most"
        where = " OR ".join(f"most = {i}" for i in range(uses))
        return run_capped("scan", write({"n": [7]}), "-c", alias, "-w", where)

    assert attempt(99) == "most\n7"
    assert "too often" in attempt(101)
