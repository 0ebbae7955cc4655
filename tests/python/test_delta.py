"""What the corpus lacks, in logs that deltalake wrote or that are written from the protocol."""

import functools
import json
import os
import random
from datetime import date, datetime, timezone
from decimal import Decimal

import deltalake
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lakesift
from altered import try_alterations
from lake_writers import DeltaWriter, delta_field
from table_checks import check_queries, values

ID = delta_field("id", "long")


@pytest.fixture
def table(tmp_path):
    return DeltaWriter(tmp_path / "t")


def start(
    table, *actions, fields=(ID,), features=("deletionVectors",), partitions=(), **configuration
):
    return table.commit(
        table.protocol(*features), table.metadata(fields, partitions, **configuration), *actions
    )


def append(path, *batches):
    for ids in batches:
        deltalake.write_deltalake(path, pa.table({"id": ids}), mode="append")


def at(seconds):
    return datetime.fromtimestamp(seconds, timezone.utc)


def test_vectors_of_each_kind_as_a_peer_reads_them(table):
    files = [table.add({"id": range(first, first + 3)}) for first in (0, 3, 6)]
    start(table, *files)
    table.commit(
        *(
            action
            for file, kind in zip(files, "uip", strict=True)
            for action in table.delete(file, [1], kind)
        )
    )
    assert values(table.root) == sorted(pl.read_delta(str(table.root))["id"]) == [0, 2, 3, 5, 6, 8]


def test_a_vector_without_an_offset_is_the_first_of_its_file(table):
    start(table, file := table.add({"id": [1, 2]}))
    removal, addition = table.delete(file, [0])
    del addition["add"]["deletionVector"]["offset"]
    table.commit(removal, addition)
    assert values(table.root) == [2]


def test_a_shallow_clone_names_the_files_of_another_table(tmp_path):
    source, clone = DeltaWriter(tmp_path / "a b+%"), DeltaWriter(tmp_path / "clone")
    files = [source.add({"id": [first, first + 1]}) for first in (0, 2, 4)]
    for file, spell in zip(
        files, [str, lambda uri: uri.replace("///", "/"), lambda uri: uri[7:]], strict=True
    ):
        file["add"]["path"] = spell((source.root / file["add"]["path"]).as_uri())
    start(clone, *files, own := clone.add({"id": [9]}))
    clone.commit(*source.delete(files[0], [0], "p"))
    assert sorted(values(clone.root)) == [1, 2, 3, 4, 5, 9]
    # A file is the same however its path is spelt.
    clone.commit(
        {"remove": {"path": (clone.root / own["add"]["path"]).as_uri()}},
        {"remove": {"path": "file:" + files[2]["add"]["path"]}},
    )
    assert values(clone.root) == [1, 2, 3]


def test_a_log_whose_early_commits_have_expired(tmp_path):
    append(tmp_path, [0], [1], [2])
    deltalake.DeltaTable(tmp_path).create_checkpoint()
    append(tmp_path, [3])
    for version in range(3):
        (tmp_path / f"_delta_log/{version:020}.json").unlink()
    assert sorted(values(tmp_path)) == [0, 1, 2, 3]
    assert sorted(values(tmp_path, snapshot=2)) == [0, 1, 2]
    assert lakesift.open(tmp_path).history()["snapshot"].to_pylist() == [3]
    with pytest.raises(lakesift.NotFoundError, match=r"version 1 has expired.* can be read is 2"):
        lakesift.open(tmp_path, snapshot=1)


def test_a_checkpoint_counts_only_with_all_its_parts(tmp_path):
    append(tmp_path, [0], [1], [2])
    deltalake.DeltaTable(tmp_path).create_checkpoint()
    [whole] = tmp_path.glob("_delta_log/*.parquet")
    actions = pq.read_table(whole)
    parts = [whole.with_suffix(f".{part:010}.{2:010}.parquet") for part in (1, 2)]
    whole.unlink()
    pq.write_table(actions[:2], parts[0])
    assert values(tmp_path) == [0, 1, 2]
    (tmp_path / f"_delta_log/{0:020}.json").unlink()
    with pytest.raises(lakesift.BadDataError, match=f"{parts[1].name} is missing"):
        values(tmp_path)
    pq.write_table(actions[2:], parts[1])
    assert sorted(values(tmp_path)) == [0, 1, 2]


