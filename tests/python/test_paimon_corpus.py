"""The corpus's Paimon tables, which Java and C++ wrote, against their expected rows."""

import json
import os
import pickle
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import lakesift
from altered import try_alterations
from lake_writers import IcebergWriter
from oracle import values_of
from table_checks import check_queries

FOLDER = Path(os.environ.get("LAKESIFT_CORPUS", "")) / "paimon"
MANIFEST = FOLDER / "manifest.json"
TABLES = json.loads(MANIFEST.read_text())["tables"] if MANIFEST.exists() else []
READS = [
    {"path": table["path"], **read} for table in TABLES for read in [table, *table["other_reads"]]
]
pytestmark = pytest.mark.usefixtures("corpus")


def from_json(value, kind):
    """An expected value as oracle.values_of gives it."""
    if value is None:
        return None
    if pa.types.is_temporal(kind):
        return int(np.datetime64(value.removesuffix("Z"), getattr(kind, "unit", "D")).astype(int))
    if pa.types.is_map(kind):
        return [(from_json(k, kind.key_type), from_json(v, kind.item_type)) for k, v in value]
    if pa.types.is_list(kind):
        return [from_json(item, kind.value_type) for item in value]
    if pa.types.is_struct(kind):
        assert list(value) == [field.name for field in kind]
        return {field.name: from_json(value[field.name], field.type) for field in kind}
    if pa.types.is_binary(kind):
        return bytes.fromhex(value)
    return (
        pa.scalar(value).cast(kind).as_py()
        if pa.types.is_decimal(kind)
        else pa.scalar(value, kind).as_py()
    )


def open_read(read, root=FOLDER, **options):
    chosen = {name: read[name] for name in ("snapshot", "tag", "branch", "options") if name in read}
    return lakesift.open(f"{root}/{read['path']}", **chosen, **options)


def assert_expected(rows, read):
    rows.validate(full=True)
    lines = (FOLDER / read["expected"]).read_text().splitlines()
    expected = [from_json(json.loads(line), pa.struct(rows.schema)) for line in lines]
    got = [
        dict(zip(rows.column_names, row, strict=True))
        for row in zip(*map(values_of, rows.columns), strict=True)
    ]
    assert sorted(map(repr, got)) == sorted(map(repr, expected))
    assert len(got) == read["row_count"]


each_read = pytest.mark.parametrize("read", READS, ids=lambda read: Path(read["expected"]).stem)


@each_read
def test_each_read_gives_its_rows(read):
    assert_expected(open_read(read).scan(read.get("columns")).to_arrow(), read)


@each_read
def test_queries_agree_with_the_full_read(read):
    check_queries(random.Random(read["expected"]), open_read(read), filters=25)


@each_read
def test_each_read_through_an_object_store(read, server, tmp_path):
    shutil.copytree(FOLDER / read["path"], tmp_path / "lake" / read["path"])
    table = open_read(
        read, "s3://lake", storage_options={"endpoint": server.url, "anonymous": True}
    )
    scan = table.scan(read.get("columns"))
    assert_expected(scan.to_arrow(), read)
    assert (
        sum(s.read().count() for s in pickle.loads(pickle.dumps(scan.splits(1))))
        == read["row_count"]
    )


def command(*words):
    return subprocess.check_output([sys.executable, "-m", "lakesift", *map(str, words)], text=True)


def test_the_command_line():
    table = FOLDER / "tables/pk_tag_branch_parquet"
    assert command("count", table) == "201\n"
    assert command("count", table, "--snapshot", 3) == "202\n"
    assert (
        command("count", table, "--tag", "fallback-base")
        == command("count", table, "--branch", "fallback")
        == "200\n"
    )
    overrides = ["--options", "ignore-delete=false", "--options", "merge-engine=deduplicate"]
    assert command("count", FOLDER / "tables/pk_partial_update_orc", *overrides) == "3\n"
    text = command("inspect", table)
    assert re.search(r"tags +fallback-base\nbranches +fallback\n", text)
    assert re.findall(r"^ +(\d) +20\d\d-.*(?:APPEND|COMPACT)", text, re.M) == list("12345")
    assert "0  pt INT, id INT, score INT, tag STRING" in text


def test_icebergs_metadata_in_its_folder_is_passed_over(tmp_path):
    root = shutil.copytree(
        FOLDER / "tables/pk_tag_branch_parquet", tmp_path / "t", copy_function=shutil.copyfile
    )
    root.chmod(0o755)
    (root / "metadata").mkdir()
    shutil.copy(IcebergWriter(tmp_path / "empty", []).save(), root / "metadata")
    assert (lakesift.scan(root).count(), lakesift.scan(root, format="iceberg").count()) == (201, 0)


def test_history():
    history = lakesift.open(FOLDER / "tables/pk_tag_branch_parquet").history().to_pylist()
    assert [commit["snapshot"] for commit in history] == [1, 2, 3, 4, 5]
    assert {commit["operation"] for commit in history} <= {"APPEND", "COMPACT"}
    assert (
        lakesift.scan(FOLDER / "tables/pk_tag_branch_parquet", as_of=history[2]["time"]).count()
        == 202
    )


def test_explain_shows_each_step_of_the_mapping():
    text = lakesift.scan(FOLDER / "tables/pk_sequence_field_orc").explain()
    assert (
        "from schema 0: k1 = k0, k0 = k1, s1 = s0, s0 = CAST(s1 AS BYTES), "
        "v0 = CAST(v0 AS INT), v1 = CAST(v1 AS STRING), v2 = null" in text
    )
    assert re.search(r"trim keys +_KEY_k1, _KEY_k0, ", text)
    assert re.search(r"constants +p0, p1 from the partition", text)


@pytest.mark.parametrize("name", ["pk_dv_parquet", "pk_sequence_field_orc", "pk_types_avro"])
def test_altered_files_give_valid_arrow_or_an_error(name, tmp_path):
    root = shutil.copytree(FOLDER / "tables" / name, tmp_path / name, copy_function=shutil.copyfile)
    rng, trials = random.Random(name), int(os.environ.get("LAKESIFT_SEEDS", "12"))

    def read():
        lakesift.scan(root, memory_limit="256MB").to_arrow().validate(full=True)

    files = sorted(path for path in root.rglob("*") if path.is_file())
    outcomes = {path: try_alterations(rng, path, read, trials, place=root) for path in files}
    # Files of older snapshots are not read, but damage must show in every kind that is.
    noticed = {path.parent.name.partition("-")[0] for path in files if outcomes[path]["refused"]}
    assert noticed >= {"schema", "snapshot", "manifest", "bucket"}


def test_data_files_without_their_table_get_a_warning(corpus, monkeypatch):
    partition = corpus / "paimon/tables/pk_deduplicate_parquet/f1=10"
    for source in (partition, f"{partition}/*/*.parquet"):
        with pytest.warns(lakesift.ScanWarning, match="Paimon table, which may hold old"):
            assert lakesift.scan(source).count() == 17
    monkeypatch.chdir(partition / "bucket-0")
    for scan in (lakesift.scan("."), lakesift.scan(".").splits(1)[0].read()):
        with pytest.warns(lakesift.ScanWarning, match="Paimon table"):
            scan.count()
