"""Each message that names a remedy, followed by that remedy.

Those of one subject, such as encodings, field ids or changed files, are tested with that subject.
"""

import gzip

import pyarrow as pa
import pytest

import lakesift
from handmade_paimon import Table
from outcomes import read, read_warned
from test_cli import run

LATE_TEXT = "a\n" + "1\n" * 10_001 + "x\n"
LATE_KEY = '{"a": 1}\n' * 10_001 + '{"a": 1, "b": 2}\n'
LATE_BYTE = ("a\n" + "é\n" * 9).encode() + b"\xe9\n"


@pytest.mark.parametrize(
    ("name", "content", "asked", "message", "remedies"),
    [
        (
            "a.csv",
            LATE_TEXT,
            {},
            "declare its type with types or schema, or raise sample_rows .*on_corrupt",
            [
                {"types": {"a": "string"}},
                {"schema": "a TEXT"},
                {"sample_rows": 20_000},
                {"on_corrupt": "skip"},
            ],
        ),
        (
            "a.jsonl",
            LATE_KEY,
            {},
            "declare a schema, name the columns that you need, or raise sample_rows",
            [{"schema": "a BIGINT"}, {"columns": ["a"]}, {"sample_rows": 20_000}],
        ),
        ("a.json", '{"a": 1}', {"records": "array"}, "set records", [{"records": "lines"}]),
        (
            "a.csv",
            LATE_BYTE,
            {},
            "set encoding, such as to windows-1252",
            [{"encoding": "windows-1252"}],
        ),
        (
            "a.jsonl",
            '{"a": "éé"}\n'.encode() + b'{"a": "\xe9"}',
            {},
            "set encoding, such as to windows-1252",
            [{"encoding": "windows-1252"}],
        ),
        (
            "a.csv",
            b"\xe9\n" + "éé\n".encode(),
            {},
            "header is not valid UTF-8; set encoding",
            [{"encoding": "cp1252"}],
        ),
        (
            "a.csv",
            "a\n1\n".encode("utf-32"),
            {},
            "set encoding to utf-32",
            [{"encoding": "utf-32"}],
        ),
        (
            "a.csv",
            "a\n\1\2\3\4\5\6\n",
            {},
            "if it is text after all, set encoding",
            [{"encoding": "utf-8"}],
        ),
        ("a.csv", "<html>,b\n1,2\n", {}, "set delimiter", [{"delimiter": ","}]),
        (
            "a.csv",
            '"a,b\n1,2\n3,4\n',
            {"header": True},
            "set quote or skip_rows",
            [{"quote": "none"}, {"skip_rows": 1}],
        ),
        (
            "a.csv",
            'a,b\n1,"x~"y"\n',
            {},
            "set escape or quote",
            [{"escape": "~"}, {"quote": "none"}],
        ),
        (
            "a.csv",
            "name\nSmith, John\nDoe, Jane\n",
            {},
            "set skip_rows or delimiter",
            [{"skip_rows": 1}, {"delimiter": "none"}],
        ),
        (
            "a.csv",
            "x,y\n1,2\n",
            {"schema": "a INT", "header": False},
            "set header",
            [{"schema": "x INT", "header": True}],
        ),
        ("a.csv", "Ab,aB\n1,2\n", {"columns": ["ab"]}, "its exact case", [{"columns": ["Ab"]}]),
        ("a.csv", "a,b\n1,2\n", {"columns": "a,b"}, "as a list", [{"columns": ["a", "b"]}]),
        (
            "a.csv",
            "a\n1\n",
            {"memory_limit": "lots"},
            "512MB or 2GiB",
            [{"memory_limit": "512MB"}, {"memory_limit": "2GiB"}],
        ),
        (
            "a.csv",
            "a\nx\n",
            {"where": "a = 1"},
            "put text in single quotes",
            [{"where": "a != '1'"}],
        ),
        ("a.csv", "a\nx\n", {"where": 'a = "x"'}, "write text as 'x'", [{"where": "a = 'x'"}]),
        ("a.csv", "a\nx\n", {"where": "a = 1"}, "in single quotes", [{"where": "a = 'x'"}]),
        (
            "a.csv",
            "a\n2025-03-01\n",
            {"where": "a = 'March'"},
            "write it as '2025-03-01'",
            [{"where": "a = '2025-03-01'"}],
        ),
        (
            "a.csv",
            "a\n2025-03-01\n",
            {"where": "a = 2025-03-01"},
            "dates in quotes",
            [{"where": "a = '2025-03-01'"}],
        ),
        (
            "p=1/a.csv",
            "a\n1\n",
            {"columns": ["p"]},
            "set hive_partitioning",
            [{"hive_partitioning": True}],
        ),
    ],
    ids=lambda value: "" if not isinstance(value, str) or len(value) > 70 else value,
)
def test_options(tmp_path, name, content, asked, message, remedies):
    path = tmp_path / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    with pytest.raises(lakesift.Error, match=message):
        read(path, **asked)
    for remedy in remedies:
        rows, _ = read_warned(path, **asked | remedy)
        assert next(iter(rows.values())), remedy