def test_travel_by_the_times_of_files(table):
    commits = [
        start(table, table.add({"id": [0]})),
        *(table.commit(table.add({"id": [i]})) for i in (1, 2)),
    ]
    # The last writer's clock was behind.
    for path, seconds in zip(commits, [100, 200, 150], strict=True):
        os.utime(path, (seconds, seconds))
    times = lakesift.open(table.root).history()["time"].to_pylist()
    assert times == [at(100), at(200), at(200.001)]
    assert [values(table.root, as_of=time) for time in [at(199), *times[1:]]] == [
        [0],
        [0, 1],
        [0, 1, 2],
    ]
    with pytest.raises(lakesift.NotFoundError, match="earliest is of 1970-01-01 00:01:40"):
        lakesift.open(table.root, as_of=at(99))
    for version in ({"tag": "v1"}, {"branch": "work"}, {"snapshot": -1}):
        with pytest.raises(lakesift.InvalidArgumentError, match=r"no tags or branches|0 or more"):
            lakesift.open(table.root, **version)


def test_times_that_commits_state_come_before_those_of_files(table):
    os.utime(start(table, table.add({"id": [0]})), (50, 50))
    for i in (1, 2, 3):
        table.commit({"commitInfo": {"inCommitTimestamp": 100_000 * i}}, table.add({"id": [i]}))
    assert [len(values(table.root, as_of=at(seconds))) for seconds in (99, 100, 299, 300)] == [
        1,
        2,
        3,
        4,
    ]
    assert lakesift.open(table.root).history()["time"].to_pylist() == [
        at(50),
        at(100),
        at(200),
        at(300),
    ]


def widened(name, kind, was, **more):
    return delta_field(
        name, kind, **{"delta.typeChanges": [{"fromType": was, "toType": kind, **more}]}
    )


def test_type_widening_at_every_depth(table):
    old = {
        "id": pa.array([1], pa.int8()),
        "real": pa.array([0.1], pa.float32()),
        "day": [date(2020, 1, 2)],
        "inner": pa.array(
            [{"n": 3, "money": Decimal("1.5")}],
            pa.struct([("n", pa.int32()), ("money", pa.decimal128(2, 1))]),
        ),
        "pairs": pa.array([[(1, [2])]], pa.map_(pa.int16(), pa.list_(pa.int32()))),
    }
    ends = {"real": 0.1, "day": "2020-01-02", "inner": {"n": 3, "money": 1.5}}
    inner = [widened("n", "double", "integer"), widened("money", "decimal(12,3)", "decimal(2,1)")]
    pairs = {
        "type": "map",
        "keyType": "long",
        "valueType": {"type": "array", "elementType": "decimal(12,2)"},
    }
    fields = [
        widened("id", "long", "byte"),
        widened("real", "double", "float"),
        widened("day", "timestamp_ntz", "date"),
        delta_field("inner", {"type": "struct", "fields": inner}),
        delta_field("pairs", pairs),
    ]
    start(
        table,
        table.add(old, minValues=ends, maxValues=ends),
        fields=fields,
        features=["typeWidening", "timestampNtz"],
    )
    real = old["real"][0].as_py()
    assert lakesift.scan(table.root).to_arrow().to_pylist() == [
        {
            "id": 1,
            "real": real,
            "day": datetime(2020, 1, 2),
            "inner": {"n": 3.0, "money": Decimal("1.500")},
            "pairs": [(1, [Decimal("2.00")])],
        }
    ]
    assert values(
        table.root,
        where="real = ? AND day = DATE '2020-01-02' AND inner.money = 1.5",
        params=[real],
    ) == [1]
    scan = lakesift.scan(table.root, where="inner.n > 4")
    assert (scan.count(), scan.metrics.bytes_read) == (0, 0)
    table.commit(table.metadata([widened("id", "string", "long")]))
    with pytest.raises(lakesift.UnsupportedError, match="'id' was changed from long to string"):
        lakesift.open(table.root)


def test_variants_are_json_and_collations_are_binary(table):
    collated = delta_field("name", "string", __COLLATIONS={"name": "spark.UTF8_LCASE"})
    rows = {"id": [1], "name": ["A"], "v": [{"metadata": b"\1\0\0", "value": b"\x0c\x07"}]}
    start(
        table,
        table.add(rows),
        fields=[ID, collated, delta_field("v", "variant")],
        features=["variantType"],
    )
    assert values(table.root, where="name = 'A' AND name != 'a'") == [1]
    assert values(table.root, where="v = '7' AND v.a IS NULL") == [1]


@pytest.mark.parametrize(
    ("protocol", "words"),
    [
        ({"minReaderVersion": 4}, "reader version 4"),
        ({"minReaderVersion": 3, "readerFeatures": ["geospatial"]}, "geospatial"),
    ],
)
def test_a_protocol_that_is_not_supported_is_refused_by_name(table, protocol, words):
    start(table)
    table.commit({"protocol": protocol})
    assert values(table.root, snapshot=0) == []
    with pytest.raises(lakesift.UnsupportedError, match=words):
        lakesift.open(table.root)


