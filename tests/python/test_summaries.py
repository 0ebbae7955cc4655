"""Summaries: metadata, deletes, memory, and what can be done with the result."""

import math
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.orc
import pytest

import lakesift

ROWS = pa.table(
    {
        "id": range(1000),
        "day": [i // 250 for i in range(1000)],
        "kind": [["a", "b", "b", None][i % 4] for i in range(1000)],
        "ms": [None if i % 10 == 0 else i % 7 for i in range(1000)],
    }
)


def rows(scan):
    return [tuple(row.values()) for row in scan.rows()]


@pytest.fixture
def path(write):
    return write(ROWS, row_group_size=250)


def test_keys_come_first_and_groups_in_their_order(path):
    summary = lakesift.scan(path).summarize(
        ["count(*)", "max(ms) + 1 AS top"], by=["kind", "day // 2"]
    )
    assert summary.schema.names == ["kind", "(day // 2)", "count_star()", "top"]
    assert [row[:3] for row in rows(summary)] == [
        (kind, half, count)
        for kind, count in (("a", 125), ("b", 250), (None, 125))
        for half in (0, 1)
    ]
    assert summary.count() == 6


def test_no_rows_make_one_group_only_without_keys(path):
    nothing = lakesift.scan(path, where="id < 0")
    assert rows(nothing.summarize("count(*), count(DISTINCT ms), sum(ms), min(kind)")) == [
        (0, 0, None, None)
    ]
    assert rows(nothing.summarize("count(*)", "kind")) == []


def test_names_and_rows_are_those_of_the_scan(path):
    best = lakesift.scan(path, ["id * 2 AS twice", "kind"], order_by="id DESC", limit=3)
    assert rows(best.summarize("sum(twice)", "kind")) == [("b", 3990), (None, 1998)]
    with pytest.raises(lakesift.InvalidArgumentError, match="no column 'ms'"):
        best.summarize("sum(ms)")
    assert rows(lakesift.scan(path).summarize("max(_row)", "_file")) == [(str(path), 999)]


def test_the_result_is_ordered_limited_written_and_scanned(path, tmp_path):
    scan = lakesift.scan(path)
    assert rows(scan.summarize("count(*) AS n", "kind", order_by="n DESC", limit=2)) == [
        ("b", 500),
        ("a", 250),
    ]
    assert rows(scan.summarize([], "kind", order_by="max(id) DESC", limit=1)) == [(None,)]
    summary = scan.summarize("count(*) AS n", "kind")
    assert rows(lakesift.scan(summary, where="n < 500", order_by="kind NULLS FIRST", limit=1)) == [
        (None, 250)
    ]
    for name in ("groups.parquet", "groups.csv"):
        summary.write(tmp_path / name)
        assert rows(lakesift.scan(tmp_path / name)) == rows(summary)
    with pytest.raises(lakesift.Error, match="input"):
        summary.write(path)
    with pytest.raises(lakesift.UnsupportedError, match="cannot be split"):
        summary.splits("1MB")
    assert "group by" in summary.explain(analyze=True)


@pytest.mark.parametrize(
    ("aggregates", "by", "message"),
    [
        ("ms", "kind", "ms differs within a group"),
        ("sum(kind)", None, "no sum of kind, which is string"),
        ("sum(max(ms))", None, "cannot hold another"),
        ("sum(DISTINCT ms)", None, "only count takes DISTINCT"),
        ("cont(ms)", None, "did you mean 'count'"),
        ("count(*)", "knd", "did you mean 'kind'"),
        ("count(*) AS kind", "kind", "named twice"),
        ([], None, "needs a key, or an aggregate"),
    ],
)
def test_mistakes(path, aggregates, by, message):
    with pytest.raises(lakesift.Error, match=message):
        lakesift.scan(path).summarize(aggregates, by)


@pytest.mark.parametrize("format", ["parquet", "orc"])
def test_metadata_answers_where_it_is_exact(path, tmp_path, format):
    if format == "orc":
        with pyarrow.orc.ORCWriter(
            path := tmp_path / "rows.orc", stripe_size=1, batch_size=250
        ) as writer:
            writer.write(ROWS)
    aggregates = "count(*), count(ms), min(id), max(ms)" + ", max(kind)" * (format == "parquet")
    for where, groups_read in ((None, 0), ("id >= 250", 0), ("id >= 300", 1)):
        summary, read = (
            lakesift.scan(path, where=where, pruning=pruning).summarize(aggregates, "day")
            for pruning in (True, False)
        )
        assert rows(summary) == rows(read) != []
        assert (summary.metrics.row_groups_read, read.metrics.row_groups_read) == (groups_read, 4)


def test_bounds_that_were_cut_short_or_hide_nan_are_no_answer(write):
    long = ["a" * 5000, "z" * 5000]
    table = lakesift.open(write({"s": long, "f": [1.0, math.nan]}))
    assert rows(table.scan().summarize("min(s), max(s)")) == [tuple(long)]
    [(least, most)] = rows(table.scan().summarize("min(f), max(f)"))
    assert least == 1
    assert math.isnan(most)


def test_counts_by_the_partitions_of_a_table_open_no_file(tmp_path):
    import deltalake

    deltalake.write_deltalake(tmp_path, ROWS, partition_by=["day"])
    by_day = lakesift.scan(tmp_path).summarize("count(*)", "day")
    assert rows(by_day) == [(day, 250) for day in range(4)]
    assert by_day.metrics.files_read == 0


def test_nans_and_zeros_each_make_one_group():
    values = pa.table({"f": np.array([0.0, -0.0, np.nan, -np.nan, 1.0])})
    assert [n for _, n in rows(lakesift.scan(values).summarize("count(*)", "f"))] == [2, 1, 2]


@pytest.mark.parametrize("zeros", [[0.0, -0.0], [-0.0, 0.0]])
def test_the_negative_zero_is_the_least_in_any_order(zeros):
    [row] = lakesift.scan(pa.table({"x": zeros})).summarize(["min(x) AS a", "max(x) AS b"]).rows()
    assert repr(row) == "{'a': -0.0, 'b': 0.0}"


def test_a_sum_overflows_by_its_total_alone():
    most = Decimal(10**38 - 1)
    values = pa.table(
        {"k": [0] * 5 + [1] * 2, "d": pa.array([most] * 3 + [most.copy_negate()] * 2 + [most] * 2)}
    )
    with pytest.warns(lakesift.ScanWarning, match=r"sum\(d\): 1 value overflowed"):
        assert rows(lakesift.scan(values).summarize("sum(d)", "k")) == [(0, most), (1, None)]


def test_corrupt_records_are_those_that_the_scan_leaves_out(save):
    table = lakesift.open(save("a,b\n1,2\n2,x\n3,4\n"), types={"b": "int64"})
    with pytest.warns(lakesift.ScanWarning, match="skipped 1 corrupt"):
        assert rows(table.scan(on_corrupt="skip").summarize("sum(a)")) == [(4,)]


def test_groups_fit_the_memory_limit_or_the_run_says_so(write):
    ids = np.arange(1_200_000)
    many = write({"id": ids, "part": ids % 150_000}, row_group_size=50_000)
    scan = lakesift.scan(many, memory_limit="64MB")
    summary = scan.summarize("count(*) AS n, min(id) AS least", "part")
    result = summary.to_arrow()
    assert result["part"] == result["least"]
    assert set(result["n"].to_pylist()) == {8}
    assert len(result) == 150_000
    assert summary.metrics.peak_memory <= 64e6
    for aggregates, by in (("count(*), sum(id)", "id"), ("count(DISTINCT id)", "part")):
        with pytest.raises(lakesift.OutOfMemoryError, match=r"groups .* memory limit of 64"):
            scan.summarize(aggregates, by).to_arrow()
        assert lakesift.scan(many, memory_limit="1GB").summarize(aggregates, by).count() >= 150_000


@pytest.mark.parametrize(
    ("words", "lines"),
    [
        (["count", "--by", "kind"], ["kind,count", "b,500", "a,250", ",250"]),
        (
            ["count", "--by", "left(kind, 1),day", "-n", "1", "-w", "id > 0"],
            ['"left(kind, 1)",day,count', "b,0,125"],
        ),
        (["count", "-f", "jsonl"], ['{"count":1000}']),
        (
            ["summarize", "min(id), max(id) AS top", "--by", "day", "-s", "top DESC", "-n", "1"],
            ["day,min(id),top", "3,750,999"],
        ),
        (
            ["scan", "-c", "concat(id, ',', day) AS s,* EXCLUDE (ms, kind)", "-n", "1"],
            ["s,id,day", '"0,0",0,0'],
        ),
    ],
)
def test_the_command(path, words, lines):
    command = [sys.executable, "-m", "lakesift", words[0], path, *words[1:]]
    assert subprocess.check_output(command, text=True).splitlines() == lines
