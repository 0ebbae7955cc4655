"""What the corpus lacks, in tables that are written from the specification."""

import functools
import gzip
import json
import pickle
import random
import shutil
from datetime import date, datetime, timezone
from decimal import Decimal

import fastavro
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lakesift
from altered import try_alterations
from lake_writers import FIRST_COMMIT_MILLIS, MANIFEST_LIST, IcebergWriter, field
from table_checks import check_queries, values

ID, NAME = field(1, "id", pa.int64()), field(2, "name", pa.string())


def named(ids):
    return {"id": list(ids), "name": [f"n{i}" for i in ids]}


def keys(*columns, **data):
    return pa.table(data, schema=pa.schema(columns))


@pytest.fixture
def table(tmp_path):
    return IcebergWriter(tmp_path / "t", [ID, NAME], 3)


def check(table, ids):
    assert values(table.root) == ids
    reopen = functools.partial(lakesift.open, table.root)
    check_queries(random.Random(0), reopen(), 8, reopen, "4MB")


def test_a_peer_reads_what_these_tests_write(tmp_path):
    table = IcebergWriter(tmp_path / "t", [ID, NAME])
    table.set_spec((2, "identity", "string"))
    table.commit(file := table.data({"id": [1, 2, 3], "name": ["a"] * 3}, ["a"]))
    table.commit(table.position_deletes([(file, [1])]))
    assert (
        pl.scan_iceberg(str(table.path)).collect()["id"].to_list() == values(table.root) == [1, 3]
    )


def test_a_vector_replaces_position_deletes(table):
    table.commit(a := table.data(named(range(4))), b := table.data(named(range(4, 8))))
    table.commit(table.position_deletes([(a, [0, 1]), (b, [3])]))
    check(table, [2, 3, 4, 5, 6])
    table.commit(table.vector(a, [1, 2]))
    check(table, [0, 3, 4, 5, 6])
    table.commit(table.vector(a, [1, 2, 3]))
    with pytest.raises(lakesift.BadDataError, match="two deletion vectors"):
        values(table.root)


def test_deletes_go_by_the_data_sequence_number(table):
    first = table.data(named([1, 2, 3]))
    table.commit(
        first, table.position_deletes([(first, [0])]), table.equality_deletes(keys(ID, id=[2]), [1])
    )
    check(table, [2, 3])
    table.commit(table.equality_deletes(keys(ID, id=[3, 4, 5]), [1]))
    # A compaction's file keeps the number of the rows that it holds.
    table.commit(table.data(named([4])), table.data(named([5, 6])) | {"sequence": 1})
    check(table, [2, 6, 4])


def test_equality_deletes_on_nested_promoted_and_dropped_columns(table):
    x, y = field(4, "x", pa.int32()), field(5, "y", pa.string())
    table.set_schema([ID, NAME, place := field(3, "place", pa.struct([x, y]))])
    places = [
        {"x": 1, "y": "a"},
        {"x": 2, "y": "b"},
        {"x": None, "y": "c"},
        None,
        {"x": 5, "y": "e"},
    ]
    table.commit(table.data(named(range(5)) | {"place": places}))
    only_x = place.with_type(pa.struct([x]))
    table.commit(table.equality_deletes(keys(only_x, place=[{"x": 2}, {"x": None}]), [4]))
    check(table, [0, 4])
    table.set_schema([ID, NAME, place.with_type(pa.struct([y, x.with_type(pa.int64())]))])
    table.commit(table.equality_deletes(keys(NAME, ID, name=["n0", "n4"], id=[0, 0]), [1, 2]))
    check(table, [4])
    table.set_schema([ID])
    table.commit(table.data({"id": [0]}))
    check(table, [4, 0])


def test_equality_deletes_of_an_unpartitioned_spec_apply_everywhere(table):
    table.set_spec((2, "identity", "string"))
    table.commit(*(table.data(keys(ID, id=[1, 2, 3]), [name]) for name in ("a", "b", None)))
    table.commit(table.equality_deletes(keys(ID, id=[1]), [1], [None]))
    table.set_spec()
    table.commit(table.equality_deletes(keys(ID, id=[2]), [1]))
    # The data files lack this key, which their partitions hold.
    table.commit(table.equality_deletes(keys(ID, NAME, id=[3], name=["b"]), [1, 2]))
    check(table, [1, 3, 1, 3])
    assert values(table.root, where="name = 'b'") == [1]


