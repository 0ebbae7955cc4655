"""Primary-key tables: against pypaimon, and against a row-by-row model of each merge engine."""

import datetime as dt
import os
import random
import re
from collections import defaultdict
from decimal import Decimal

import pyarrow as pa
import pytest

import lakesift
import paimon_peer
from handmade_paimon import Table, binary_row, deletion_vector, read
from oracle import assert_same
from table_checks import check_queries

SEEDS = range(int(os.environ.get("LAKESIFT_SEEDS", "150")) // 5)
INSERT, UPDATE_BEFORE, UPDATE_AFTER, DELETE = range(4)


@pytest.fixture
def peer():
    if not paimon_peer.PYTHON.exists() and "LAKESIFT_REQUIRE_PAIMON" not in os.environ:
        pytest.skip("pypaimon is not installed; ./dev test installs it")
    return paimon_peer.call


# An Arrow type, and its value for a small number, which keeps their order.
PEER_TYPES = [
    (pa.int32(), lambda n: n - 20),
    (pa.int64(), lambda n: (n - 20) * 10**15),
    (pa.string(), lambda n: f"a long common start {'é' * (n % 3)}{n}"),
    (pa.string(), lambda n: str(n)),
    (pa.date32(), lambda n: dt.date(1969, 12, 1) + dt.timedelta(n)),
    (
        pa.timestamp("us"),
        lambda n: dt.datetime(2024, 1, 2, 3, 4) + dt.timedelta(microseconds=n * 500),
    ),
    (
        pa.timestamp("ms"),
        lambda n: dt.datetime(2024, 1, 2, 3, 4) + dt.timedelta(milliseconds=n * 500),
    ),
    (pa.decimal128(9, 2), lambda n: Decimal(n - 20) / 4),
    (pa.decimal128(25, 2), lambda n: Decimal(n - 20) * 10**18),
]
PEER_VALUES = [
    *PEER_TYPES,
    (pa.float64(), lambda n: n / 4),
    (pa.bool_(), lambda n: n % 2 == 0),
    (pa.binary(), lambda n: bytes([n % 256, 0])),
    (pa.list_(pa.int32()), lambda n: [n] * (n % 3)),
    (
        pa.struct([("x", pa.int32()), ("y", pa.string())]),
        lambda n: {"x": n, "y": None if n % 2 else "y"},
    ),
]


@pytest.mark.parametrize("seed", SEEDS)
def test_tables_that_pypaimon_wrote_read_as_it_reads_them(seed, peer, tmp_path):
    rng, path = random.Random(seed), tmp_path / "db.db" / "t"
    partition = {"p": rng.choice(PEER_TYPES)} if rng.random() < 0.5 else {}
    key = {f"k{i}": rng.choice(PEER_TYPES) for i in range(rng.choice([1, 1, 2]))}
    columns = (
        {"n": PEER_TYPES[0]}
        | key
        | partition
        | {f"v{i}": rng.choice(PEER_VALUES) for i in range(3)}
    )
    engine = rng.choice(["deduplicate", "deduplicate", "partial-update", None])
    options = {
        "bucket": rng.choice(["1", "3"]),
        "file.format": rng.choice(["parquet", "parquet", "orc"]),
        "metadata.stats-mode": rng.choice(["truncate(16)", "full", "none"]),
    }
    options |= {"merge-engine": engine} if engine else {"bucket-key": "k0"}
    if engine == "deduplicate" and rng.random() < 0.5:
        options["rowkind.field"] = "op"
        columns["op"] = (pa.string(), lambda n: ["+I", "+U", "-D"][n % 3])
    required = [*key, *partition, "op"]
    schema = pa.schema(
        [pa.field(name, kind, name not in required) for name, (kind, _) in columns.items()]
    )
    peer(
        "create",
        path,
        schema,
        primary_keys=[*partition, *key] if engine else None,
        partition_keys=list(partition),
        options=options,
    )
    for _ in range(rng.randint(2, 5)):
        low = rng.randrange(60)

        def value(name, low=low):
            number = rng.randrange(2) if name == "p" else rng.randrange(low, low + 40)
            return columns[name][1](number) if name in required or rng.random() < 0.8 else None

        peer(
            "write",
            path,
            pa.Table.from_pylist(
                [{name: value(name) for name in columns} for _ in range(rng.choice([5, 150]))],
                schema,
            ),
        )

    def ordered(rows):
        rows = rows.cast(schema)
        return rows.take(
            pa.array(
                sorted(range(len(rows)), key=list(map(repr, rows.to_pylist())).__getitem__),
                pa.int32(),
            )
        )

    def theirs(*terms):
        rows = peer("read", path, terms)[1]
        # From a file that it need not merge, pypaimon returns delete records as rows.
        return ordered(rows.filter(pa.compute.field("op") != "-D") if "op" in columns else rows)

    table = lakesift.open(path)
    assert_same(ordered(table.scan().to_arrow()), theirs())
    wanted = key["k0"][1](rng.randrange(40, 60))
    for column, op, literal in [("k0", "=", wanted), ("n", ">=", rng.randrange(60))]:
        ours = table.scan(where=f"{column} {op} ?", params=[literal]).to_arrow()
        assert_same(ordered(ours), theirs((column, op, literal)), column)
    for row in table.scan(limit=10).rows():
        where = " AND ".join(f"{name} = ?" for name in key)
        assert repr(row) in map(
            repr, table.scan(where=where, params=[row[name] for name in key]).rows()
        )
    check_queries(rng, table)


def test_a_schema_that_pypaimon_evolved(peer, tmp_path):
    path = tmp_path / "db.db" / "t"
    first = pa.schema([pa.field("id", pa.int32(), False), ("a", pa.int32()), ("b", pa.string())])
    peer("create", path, first, primary_keys=["id"], options={"bucket": "1"})
    peer("write", path, pa.table([[1, 2], [10, 20], ["x", "y"]], first))
    for change in [
        ("drop_column", "b"),
        ("rename_column", "a", "b"),
        ("update_column_type", "b", "BIGINT"),
        ("add_column", "a", "STRING"),
    ]:
        peer("alter", path, *change)
    peer("write", path, pa.table([[2, 3], [2**40, None], ["new", "z"]], lakesift.open(path).schema))
    assert read(path) == [(1, 10, None), (2, 2**40, "new"), (3, None, "z")]
    assert_same(lakesift.scan(path).to_arrow(), peer("read", path)[1])
    assert read(path, snapshot=1) == [(1, 10, "x"), (2, 20, "y")]


# The model. A record is (kind, (a, b, g, s)), and each function takes a key's, oldest first.


def deduplicate(records):
    return None if records[-1][0] % 2 else records[-1][1]


def additions(records):
    return [row for kind, row in records if kind % 2 == 0]


def coalesced(rows):
    return tuple(
        next((v for v in reversed(values) if v is not None), None)
        for values in zip(*rows, strict=True)
    )


def partial_update(records):
    """As in Java, the row starts from the first record, whatever its kind."""
    return coalesced([records[0][1], *additions(records[1:])]) if additions(records) else None


def partial_update_with_removal(records):
    if records[-1][0] == DELETE or not additions(records):
        return None
    last_delete = max((i for i, (kind, _) in enumerate(records) if kind == DELETE), default=0)
    return coalesced([records[last_delete][1], *additions(records[last_delete + 1 :])])


def sequence_group(records):
    """g orders a, which is summed, and b."""
    if len(records) == 1:
        return deduplicate(records)
    a, b, g, s = records[0][1] if records[0][0] % 2 else [None] * 4
    for kind, (new_a, new_b, new_g, new_s) in records:
        if kind % 2 == 0 and new_s is not None:
            s = new_s
        if new_g is not None and new_a is not None:
            a = (a or 0) + (-new_a if kind % 2 else new_a)
        if new_g is not None and (g is None or new_g >= g):
            b, g = None if kind % 2 else new_b, new_g
    return (a, b, g, s) if additions(records) else None


def aggregation(records):
    """a is summed, b listed, g the greatest, and s the last that is not null."""
    if len(records) == 1:
        return deduplicate(records)
    terms = [-row[0] if kind % 2 else row[0] for kind, row in records if row[0] is not None]
    last = next(
        ((kind, row[3]) for kind, row in reversed(records) if row[3] is not None), (0, None)
    )
    return (
        sum(terms) if terms else None,
        "|".join(row[1] for row in additions(records) if row[1]) or None,
        max((row[2] for row in additions(records) if row[2] is not None), default=None),
        None if last[0] % 2 else last[1],
    )


WITH_LEVEL_0 = {"deletion-vectors.enabled": "true", "deletion-vectors.merge-on-read": "true"}
ENGINES = {
    "deduplicate": ({}, deduplicate),
    "sequence.field": ({"sequence.field": "g,s"}, deduplicate),
    "descending": (
        {"sequence.field": "g,s", "sequence.field.sort-order": "descending"},
        deduplicate,
    ),
    "ignore-delete": (
        {"deduplicate.ignore-delete": "true"},
        lambda r: (additions(r) or [None])[-1],
    ),
    "first-row": (
        {"merge-engine": "first-row", "ignore-delete": "true", **WITH_LEVEL_0},
        lambda r: (additions(r) or [None])[0],
    ),
    "partial-update": (
        {"merge-engine": "partial-update", "ignore-delete": "true"},
        partial_update,
    ),
    "removal": (
        {"merge-engine": "partial-update", "partial-update.remove-record-on-delete": "true"},
        partial_update_with_removal,
    ),
    "group": (
        {
            "merge-engine": "partial-update",
            "fields.g.sequence-group": "a,b",
            "fields.a.aggregate-function": "sum",
        },
        sequence_group,
    ),
    "aggregation": (
        {
            "merge-engine": "aggregation",
            "fields.a.aggregate-function": "sum",
            "fields.b.aggregate-function": "listagg",
            "fields.b.list-agg-delimiter": "|",
            "fields.b.ignore-retract": "true",
            "fields.g.aggregate-function": "max",
            "fields.g.ignore-retract": "true",
        },
        aggregation,
    ),
}
KEYS = [
    ({"k": "BIGINT"}, lambda n: ((n - 300) * 2**53,)),
    ({"k": "DOUBLE"}, lambda n: ((n - 300) / 8,)),
    ({"k": "STRING"}, lambda n: (f"{n % 7}{'é' * (n % 11)}{n}",)),
    ({"k": "BYTES", "j": "SMALLINT"}, lambda n: (bytes([0, 255, 0, 0, 1][: n % 6]), n // 6 - 50)),
    (
        {"k": "BOOLEAN", "j": "BIGINT", "i": "FLOAT"},
        lambda n: (n % 2 == 0, n // 20, n // 2 % 10 - 4.5),
    ),
]


@pytest.mark.parametrize("seed", SEEDS[::3])
@pytest.mark.parametrize("engine", ENGINES)
def test_random_records_merge_as_the_model_says(engine, seed, tmp_path):
    rng, (options, merge) = random.Random(f"{engine} {seed}"), ENGINES[engine]
    key, key_of = rng.choice(KEYS)
    table = Table(
        tmp_path,
        {**key, "a": "BIGINT", "b": "STRING", "g": "INT", "s": "DOUBLE"},
        key,
        options=options,
    )
    sequences = rng.sample(range(10**4), 10**4) if rng.random() < 0.5 else list(range(10**4))[::-1]
    by_key, all_keys = defaultdict(list), sorted(map(key_of, range(600)))
    for _ in range(rng.randint(2, 9)):
        low = rng.randrange(500)
        span = all_keys[low : low + rng.choice([30, 600])]
        keys = sorted(rng.sample(span, rng.randint(1, len(span))))
        choices = [range(-9, 9), ["x", "yy", "a longer text"], range(4), [0.5, 1.5, -2.0]]
        rows = [k + tuple(rng.choice([None, *values]) for values in choices) for k in keys]
        kinds = rng.choices(range(4), [4, 1, 2, 1], k=len(rows))
        numbers = [sequences.pop() for _ in rows]
        suffix = rng.choice(
            ["parquet", "parquet", "orc", "avro"] if "i" not in key else ["parquet"]
        )
        entry = table.add(rows, kinds, numbers, suffix=suffix, twins=rng.random() < 0.5)
        deleted = set(rng.sample(range(len(rows)), len(rows) // 5)) if rng.random() < 0.3 else set()
        if deleted:
            table.delete_rows(
                entry, deletion_vector(deleted, rng.choice([32, 64])), cardinality=len(deleted)
            )
        for position in set(range(len(rows))) - deleted:
            by_key[keys[position]].append(
                (numbers[position], kinds[position], rows[position][len(key) :])
            )
        table.commit()

    def age(record):
        sign = -1 if engine == "descending" else 1
        fields = record[2][2:] if "sequence.field" in options else ()
        return [(value is not None, sign * (value or 0)) for value in fields], record[0]

    merged = {
        k: merge([record[1:] for record in sorted(by_key[k], key=age)]) for k in sorted(by_key)
    }
    expected = [k + row for k, row in merged.items() if row is not None]
    assert read(tmp_path) == read(tmp_path, memory_limit="400KB") == expected
    for limit in ("400KB", "2MB"):
        assert read(tmp_path, memory_limit=limit, cache=lakesift.Cache()) == expected
    check_queries(rng, lakesift.open(tmp_path), filters=4, least_memory="400KB")


def merged(tmp_path, kind, records, **options):
    """The rows that records (kind, value) of one key give."""
    table = Table(tmp_path, {"k": "INT", "v": kind}, ["k"], options=options)
    for row_kind, value in records:
        table.add([(1, value)], [row_kind])
    return [value for _, value in read(table.commit())]


def aggregate(function, **more):
    return {"merge-engine": "aggregation", "fields.v.aggregate-function": function, **more}


D = Decimal


@pytest.mark.parametrize(
    ("function", "kind", "added", "retracted", "result"),
    [
        ("sum", "DECIMAL(3, 1)", [D("99.9"), D("0.1")], [], None),
        ("sum", "FLOAT", [2.0**24, 1.0, 1.0], [], 2.0**24),
        ("sum", "INT", [None], [5], -5),
        ("product", "INT", [-7, None, 3], [2], -10),
        ("product", "DOUBLE", [1.5, 3.0], [9.0], 0.5),
        ("product", "DECIMAL(9, 2)", [D("-1.25"), D("0.50")], [], D("-0.63")),
        ("product", "DECIMAL(9, 2)", [D("3.00")], [D("8.00")], D("0.38")),
        ("product", "DECIMAL(38, 20)", [D("12345.5"), D("-4000")], [], D("-49382000")),
        ("min", "STRING", ["é", None, "z"], [], "z"),
        ("max", "DATE", [3, 9, None], [], dt.date(1970, 1, 10)),
        ("bool_and", "BOOLEAN", [True, None, False, True], [], False),
        ("bool_or", "BOOLEAN", [False, True, None, False], [], True),
        ("listagg", "STRING", [" ", "a", None, "", "b"], [], "a,b"),
        ("first_value", "INT", [None, 1], [], None),
        ("first_non_null_value", "INT", [None, 1, 2], [], 1),
        ("last_value", "INT", [1, None], [], None),
        ("last_value", "INT", [1], [None], None),
        ("last_non_null_value", "INT", [1, None], [None], 1),
    ],
)
def test_aggregate_functions(function, kind, added, retracted, result, tmp_path):
    records = [(INSERT, v) for v in added] + [(UPDATE_BEFORE, v) for v in retracted]
    assert merged(tmp_path, kind, records, **aggregate(function)) == [result]


def test_a_delete_can_remove_an_aggregated_row(tmp_path):
    options = aggregate("sum", **{"aggregation.remove-record-on-delete": "true"})
    assert merged(tmp_path / "a", "INT", [(INSERT, 5), (DELETE, 5)], **options) == []
    assert merged(tmp_path / "b", "INT", [(INSERT, 5), (DELETE, None), (INSERT, 2)], **options) == [
        2
    ]
    assert merged(tmp_path / "c", "INT", [(INSERT, 5), (DELETE, 5)], **aggregate("sum")) == [0]


def test_a_delete_of_a_sequence_group_can_remove_the_row(tmp_path):
    options = {
        "merge-engine": "partial-update",
        "fields.v.sequence-group": "",
        "partial-update.remove-record-on-sequence-group": "v",
    }
    assert merged(tmp_path / "a", "INT", [(INSERT, 5), (DELETE, 4)], **options) == [5]
    assert merged(tmp_path / "b", "INT", [(INSERT, 5), (DELETE, 5)], **options) == []


@pytest.mark.parametrize(
    ("options", "second", "message"),
    [
        ({"merge-engine": "partial-update"}, DELETE, "merge-engine=partial-update does not take"),
        (
            {"merge-engine": "first-row", **WITH_LEVEL_0},
            DELETE,
            "merge-engine=first-row does not take",
        ),
        (aggregate("max"), UPDATE_BEFORE, "column v: .* max cannot take back"),
        (aggregate("sum"), INSERT, "column v: its sum overflows int8"),
    ],
)
def test_what_an_engine_fails_on(options, second, message, tmp_path):
    with pytest.raises(lakesift.BadDataError, match=message):
        merged(tmp_path, "TINYINT", [(INSERT, 100), (second, 100)], **options)


@pytest.mark.parametrize("option", ["ignore-delete", "partial-update.remove-record-on-delete"])
def test_partial_update_starts_from_a_leading_retraction(tmp_path, option):
    options = {"merge-engine": "partial-update", option: "true"}
    records = [(UPDATE_BEFORE, 5), (INSERT, None)]
    assert merged(tmp_path / "a", "INT", records, **options) == [5]
    assert merged(tmp_path / "b", "INT", [(INSERT, None), *records], **options) == [None]


@pytest.mark.parametrize("engine", ["deduplicate", "aggregation"])
def test_keys_of_whole_seconds_are_compared_with_their_stored_milliseconds(tmp_path, engine):
    options = {"merge-engine": engine, "fields.default-aggregate-function": "sum"}
    columns = {"t": "TIMESTAMP(0)", "k": "INT", "v": "INT"}
    table = Table(tmp_path, columns, ["t", "k"], options=options)
    table.add([(1200, 9, 1), (1700, 1, 2)])
    table.add([(1500, 9, 4), (1700, 1, 8)])
    second, last = dt.datetime(1970, 1, 1, 0, 0, 1), 8 if engine == "deduplicate" else 10
    expected = [(second, 9, 1), (second, 9, 4), (second, 1, last)]
    assert read(table.commit()) == read(tmp_path, where="t = '1970-01-01 00:00:01'") == expected


def test_a_sequence_field_of_whole_seconds_orders_by_its_milliseconds(tmp_path):
    columns = {"k": "INT", "t": "TIMESTAMP(0)", "v": "INT"}
    table = Table(tmp_path, columns, ["k"], options={"sequence.field": "t"})
    table.add([(1, 1700, 1)])
    table.add([(1, 1200, 2)])
    assert read(table.commit(), ["v"]) == [(1,)]


def with_retyped_key(root, kind, later_keys):
    table = Table(root, {"k": "INT", "v": "INT"}, ["k"])
    table.add([(-3, 1), (2, 1), (10, 1)])
    table.commit()
    table.alter([{**table.fields[0], "type": kind}, table.fields[1]])
    table.add([(key, 2) for key in later_keys])
    return table.commit()


def test_a_key_that_was_widened_still_merges(tmp_path):
    root = with_retyped_key(tmp_path, "BIGINT", [-3, 2**40])
    assert read(root) == [(-3, 2), (2, 1), (10, 1), (2**40, 2)]


def test_a_key_whose_order_has_changed_is_refused(tmp_path):
    with pytest.raises(lakesift.UnsupportedError, match=r"key column k was INT .* is STRING now"):
        read(with_retyped_key(tmp_path, "STRING", ["10", "2"]))


def test_with_equal_sequence_numbers_a_retraction_comes_first(tmp_path):
    table = Table(tmp_path, {"k": "INT"}, ["k"])
    table.add([(1,)], [UPDATE_AFTER], [7])
    table.add([(1,)], [UPDATE_BEFORE], [7])
    assert read(table.commit()) == [(1,)]


def test_a_struct_is_updated_whole_even_if_one_field_is_read(tmp_path):
    row = {
        "type": "ROW",
        "fields": [{"id": 2, "name": "x", "type": "INT"}, {"id": 3, "name": "y", "type": "INT"}],
    }
    assert merged(
        tmp_path,
        row,
        [(INSERT, {"x": 1, "y": 1}), (INSERT, {"y": 2}), (INSERT, None)],
        **{"merge-engine": "partial-update"},
    ) == [{"x": None, "y": 2}]
    assert read(tmp_path, ["v.x", "v.y"]) == [(None, 2)]


def test_a_file_whose_keys_do_not_ascend_is_refused(tmp_path):
    table = Table(tmp_path, {"k": "INT"}, ["k"])
    table.add([(1,), (3,)])
    table.add([(3,), (2,)])
    with pytest.raises(lakesift.BadDataError, match=r"data-1\.parquet.*not in ascending order"):
        read(table.commit())


@pytest.mark.parametrize("bound", ["_MIN_KEY", "_MAX_KEY"])
def test_a_null_in_a_key_range_is_refused(bound, tmp_path):
    table = Table(tmp_path, {"k": "INT"}, ["k"])
    table.add([(1,), (3,)])
    table.add([(2,)], **{bound: binary_row([None], ["INT"])})
    with pytest.raises(lakesift.BadDataError, match=r"data-1\.parquet: its key range: .* is null"):
        read(table.commit())


def test_a_key_is_read_once_for_itself_and_its_twin(tmp_path):
    table = Table(tmp_path, {"a": "INT", "b": "INT", "c": "INT"}, ["a", "b"])
    for c in (1, 2):
        table.add([(1, 2, c)])
    scan = lakesift.scan(table.commit(), pruning=False)
    assert re.search(
        "_KEY_a, _KEY_b, _SEQUENCE_NUMBER, _VALUE_KIND, a, b, c "
        "read as a, b, _SEQUENCE_NUMBER, _VALUE_KIND, c with the mapping 0, 1, 2, 3, 0, 1, 4",
        scan.explain(),
    )
    assert list(scan.rows()) == [{"a": 1, "b": 2, "c": 2}]
    # The manifests order the two files, so a, b and the kind are read of both, and c of one.
    assert scan.metrics.pages_read == 7


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Three files over the same keys, of which the last replaces every tenth row of the first."""
    table = Table(
        tmp_path_factory.mktemp("large"), {"k": "BIGINT", "v": "BIGINT", "t": "STRING"}, ["k"]
    )
    for keys, sign in [
        (range(0, 120_000, 2), 1),
        (range(1, 120_000, 2), 1),
        (range(0, 120_000, 20), -1),
    ]:
        table.add([(k, sign * k, f"{k:0100}") for k in keys])
    return table.commit()


def test_a_merge_streams_in_little_memory(large):
    scan = lakesift.scan(large, memory_limit="6MB", threads=2)
    assert [v for batch in scan.batches() for v in batch["v"].to_pylist()] == [
        k if k % 20 else -k for k in range(120_000)
    ]
    assert scan.metrics.peak_memory < 6e6


def test_an_old_version_never_resurfaces(large):
    assert read(large, ["k"], "v IN (20, 21, 22, -40)") == [(21,), (22,), (40,)]
    assert read(large, ["k"], "v = 20 OR t = 'none'") == []


def test_merged_rows_have_no_identity(large):
    table = lakesift.open(large)
    assert len(table.files) == 3
    for attempt in (
        lambda: table.scan(["_row"]),
        lambda: table.scan(where="_file = ''"),
        lambda: table.extract([0]),
    ):
        with pytest.raises(lakesift.UnsupportedError, match="merged from several files"):
            attempt()
    with pytest.raises(IndexError, match="120,000 rows"):
        table.take([120_000])


@pytest.mark.parametrize("stated", [None, 0, 1])
def test_files_that_overlap_nothing_are_read_as_they_are(stated, tmp_path):
    table = Table(tmp_path, {"k": "INT", "v": "INT"}, ["k"])
    table.add([(5, 0), (6, 0), (7, 0)], [INSERT, DELETE, INSERT], _DELETE_ROW_COUNT=stated)
    table.add([(1, 9), (2, 9)])
    scan = lakesift.scan(table.commit(), where="v = 0")
    assert not re.search(r"^ +merge ", scan.explain(), re.M)
    assert [row["k"] for row in scan.rows()] == [5, 7]
    assert (scan.metrics.files_read, scan.metrics.files_skipped_by_statistics) == (1, 1)


def test_nanoseconds_that_pypaimon_leaves_out_of_its_manifests(peer, tmp_path):
    path, kind = tmp_path / "db.db" / "t", pa.timestamp("ns")
    schema = pa.schema([pa.field("k", kind, False), ("v", pa.int32())])
    keys = pa.array([17 * 10**17 + nanos for nanos in (100, 900, 1100, 1900, 2500, 7777)], kind)
    peer("create", path, schema, primary_keys=["k"], options={"bucket": "2"})
    for value, written in enumerate([keys, keys[1:3]]):
        peer("write", path, pa.table([written, [value] * len(written)], schema))
    found = [read(path, ["v"], "k = ?", params=[key]) for key in keys]
    assert found == [[(value,)] for value in (0, 1, 1, 0, 0, 0)]
    with pytest.raises(lakesift.UnsupportedError, match="k orders a merge by nanoseconds"):
        read(path, int96_unit="us")