def test_dates_that_spark_wrote_in_the_hybrid_calendar(table):
    # The first of January 1000 in the Julian calendar is the sixth in the Gregorian.
    marks = {"org.apache.spark.version": "3.5.0", "org.apache.spark.legacyDateTime": ""}
    rows = pa.table({"id": [date(1000, 1, 6)]}, metadata=marks)
    ends = {"id": "1000-01-01"}
    start(
        table, table.add(rows, minValues=ends, maxValues=ends), fields=[delta_field("id", "date")]
    )
    assert values(table.root, where="id = DATE '1000-01-01'") == [date(1000, 1, 1)]


def test_a_timestamp_partition_without_an_offset_takes_the_time_zone(table):
    texts = ["2024-07-01 12:00:00", "2024-07-01T12:00:00.000000Z"]
    start(
        table,
        *(table.add({"id": [1]}, {"at": text}) for text in texts),
        fields=[ID, delta_field("at", "timestamp")],
        partitions=["at"],
    )
    assert [time.hour for time in values(table.root, "at")] == [12, 12]
    assert [time.hour for time in values(table.root, "at", time_zone="Europe/Paris")] == [10, 12]
    table.commit(table.add({"id": [2]}, {"at": "noon"}))
    with pytest.raises(lakesift.BadDataError, match=r"1\.json.*'noon' of at is no timestamp"):
        values(table.root)


@pytest.mark.parametrize(
    "stated",
    [None, "", "{", "[]", '{"minValues": {"id": "x"}, "maxValues": {"id": NaN}, "nullCount": 1}'],
)
def test_statistics_that_are_missing_or_odd_say_nothing(table, stated):
    files = [table.add({"id": [first, first + 1]}) for first in (0, 2)]
    for file in files:
        file["add"]["stats"] = stated
    start(table, *files)
    reopen = functools.partial(lakesift.open, table.root)
    assert values(table.root) == [0, 1, 2, 3]
    check_queries(random.Random(0), reopen(), 4, reopen)
    table.commit(*table.delete(files[1], [0]))
    assert values(table.root) == [0, 1, 3]
    check_queries(random.Random(0), reopen(), 4, reopen)


@pytest.mark.parametrize("padding", [0, 1, 2, 3 << 20])
def test_a_long_commit_is_read_in_pieces(table, padding):
    """Lines are 1,024 bytes, so one ends just before, at or after the end of each piece."""
    file = table.add({"id": [7]}, minValues={"id": 7}, maxValues={"id": 7})
    ends = {"numRecords": 1, "minValues": {"id": 0}, "maxValues": {"id": 0}}
    actions = [table.entry(f"{i}.parquet", 1, {}, ends) for i in range(2500)]
    actions[1500:1500] = [table.protocol(), table.metadata([ID]), file]
    lines = [json.dumps(action).ljust(1023) + "\n" for action in actions]
    table.commit().write_text(lines[0][:-2] + " " * padding + "\n" + "".join(lines[1:]).rstrip())
    assert values(table.root, where="id = 7") == [7]
    assert lakesift.scan(table.root).count() == 2501


def test_a_missing_or_cut_file_is_an_error_that_names_it(tmp_path):
    append(tmp_path, [0], [1])
    deltalake.DeltaTable(tmp_path).create_checkpoint()
    append(tmp_path, [2], [3])
    (tmp_path / f"_delta_log/{0:020}.json").unlink()
    checkpoint, commit = (
        tmp_path / "_delta_log" / name for name in (f"{1:020}.checkpoint.parquet", f"{2:020}.json")
    )
    for path in (checkpoint, commit):
        whole = path.read_bytes()
        for end in (0, 10, len(whole) - 3, whole.find(b"\n") + 1):
            path.write_bytes(whole[:end])
            with pytest.raises(lakesift.BadDataError, match=path.name):
                values(tmp_path)
        path.unlink()
        with pytest.raises(
            lakesift.BadDataError, match=f"{commit.name if path == commit else '0.json'} is missing"
        ):
            values(tmp_path)
        path.write_bytes(whole)
    assert sorted(values(tmp_path)) == [0, 1, 2, 3]


@pytest.mark.parametrize("step", ["delete", "compact", "restore"])
def test_a_commit_that_is_cut_between_lines_is_held_to_its_counts(tmp_path, step):
    append(tmp_path, [0, 1], [2], [3])
    table = deltalake.DeltaTable(tmp_path)
    steps = {
        "delete": lambda: table.delete("id = 0"),
        "compact": table.optimize.compact,
        "restore": lambda: table.restore(0),
    }
    steps[step]()
    path = tmp_path / f"_delta_log/{3:020}.json"
    lines = path.read_text().splitlines()
    last = max(i for i, line in enumerate(lines) if line.startswith(('{"add"', '{"remove"')))
    for count in range(1, last + 1):
        path.write_text("\n".join(lines[:count]))
        with pytest.raises(lakesift.BadDataError, match=rf"{path.name}: .* its commitInfo counts"):
            values(tmp_path)