def test_many_equality_deletes_on_many_row_groups(table):
    rows = pa.table(named(range(50_000)), schema=table.schema)
    pq.write_table(rows, path := table.root / "data/big.parquet", row_group_size=7000)
    table.commit(table.entry(path, len(rows)))
    table.commit(table.equality_deletes(keys(ID, id=range(0, 50_000, 3)), [1]))
    table.commit(
        table.equality_deletes(keys(NAME, name=[f"n{i}" for i in range(0, 10**5, 5)]), [2])
    )
    left = [i for i in range(50_000) if i % 3 and i % 5]
    assert values(table.root) == left
    assert (
        values(table.root, order_by="id DESC", limit=3, cache=lakesift.Cache("50MB"))
        == left[:-4:-1]
    )
    assert lakesift.open(table.root).take([20_000])["id"].to_pylist() == [left[20_000]]


def test_avro_data_with_deletes_of_every_kind(table):
    def avro(ids):
        fields = [
            {"name": "old", "type": "string", "field-id": 2},
            {"name": "n", "type": "int", "field-id": 1},
        ]
        with (path := table.new_path("data/{}.avro")).open("wb") as out:
            fastavro.writer(
                out,
                {"type": "record", "name": "r", "fields": fields},
                [{"n": i, "old": f"n{i}"} for i in ids],
                sync_interval=8,
            )
        return table.entry(path, len(ids))

    table.commit(a := avro(range(6)), b := avro(range(6, 12)))
    table.commit(
        table.vector(a, [4]),
        table.position_deletes([(b, [0, 5])]),
        avro([1, 8]) | {"content": 2, "equality_ids": [2]},
    )
    check(table, [0, 2, 3, 5, 7, 9, 10])


