"""What a folder gives: no stray file, no table's dead rows, and its partitions as meant."""

import tarfile

import duckdb
import fsspec
import pyarrow as pa
import pyarrow.dataset
import pytest

import lakesift
from outcomes import read, read_warned

UUID = "0198c0de-1234-4abc-8def-0123456789ab"


@pytest.fixture(params=["disk", "s3", "filesystem"])
def place(request, tmp_path):
    """Turns a path beneath the test's folder into a source and its options."""
    if request.param == "s3":
        storage = {"endpoint": request.getfixturevalue("server").url, "anonymous": True}
        return lambda path: (f"s3://{path}", {"storage_options": storage})
    options = {"filesystem": fsspec.filesystem("file")} if request.param == "filesystem" else {}
    return lambda path: (f"{tmp_path}/{path}", options)


def touch(path, content="{}"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)


MARKS = {
    "Delta Lake": ("_delta_log/00000000000000000000.json", "p=1"),
    "Iceberg": ("metadata/v1.metadata.json", "data/p=1"),
    "Hudi": (".hoodie/hoodie.properties", "p=1"),
    "Hive ACID": (None, "p=1/delta_0000001_0000001_0000"),
}


@pytest.mark.parametrize("name", MARKS)
def test_a_table_of_another_format_is_refused_by_name(write, tmp_path, place, name):
    mark, folder = MARKS[name]
    write({"a": [1]}, f"lake/db/t/{folder}/0.parquet")
    if mark:
        touch(tmp_path / "lake/db/t" / mark)
    # Those that can be read are refused only within a folder.
    for path in ("lake/db", "lake/db/t", "lake/db/t/")[
        : 1 if name in ("Delta Lake", "Iceberg") else 3
    ]:
        source, options = place(path)
        for where in (None, "a = 1"):
            with pytest.raises(lakesift.UnsupportedError, match=f"t/ is an? {name} .*set format"):
                read(source, where=where, **options)
        assert read_warned(source, ["a"], format="parquet", **options)[0] == {"a": [1]}
    for path in (f"lake/db/t/{folder}", "lake/db/**/*.parquet", f"lake/db/t/{folder}/0*"):
        source, options = place(path)
        rows, [warning] = read_warned(source, ["a"], **options)
        assert rows == {"a": [1]}
        assert f" {name} " in warning
        assert "old and deleted rows" in warning
        assert read(source, ["a"], format="parquet", **options) == rows


@pytest.mark.parametrize(
    ("name", "file"),
    [("DuckLake", f"ducklake-{UUID}"), ("Hudi", f"2025/01/{UUID}-0_0-21-25_20250101120000123")],
)
def test_files_that_only_their_names_give_away(write, tmp_path, name, file):
    path = write({"a": [1]}, f"{file}.parquet")
    with pytest.raises(lakesift.UnsupportedError, match=name):
        read(tmp_path)
    with pytest.warns(lakesift.ScanWarning, match=name):
        assert read([path]) == {"a": [1]}


def test_files_that_a_shell_listed_inside_a_table(write, tmp_path, monkeypatch):
    write({"a": [1]}, "p=1/0.parquet")
    touch(tmp_path / "_delta_log/0.json", '{"a": 2}')
    monkeypatch.chdir(tmp_path / "p=1")
    with pytest.warns(lakesift.ScanWarning, match="Delta Lake"):
        read(["0.parquet"])
    assert read(tmp_path / "_delta_log/0.json") == {"a": [2]}


def test_a_link_to_a_partition_of_a_table(write, tmp_path):
    write({"a": [1]}, "t/p=1/0.parquet")
    touch(tmp_path / "t" / MARKS["Delta Lake"][0])
    (tmp_path / "latest").symlink_to("t/p=1")
    with pytest.warns(lakesift.ScanWarning, match="part of a Delta Lake table"):
        read(tmp_path / "latest")


def test_a_lance_dataset(tmp_path):
    touch(tmp_path / "_versions/1.manifest")
    touch(tmp_path / "data/0.lance")
    with pytest.raises(lakesift.UnsupportedError, match="is a Lance dataset"):
        read(tmp_path)