def test_a_checkpoint_changes_no_rows_number_and_shows_that_its_version_was_made(tmp_path):
    append(tmp_path, *([i] for i in range(5)))
    before = values(tmp_path)
    deltalake.DeltaTable(tmp_path).create_checkpoint()
    assert values(tmp_path) == before
    [checkpoint] = tmp_path.glob("_delta_log/*.parquet")
    checkpoint.write_bytes(b"")
    assert values(tmp_path) == before
    for path in tmp_path.glob(f"_delta_log/{4:020}.*"):
        path.unlink()
    with pytest.raises(lakesift.BadDataError, match=r"4\.json is missing, though _last_checkpoint"):
        values(tmp_path)


def test_strings_that_older_spark_cut_and_years_of_five_digits(table):
    long = "a" * 32 + "😀"
    file = table.add(
        {"id": [long]},
        {"day": "+10000-01-01"},
        minValues={"id": "a" * 32},
        maxValues={"id": "a" * 32 + "\ufffd"},
    )
    start(
        table,
        file,
        fields=[delta_field("id", "varchar(40)"), delta_field("day", "date")],
        partitions=["day"],
    )
    assert values(table.root, where="id = ? AND day > DATE '9999-12-31'", params=[long]) == [long]


def test_a_partition_column_of_an_unknown_type_is_refused(table):
    start(
        table,
        table.add({"id": [1]}, {"p": "3"}),
        fields=[ID, delta_field("p", "interval day")],
        partitions=["p"],
    )
    assert values(table.root) == [1]
    with pytest.raises(lakesift.UnsupportedError, match="type interval day"):
        values(table.root, where="p IS NOT NULL")
    with pytest.raises(lakesift.UnsupportedError, match="type interval day"):
        lakesift.open(table.root).take([0])


def test_the_columns_of_a_wide_file_are_found_in_any_case_and_order(table):
    names = [f"c{i}" for i in range(50)]
    rows = {name.upper() if i % 2 else name: [i] for i, name in reversed(list(enumerate(names)))}
    start(table, table.add(rows), fields=[delta_field(name, "long") for name in [*names, "new"]])
    assert list(lakesift.scan(table.root).to_arrow().to_pylist()[0].values()) == [*range(50), None]


def test_a_lost_action_shows_in_the_checksum_or_in_a_file_that_is_there_twice(table):
    start(table, file := table.add({"id": [1, 2]}))
    checksum = table.log / f"{0:020}.crc"
    checksum.write_text("not JSON")
    assert values(table.root) == [1, 2]
    checksum.write_text('{"numFiles": 2}')
    with pytest.raises(lakesift.BadDataError, match=r"0\.json has 1 file, but .*0\.crc says 2"):
        values(table.root)
    table.commit(table.delete(file, [0])[1])
    with pytest.raises(lakesift.BadDataError, match="does not remove it"):
        values(table.root)


def test_any_damage_to_a_vector_is_an_error_that_names_it(table):
    start(table, file := table.add({"id": range(9)}))
    table.commit(*table.delete(file, [2, 5]))
    [path] = table.root.glob("*.bin")
    whole = path.read_bytes()
    flipped = [whole[:i] + bytes([whole[i] ^ 1]) + whole[i + 1 :] for i in range(1, len(whole))]
    for damaged in [*flipped, *(whole[:end] for end in range(len(whole))), None]:
        path.unlink() if damaged is None else path.write_bytes(damaged)
        with pytest.raises(lakesift.Error, match=path.name):
            values(table.root)


def test_an_altered_log_gives_valid_arrow_or_an_error(tmp_path):
    rows = pa.table({"id": [1, 2], "part": ["a", "b"], "place": [{"x": 1.5}, None]})
    settings = {"delta.checkpoint.writeStatsAsStruct": "true"}
    deltalake.write_deltalake(tmp_path, rows, partition_by=["part"], configuration=settings)
    deltalake.DeltaTable(tmp_path).create_checkpoint()
    deltalake.write_deltalake(tmp_path, rows, mode="append")

    def read():
        opened = lakesift.open(tmp_path)
        where = "id > 0 OR part = 'a'" if {"id", "part"} <= set(opened.schema.names) else None
        opened.scan(where=where, memory_limit="256MB").to_arrow().validate(full=True)

    for name in (f"{0:020}.checkpoint.parquet", f"{1:020}.json"):
        outcomes = try_alterations(
            random.Random(0), tmp_path / "_delta_log" / name, read, 150, place=tmp_path
        )
        assert outcomes["refused"] > 0