def test_nanoseconds_and_dates_that_became_timestamps(table):
    at = field(3, "at", pa.timestamp("ns", "UTC"))
    table.set_schema([ID, at, field(4, "day", pa.date32())])
    table.set_spec((3, "hour", "int"))
    hour = 3600 * 10**9
    for number, nanos in enumerate([-1, 1, hour + 1]):
        table.commit(table.data({"id": [number], "at": [nanos], "day": [number]}, [nanos // hour]))
    table.set_schema([ID, at, field(4, "day", pa.timestamp("ns"))])
    table.save()
    check(table, [0, 1, 2])
    assert lakesift.scan(table.root).to_arrow()["at"].cast(pa.int64()).to_pylist() == [
        -1,
        1,
        hour + 1,
    ]
    for where in (
        "at = TIMESTAMP '1970-01-01 00:00:00.000000001'",
        "day = TIMESTAMP '1970-01-02 00:00:00'",
    ):
        scan = lakesift.scan(table.root, where=where)
        assert scan.to_arrow()["id"].to_pylist() == [1]
        assert scan.metrics.files_read == 1


def test_periods_before_1970_that_old_writers_numbered_too_high(table):
    table.set_schema([ID, field(3, "day", pa.date32())])
    table.set_spec((3, "year", "int"))
    table.commit(table.data({"id": [1], "day": [date(1969, 6, 1)]}, [0]))
    assert values(table.root, where="day < DATE '1970-01-01'") == [1]
    assert lakesift.scan(table.root, where="day >= DATE '1970-01-01'").count() == 0


def test_a_truncated_integer_that_wrapped_around_is_found(table):
    table.set_schema([ID, field(3, "n", pa.int32())])
    table.set_spec((3, "truncate[10]", "int"), (1, "not-invented-yet", "int"))
    table.commit(table.data({"id": [1], "n": [-(2**31)]}, [2**31 - 2, 7]))
    assert values(table.root, where="n < 0 AND id = 1") == [1]


def test_defaults_at_every_depth(table):
    x = field(4, "x", pa.int64())
    table.set_schema([ID, field(3, "place", pa.struct([x]))])
    table.commit(table.data({"id": [1, 2], "place": [{"x": 1}, None]}))
    y = field(5, "y", pa.decimal128(5, 2), initial_default="1.50", write_default="9.00")
    table.set_schema(
        [
            ID,
            field(3, "place", pa.struct([x, y])),
            field(
                6,
                "point",
                pa.struct([field(7, "z", pa.string(), initial_default="z")]),
                initial_default={},
            ),
            field(8, "tags", pa.list_(field(9, "element", pa.int32())), initial_default=[1, 2]),
            field(10, "nothing", pa.null()),
        ]
    )
    table.save()
    shared = {"point": {"z": "z"}, "tags": [1, 2], "nothing": None}
    assert lakesift.scan(table.root).to_arrow().to_pylist() == [
        {"id": 1, "place": {"x": 1, "y": Decimal("1.50")}, **shared},
        {"id": 2, "place": None, **shared},
    ]
    assert values(table.root, where="place.y = 1.5 AND point.z = 'z'") == [1]
    assert values(table.root, where="place.y IS NULL") == [2]


def test_variants_and_geometries(table):
    def shredded(kind):
        return pa.struct({"value": pa.binary(), "typed_value": kind})

    stored = pa.struct(
        [("metadata", pa.binary()), *shredded(pa.struct({"a": shredded(pa.int8())}))]
    )
    kind = "geography(srid:4269, karney)"
    table.set_schema(
        [ID, field(3, "v", pa.binary(), type="variant"), field(4, "g", pa.binary(), type=kind)]
    )
    rows = {
        "id": [1, 2],
        "v": [{"metadata": b"\1\0\0", "typed_value": {"a": {"typed_value": a}}} for a in (5, 6)],
        "g": [b"x", b"y"],
    }
    schema = table.schema.set(1, table.schema.field(1).with_type(stored))
    table.commit(table.data(pa.table(rows, schema=schema)))
    scan = lakesift.scan(table.root, ["v", "g"], "v.a = 6")
    assert list(scan.rows()) == [{"v": '{"a":6}', "g": b"y"}]
    assert scan.schema.field("g").metadata[b"ARROW:extension:metadata"] == (
        b'{"crs":"4269","crs_type":"srid","edges":"karney"}'
    )


@pytest.mark.parametrize("kind", ["quaternion"])
def test_a_column_of_an_unsupported_type_is_refused_by_name(table, kind):
    table.set_schema([ID, field(3, "odd", pa.binary(), type=kind)])
    table.commit(table.data({"id": [1], "odd": [b"x"]}))
    assert values(table.root) == [1]
    for query in (
        {},
        {"columns": "id", "where": "odd IS NULL"},
        {"columns": "id", "where": "odd != X'61'"},
    ):
        with pytest.raises(lakesift.UnsupportedError, match=kind.partition("(")[0]):
            lakesift.scan(table.root, **query).to_arrow()


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({"key_metadata": b"key"}, "encrypted"),
        ({"file_format": "LANCE"}, "format LANCE"),
        (
            {"file_path": "hdfs://host/a.parquet"},
            "hdfs://host/a.parquet, which needs a file system",
        ),
        ({"file_path": "http://127.0.0.1:1/a.parquet"}, "needs a file system"),
    ],
)
def test_files_that_cannot_be_read_are_refused_by_name(table, more, words):
    table.commit(table.data(named([1])) | more)
    with pytest.raises(lakesift.UnsupportedError, match=words):
        values(table.root)


def test_a_moved_table_with_a_file_outside_it(table, tmp_path, monkeypatch):
    outside = table.data(named([1, 2]))
    outside["file_path"] = f"file://{shutil.move(outside['file_path'], tmp_path / 't%41.parquet')}"
    table.commit(outside, inside := table.data(named([3, 4])))
    table.commit(table.position_deletes([(outside, [0]), (inside, [1])]))
    moved = table.root.rename(tmp_path / "moved")
    metadata = moved / "metadata" / table.path.name
    assert values(moved) == values(metadata) == values(metadata.as_uri()) == [2, 3]
    monkeypatch.chdir(metadata.parent)
    assert values(f"./{metadata.name}") == [2, 3]


def test_metadata_that_is_written_to_another_place_does_not_move_the_table(table, tmp_path):
    table.commit(table.data(named([1])))
    (folder := tmp_path / "t_meta/metadata").mkdir(parents=True)
    table.metadata["properties"]["write.metadata.path"] = str(folder)
    assert values(shutil.move(table.save(), folder)) == [1]


def test_files_without_ids_need_a_name_mapping_once_names_may_have_changed(table):
    pq.write_table(pa.table(named([1])), path := table.root / "data/plain.parquet")
    table.commit(table.entry(path, 1))
    assert values(table.root) == [1]
    table.set_schema([ID.with_name("name"), NAME.with_name("id")])
    table.save()
    with pytest.raises(lakesift.BadDataError, match=r"plain\.parquet.*no name mapping"):
        values(table.root)
    mapping = [{"field-id": 1, "names": ["id"]}, {"field-id": 2, "names": ["other", "name"]}]
    table.metadata["properties"]["schema.name-mapping.default"] = json.dumps(mapping)
    table.save()
    assert values(table.root) == ["n1"]


def at_commit(number, millis=0):
    return datetime.fromtimestamp((FIRST_COMMIT_MILLIS + millis) / 1000 + number, timezone.utc)


def test_travel_by_time_tag_and_branch(table):
    for number in (1, 2, 3):
        table.commit(table.data(named([number])))
    # The third commit becomes a branch, and the table is rolled back to the first.
    table.metadata["refs"] = {
        "v2": {"type": "tag", "snapshot-id": 2},
        "work": {"type": "branch", "snapshot-id": 3},
    }
    table.metadata["current-snapshot-id"] = 1
    table.metadata["snapshot-log"][2] = {
        "snapshot-id": 1,
        "timestamp-ms": FIRST_COMMIT_MILLIS + 5000,
    }
    table.set_schema([ID])
    table.save()

    def read(**version):
        return values(table.root, **version), len(lakesift.open(table.root, **version).schema)

    assert read() == read(branch="main") == ([1], 1)
    assert read(tag="v2") == read(snapshot=2) == read(as_of=at_commit(4)) == ([1, 2], 2)
    assert read(as_of=at_commit(2, -1)) == read(as_of=at_commit(5)) == ([1], 2)
    assert read(branch="work") == ([1, 2, 3], 1)
    assert read(branch="work", as_of=at_commit(2)) == ([1, 2], 2)
    assert lakesift.open(table.root).history().to_pylist() == [
        {"snapshot": number, "time": at_commit(number), "operation": "append"}
        for number in (1, 2, 3)
    ]
    for version, words in [
        ({"tag": "work"}, "no tag 'work'; it has v2"),
        ({"branch": "v2"}, "no branch 'v2'; it has work"),
        ({"snapshot": -7}, "no snapshot -7"),
        ({"as_of": at_commit(0)}, "the earliest is of 2023-11-14 22:13:21"),
    ]:
        with pytest.raises(lakesift.NotFoundError, match=words):
            read(**version)
    for version in ({"tag": "v2", "snapshot": 1}, {"tag": "v2", "branch": "work"}):
        with pytest.raises(lakesift.InvalidArgumentError, match=r"only one|cannot go with"):
            read(**version)


def test_which_metadata_is_current(table):
    table.commit(table.data(named([1])))
    older = table.path.read_bytes()
    table.commit(table.data(named([2])))
    folder = table.path.parent
    (folder / "v100.gz.metadata.json").write_bytes(gzip.compress(older))
    (folder / "version-hint.text").write_text("1")
    assert values(table.root) == [1]
    rival = shutil.copy(table.path, folder / "00100-b.metadata.json")
    with pytest.raises(lakesift.BadDataError, match="same number"):
        values(table.root)
    assert values(rival) == [1, 2]
    (folder / "version-hint.text").write_text("00100-b\n")
    assert values(table.root) == [1, 2]


def test_a_folder_that_shows_that_its_current_metadata_is_not_known(table):
    table.commit(table.data(named([1])))
    folder = table.path.parent
    (folder / "version-hint.text").write_text("9")
    with pytest.raises(lakesift.BadDataError, match=r"v9\.metadata\.json is missing"):
        values(table.root)
    (folder / "version-hint.text").unlink()
    # The table was dropped, and another was made in its place.
    for name in "ab":
        shutil.copy(table.path, folder / f"00000-{name}.metadata.json")
    with pytest.raises(lakesift.BadDataError, match="only a catalog can tell"):
        values(table.root)
    for path in folder.glob("*.json"):
        path.unlink()
    with pytest.raises(lakesift.BadDataError, match=r"no \*\.metadata\.json"):
        values(table.root)


def test_a_time_at_which_an_expired_snapshot_may_have_been_current(table):
    for number in (1, 2, 3):
        table.commit(table.data(named([number])))
    del table.metadata["snapshots"][1], table.metadata["snapshot-log"][1]
    for parent in (2, None):
        table.metadata["snapshots"][1]["parent-snapshot-id"] = parent
        table.save()
        assert values(table.root, as_of=at_commit(1)) == [1]
        with pytest.raises(lakesift.NotFoundError, match="that followed 1 has expired"):
            values(table.root, as_of=at_commit(2))


def test_totals_that_java_has_miscounted_are_no_cut(table):
    table.commit(table.data(named([1])))
    snapshot = table.metadata["snapshots"][0]
    snapshot["summary"] |= {"total-data-files": "2", "total-records": "2"}
    table.save()
    with pytest.raises(lakesift.BadDataError, match="lists 1 of the 2 data files"):
        values(table.root)
    with open(snapshot["manifest-list"], "wb") as out:
        fastavro.writer(out, MANIFEST_LIST, table.manifests, metadata={"iceberg.schema": "{}"})
    assert values(table.root) == [1]


def test_position_deletes_that_several_files_share_go_by_each_ones_number(table):
    a, b = table.data(named([0, 1, 2])), table.data(named([3, 4, 5]))
    unbounded = {"lower_bounds": None, "upper_bounds": None}
    table.commit(a, table.position_deletes([(a, [0]), (b, [0])]) | unbounded)
    table.commit(b, table.position_deletes([(a, [2]), (b, [2])]))
    check(table, [1, 3, 4])


def test_sets_of_keys_that_together_exceed_the_memory_limit(table):
    table.set_spec((2, "identity", "string"))
    names = list("abcdef")
    table.commit(*(table.data(keys(ID, id=[-1, 5]), [name]) for name in names * 2))
    table.commit(
        *(table.equality_deletes(keys(ID, id=range(40_000)), [1], [name]) for name in names)
    )
    assert values(table.root, memory_limit="12MB", threads=1) == [-1] * 12
    with pytest.raises(lakesift.OutOfMemoryError, match="the deletes of"):
        values(table.root, memory_limit="2MB")


def test_other_files_and_folders_with_such_names_are_read_as_ever(tmp_path, save):
    assert values(save('{"id": 1}\n', "own.metadata.json")) == [1]
    (tmp_path / "plain/metadata").mkdir(parents=True)
    assert values(save("id\n2\n", "plain/metadata/a.csv").parent.parent) == [2]
    with pytest.raises(lakesift.InvalidArgumentError, match="asks for an Iceberg table"):
        lakesift.open(tmp_path / "plain", "iceberg")


@pytest.fixture
def rich(table):
    table.commit(a := table.data(named(range(5))), b := table.data(named(range(5, 10))))
    table.commit(
        table.vector(a, [1]),
        table.position_deletes([(b, [1])]),
        table.equality_deletes(keys(ID, id=[3]), [1]),
    )
    current = {table.path, table.root / table.metadata["snapshots"][-1]["manifest-list"]}
    table.needed = sorted(
        current | {*table.root.glob("metadata/*m0.avro"), *table.root.glob("data/*")}
    )
    return table


def test_a_missing_or_cut_file_is_an_error_that_names_it(rich):
    assert len(rich.needed) == 9
    for path in rich.needed:
        whole = path.read_bytes()
        # An Avro file that ends with its header is valid.
        ends = (
            [0, 10, len(whole) - 1, whole.find(whole[-16:]) + 16]
            if path.suffix == ".avro"
            else [0, 10]
        )
        for end in ends + [None] * (path != rich.path):
            path.unlink() if end is None else path.write_bytes(whole[:end])
            with pytest.raises(lakesift.Error, match=path.name):
                values(rich.root)
        path.write_bytes(whole)
    assert values(rich.root) == [0, 2, 4, 5, 7, 8, 9]


def test_altered_files_give_valid_arrow_or_an_error(rich):
    def read():
        scan = lakesift.scan(rich.root, where="_row >= 0", memory_limit="256MB")
        scan.to_arrow().validate(full=True)

    rng = random.Random(0)
    for path in rich.needed:
        assert try_alterations(rng, path, read, 40, place=rich.root.parent)["refused"], path


def test_an_altered_split_gives_rows_or_an_error(rich):
    def alterations(value):
        yield from (None, -1, 2**40, "x", [], {})
        items = (
            value.items()
            if isinstance(value, dict)
            else enumerate(value)
            if isinstance(value, list)
            else ()
        )
        for key, item in items:
            for altered in alterations(item):
                copy = value.copy()
                copy[key] = altered
                yield copy

    refusals = 0
    for split in pickle.loads(pickle.dumps(lakesift.scan(rich.root).splits(10**9))):
        stored = json.loads(split.to_json())
        assert stored["version"] == 4
        for details in alterations(stored["iceberg"]):
            try:
                lakesift.Split.from_json(
                    json.dumps(stored | {"iceberg": details})
                ).read().to_arrow().validate(full=True)
            except lakesift.Error:
                refusals += 1
    assert refusals > 500