def test_the_output_of_a_spark_stream_only_warns(write, tmp_path):
    write({"a": [1]})
    touch(tmp_path / "_spark_metadata/0")
    with pytest.warns(lakesift.ScanWarning, match="never committed"):
        assert read(tmp_path) == {"a": [1]}


def test_a_folder_called_metadata_makes_no_table(write, tmp_path):
    write({"a": [1]}, "data/0.parquet")
    touch(tmp_path / "metadata/notes.json")
    assert read(tmp_path / "data") == {"a": [1]}


@pytest.mark.parametrize(("kind", "name"), [("delta", "Delta Lake"), ("iceberg", "Iceberg")])
def test_every_table_of_the_corpus_is_recognised(corpus, tmp_path, kind, name):
    archives = sorted((corpus / kind).glob("*.tar.gz"))
    assert archives
    for archive in archives:
        with tarfile.open(archive) as tar:
            tar.extractall(folder := tmp_path / archive.name, filter="data")
        [root] = (
            path.parent for path in folder.rglob("_delta_log" if kind == "delta" else "metadata")
        )
        with pytest.raises(lakesift.UnsupportedError, match=name):
            lakesift.open(root.parent)


@pytest.mark.parametrize(
    "name",
    [
        *("a.parquet.tmp", "a.parquet.bak", "a.parquet~", "a.parquet._COPYING_", "a.parquet.old"),
        *("a.parquet.crdownload", "a.parquet.part", "a.parquet.6fB0e1Aa", "a.parquet.0a1b.partial"),
        *("a.csv.bak.gz", "0.manifest", "0manifest", "manifest.json", "metadata.json"),
    ],
)
def test_a_stray_file_that_could_hold_rows_is_left_out_with_a_warning(write, tmp_path, name):
    write({"a": [1]}, "t/p=1/a.parquet")
    write({"a": [1]}, "t/p=2/a.parquet")
    strays = [write({"a": [2]}, f"t/p={p}/{name}") for p in (1, 2)]
    for where in (None, "p > 0"):
        rows, [warning] = read_warned(tmp_path / "t", ["a"], where)
        assert rows == {"a": [1, 1]}
        assert "left out 2 files" in warning
        assert str(strays[0]) in warning
    assert read(strays, ["a"]) == {"a": [2, 2]}


@pytest.mark.parametrize("format", [None, "parquet"])
@pytest.mark.parametrize("name", ["README.md", "README", "LICENSE.txt", "0.crc", "p_$folder$"])
def test_a_file_that_is_no_data_is_left_out(write, tmp_path, place, name, format):
    write({"a": [1]}, "lake/a.parquet")
    touch(tmp_path / "lake" / name, "a\n2\n")
    source, options = place("lake")
    assert read(source, format=format, **options) == {"a": [1]}


@pytest.mark.parametrize("name", ["0.part", "a.csv.1", "a.csv.20250101", "0000_part_00", "old.csv"])
def test_odd_names_of_real_data_are_kept(save, tmp_path, name):
    save("a\n1\n", name)
    save("a\n2\n", "z.csv")
    assert read(tmp_path) == {"a": [1, 2]}


def test_strays_are_the_data_where_there_is_no_other(save, tmp_path):
    backup = save("a\n1\n", "a.csv.bak")
    with pytest.raises(lakesift.NotFoundError, match=r"no data files; .*a\.csv\.bak, name it"):
        read(tmp_path)
    assert read(backup) == read(tmp_path / "*.bak") == {"a": [1]}
    save('{"a": 2}', "manifest.json")
    assert read(tmp_path) == {"a": [2]}


def test_a_binary_format_leaves_out_files_of_others(write, save, tmp_path):
    write({"a": [1]})
    save("a\n2\n")
    assert read(tmp_path) == {"a": [2, 1]}
    with pytest.warns(lakesift.ScanWarning, match=r"left out 1 file .*data\.csv"):
        assert read(tmp_path, format="parquet") == {"a": [1]}


@pytest.mark.parametrize(
    "name",
    [
        *("a (1).csv", "a - Copy.csv", "a_backup.csv", "a.csv.gz", "a.tmp.csv", "Copy of a.csv"),
        *("a 2.csv", "a (conflicted copy 2024-01-01).csv"),
    ],
)
def test_a_copy_is_read_with_a_warning(save, tmp_path, name):
    save("a\n1\n", name)
    assert read(tmp_path) == {"a": [1]}
    save("a\n1\n", "a.csv")
    with pytest.warns(lakesift.ScanWarning, match="named like a copy"):
        assert read(tmp_path) == {"a": [1, 1]}


