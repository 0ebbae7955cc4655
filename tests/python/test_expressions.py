"""Expressions as people write them: names, warnings, errors, pruning and the clock."""

import datetime as dt
import json
import pickle
import random
import re
import shlex
import subprocess
import sys
import time
import warnings

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lakesift
from sample_logs import ROOT, make_logs, run_snippets, snippets

PAGE = "docs/filters.md"
ROWS = 4000
START = dt.datetime(2025, 3, 1)


def table_rows(heading):
    """The cells of the page's tables under a heading."""
    section = (ROOT / PAGE).read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    lines = (re.split(r"(?<!\\)\|", line)[1:-1] for line in section.splitlines() if "`" in line)
    return [[cell.strip().replace("\\|", "|") for cell in line] for line in lines if line]


def column(scan):
    return scan.to_arrow()[0].to_pylist()


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    """Ten minutes between rows, in 8 row groups of 10 pages."""
    path = tmp_path_factory.mktemp("events") / "events.parquet"
    rows = {
        "id": range(ROWS),
        "ts": [START + dt.timedelta(minutes=10 * i) for i in range(ROWS)],
        "key": [f"{i:05}" for i in range(ROWS)],
        "small": pa.array([i % 4 * 40 for i in range(ROWS)], pa.int8()),
        "code": ["7", "x", "8", None] * (ROWS // 4),
    }
    options = {"max_rows_per_page": 50, "write_batch_size": 50, "write_page_index": True}
    pq.write_table(pa.table(rows), path, row_group_size=500, **options)
    return lakesift.open(path)


@pytest.mark.parametrize("example", table_rows("Functions"), ids=lambda cells: cells[0])
def test_the_functions_of_the_manual(example):
    expression, result = (cell.strip("`") for cell in example[:2])
    row = pa.table(
        {
            "ts": [dt.datetime(2025, 3, 31, 12, 34, 56)],
            "tags": [["a", "b"]],
            "sizes": pa.array([{"s": 1}], pa.map_(pa.string(), pa.int64())),
            "doc": ['{"user": {"ids": [7, 8], "name": "Ada"}}'],
        }
    )
    [ours] = column(lakesift.scan(row, [f"CAST({expression} AS VARCHAR)"]))
    [(theirs,)] = duckdb.sql(f"SELECT CAST({expression} AS VARCHAR) FROM row").fetchall()
    assert (theirs or "NULL") == result
    # We show the fraction of a second in threes of digits.
    assert (ours or "NULL").replace("01.500", "01.5") == result


def test_the_conditions_of_the_manual(tmp_path):
    logs = make_logs(tmp_path / "logs")
    conditions = [
        one for cells in table_rows("Conditions") for one in re.findall("`(.*?)`", cells[1])
    ]
    assert len(conditions) > 15
    for where in conditions:
        [(expected,)] = duckdb.sql(
            f"SELECT count(*) FROM '{logs}/*.parquet' WHERE {where}"
        ).fetchall()
        assert lakesift.scan(logs, where=where).count() == expected > 0, where


def test_the_code_of_the_manual(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = run_snippets(PAGE, tmp_path)
    logs = pq.read_table(tmp_path / "build/demo/logs")
    assert names["last_hour"].count() == 0
    assert names["slowest"].schema.names == [
        "page",
        "seconds",
        "ts",
        "status",
        "country",
        "latency_ms",
    ]
    assert sum(names["errors"].to_arrow()["n"].to_pylist()) == sum(
        s >= 500 for s in logs["status"].to_pylist()
    )
    assert (tmp_path / "busiest.csv").read_text().startswith("hour,hits,failing,ms\n2025-03-0")
    commands = [line for code in snippets(PAGE, "sh") for line in code.splitlines()]
    headers = [
        subprocess.check_output(
            [sys.executable, "-m", *shlex.split(line)], cwd=tmp_path, text=True
        ).split("\n")[0]
        for line in commands
    ]
    assert headers == ["status,country,count", "h,avg(latency_ms),max(ts)"]


@pytest.mark.parametrize(
    "text",
    [
        *("TIMESTAMP WITH TIME ZONE '2025-03-01 12:00:00+02' < ts", "ts::TIMESTAMP WITH TIME ZONE"),
        *("ts::DATETIME", "n::VARCHAR(10)", "n::HUGEINT * 1_000 /* a thousand */", "n + 1 total"),
        *(
            "ts + '1 month 2 days'::INTERVAL",
            "date_add(ts, INTERVAL 1 YEAR)",
            "ts AT TIME ZONE 'utc'",
        ),
        *("'a' IN tags", "'b' = ANY(tags)", "n = ANY([1, 2])", "(n > 1) = 'true'", "isinf(n / 0)"),
        *("(j -> 'a')::INT", "string_split(j, '\"')[2]", "len(string_split(j, ''))"),
        *("string_split('a,b', ',')[n]", "trim(LEADING '{' FROM j)", "position('a' IN j)"),
        *("substring(j FROM 2 FOR 3)", "if(n > 1, 'x', NULL)", "ifnull(NULL, n)", "2 ^ n"),
    ],
)
def test_other_spellings_of_duckdb(text):
    rows = pa.table({"n": [2], "ts": [START], "tags": [["a"]], "j": ['{"a": "2"}']})
    oracle = duckdb.connect(config={"TimeZone": "UTC", "autoinstall_known_extensions": False})
    assert (
        lakesift.scan(rows, [text]).to_arrow()[0]
        == oracle.sql(f"SELECT {text} FROM rows").to_arrow_table()[0]
    )


def test_a_name_is_a_column_before_it_is_an_expression():
    names = ["a", "b", "a+b", "case", "interval", "current_date", "end", "1", "what?", "x AS y"]
    table = lakesift.open(pa.table({name: [i] for i, name in enumerate(names)}))
    assert table.scan(names).to_arrow().to_pylist() == [{name: i for i, name in enumerate(names)}]
    assert table.scan(["a + b", "2"]).to_arrow().to_pylist() == [{"(a + b)": 1, "2": 2}]
    where = "case = 3 AND interval IN (4) AND current_date > interval AND end - case = 3"
    assert table.scan(["a"], where, order_by="case DESC, interval, end").count() == 1


@pytest.mark.parametrize(
    ("columns", "row"),
    [
        (["b AS a", "a AS b"], {"a": 2, "b": 1}),
        (["a * 10 AS a", "*"], {"a": 10, "b": 2, "s": {"x": 3}}),
        (["b", "a AS c", "* EXCLUDE (s)"], {"b": 2, "c": 1, "a": 1}),
        (
            ["* exclude s", "s.x + a AS n", "n * n AS square"],
            {"a": 1, "b": 2, "n": 4, "square": 16},
        ),
        (["s AS t", "t.x AS x", "s['x'] AS y"], {"t": {"x": 3}, "x": 3, "y": 3}),
        (
            ["'k' AS tag", "NULL AS nothing", "a > 1"],
            {"tag": "k", "nothing": None, "(a > 1)": False},
        ),
    ],
)
def test_aliases_and_stars(write, columns, row):
    table = lakesift.open(write({"a": [1], "b": [2], "s": [{"x": 3}]}))
    for result in (table.scan(columns).to_arrow(), table.take([0], columns)):
        assert list(result.to_pylist()[0].items()) == list(row.items())


def test_a_bare_sort_key_is_the_results_and_an_operand_the_tables(write):
    table = lakesift.open(write({"a": [1, 2, 3]}))
    for order, expected in (("a", [-3, -2, -1]), ("1", [-3, -2, -1]), ("a + 0", [-1, -2, -3])):
        scan = table.scan(["-a AS a"], "a > 0", order)
        [split] = scan.splits("1MB")
        assert column(scan) == column(pickle.loads(pickle.dumps(split)).read()) == expected


def test_parameters_go_to_columns_filter_and_order_in_turn_and_keep_their_types(events):
    scan = events.scan(["id * ? AS x"], "id < ?", "id % ? DESC, id", params=[0.5, 4, 2])
    stored = lakesift.Split.from_json(scan.splits("1GB")[0].to_json()).read()
    for result in (scan.to_arrow(), stored.to_arrow()):
        assert result == pa.table({"x": [0.5, 1.5, 0.0, 1.0]})


def test_tuples_as_a_parameter(events):
    pairs = [(i, f"{i + i % 2:05}") for i in range(20_000)]
    assert column(events.scan(["id"], "(id, key) IN ?", params=[pairs])) == list(range(0, ROWS, 2))


@pytest.mark.parametrize(
    ("columns", "where", "warning"),
    [
        (["small * 2"], None, "small * 2: 2,000 values overflowed"),
        (["id // small"], None, "1,000 values overflowed or had a divisor of zero"),
        (["code::INT"], "id < 40", "10 values could not be cast to int32"),
        (["id"], "code::INT = 9", "1,000 values could not be cast to int32"),
        (["strptime(code, '%d')"], None, "1,000 values did not fit the format"),
        (["code ->> 'a'"], None, "1,000 values could not be parsed as JSON"),
        (["9223372036854775807 + 1"], None, "1 value overflowed"),
        (["TRY(small * 2)", "TRY_CAST(code AS INT)", "try_strptime(code, '%d')"], None, None),
        (["CASE WHEN small > 0 THEN id // small END", "coalesce(id, code::INT)"], None, None),
        (["id"], "small = 0 OR id // small > 5", None),
        (["id"], "small <> 0 AND 100 // small > 1", None),
    ],
)
def test_values_without_a_result_are_counted_in_each_run(events, columns, where, warning):
    scan = events.scan(columns, where)
    for _ in range(2):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            scan.to_arrow()
        assert [warning in str(one.message) for one in caught] == [True] * (warning is not None)


def test_a_top_n_does_not_warn_of_rows_that_its_filter_drops(write):
    numbers = random.Random(1).sample(range(100_000), 100_000)
    tags = [f"{'keep' if i % 2 else 'drop'} this row, {i}" for i in range(len(numbers))]
    path = write({"x": numbers, "one": [0, 1] * 50_000, "tag": tags}, row_group_size=25_000)
    scan = lakesift.scan(path, ["x"], "tag LIKE '%keep%'", "x // one", 3)
    assert column(scan) == sorted(numbers[1::2])[:3]
    assert scan.warnings == []


@pytest.mark.parametrize("format", ["parquet", "csv"])
def test_a_top_n_computes_its_columns_for_the_winners_only(events, tmp_path, format):
    events.scan().write(path := tmp_path / f"copy.{format}")
    scan = lakesift.open(path, types={"code": "string"}).scan(
        ["code::INT AS n"], order_by="id % 4 = 1, id * 2 DESC", limit=3
    )
    assert column(scan) == [None, 8, 7]
    assert scan.warnings == []


@pytest.mark.parametrize(
    ("text", "error", "message", "place"),
    [
        ("uper(key)", ValueError, "no function 'uper'; did you mean 'upper'", "uper(key)"),
        ("datetrun('day', ts)", ValueError, "did you mean 'datetrunc'", "datetrun('day', ts)"),
        ("id + key", TypeError, r"\+ needs a number.* not key \(string\)", "key"),
        ("1 + length(id)", TypeError, "length needs a string or a list, not id", "id)"),
        ("year(id)", TypeError, "to_timestamp", "id)"),
        ("coalesce(id, key)", TypeError, "cannot mix id .* with key", "key)"),
        ("substr(key)", ValueError, "substr takes 2 to 3 arguments", "substr(key)"),
        ("date_trunc('fortnight', ts)", ValueError, "takes a unit", "'fortnight', ts)"),
        ("strftime(ts, '%Q')", ValueError, "must be followed by one of", "'%Q')"),
        ("ts AT TIME ZONE 'Mars/Base'", ValueError, "'Mars/Base' is not known", "'Mars/Base'"),
        ("key ->> '$.a[*]'", ValueError, "no wildcards", "'$.a[*]'"),
        ("ts + INTERVAL 1.5 HOUR", ValueError, "write INTERVAL '1.5 HOUR'", "1.5 HOUR"),
        ("ts - ts > INTERVAL 1 MONTH", TypeError, "no fixed length", "INTERVAL 1 MONTH"),
        ("max(id) + 1", ValueError, "is an aggregate", "max(id) + 1"),
        ("id IN (SELECT 1)", ValueError, "no subqueries", "SELECT 1)"),
        ("id = 1 || id = 2", ValueError, "write OR", "|| id = 2"),
        ("(id, key) IN ((1, 'a'), 2)", TypeError, "a tuple of 2 values", "2)"),
        ("* EXCLUDE (idd)", ValueError, "no column 'idd'; did you mean 'id'", "idd)"),
    ],
)
def test_mistakes_point_at_their_place(events, text, error, message, place):
    with pytest.raises(error, match=message) as raised:
        events.scan([text])
    *_, line, caret = str(raised.value).splitlines()
    assert line[caret.index("^") :] == place


def test_short_text_cannot_stand_for_a_huge_expression(events):
    doubling = ["id AS c0", *(f"c{i} + c{i} AS c{i + 1}" for i in range(60))]
    with pytest.raises(lakesift.InvalidArgumentError, match="too often"):
        events.scan(doubling)
    nested = "CASE " * 40 + "id" + " WHEN 1 THEN 1 WHEN 2 THEN 2 END" * 40
    with pytest.raises(lakesift.InvalidArgumentError, match="too often"):
        events.scan([nested])
    for deep in ("-(" * 100_000, "id + " * 100_000 + "1", "id" + "[1]" * 100_000):
        with pytest.raises(lakesift.InvalidArgumentError, match="nests more than 256"):
            events.scan([deep])
    assert column(events.scan(["id + " * 200 + "1"], "id = 1")) == [201]


@pytest.mark.parametrize(
    ("computed", "plain"),
    [
        ("date_trunc('day', ts) = '2025-03-09'", "ts >= '2025-03-09' AND ts < '2025-03-10'"),
        ("date(ts) = '2025-03-09' AND hour(ts) < 25", "ts >= '2025-03-09' AND ts < '2025-03-10'"),
        ("strftime(ts, '%Y-%m-%d') = '2025-03-09'", "ts >= '2025-03-09' AND ts < '2025-03-10'"),
        ("month(ts) = 3 AND day(ts) = 9", "ts >= '2025-03-09' AND ts < '2025-03-10'"),
        ("ts > TIMESTAMP '2025-03-28' - INTERVAL 1 HOUR", "ts > '2025-03-27 23:00'"),
        ("ts + INTERVAL 1 HOUR > '2025-03-28'", "ts > '2025-03-27 23:00'"),
        ("ts AT TIME ZONE 'Asia/Tokyo' < '2025-03-02'", "ts < '2025-03-02 09:00'"),
        ("time_bucket('6 hours', ts) < '2025-03-02'", "ts < '2025-03-02'"),
        ("epoch(ts) < 1740873600", "ts < '2025-03-02'"),
        ("5000 - id * 2 > 4000", "id < 500"),
        ("id // 100 = 7", "id BETWEEN 700 AND 799"),
        ("left(key, 3) = '007'", "key LIKE '007%'"),
    ],
)
def test_bounds_pass_through_what_keeps_order(events, computed, plain):
    ours, theirs = (events.scan(["id"], where) for where in (computed, plain))
    assert column(ours) == column(theirs) != []
    assert ours.metrics.row_groups_read == theirs.metrics.row_groups_read < 3
    assert ours.metrics.pages_read <= theirs.metrics.pages_read


def test_a_computed_key_prunes_a_top_n(events):
    scan = events.scan(["id"], order_by="-epoch(ts)", limit=2)
    assert column(scan) == [ROWS - 1, ROWS - 2]
    assert scan.metrics.row_groups_skipped_by_cutoff >= 6


def test_each_run_takes_the_time_once_and_its_splits_share_it(events):
    scan = events.scan(["now() AS a", "current_timestamp AS b"], "ts < now() AND ts < current_date")
    for _ in range(2):
        before = dt.datetime.now(dt.UTC)
        [moment] = {value for part in scan.to_arrow().columns for value in part.to_pylist()}
        assert before <= moment <= dt.datetime.now(dt.UTC)
    stored = [split.to_json() for split in scan.splits(1)]
    assert len(stored) == 8
    assert json.loads(stored[0])["version"] == 5
    [shared] = {column(lakesift.Split.from_json(text).read())[0] for text in stored}
    assert shared > moment


def test_a_later_run_finds_the_partitions_of_its_own_time(tmp_path):
    soon = time.time() + 1
    for second in (soon - 100, soon):
        (folder := tmp_path / f"ms={int(second * 1000)}").mkdir()
        pq.write_table(pa.table({"n": [1]}), folder / "rows.parquet")
    scan = lakesift.scan(tmp_path, where="ms <= epoch_ms(now())")
    assert scan.count() == 1 or time.time() > soon
    time.sleep(1.01)
    assert scan.count() == 2


def test_a_source_is_told_the_time_and_not_to_take_it():
    class Told(lakesift.Source):
        schema = pa.schema({"ts": pa.timestamp("us"), "n": pa.int64()})

        def read(self, request):
            self.request = request
            return self.schema.empty_table()

    source = Told()
    where = "ts > now() - INTERVAL 1 HOUR AND n * 2 = 1 + 3 AND now() - ts < INTERVAL 1 DAY"
    lakesift.scan(source, where=where).to_arrow()
    recent, doubled = source.request.conjuncts
    assert (recent.op, doubled.sql) == (">", '("n" * 2) = 4')
    age = dt.datetime.now(dt.UTC).replace(tzinfo=None) - recent.values[0]
    assert dt.timedelta(hours=1) < age < dt.timedelta(hours=1, minutes=5)


def test_an_engine_narrows_a_scan_by_its_computed_columns(events):
    import polars as pl

    scan = events.scan(["id * 2 AS id", "upper(code) AS code"], order_by="id DESC")
    frame = lakesift.polars.scan_lakesift(scan).filter(pl.col("id") < 6, pl.col("code") != "7")
    assert frame.select("code").collect()["code"].to_list() == ["8", "X"]


@pytest.mark.parametrize("strings", ["view", "dictionary"])
def test_computed_text_takes_the_layout_that_was_asked_for(events, strings):
    values = events.scan(["left(code, 0) || 'k' AS k"], strings=strings).to_arrow()[0]
    assert values.to_pylist()[:4] == ["k", "k", "k", None]
    assert strings == "view" or values.chunk(0).dictionary.to_pylist() == ["k"]


@pytest.mark.parametrize("seed", range(5))
def test_json_that_is_nearly_like_its_neighbours(seed):
    """Documents of one shape skip the parser, so each is also read alone, which none does."""
    rng = random.Random(seed)
    values = [
        '"x"',
        '""',
        '"é\\n"',
        "0",
        "-0",
        "12",
        "-1.50",
        "1e2",
        "9" * 19,
        "true",
        "null",
        "[]",
    ]
    pieces = [*'"\\{}[]:,-.0e \tx', "", "", "9" * 20, "\0"]

    def document():
        text = '{"a": %s, "b":[%s,{"c":%s}]}' % tuple(rng.choices(values, k=3))  # noqa: UP031
        if rng.random() < 0.15:
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(pieces) + text[at + rng.randint(0, 1) :]
        return text

    def strict(text):
        try:
            return json.loads(text)
        except ValueError:
            return None

    documents = [document() for _ in range(1500)]
    table = lakesift.open(pa.table({"j": documents}))
    paths = ["TRY(j ->> 'a')", "TRY(j -> '$.b[1].c')", "TRY(j ->> '$.b[0]')", "TRY(j -> 'b')"]
    together = table.scan(paths).to_arrow()
    assert together == table.scan(paths, batch_rows=1).to_arrow()
    for text, found in zip(documents, together[3].to_pylist(), strict=True):
        assert found is None or json.loads(found) == strict(text)["b"]
