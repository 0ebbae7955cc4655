"""The corpus's Iceberg and Delta tables, which many engines wrote, against their expected rows."""

import functools
import json
import os
import random
import tarfile
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import lakesift
from table_checks import assert_same_rows, check_queries

CORPUS = Path(os.environ.get("LAKESIFT_CORPUS", ""))
READS = [
    {"kind": kind, "name": table["name"], **read}
    for kind in ("iceberg", "delta")
    if (CORPUS / kind).exists()
    for table in json.loads((CORPUS / kind / "manifest.json").read_text())["tables"]
    for read in table["reads"]
]
pytestmark = pytest.mark.usefixtures("corpus")


def each(reads):
    return pytest.mark.parametrize(
        "read", reads, ids=lambda read: f"{read['kind']}-{read['name']}-{read['snapshot']}"
    )


@pytest.fixture
def folder(read, tmp_path):
    with tarfile.open(CORPUS / read["kind"] / f"{read['name']}.tar.gz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path)
    return tmp_path / read["name"]


@each([read for read in READS if "expected" in read])
def test_rows_and_queries(read, folder):
    expected = pq.read_table(CORPUS / read["kind"] / read["expected"])
    rows = lakesift.scan(folder, snapshot=read["snapshot"]).to_arrow()
    assert len(rows) == read["rows"]
    assert_same_rows(rows, expected)
    rng = random.Random(f"{read['name']} {read['snapshot']}")
    reopen = functools.partial(lakesift.open, folder, snapshot=read["snapshot"])
    check_queries(rng, reopen(), 10 if len(rows) < 5000 else 1, reopen, "4MB")


@each([read for read in READS if "refuse" in read])
def test_refusals(read, folder):
    with pytest.raises(lakesift.Error, match=read.get("mentions")):
        lakesift.scan(folder, snapshot=read["snapshot"]).to_arrow()