@pytest.mark.parametrize("where", [None, "a = 1"])
def test_a_copy_of_a_folder(write, tmp_path, where):
    for folder in ("d=1", "d=1.bak"):
        write({"a": [1]}, f"{folder}/0.parquet")
    with pytest.warns(lakesift.ScanWarning, match=r"d=1\.bak/0\.parquet is named like a copy"):
        read(tmp_path, where=where)


@pytest.mark.parametrize("name", ["data.csv.gz", "data.json", "data"])
@pytest.mark.parametrize(
    "page",
    [
        "\n<!DOCTYPE html>\n<p>Log in</p>\n",
        "<HTML>\nLog in\n",
        "<Error><Code>No</Code></Error>",
        '<?xml version="1.0"?>\n<E/>',
    ],
)
def test_a_web_page_is_no_data(save, name, page):
    with pytest.raises(lakesift.BadDataError, match=f"{name}: the file is HTML or XML"):
        read(save(page, name))


def test_a_file_url(write, tmp_path):
    path = write({"a": [1]}, "odd name/p=1/0.parquet")
    for source in (path.as_uri(), f"file:{path}", f"file://localhost{path}"):
        assert read(source) == lakesift.open(source).scan().to_arrow().to_pydict() == {"a": [1]}
    assert read(f"file://{tmp_path}/odd%20name", where="p = 1") == {"a": [1], "p": [1]}
    with pytest.raises(lakesift.InvalidArgumentError, match="file:///absolute/path"):
        read("file://elsewhere/0.parquet")


def test_a_partition_key_may_start_with_an_underscore(write, place):
    write({"a": [1]}, "lake/_dt=2025-01-01/0.parquet")
    write({"a": [2]}, "lake/_temporary/0/_dt=2025-01-01/0.parquet")
    source, options = place("lake")
    assert read(source, ["a"], "_dt = '2025-01-01'", **options) == {"a": [1]}


@pytest.fixture
def keys(write, tmp_path):
    """The values of the key k under folders of these names, and the warnings."""

    def keys(*names, **options):
        for number, name in enumerate(names):
            write({"n": [number]}, f"k={name}/0.parquet")
        rows, warnings = read_warned(tmp_path, order_by="n", **options)
        # A filter lists the folders in another way.
        for where, is_null in (("k IS NULL", True), ("k IS NOT NULL", False)):
            some, _ = read_warned(tmp_path, ["k"], where, "n", **options)
            assert some["k"] == [k for k in rows["k"] if (k is None) == is_null]
        return rows["k"], warnings

    return keys


def test_two_spellings_of_a_number_stay_apart(keys):
    assert keys("01", "02") == ([1, 2], [])
    assert keys("01", "02", "1") == (["01", "02", "1"], [])


@pytest.mark.parametrize(
    "null", ["__DEFAULT_PARTITION__", "NULL", "null", "None", "nan", "%3CNA%3E", "default", ""]
)
def test_spellings_of_null_among_numbers(keys, null):
    assert keys("1", null, "2") == ([1, None, 2], [])


@pytest.mark.parametrize(("word", "value"), [("NULL", None), ("null", "null"), ("None", "None")])
def test_a_word_for_null_among_text_warns_until_it_is_settled(keys, word, value):
    values, [warning] = keys("x", word)
    assert values == ["x", value]
    assert f"k={word} was read as" in warning
    assert keys("x", word, null_values=[word]) == (["x", None], [])
    assert keys("x", word, null_values=[]) == (["x", word], [])


def test_null_partitions_of_peers(tmp_path):
    rows = pa.table({"n": [1, 2], "k": [7, None]})
    pyarrow.dataset.write_dataset(
        rows, tmp_path / "a", format="parquet", partitioning=["k"], partitioning_flavor="hive"
    )
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        connection.execute(f"COPY rows TO '{tmp_path}/b' (FORMAT parquet, PARTITION_BY k)")
    for name in "ab":
        assert read(tmp_path / name, order_by="n") == rows.to_pydict()
