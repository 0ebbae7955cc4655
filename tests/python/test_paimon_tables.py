"""Paimon's metadata, paths, deletion vectors, casts, pruning and options, on handmade tables."""

import datetime as dt
import json
import random
import shutil
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest

import lakesift
from handmade_paimon import Table, deletion_vector, read
from table_checks import check_queries

LTZ = "TIMESTAMP(3) WITH LOCAL TIME ZONE"


def add_branch(root, side):
    for folder in side.iterdir():
        own = "branch/branch-side" if folder.name in ("schema", "snapshot") else ""
        shutil.copytree(folder, root / own / folder.name, dirs_exist_ok=True)


@pytest.fixture
def history(tmp_path):
    """Snapshot n holds the numbers up to n."""
    table = Table(tmp_path / "t", {"n": "INT"})
    for n in (1, 2, 3):
        table.add([(n,)])
        table.commit()
    return table


def test_time_travel(history):
    root = history.root
    (root / "snapshot/LATEST").write_text("1")
    (root / "tag").mkdir()
    (root / "snapshot/snapshot-1").rename(root / "tag/tag-first")
    for options, count in [
        ({}, 3),
        ({"snapshot": 2}, 2),
        ({"tag": "first"}, 1),
        ({"branch": "main"}, 3),
        ({"as_of": 2999}, 2),
        ({"as_of": "1970-01-01 00:00:03"}, 3),
        ({"as_of": dt.datetime(1970, 1, 1, 1, 0, 2, tzinfo=dt.timezone(dt.timedelta(hours=1)))}, 2),
        ({"options": {"scan.snapshot-id": 2}}, 2),
        ({"options": {"scan.tag-name": "first"}}, 1),
        ({"options": {"scan.timestamp-millis": 2000}}, 2),
    ]:
        assert len(read(root, **options)) == count, options
    history.alter(options={"scan.snapshot-id": "2"})
    assert [
        len(read(root, **o)) for o in ({}, {"snapshot": 3}, {"options": {"scan.snapshot-id": None}})
    ] == [2, 3, 3]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"snapshot": 9}, "no snapshot 9; it has 1 to 3"),
        ({"tag": "../snapshot/snapshot-1"}, "no tag .*; it has none"),
        ({"branch": "b"}, "no branch 'b'"),
        ({"as_of": 5}, "the earliest is of 1970-01-01 00:00:01"),
        ({"as_of": "yesterday"}, "as_of takes TIME"),
        ({"snapshot": 1, "tag": "x"}, "only one of"),
        ({"time_zone": "Mars/Olympus"}, "time zone 'Mars/Olympus' is not known"),
        ({"options": "a=b"}, "options must be a dict"),
        ({"format": "parquet"}, "is a Paimon table"),
    ],
)
def test_what_a_table_does_not_have(history, options, message):
    with pytest.raises(lakesift.Error, match=message):
        lakesift.open(history.root, **options)


def test_a_table_is_never_taken_for_a_folder_of_files(history, write):
    for source in (history.root.parent, f"{history.root}/**", [history.root, history.root]):
        with pytest.raises(lakesift.InvalidArgumentError, match="is a Paimon table"):
            lakesift.open(source)
    with pytest.raises(lakesift.InvalidArgumentError, match=r"are for .* Paimon table"):
        lakesift.open(write({"a": [1]}), snapshot=1)


def test_a_table_pins_its_snapshot(history):
    table = lakesift.open(history.root)
    history.add([(4,)])
    assert (table.scan().count(), len(read(history.commit()))) == (3, 4)


def test_a_table_without_a_snapshot_is_empty(tmp_path):
    table = lakesift.open(Table(tmp_path, {"k": "INT NOT NULL"}, ["k"]).root)
    assert (
        table.scan(order_by="k").to_arrow()
        == pa.schema([pa.field("k", pa.int32(), False)]).empty_table()
    )
    assert (table.files, table.scan().splits(1), table.statistics().rows) == ([], [], 0)
    assert "k" in repr(table)
    assert "no snapshot" in table.scan().explain(analyze=True)
    with pytest.raises(IndexError):
        table.take([0])