@pytest.mark.parametrize(
    ("second", "asked", "message", "remedies"),
    [
        (
            {"a": [2.5]},
            {},
            "set union_by_name, or declare its type",
            [{"union_by_name": True}, {"types": {"a": "double"}}, {"schema": "a DOUBLE"}],
        ),
        (
            {"a": ["x"]},
            {},
            "; declare its type with types or schema",
            [{"types": {"a": "string"}}, {"schema": "a TEXT"}],
        ),
        (
            {"a": ["x"]},
            {"union_by_name": True},
            "; declare its type with types or schema",
            [{"types": {"a": "string"}}, {"schema": "a TEXT"}],
        ),
        ({"a": [[1]]}, {}, "; leave the column or one of the files out", [{"schema": "k BIGINT"}]),
        ({"b": [2]}, {"columns": ["b"]}, "set union_by_name", [{"union_by_name": True}]),
    ],
)
def test_files_that_differ(write, tmp_path, second, asked, message, remedies):
    write({"k": [1], "a": [1]}, "0.parquet")
    write({"k": [2], **second}, "1.parquet")
    with pytest.raises(lakesift.Error, match=message):
        read(tmp_path, **asked)
    for remedy in remedies:
        assert len(next(iter(read(tmp_path, **asked | remedy).values()))) == 2, remedy


@pytest.mark.parametrize(("name", "form"), [("csv", "a\n%s\n"), ("jsonl", '{"a": %s}\n')])
def test_a_later_text_with_a_wider_type(save, tmp_path, name, form):
    save(form % 1, f"0.{name}")
    save(form % 2.5, f"1.{name}")
    with pytest.raises(lakesift.BadDataError, match="types or schema, or set union_by_name"):
        read(tmp_path)
    assert read(tmp_path, union_by_name=True) == {"a": [1, 2.5]}


def test_a_text_file_with_none_of_the_columns(save, tmp_path):
    save("a,b\nx,y\n", "0.csv")
    save("p,q\nr,s\n", "1.csv")
    with pytest.raises(lakesift.BadDataError, match="with a glob, or set header or union_by_name"):
        read(tmp_path)
    assert read(tmp_path / "0*")["a"] == ["x"]
    assert read(tmp_path, header=False)["column0"] == ["a", "x", "p", "r"]
    assert read(tmp_path, union_by_name=True)["a"] == ["x", None]


def test_a_page_beyond_the_memory_limit(write):
    path = write({"a": range(500_000), "s": ["x" * 5_000_000, *["y"] * 499_999]})
    with pytest.raises(lakesift.OutOfMemoryError, match="raise memory_limit"):
        read(path, ["s"], limit=1, memory_limit="2MB")
    assert len(read(path, ["s"], limit=1, memory_limit="200MB")["s"]) == 1


