import datetime as dt
import operator
import pickle
import random
import re
from contextlib import contextmanager
from decimal import Decimal

import pyarrow as pa
import pytest
from pyspark.sql import SparkSession
from pyspark.sql import datasource as filters
from pyspark.sql import functions as F

import lakesift.spark
from clusters import LOOPBACK, SPARK_ENVIRONMENT, listening_addresses
from engine_data import COLUMNS, INSTANTS, NAN, ODD_NAME, ROWS, awkward_table, write_awkward
from lakesift._spark_types import to_spark_schema
from lakesift.spark import LakesiftDataSource
from oracle import values_of
from sample_logs import failures_by_country, make_logs, run_example, run_snippets
from test_lake_queries import LIVE, write_delta, write_iceberg


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in SPARK_ENVIRONMENT.items():
            patch.setenv(name, value)
        settings = {
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.python.filterPushdown.enabled": "true",
            "spark.sql.session.timeZone": "America/Lima",
            "spark.sql.shuffle.partitions": "1",
            "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        }
        session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
        yield session
        jvm = session.sparkContext._gateway.proc
        session.stop()
        jvm.stdin.close()  # That ends it.
        jvm.wait(60)


OLD_TIMES = [
    *("0001-01-01 00:00:00", "1000-02-28 23:59:59.5", "1582-10-04 12:00:00", "1582-10-15 00:00:00"),
    *(
        "1800-06-01 01:02:03.25",
        "1899-12-31 23:30:00",
        "1900-01-01 00:00:00",
        "2024-07-01 12:00:00",
    ),
]


@contextmanager
def in_zone(spark, zone, **settings):
    """Of both the JVM and the session, which Java's old classes need to be the same."""
    zones = spark._jvm.java.util.TimeZone
    settings = {"session.timeZone": zone, **settings}
    default, before = zones.getDefault(), {k: spark.conf.get(f"spark.sql.{k}") for k in settings}
    zones.setDefault(zones.getTimeZone(zone))
    try:
        for name, value in settings.items():
            spark.conf.set(f"spark.sql.{name}", value)
        yield
    finally:
        zones.setDefault(default)
        for name, value in before.items():
            spark.conf.set(f"spark.sql.{name}", value)


def old_times(spark):
    rows = ", ".join(f"('{time}')" for time in OLD_TIMES)
    columns = "date(s) AS d, timestamp(s) AS t, array(date(s)) AS l"
    return spark.sql(f"SELECT {columns} FROM VALUES {rows} AS v(s)").coalesce(1)


@pytest.mark.parametrize("zone", ["UTC", "America/Los_Angeles", "Asia/Kolkata"])
@pytest.mark.parametrize("stored_as", ["INT96", "TIMESTAMP_MICROS", "TIMESTAMP_MILLIS"])
def test_parquet_in_the_legacy_calendar_reads_as_spark_reads_it(spark, tmp_path, zone, stored_as):
    settings = {
        "parquet.datetimeRebaseModeInWrite": "LEGACY",
        "parquet.int96RebaseModeInWrite": "LEGACY",
        "parquet.outputTimestampType": stored_as,
    }
    folder = str(tmp_path / "t")
    with in_zone(spark, zone, **settings):
        old_times(spark).write.option("parquet.bloom.filter.enabled", True).parquet(folder)
        numbers = spark.read.parquet(folder).selectExpr("unix_date(d)", "unix_micros(t)")
        days, micros = map(list, zip(*numbers.collect(), strict=True))
    table = lakesift.open(folder, int96_unit="us")
    got = table.scan().to_arrow()
    assert values_of(got["d"]) == [day for [day] in values_of(got["l"])] == days
    assert values_of(got["t"].cast(pa.timestamp("us", got["t"].type.tz))) == micros
    for name in "dt":
        for value in got[name]:
            wanted = values_of(got[name]).count(value.value)
            assert table.scan(where=f"{name} = ?", params=[value]).count() == wanted
    # What is written from it is in the new calendar, and must not say otherwise.
    table.scan().write(tmp_path / "copy.parquet")
    assert lakesift.scan(tmp_path / "copy.parquet").to_arrow() == got


@pytest.mark.parametrize("zone", ["Asia/Shanghai", "Australia/Sydney", "PST", "IST", "GMT+05:30"])
def test_orc_keeps_the_wall_clock_that_java_wrote(spark, tmp_path, zone):
    folder = str(tmp_path / "t")
    with in_zone(spark, zone):
        old_times(spark).write.orc(folder)
    table = lakesift.open(folder, int96_unit="us")
    times = [dt.datetime.fromisoformat(time) for time in OLD_TIMES]
    assert table.scan().to_arrow()["t"].to_pylist() == times
    assert [table.scan(where="t = ?", params=[time]).count() for time in times] == [1] * len(times)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return str(write_awkward(tmp_path_factory.mktemp("awkward")))


def load(spark, path, **options):
    return spark.read.format("lakesift").options(**options).load(path)


def ids(frame):
    return [row.id for row in frame.select("id").collect()]


@pytest.mark.parametrize("write_table", [write_iceberg, write_delta])
def test_tables_with_deletes(spark, write_table, tmp_path):
    frame = spark.read.format("lakesift").load(str(write_table(tmp_path / "t")))
    assert sorted(row.id for row in frame.where("day != 1").collect()) == LIVE[:39] + LIVE[79:]


def test_executors_use_the_cache(spark, server, write, tmp_path):
    write({"n": range(200_000)}, use_dictionary=False, compression="none")
    options = {"where": "n <> 5", "cache": "64MB", "cache_dir": str(tmp_path / "cache")}
    for is_cached in (False, True):
        server.forget()
        assert load(spark, f"{server.url}/data.parquet", **options).count() == 199_999
        assert (sum(request.body_bytes for request in server.requests) == 0) == is_cached


def test_a_frame_is_queried_again_with_other_filters(spark, folder):
    """This is what pushed filters would break. The format is found without being registered."""
    frame = load(spark, folder, columns="id")
    assert ids(frame.where("id < 3")) == [0, 1, 2]
    assert frame.count() == ROWS
    assert ids(frame.where("id < 2").union(frame.where("id > 597"))) == [0, 1, 598, 599]


def test_types(spark, write):
    moment = dt.datetime(1969, 12, 31, 23, 59, 59, 999_998)
    cases = {
        "uint8": (pa.array([255], pa.uint8()), "smallint", 255),
        "uint64": (pa.array([2**64 - 1], pa.uint64()), "decimal(20,0)", Decimal(2**64 - 1)),
        "half": (pa.array([1.5]).cast(pa.float16()), "float", 1.5),
        "wide": (pa.array([Decimal(10**40)], pa.decimal256(50, 0)), "string", str(10**40)),
        "view": (pa.array(["é"], pa.string_view()), "string", "é"),
        "coded": (pa.array(["a"]).dictionary_encode(), "string", "a"),
        "uuid": (pa.array([b"0" * 16], pa.uuid()), "binary", b"0" * 16),
        "nanos": (pa.array([-1001], pa.timestamp("ns")), "timestamp_ntz", moment),
        "zoned": (
            pa.array([0], pa.timestamp("ms", "Asia/Tokyo")),
            "timestamp",
            dt.datetime(1970, 1, 1, tzinfo=dt.timezone.utc),
        ),
        "time": (pa.array([dt.time(1, 2, 3)]), "string", "01:02:03.000000"),
        "span": (
            pa.array([2], pa.duration("s")),
            "interval day to second",
            dt.timedelta(seconds=2),
        ),
        "pair": (pa.array([[1, 2]], pa.list_(pa.uint16(), 2)), "array<int>", [1, 2]),
        "map": (
            pa.array([[("k", 1)]], pa.map_(pa.large_string(), pa.uint8())),
            "map<string,smallint>",
            [("k", 1)],
        ),
        "struct": (
            pa.array([{"a": ["x"]}], pa.struct({"a": pa.large_list(pa.string())})),
            "struct<a:array<string>>",
            {"a": ["x"]},
        ),
        "nothing": (pa.nulls(1), "void", None),
    }
    frame = load(spark, str(write({name: case[0] for name, case in cases.items()})))
    assert dict(frame.dtypes) == {name: case[1] for name, case in cases.items()}
    assert frame.toArrow().to_pylist() == [{name: case[2] for name, case in cases.items()}]


def plan(folder, tests, **options):
    """Does what Spark does with a source: gives the filters that it keeps, and the rows."""
    source = LakesiftDataSource({"path": str(folder), "push_filters": "true", **options})
    reader = source.reader(source.schema())
    left = reader.pushFilters(tests)
    reader, partitions = pickle.loads(pickle.dumps((reader, reader.partitions())))
    return left, [
        i for part in partitions for batch in reader.read(part) for i in batch["id"].to_pylist()
    ]


COMPARISONS = {
    filters.EqualTo: operator.eq,
    filters.LessThan: operator.lt,
    filters.LessThanOrEqual: operator.le,
    filters.GreaterThan: operator.gt,
    filters.GreaterThanOrEqual: operator.ge,
    filters.EqualNullSafe: lambda column, value: column.eqNullSafe(value),
}


def test_each_kind_of_filter_means_what_it_does_in_spark(spark, folder):
    """Spark works out every answer in one query, since each query takes it seconds."""
    frame, rng = load(spark, folder), random.Random(0)
    pools = {name: awkward_table()[name].drop_null().to_pylist() for name in COLUMNS}
    pools["unsigned"] = list(map(Decimal, pools["unsigned"]))
    pools["nanos"] = [dt.datetime(1970, 1, 1) + dt.timedelta(microseconds=n) for n in (-1, 0, 1)]
    cases = []
    for name, pool in pools.items():
        column, kind = frame[f"`{name}`"], frame.schema[name].dataType

        def constant(value, kind=kind):
            return F.lit(str(value) if isinstance(value, dt.datetime) else value).cast(kind)

        for test, compare in COMPARISONS.items():
            for value in [rng.choice(pool), *[NAN, 0.0] * (name == "real")]:
                cases.append((test((name,), value), compare(column, constant(value))))
        members = (rng.choice([value for value in pool if value != 0] or pool), None)[
            : rng.randint(1, 2)
        ]
        cases.append((filters.In((name,), members), column.isin(*map(constant, members))))
    cases += [
        (filters.IsNull(("place", "x")), frame.place.x.isNull()),
        (filters.IsNotNull(("place",)), frame.place.isNotNull()),
        (filters.StringStartsWith(("text",), "a"), frame.text.startswith("a")),
        (filters.StringEndsWith(("text",), "%"), frame.text.endswith("%")),
        (filters.StringContains(("colour",), "R"), frame.colour.contains("R")),
    ]
    answers = frame.select(F.array(*(answer for _, answer in cases))).collect()
    for index, (test, _) in enumerate(cases):
        for pushed, truth in ((test, True), (filters.Not(test), False)):
            expected = [i for i, row in enumerate(answers) if row[0][index] is truth]
            assert plan(folder, [pushed]) == ([], expected), pushed


def test_filters_without_an_exact_translation_are_handed_back(folder):
    tests = [
        filters.In(("real",), (0.0,)),
        filters.EqualTo(("wall",), INSTANTS[0]),
        filters.EqualTo(("ID",), 1),
    ]
    assert plan(folder, [*tests, filters.LessThan(("id",), 2)]) == (tests, [0, 1])


def test_pushed_filters(spark, folder):
    own = spark.createDataFrame(awkward_table().select(["id", "real", "zoned", "text", ODD_NAME]))
    where = (
        f"REAL > 1 AND zoned > '2024-10-26 19:00' AND `{ODD_NAME}` IN (1, 3) AND lower(text) <> 'a'"
    )
    frame = load(spark, folder, push_filters=True).where(where)
    assert ids(frame) == ids(own.where(where)) != []
    kept = re.search(r"Filter (.*)", frame._jdf.queryExecution().optimizedPlan().toString())[1]
    assert set(re.findall(r"(\w*)#", kept)) == {"text"}
    assert ids(load(spark, folder, push_filters=True).where("id < 0")) == []


def test_partitions_are_the_splits_that_the_options_leave(spark, events):
    frame = load(
        spark,
        str(events),
        columns="id, place.x",
        where="id BETWEEN ? AND ?",
        params="[3999, 5000]",
        split_bytes=1,
    )
    assert frame.columns == ["id", "place.x"]
    counts = frame.groupBy(F.spark_partition_id().alias("part")).count().collect()
    assert sorted(counts) == [(0, 1), (1, 1000), (2, 1)]


def test_a_declared_schema_several_paths_and_a_formats_options(spark, save):
    paths = [str(save("1;x\n", "a.csv")), str(save("2;y\n", "b.csv"))]
    reader = spark.read.format("lakesift").schema("n double, s string")
    assert reader.options(delimiter=";", header=False).load(paths).collect() == [
        (1.0, "x"),
        (2.0, "y"),
    ]


def test_storage_options_reach_the_executors(server, write):
    write({"id": [1, 2]})
    assert plan(f"{server.url}/data.parquet", [], **{"storage.retries": "0"}) == ([], [1, 2])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "give a path"),
        ({"path": "x", "limit": "1"}, "use Spark's own"),
        ({"path": "x", "threads": "many"}, "whole number"),
        ({"path": "x", "params": "[1"}, "params takes JSON"),
        ({"path": "x", "push_filters": "1"}, "true or false"),
        ({"path": "x", "delimitter": ";"}, "did you mean 'delimiter'"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(lakesift.Error, match=message):
        LakesiftDataSource(options).schema()


def test_a_type_that_spark_lacks():
    union = pa.sparse_union([pa.field("a", pa.int8())])
    with pytest.raises(lakesift.UnsupportedError, match="column u: Spark has no type"):
        to_spark_schema(pa.schema({"u": pa.list_(union)}))


def test_the_example(spark, tmp_path, capsys):
    run_example("spark_source.py", str(make_logs(tmp_path)))
    assert capsys.readouterr().out.splitlines() == failures_by_country(tmp_path)


def test_the_docs(spark, tmp_path, capsys):
    run_snippets("docs/engines.md", tmp_path, lambda code: "lakesift.spark" in code)
    counts = [int(line.split()[1]) for line in failures_by_country(tmp_path / "build/demo/logs")]
    assert int(capsys.readouterr().out) == sum(counts)


def test_the_session_listens_on_loopback_only(spark):
    addresses = listening_addresses()
    assert addresses
    assert addresses <= LOOPBACK


def test_intervals_are_structs(spark, tmp_path):
    spans = pa.table({"span": pa.array([(1, 2, 3)], pa.month_day_nano_interval())})
    lakesift.scan(spans).write(tmp_path / "spans.arrow")
    [row] = spark.read.format("lakesift").load(str(tmp_path / "spans.arrow")).collect()
    assert row.span.asDict() == {"months": 1, "days": 2, "nanoseconds": 3}


def test_a_database_whose_url_has_a_password(spark, postgres):
    postgres.run("CREATE TABLE for_spark AS SELECT generate_series(1, 600) AS id")
    lakesift.spark.register(spark)
    reader = spark.read.format("lakesift").options(table="for_spark", split_bytes="1")
    frame = reader.load(postgres.url())
    assert frame.rdd.getNumPartitions() > 1
    assert sorted(row.id for row in frame.collect()) == [*range(1, 601)]