@pytest.mark.parametrize(
    "pattern", ["bucket-0/data-0.*", "manifest/manifest-1", "manifest/manifest-list-11"]
)
def test_a_missing_file_is_named_with_the_snapshot(history, pattern):
    [path] = history.root.glob(pattern)
    path.unlink()
    with pytest.raises(FileNotFoundError, match=f"snapshot 3: {path}"):
        read(history.root)


def test_a_file_that_is_not_what_its_manifest_says_is_refused(history):
    Table.write(pa.table({"n": [1, 2]}), history.root / "bucket-0/data-0.parquet")
    with pytest.raises(lakesift.BadDataError, match="2 rows, but its manifest says 1"):
        read(history.root)


def test_a_deletion_cancels_only_the_addition_at_its_level(tmp_path):
    table = Table(tmp_path, {"k": "INT"}, ["k"], options={"deletion-vectors.enabled": "true"})
    entry = table.add([(1,)])
    assert read(table.commit()) == []
    table.entries = [
        ({**entry, "_FILE": {**entry["_FILE"], "_LEVEL": 5}}, []),
        ({**entry, "_KIND": 1}, []),
    ]
    assert read(table.commit()) == [(1,)]


def test_postponed_files_are_invisible(tmp_path):
    table = Table(tmp_path, {"k": "INT"}, ["k"], options={"bucket": "-2"})
    table.add([(1,)])
    table.add([(2,)], bucket=-2)
    assert read(table.commit()) == [(1,)]


def test_a_primary_branch_wins_its_partitions(tmp_path):
    main, side = (
        Table(tmp_path / name, {"p": "INT", "v": "STRING"}, partition=["p"])
        for name in ("main", "side")
    )
    side.numbers = iter(range(100, 200))
    for table, partitions in [(main, (1, 2)), (side, (2, 3))]:
        for p in partitions:
            table.add([(p, table.root.name)], folder=f"p={p}")
        table.commit()
    add_branch(main.root, side.root)
    for option, second in [("scan.fallback-branch", "main"), ("scan.primary-branch", "side")]:
        for snapshot in (None, 1):
            assert sorted(read(main.root, options={option: "side"}, snapshot=snapshot)) == [
                (1, "main"),
                (2, second),
                (3, "side"),
            ]


@pytest.mark.parametrize(
    ("kind", "value", "legacy", "newer"),
    [
        ("STRING", "a/b=c: é%", "a%2Fb%3Dc%3A é%25", None),
        ("STRING", "\u3000 ", "__DEFAULT_PARTITION__", None),
        ("DATE", 19724, "19724", "2024-01-02"),
        ("TIME(3)", 3_723_500, "3723500", "01%3A02%3A03.5"),
        ("TIMESTAMP(3)", 1_704_164_640_000, "2024-01-02T03%3A04", "2024-01-02 03%3A04%3A00.000"),
        (
            "TIMESTAMP(6)",
            1_704_164_645_120_000,
            "2024-01-02T03%3A04%3A05.120",
            "2024-01-02 03%3A04%3A05.120000",
        ),
        ("DOUBLE", 1e10, "1.0E10", None),
        ("DECIMAL(20, 2)", Decimal("-0.50"), "-0.50", None),
        ("BOOLEAN", True, "true", None),
    ],
)
def test_partition_folders(kind, value, legacy, newer, tmp_path):
    for is_legacy, text in [("true", legacy), ("false", newer or legacy)]:
        options = {"partition.legacy-name": is_legacy, "data-file.path-directory": "data"}
        table = Table(
            tmp_path / is_legacy, {"p": kind, "v": "INT"}, partition=["p"], options=options
        )
        # The partition's value must come from the manifest, since the file lacks the column.
        table.add([(value, 1)], folder=f"data/p={text}", without=["p"])
        rows = lakesift.scan(table.commit()).to_arrow()
        assert rows["p"].chunk(0) == pa.array([value], rows["p"].type)


