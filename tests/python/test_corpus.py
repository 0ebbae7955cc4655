"""Files from other writers, each checked as the corpus's manifest says."""

import csv
import json
import os
import random
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import lakesift
from hybrid_steps import run_hybrid
from oracle import assert_rows, assert_same, columns_of, sorted_rows
from random_filters import OPERATORS, to_parameter, types_of
from table_checks import check_summaries

DUCKDB_OFFLINE = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}


def entries(*expectations, folder="parquet/"):
    if "LAKESIFT_CORPUS" not in os.environ:
        return [pytest.param(None, marks=pytest.mark.skip("LAKESIFT_CORPUS is not set"))]
    manifest = json.loads(Path(os.environ["LAKESIFT_CORPUS"], "manifest.json").read_text())
    return [
        pytest.param(entry, id=entry["path"])
        for entry in manifest
        if entry["path"].startswith(folder)
        and entry["expect"] in expectations
        and not entry.get("large")
    ]


@pytest.mark.parametrize("entry", entries("pyarrow"))
def test_reads_as_pyarrow_does(corpus, entry):
    path = corpus / entry["path"]
    scan = lakesift.scan(path, verify_checksums=True)
    assert scan.count() == entry["rows"]
    assert_same(scan.to_arrow(), pq.ParquetFile(path).read())
    if "expected_file" in entry:
        _, *listed = csv.reader((corpus / entry["expected_file"]).read_text().splitlines())
        assert [
            ["" if v is None else str(v) for v in row.values()] for row in scan.rows()
        ] == listed


@pytest.mark.parametrize("entry", entries("pyarrow"))
def test_selective_reads_agree_with_a_full_read(corpus, entry):
    path, count, rng = corpus / entry["path"], entry["rows"], random.Random(0)
    expected = pq.ParquetFile(path).read()
    table, full = lakesift.open(path), columns_of(expected)
    if count:
        rows = rng.choices(range(count), k=7)
        assert_rows(table.take(rows), full, rows)
    check_summaries(rng, table, table.scan().to_arrow())
    types = list(types_of(expected.schema).items())
    for name, kind in rng.sample(types, min(len(types), 12)):
        values, quoted = full[name], ".".join(f'"{part}"' for part in name.split("."))
        nulls = [row for row in range(count) if values[row] is None]
        assert_rows(table.scan([name], f"{quoted} IS NULL").to_arrow(), full, nulls, name)
        present = [value for value in values if value is not None]
        if pa.types.is_nested(kind) or not present:
            continue
        for value in (min(present), max(present), rng.choice(present)):
            params = [to_parameter(value, kind)]
            for symbol, compare in OPERATORS.items():
                rows = [row for row, v in enumerate(values) if v is not None and compare(v, value)]
                got = table.scan(["_row"], f"{quoted} {symbol} ?", params=params).to_arrow()
                assert got[0].to_pylist() == rows, f"{name} {symbol} {value}"
            equal = [row for row, v in enumerate(values) if v == value]
            assert run_hybrid(path, [name], f"{quoted} = ?", params, True, 0).rows == equal
        for descending in (False, True):
            top = table.scan(
                order_by=f"{quoted} {'DESC' if descending else ''}", limit=3
            ).to_arrow()
            assert_rows(
                top, full, sorted_rows(full, range(count), [(name, descending, False)])[:3], name
            )


@pytest.mark.parametrize("entry", entries("duckdb"))
def test_reads_as_duckdb_does(corpus, entry):
    path = corpus / entry["path"]
    expected = duckdb.connect(config=DUCKDB_OFFLINE).read_parquet(str(path)).to_arrow_table()
    got = lakesift.scan(path).to_arrow()
    got.validate(full=True)
    assert len(got) == entry["rows"]
    assert got.to_pylist() == expected.to_pylist()


@pytest.mark.parametrize("entry", entries("refuse"))
def test_refuses(corpus, entry):
    with pytest.raises(lakesift.UnsupportedError, match="file is encrypted"):
        lakesift.scan(corpus / entry["path"]).to_arrow()


@pytest.mark.parametrize("entry", entries("rows"))
def test_has_the_listed_number_of_rows(corpus, entry):
    assert len(lakesift.scan(corpus / entry["path"], int96_unit="us").to_arrow()) == entry["rows"]


def test_int96_beyond_nanoseconds(corpus):
    path = corpus / "parquet/int96_from_spark.parquet"
    with pytest.raises(lakesift.BadDataError, match='int96_unit="us"'):
        lakesift.scan(path).to_arrow()
    micros = lakesift.scan(path, int96_unit="us").to_arrow()["a"].cast(pa.int64()).to_pylist()
    assert micros == [
        1704141296123456,
        1704070800000000,
        253402225200000000,
        1735599600000000,
        None,
        9089380393200000000,
    ]


@pytest.mark.parametrize("name", ["fixed_length_decimal", "fixed_length_decimal_legacy"])
def test_signed_byte_statistics_prove_nothing(corpus, name):
    assert lakesift.scan(corpus / f"parquet/{name}.parquet", where="value = 1.00").count() == 1


@pytest.mark.parametrize("name", ["stats", "with_length"])
def test_bloom_filters_of_other_writers_prune(corpus, name):
    scan = lakesift.scan(
        corpus / f"parquet/data_index_bloom_encoding_{name}.parquet", where="String = 'missing'"
    )
    assert scan.count() == 0
    assert scan.metrics.row_groups_skipped_by_bloom == 1


@pytest.mark.skipif(
    "LAKESIFT_LARGE_TESTS" not in os.environ,
    reason="needs 8 GB of memory; set LAKESIFT_LARGE_TESTS",
)
def test_column_chunk_over_2_gb(corpus):
    batches = 0
    for batch in lakesift.scan(corpus / "parquet/large_string_map.brotli.parquet").batches():
        entry = batch[0]
        assert len(batch) == 1
        assert entry.items.to_pylist() == [1]
        assert pc.binary_length(entry.keys).to_pylist() == [2**30]
        assert pc.binary_length(pc.ascii_ltrim(entry.keys, "a")).to_pylist() == [0]
        batches += 1
    assert batches == 2
