"""Text formats, partitioned folders and the layout for look-ups."""

import gzip
import json
import shlex
import subprocess

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lakesift
from test_cli import PACKAGED, run

AWKWARD = pa.table({"s": ["a\tb", 'c"\n', "", None, "é,|<i>"], "n": [1, None, 3, 4, 5]})


@pytest.mark.parametrize("name", ["x.tsv", "x.json", "x.tsv.zst", "x.json.gz", "x.feather"])
def test_files_read_back(name, tmp_path):
    lakesift.scan(AWKWARD).write(tmp_path / name)
    assert lakesift.scan(tmp_path / name).to_arrow() == AWKWARD


@pytest.mark.parametrize("count", [0, 1, 200_000])
def test_json_is_one_array(count, tmp_path):
    table = pa.table({"n": pa.array(range(count), pa.int64())})
    lakesift.scan(table).write(tmp_path / "x", "json", compression="gzip")
    assert json.loads(gzip.decompress((tmp_path / "x").read_bytes())) == table.to_pylist()


def test_text_stays_text_in_markdown_and_records(write):
    path = write({"a_b": ["*x*|<b>\n_y_", None], "n": [1, 2]})
    assert run("scan", path, "-f", "markdown").stdout.splitlines() == [
        "| a_b | n |",
        "| --- | --: |",
        r"| \*x\*\|\<b\><br>\_y\_ | 1 |",
        "|  | 2 |",
    ]
    assert run("scan", path, "-f", "record", "-n", 1).stdout.splitlines() == [
        "── 1 ──",
        r"a_b  *x*|<b>\n_y_",
        "n    1",
        "(1 row)",
    ]


@pytest.mark.parametrize("format", [None, "csv", "jsonl", "orc", "arrow"])
def test_partitions_read_back(format, tmp_path):
    keys = ["a/b", "é =%", None, "..", "x"]
    table = pa.table(
        {
            "id": range(3000),
            "key": keys * 600,
            "part": [i % 3 for i in range(3000)],
            "more": ["m"] * 3000,
        }
    )
    lakesift.scan(table).write(tmp_path / "out", format, ["key", "part"])
    assert len(lakesift.open(tmp_path / "out").files) == 15
    found = lakesift.scan(tmp_path / "out", table.column_names, order_by="id")
    assert list(found.rows()) == table.to_pylist()
    if format is None:
        theirs = duckdb.sql(f"SELECT key, part FROM '{tmp_path}/out/*/*/*.parquet' ORDER BY id")
        assert theirs.fetchall() == [(row["key"], row["part"]) for row in table.to_pylist()]


def test_partitions_larger_than_the_memory_keep_their_order(write, tmp_path):
    path = write({"id": range(2_000_000)}, row_group_size=50_000)
    scan = lakesift.scan(path, ["id", "id % 2 AS odd"], memory_limit="16MB")
    scan.write(tmp_path / "out", partition_by="odd")
    odd = pq.read_table(tmp_path / "out/odd=1/part-0.parquet")
    assert odd["id"].to_pylist() == list(range(1, 2_000_000, 2))


def test_a_folder_is_replaced_whole_or_not_at_all(save, tmp_path):
    def write(text, **options):
        scan = lakesift.scan(save(text), sample_rows=1, **options)
        scan.write(tmp_path / "out", partition_by="k")
        return list(lakesift.scan(tmp_path / "out").rows())

    write("n,k\n1,a\n")
    assert write("n,k\n2,b\n") == [{"n": 2, "k": "b"}]
    with pytest.raises(lakesift.BadDataError):
        write("n,k\n3,c\nbad,d\n", types={"n": "INT"})
    with pytest.raises(lakesift.InvalidArgumentError, match="an input"):
        lakesift.scan(tmp_path / "out").write(tmp_path / "out", partition_by="k")
    (tmp_path / "out/notes.md").touch()
    with pytest.raises(lakesift.InvalidArgumentError, match=r"notes\.md"):
        write("n,k\n4,e\n")
    assert list(lakesift.scan(tmp_path / "out").rows()) == [{"n": 2, "k": "b"}]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data.csv", "out"]


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("x", {"partition_by": "nn"}, "no column 'nn'"),
        ("x", {"partition_by": ["s", "n"]}, "leaves no column"),
        ("x.csv", {"layout": "lookup"}, "for Parquet"),
        ("x.orc", {"bloom": "s"}, "for Parquet"),
        ("x.parquet", {"bloom": "t"}, "bloom names 't'"),
        ("x.parquet", {"layout": "fast"}, "'lookup'"),
        ("x.parquet", {"compression": "rar"}, "snappy"),
        ("x.csv", {"compression": "rar"}, "gzip"),
        ("x.json", {"header": False}, "header"),
        ("x", {"format": "xls"}, "the format must be"),
    ],
)
def test_options_that_cannot_be_met_write_nothing(name, options, words, tmp_path):
    with pytest.raises(lakesift.InvalidArgumentError, match=words):
        lakesift.scan(AWKWARD).write(tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_the_command_that_inspect_prints_makes_look_ups_cheap(write, tmp_path):
    tokens = [f"{i * 7919 % 300_007:020}" for i in range(300_000)]
    path = write({"n": range(300_000), "it's": tokens}, "my logs/day=1/a.parquet").parents[1]
    write({"n": [0], "it's": ["x"]}, "my logs/day=2/a.parquet")
    described = run("inspect", path).stdout
    assert "300,001" in described
    program, *words = shlex.split(described.splitlines()[-1])
    assert program == "lakesift"
    subprocess.run([*PACKAGED, *words], cwd=tmp_path, check=True)
    assert "Nothing in this file's layout" in run("inspect", tmp_path / "faster").stdout
    before, after = (lakesift.scan(p, where="n = 200000") for p in (path, tmp_path / "faster"))
    assert before.to_arrow() == after.to_arrow()
    assert after.metrics.bytes_decompressed * 4 < before.metrics.bytes_decompressed


def test_inspect_does_not_offer_to_merge_files_of_other_schemas(write, tmp_path):
    write({"a": [1]}, "a.parquet")
    write({"b": [1]}, "b.parquet")
    described = run("inspect", tmp_path).stdout
    assert "2 different ones" in described
    assert "lakesift scan" not in described
