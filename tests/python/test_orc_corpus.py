"""ORC files from other writers, each checked as the corpus's manifest says."""

import gzip
import json
import random
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.orc
import pytest

import lakesift
from oracle import assert_same, values_of
from random_filters import to_parameter
from table_checks import check_summaries
from test_corpus import entries


def orc_entries(*expectations):
    return entries(*expectations, folder="orc/")


def pyarrow_read(path):
    return pyarrow.orc.ORCFile(path).read()


def assert_passes(table, where, params, mask):
    got = table.scan(["_row"], where, params=params).to_arrow()[0]
    assert np.array_equal(got, np.flatnonzero(mask.fill_null(False))), (where, params)


def from_listing(value, kind):
    """A value of the source's JSON listing, as `values_of` gives it."""
    if value is None:
        return None
    if pa.types.is_struct(kind):
        return {f.name: from_listing(value[f.name], f.type) for f in kind}
    if pa.types.is_map(kind):
        return [
            (from_listing(e["key"], kind.key_type), from_listing(e["value"], kind.item_type))
            for e in value
        ]
    if pa.types.is_list(kind):
        return [from_listing(item, kind.value_type) for item in value]
    if pa.types.is_union(kind):
        return from_listing(value["value"], kind[value["tag"]].type)
    if pa.types.is_temporal(kind):
        return np.datetime64(value, "D" if kind == pa.date32() else "ns").astype(np.int64).item()
    if pa.types.is_floating(kind):
        return pytest.approx(float(value), rel=1e-6 if kind == pa.float32() else 1e-13)
    return bytes(value) if pa.types.is_binary(kind) else value


@pytest.mark.parametrize("entry", orc_entries("pyarrow", "rows"))
def test_reads_as_the_manifest_says(corpus, entry):
    path = corpus / entry["path"]
    got = lakesift.scan(path).to_arrow()
    got.validate(full=True)
    assert len(got) == lakesift.scan(path).count() == entry["rows"]
    if entry["expect"] == "pyarrow":
        assert got.equals(pyarrow_read(path), check_metadata=True)
    if "expected_file" in entry:
        with gzip.open(corpus / entry["expected_file"]) as lines:
            listed = [json.loads(line, parse_float=Decimal) for line in lines]
        for field in got.schema:
            values = (row[field.name] if isinstance(row, dict) else row for row in listed)
            assert values_of(got[field.name]) == [from_listing(v, field.type) for v in values]


@pytest.mark.parametrize("entry", orc_entries("pyarrow"))
def test_selective_reads_agree_with_a_full_read(corpus, entry):
    path, count, rng = corpus / entry["path"], entry["rows"], random.Random(0)
    expected, table = pyarrow_read(path).combine_chunks(), lakesift.open(path)
    check_summaries(rng, table, table.scan().to_arrow())
    for size in (7, 3000) if count else ():
        rows = rng.choices(range(count), k=size)
        assert_same(table.take(rows), expected.take(rows))
    for name, column in zip(expected.column_names, expected.columns, strict=True):
        assert_passes(table, f'"{name}" IS NULL', [], column.is_null())
        present = column.drop_null()
        if pa.types.is_nested(column.type) or len(present) == 0:
            continue
        for value in (pc.min(present), pc.max(present), rng.choice(present)):
            parameter = to_parameter(values_of(pa.array([value], column.type))[0], column.type)
            for symbol, compare in {"=": pc.equal, "<": pc.less, ">=": pc.greater_equal}.items():
                assert_passes(table, f'"{name}" {symbol} ?', [parameter], compare(column, value))
        for word, order in (("ASC", "ascending"), ("DESC", "descending")):
            top = table.scan(order_by=f'"{name}" {word}', limit=3).to_arrow()
            assert_same(top, expected.take(pc.array_sort_indices(column, order)[:3]), name)


@pytest.mark.parametrize("entry", orc_entries("refuse"))
def test_refuses(corpus, entry):
    with pytest.raises(lakesift.UnsupportedError, match=r"has version 19\.99"):
        lakesift.scan(corpus / entry["path"]).to_arrow()


def test_a_root_that_is_not_a_struct_is_one_column(corpus):
    table = lakesift.open(corpus / "orc/TestOrcFile.testWithoutCompressionBlockSize.orc")
    assert table.scan().to_arrow().to_pydict() == {"value": list(range(1, 101))}
    assert list(table.scan(where="value > 99").rows()) == [{"value": 100}]


@pytest.mark.parametrize("version", ["1.6.0", "1.6.11"])
def test_bloom_filters_of_old_cpp_writers_prove_nothing(corpus, version):
    path = corpus / f"orc/bad_bloom_filter_{version}.orc"
    for value in pyarrow_read(path)["id"].drop_null().to_pylist():
        assert lakesift.scan(path, where=f"id = {value}", pruning={"bloom"}).count() > 0


@pytest.mark.parametrize("name", ["TestOrcFile.testSeek", "demo-12-zlib"])
def test_the_row_index_of_javas_writer_is_used(corpus, name):
    table = lakesift.open(corpus / f"orc/{name}.orc")
    scan = table.scan(where="_row = 20500")
    assert len(scan.to_arrow()) == 1
    assert scan.metrics.pages_read == len(table.schema)
    assert scan.metrics.pages_skipped_by_selection >= 3 * len(table.schema)
