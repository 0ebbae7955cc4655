from datetime import date

import pyarrow as pa
import pyarrow.dataset as ds
import pytest

import lakesift

ROWS = pa.table(
    {
        "n": range(8),
        "year": [2023, 2023, 2024, 2024, 2024, None, 2025, 2025],
        "city": ["a b", "x/y=%", "a b", "é+", None, "a b", "a b", "é+"],
    }
)


@pytest.fixture(params=["parquet", "csv"])
def folder(tmp_path, request):
    path = tmp_path / "stamp=1" / "table"
    ds.write_dataset(
        ROWS, path, format=request.param, partitioning=["year", "city"], partitioning_flavor="hive"
    )
    for stray in (
        "_SUCCESS",
        ".crc",
        "year=2024/_temporary/0/part",
        "year=2024/city=a%20b/.part.crc",
    ):
        (path / stray).parent.mkdir(parents=True, exist_ok=True)
        (path / stray).write_text("not data")
    return path


def test_keys_are_typed_and_unescaped(folder):
    assert lakesift.scan(folder, order_by="n").to_arrow() == ROWS


@pytest.mark.parametrize(
    ("where", "rows", "files"),
    [
        ("year = 2023", [0, 1], 2),
        ("year IS NULL OR city IS NULL", [4, 5], 2),
        ("year != 2023 AND lower(city) LIKE 'A%' IS FALSE AND city != 'a b'", [3, 7], 2),
        ("year = 2023 AND n > 0", [1], 2),
        ("(year = 2023 AND n = 1) OR (year = 2025 AND n = 6)", [1, 6], 4),
        ("year = 2023 OR n = 7", [0, 1, 7], 8),
        ("year = 1999", [], 0),
    ],
)
def test_a_pruned_file_is_never_opened(folder, where, rows, files):
    table = lakesift.open(folder)
    assert table.schema == ROWS.schema
    scan = table.scan(["n"], where, "n")
    kept = {split.file for split in table.scan(where=where, pruning=False).splits(1)}
    assert len(kept) == files
    for file in set(table.files[1:]) - kept:
        with open(file, "wb") as damaged:
            damaged.write(b"PAR1\0\0")
    assert scan.to_arrow()["n"].to_pylist() == rows
    assert scan.metrics.files_skipped_by_partition == 8 - files
    assert table.scan(where=where).count() == len(rows)

    unlisted = lakesift.scan(folder, where=where, order_by="n")
    assert unlisted.to_arrow() == ROWS.take(pa.array(rows, pa.int64()))
    metrics = unlisted.metrics
    assert metrics.files_skipped_by_partition <= 1
    assert metrics.folders_skipped_by_partition + metrics.files_skipped_by_partition == 8 - files


def test_row_ids_do_not_depend_on_the_listing_that_a_filter_spares(folder):
    ids = lakesift.scan(folder, ["_row_id"], "year = 2025", "n").to_arrow()[0]
    assert lakesift.open(folder).extract(ids) == ROWS.slice(6)


def test_which_folders_give_columns(folder):
    files = lakesift.open(folder).files

    def names(source, **options):
        return lakesift.open(source, **options).schema.names

    assert names(folder / "year=2023") == ["n", "city"]
    assert names(f"{folder}/year=2023/*/*") == names(files[:2]) == ["n", "year", "city"]
    assert names(files[0]) == names(folder, hive_partitioning=False) == ["n"]
    assert names(files[0], hive_partitioning=True) == ["n", "stamp", "year", "city"]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["01", "12"], [1, 12]),
        (["00123", "5"], ["00123", "5"]),
        (["1", "x"], ["1", "x"]),
        (["1.10", "1.2"], ["1.10", "1.2"]),
        (["1.5", "2"], [1.5, 2.0]),
        (["2024-01-31", "__HIVE_DEFAULT_PARTITION__"], [date(2024, 1, 31), None]),
        (["false", "true"], [False, True]),
        (["", "100%", "a%2520b", "a+b"], ["", "100%", "a%20b", "a+b"]),
    ],
)
def test_a_key_has_one_type_across_the_listing(write, tmp_path, values, expected):
    for n, value in enumerate(values):
        write({"n": [n]}, f"k={value}/data.parquet")
    assert repr(lakesift.scan(tmp_path, order_by="n").to_arrow()["k"].to_pylist()) == repr(expected)
    last = lakesift.scan(
        tmp_path, where="k IS NOT DISTINCT FROM ?", params=[expected[-1]]
    ).to_arrow()
    assert repr(last["k"].to_pylist()) == repr(expected[-1:])


def test_declared_keys_and_keys_that_files_store(write, tmp_path):
    write({"k": ["stale"], "n": [0]}, "k=01/data.parquet")
    write({"k": ["stored"], "n": [1]}, "loose.parquet")
    write({"n": [2]}, "k=x/deep=7/data.parquet")
    assert lakesift.scan(tmp_path, order_by="n", where="n >= 0").to_arrow().to_pydict() == {
        "k": ["01", "stored", "x"],
        "n": [0, 1, 2],
        "deep": [None, None, 7],
    }
    with pytest.warns(lakesift.ScanWarning, match="column k: 2 values could not be cast"):
        assert lakesift.scan(tmp_path, ["k"], types={"k": pa.int8()}).to_arrow()[0].to_pylist() == [
            1,
            None,
            None,
        ]