def test_the_command_line(save, tmp_path):
    first = save("a\n1\n")
    assert "or -f must give the format" in run("scan", first, "-o", tmp_path / "out.gz").stderr
    assert run("scan", first, "-o", tmp_path / "out.gz", "-f", "csv").returncode == 0
    assert gzip.decompress((tmp_path / "out.gz").read_bytes()) == b"a\n1\n"


@pytest.mark.parametrize(
    ("options", "message", "remedies"),
    [
        (
            {"merge-engine": "partial-update"},
            "set ignore-delete, partial-update.remove-record-on-delete or a sequence group",
            [
                {"ignore-delete": True},
                {"partial-update.remove-record-on-delete": True},
                {"fields.g.sequence-group": "v"},
            ],
        ),
        (
            {"merge-engine": "aggregation", "fields.v.aggregate-function": "max"},
            "set the column's ignore-retract option",
            [{"fields.v.ignore-retract": True}],
        ),
        (
            {"fields.v.default-value": "0"},
            "override it with an empty value",
            [{"fields.v.default-value": ""}],
        ),
    ],
)
def test_options_of_a_paimon_table(tmp_path, options, message, remedies):
    table = Table(tmp_path, {"k": "INT", "v": "INT", "g": "INT"}, ["k"], options=options)
    for kind in (0, 3, 0):
        table.add([(1, 5, 1)], [kind])
    with pytest.raises(lakesift.Error, match=message):
        read(table.commit())
    for remedy in remedies:
        assert read(tmp_path, ["v"], options=remedy) == {"v": [5]}


def test_rows_of_a_table_that_merges(tmp_path):
    table = Table(tmp_path / "t", {"k": "INT"}, ["k"])
    table.add([(1,), (2,)])
    with pytest.raises(lakesift.UnsupportedError, match="filter by the primary key, or use take"):
        read(root := table.commit(), ["_row_id"])
    assert read(root, where="k = 2") == lakesift.open(root).take([1]).to_pydict() == {"k": [2]}
    with pytest.raises(lakesift.InvalidArgumentError, match="must be opened by itself"):
        read(tmp_path)
    assert read(root, format="paimon") == {"k": [1, 2]}


@pytest.mark.parametrize(
    ("where", "message", "meant", "rows"),
    [
        ("n = NULL", "write IS NULL", "n IS NULL", [None]),
        ("NOT (NULL <> n)", "write IS NULL", "n IS NULL", [None]),
        ("n IN (NULL)", "IS NULL for those", "n IN (1) OR n IS NULL", [None]),
        ("n NOT IN (100, NULL)", "take NULL out", "n NOT IN (100)", [500]),
        ("n::int8 > 200", "write TRY_CAST", "TRY_CAST(n AS int8) > 50", [100]),
        ("s::INT > 1", "write TRY_CAST", "TRY_CAST(s AS INT) > 0", [100]),
        ("p::INT > 5", "write TRY_CAST", "TRY_CAST(p AS INT) = 1 AND n > 100", [500]),
    ],
)
def test_filters_that_lose_rows_to_null(write, tmp_path, where, message, meant, rows):
    write({"n": [100, 500, None], "s": ["1", "x", None]}, "p=1/0.parquet")
    write({"n": pa.array([], pa.int64()), "s": pa.array([], pa.string())}, "p=x/0.parquet")
    for pruning in (True, False):
        got, [warning] = read_warned(tmp_path, ["n"], where, pruning=pruning)
        assert (got, message in warning) == ({"n": []}, True)
        assert read_warned(tmp_path, ["n"], meant, pruning=pruning) == ({"n": rows}, [])


def test_filters_that_lose_nothing_do_not_warn(write):
    path = write({"n": [1, None], "s": ["1", None]})
    for where, params in (
        ("s::INT = 1", None),
        ("n IN (1, NULL)", None),
        ("$1 IS NULL OR n = $1", [None]),
    ):
        assert read_warned(path, where=where, params=params)[1] == []