def test_external_paths(tmp_path):
    table = Table(tmp_path / "t", {"n": "INT"})
    for n, scheme in enumerate(["FILE:", "file://", ""]):
        entry = table.add([(n,)], folder="../elsewhere")
        entry["_FILE"]["_EXTERNAL_PATH"] = scheme + entry["path"]
    assert read(table.commit()) == [(0,), (1,), (2,)]
    table.add([(3,)], _EXTERNAL_PATH="hdfs://host/data.parquet")
    with pytest.raises(lakesift.UnsupportedError, match=r"hdfs://host/data\.parquet"):
        read(table.commit())


@pytest.mark.parametrize("bits", [32, 64])
@pytest.mark.parametrize("suffix", ["parquet", "orc", "avro"])
def test_deletion_vectors_on_an_append_table(bits, suffix, tmp_path):
    rng, count = random.Random(0), 200_000 if suffix == "parquet" else 900
    # A container of each kind: bits, a few values, and runs.
    deleted = {
        *rng.sample(range(count // 4), count // 9),
        *range(count // 3, count // 2, 97),
        *range(count * 2 // 3, count - 1),
    }
    table = Table(tmp_path, {"n": "INT"})
    table.delete_rows(
        table.add([(n,) for n in range(count)], suffix=suffix), deletion_vector(deleted, bits)
    )
    table.add([(count,)])
    live = [n for n in range(count + 1) if n not in deleted]
    opened = lakesift.open(table.commit())
    assert opened.scan().to_arrow()["n"].to_pylist() == live
    assert opened.take([len(live) - 1, 0, len(live) - 2])["n"].to_pylist() == [
        count,
        live[0],
        count - 1,
    ]
    assert read(tmp_path, ["n", "_row"], f"n < {count}", "n DESC", 2) == [
        (count - 1,) * 2,
        (live[-3],) * 2,
    ]
    assert opened.extract([count - 1])["n"].to_pylist() == [count - 1]
    with pytest.raises(IndexError, match="has been deleted"):
        opened.extract([count - 2])
    if count < 1000:
        check_queries(rng, opened)


@pytest.mark.parametrize("bits", [32, 64])
def test_the_corpus_vectors(bits, corpus, tmp_path):
    [vectors] = [
        v
        for v in json.loads((corpus / "paimon/manifest.json").read_text())["vectors"]
        if v["path"].endswith(str(bits))
    ]
    content = (corpus / "paimon" / vectors["path"]).read_bytes()
    for i, entry in enumerate(vectors["entries"]):
        table = Table(tmp_path / str(i), {"n": "INT"})
        table.delete_rows(
            table.add([(n,) for n in range(5)]), content[entry["offset"] :], entry["length"]
        )
        assert read(table.commit()) == [(n,) for n in range(5) if n not in entry["deleted"]]


@pytest.mark.parametrize(
    ("vector", "message"),
    [
        (deletion_vector([5], 32), "marks row 5, but there are only 1"),
        (deletion_vector([2**40], 64), "marks row 1099511627776"),
        (deletion_vector([0], 32)[:-1] + b"?", "checksum"),
    ],
)
def test_a_bad_deletion_vector_is_refused(vector, message, tmp_path):
    table = Table(tmp_path, {"n": "INT"})
    table.delete_rows(table.add([(1,)]), vector)
    with pytest.raises(lakesift.BadDataError, match=f"snapshot 1: .*index-1: .*{message}"):
        read(table.commit())


@pytest.mark.parametrize(
    ("function", "key", "bucket"),
    [("default", 1, 1465514398 % 7), ("mod", -1, 6), ("hive", 1, None)],
)
def test_buckets_are_pruned(function, key, bucket, tmp_path):
    table = Table(
        tmp_path,
        {"k": "INT", "v": "INT"},
        options={"bucket": "7", "bucket-key": "k", "bucket-function.type": function},
    )
    for number in range(7):
        table.add([(key, number)], bucket=number)
    scan = lakesift.scan(table.commit(), ["v"], f"k = {key}")
    assert [row["v"] for row in scan.rows()] == ([bucket] if bucket is not None else list(range(7)))
    assert scan.metrics.files_skipped_by_partition == (0 if bucket is None else 6)
    assert (
        len(read(tmp_path, where=f"k = {key} OR v = 9"))
        == len(read(tmp_path, where=f"k = {key}", pruning=False))
        == 7
    )


def test_what_is_pruned_is_never_opened(tmp_path):
    table = Table(tmp_path, {"p": "INT", "v": "INT"}, partition=["p"])
    Path(table.add([(1, 5)], folder="p=1")["path"]).unlink()
    table.commit()
    for p, v in [(2, 5), (2, 6), (3, 5)]:
        entry = table.add([(p, v)], folder=f"p={p}")
        if (p, v) != (2, 5):
            Path(entry["path"]).unlink()
    table.commit()
    (tmp_path / "manifest" / table.manifests[0]["_FILE_NAME"]).unlink()
    scan = lakesift.scan(tmp_path, where="p = 2 AND v = 5")
    assert list(scan.rows()) == [{"p": 2, "v": 5}]
    assert (scan.metrics.files_skipped_by_partition, scan.metrics.files_skipped_by_statistics) == (
        1,
        1,
    )
    assert "1 read, 1 skipped by partition" in scan.explain()


def retyped(tmp_path, before, value, after, suffix="parquet", **options):
    table = Table(tmp_path, {"v": before})
    table.add([(value,), (None,)], suffix=suffix)
    table.commit()
    table.alter([{"id": 0, "name": "v", "type": after}])
    [(result,), (null,)] = read(tmp_path, **options)
    assert null is None
    if result is not None:
        assert read(tmp_path, where="v = ?", params=[result], **options) == [(result,)]
    return result


NOON = 1_720_094_400_000  # 2024-07-04 12:00 UTC


@pytest.mark.parametrize(
    ("before", "value", "after", "expected"),
    [
        ("INT", 300, "TINYINT", 44),
        ("SMALLINT", -3, "BIGINT", -3),
        ("DOUBLE", -2.9, "INT", -2),
        ("DOUBLE", 1e30, "INT", 2**31 - 1),
        ("DOUBLE", 1e30, "SMALLINT", -1),
        ("DOUBLE", -1e30, "BIGINT", -(2**63)),
        ("DOUBLE", float("nan"), "INT", 0),
        ("DOUBLE", -1.005, "DECIMAL(5, 2)", Decimal("-1.01")),
        ("INT", 1000, "DECIMAL(5, 2)", None),
        ("DECIMAL(6, 3)", Decimal("2.345"), "DECIMAL(4, 2)", Decimal("2.35")),
        ("DECIMAL(6, 1)", Decimal("-300.9"), "TINYINT", -44),
        ("DECIMAL(6, 1)", Decimal("0.5"), "DOUBLE", 0.5),
        ("INT", -2, "BOOLEAN", True),
        ("BOOLEAN", True, "BIGINT", 1),
        ("STRING", "Yes", "BOOLEAN", True),
        ("STRING", "-12.9", "INT", -12),
        ("STRING", "héllo", "VARCHAR(2)", "hé"),
        ("STRING", "é", "CHAR(3)", "é  "),
        ("STRING", "ab", "BINARY(3)", b"ab\0"),
        ("BYTES", b"abc", "VARCHAR(2)", "ab"),
        ("BOOLEAN", False, "STRING", "false"),
        ("DOUBLE", 1.0, "STRING", "1.0"),
        ("DOUBLE", 1e10, "STRING", "1.0E10"),
        ("FLOAT", 0.00012, "STRING", "1.2E-4"),
        ("DATE", -1, "STRING", "1969-12-31"),
        ("TIMESTAMP(6)", 1500, "STRING", "1970-01-01 00:00:00.001500"),
        ("TIMESTAMP(6)", -1, "TIMESTAMP(2)", dt.datetime(1969, 12, 31, 23, 59, 59, 990000)),
        ("DATE", 1, "TIMESTAMP(3)", dt.datetime(1970, 1, 2)),
        ("TIMESTAMP(3)", -1, "DATE", dt.date(1969, 12, 31)),
        ("BIGINT", 61, "TIMESTAMP(6)", dt.datetime(1970, 1, 1, 0, 1, 1)),
        ("TIMESTAMP(3)", 61_900, "INT", 61),
        ("TIME(3)", 3_723_004, "TIME(3)", dt.time(1, 2, 3, 4000)),
        ("STRING", "2024-02-29", "DATE", dt.date(2024, 2, 29)),
        (LTZ, NOON, "STRING", "2024-07-04 14:00:00.000"),
        (LTZ, NOON, "TIMESTAMP(3)", dt.datetime(2024, 7, 4, 14)),
        ("TIMESTAMP(3)", NOON, LTZ, dt.datetime(2024, 7, 4, 10, tzinfo=dt.timezone.utc)),
    ],
)
def test_casts(before, value, after, expected, tmp_path):
    assert retyped(tmp_path, before, value, after, time_zone="Europe/Paris") == expected


@pytest.mark.parametrize(
    ("before", "value", "after", "message"),
    [
        ("STRING", "maybe", "BOOLEAN", "'maybe' cannot be cast"),
        ("STRING", "300", "TINYINT", "'300' cannot be cast"),
        ("DATE", 1, "INT", "from DATE to INT, and that cast is not supported"),
        (LTZ, 1, "BIGINT", "that cast is not supported"),
    ],
)
def test_casts_that_fail(before, value, after, message, tmp_path):
    with pytest.raises(lakesift.Error, match=f"column v: .*{message}"):
        retyped(tmp_path, before, value, after, time_zone="Asia/Tokyo")


def test_legacy_orc_instants_get_the_readers_offset_back(tmp_path):
    moment = dt.datetime(2024, 7, 4, 12, tzinfo=dt.timezone.utc)
    assert retyped(tmp_path, LTZ, NOON, LTZ, "orc") == moment
    assert read(tmp_path, limit=1, time_zone="Asia/Tokyo") == [(moment + dt.timedelta(hours=9),)]
    assert read(
        tmp_path, limit=1, time_zone="Asia/Tokyo", options={"orc.timestamp-ltz.legacy.type": False}
    ) == [(moment,)]


def test_fields_are_matched_by_id_at_every_depth(tmp_path):
    def row(*fields):
        return {"type": "ROW", "fields": [{"id": i, "name": n, "type": t} for i, n, t in fields]}

    first = row((3, "x", "INT"), (4, "y", "INT"))
    counts = {"type": "MULTISET", "element": "CHAR(1)"}
    table = Table(
        tmp_path, {"r": first, "l": {"type": "ARRAY", "element": row((5, "x", "INT"))}, "m": counts}
    )
    table.add([({"x": 1, "y": 2}, [{"x": 7}, None], [("a", 2)]), (None, None, None)])
    table.commit()
    items = {"type": "ARRAY", "element": row((6, "x", "INT"), (5, "z", "STRING"))}
    table.alter(
        row((0, "r", row((4, "x", "INT"), (3, "y", "INT"))), (1, "l", items), (2, "m", counts))[
            "fields"
        ]
    )
    assert read(tmp_path) == [
        ({"x": 2, "y": 1}, [{"x": None, "z": "7"}, None], [("a", 2)]),
        (None,) * 3,
    ]
    assert read(tmp_path, ["r.y"], "r.x = 2") == [(1,)]


def test_declared_types_apply_after_the_tables_own(tmp_path):
    table = Table(
        tmp_path,
        {"p": "INT", "k": "INT", "v": "DOUBLE"},
        ["p", "k"],
        ["p"],
        {"merge-engine": "aggregation", "fields.v.aggregate-function": "sum"},
    )
    for _ in range(2):
        table.add([(1, 2, 0.5)], folder="p=1")
    types = {"p": pa.string(), "k": pa.string(), "v": pa.int8()}
    assert read(table.commit(), where="p = '1' AND k = '2' AND v = 1", types=types) == [
        ("1", "2", 1)
    ]
    reshaped = lakesift.open(tmp_path).with_schema(
        pa.schema([("v", pa.string()), ("new", pa.int8())])
    )
    assert list(reshaped.scan().rows()) == [{"v": "1.0", "new": None}]


@pytest.mark.parametrize(
    "setting",
    [
        "data-evolution.enabled=true",
        "chain-table.enabled=true",
        "scan.fallback-snapshot-branch=b",
        "scan.fallback-delta-branch=b",
        "postpone.merge-on-read=true",
        "pk-clustering-override=true",
        "sequence.snapshot-ordering=true",
        "primary-key.nullable=true",
        "fields.v.map.storage-layout=shared-shredding",
        "fields.v.aggregate-function=collect",
        "fields.v.distinct=true",
        "fields.v.default-value=0",
        "query-auth.enabled=true",
        "scan.version=1",
        "log.scan.timestamp-millis=1",
        "batch-scan-mode=compact",
        "scan.watermark=1",
        "scan.mode=compacted-full",
        "incremental-between=1,2",
        "type=format-table",
        "merge-engine=newest",
    ],
)
def test_options_are_refused_by_name(setting, tmp_path):
    name, value = setting.split("=")
    root = Table(
        tmp_path,
        {"k": "INT", "v": "INT"},
        ["k"],
        options={"merge-engine": "aggregation", name: value},
    ).root
    with pytest.raises(lakesift.UnsupportedError, match=f"option {setting} is not supported"):
        lakesift.open(root)
    assert read(root, options={name: None}) == []


@pytest.mark.parametrize(
    "kind",
    ["VARIANT", "BLOB", "GEOMETRY(OGC:CRS84)", {"type": "VECTOR", "element": "FLOAT", "length": 3}],
)
def test_types_are_refused_by_name(kind, tmp_path):
    with pytest.raises(
        lakesift.UnsupportedError, match=r"column v has the type (VARIANT|BLOB|GEOMETRY|VECTOR)"
    ):
        lakesift.open(Table(tmp_path, {"v": kind}).root)


def test_other_file_formats_are_refused_by_name(tmp_path):
    table = Table(tmp_path, {"v": "INT"})
    table.add([(1,)], suffix="lance")
    with pytest.raises(lakesift.UnsupportedError, match=r"file\.format=lance"):
        read(table.commit())


def test_a_split_holds_all_that_it_needs_and_no_other_option(tmp_path):
    table = Table(
        tmp_path,
        {"k": "INT", "v": "INT"},
        ["k"],
        options={"s3.secret-key": "hunter2", "merge-engine": "partial-update"},
    )
    table.add([(1, 5)])
    table.add([(1, None)])
    [split] = lakesift.scan(table.commit(), options={"fs.token": "hunter2"}).splits(1)
    for folder in ("schema", "snapshot", "manifest"):
        shutil.rmtree(tmp_path / folder)
    assert "hunter2" not in split.to_json()
    assert list(lakesift.Split.from_json(split.to_json()).read().rows()) == [{"k": 1, "v": 5}]


def test_a_manifest_that_is_cut_between_blocks_is_an_error(tmp_path):
    table = Table(tmp_path, {"k": "INT"})
    for k in range(12):
        table.add([(k,)])
    table.commit()
    [path] = tmp_path.glob("manifest/manifest-[0-9]*")
    data = path.read_bytes()
    path.write_bytes(data[: data.rindex(data[-16:], 0, -16) + 16])
    with pytest.raises(lakesift.BadDataError, match=rf"{path.name}: it has \d+ of the 12 entries"):
        read(tmp_path)


def test_a_partition_with_only_invisible_files_falls_back(tmp_path):
    def commit(name, level):
        options = {"deletion-vectors.enabled": "true"}
        table = Table(tmp_path / name, {"p": "INT", "k": "INT"}, ["p", "k"], ["p"], options)
        table.numbers = iter(range(100 * level, 200))
        table.add([(1, level)], folder="p=1", level=level)
        return table.commit()

    add_branch(main := commit("main", 0), commit("side", 1))
    assert read(main, options={"scan.fallback-branch": "side"}) == [(1, 1)]
