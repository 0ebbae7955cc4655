"""Seeded expressions as columns, filters, sort keys and summaries. DuckDB is the oracle."""

import random

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lakesift
import random_expressions
from random_expressions import FORMS, duckdbs, expression, ours

pytestmark = pytest.mark.filterwarnings("ignore::lakesift.ScanWarning")

SEEDS = range(12)


@pytest.fixture(scope="module", params=["dictionaries", "plain", "cached"])
def engines(request, tmp_path_factory):
    rows = random_expressions.rows(random.Random(request.param))
    path = tmp_path_factory.mktemp("expressions") / "rows.parquet"
    pq.write_table(
        rows,
        path,
        row_group_size=100,
        max_rows_per_page=10,
        write_batch_size=10,
        write_page_index=True,
        use_dictionary=request.param != "plain",
    )
    table = lakesift.open(path, cache=lakesift.Cache("16MB") if request.param == "cached" else None)
    oracle = duckdb.connect(config={"autoinstall_known_extensions": False})
    # Its rewrites do not all heed TRY.
    oracle.execute("SET TimeZone = 'UTC'; PRAGMA disable_optimizer")
    oracle.execute("CREATE TABLE t AS SELECT * FROM rows")
    return table, lambda query: oracle.sql(query).to_arrow_table()


def some_expression(rng):
    return expression(rng, rng.choice(list(FORMS)), rng.randint(1, 3))


def assert_same(ours, theirs, query):
    assert ours.schema.types == theirs.schema.types, query
    for column, expected in zip(ours.columns, theirs.columns, strict=True):
        if pa.types.is_floating(column.type):
            assert column.is_null() == expected.is_null(), query
            close = pytest.approx(expected.drop_null().to_pylist(), rel=1e-6, nan_ok=True)
            assert column.drop_null().to_pylist() == close, query
        else:
            assert column.to_pylist() == expected.to_pylist(), query


@pytest.mark.parametrize("seed", SEEDS)
def test_columns(engines, seed):
    table, oracle = engines
    rng = random.Random(seed)
    for marked in (some_expression(rng) for _ in range(60)):
        expected = oracle(f"SELECT {duckdbs(marked)} FROM t ORDER BY id")
        assert_same(table.scan([f"{ours(marked)} AS x"]).to_arrow(), expected, ours(marked))


@pytest.mark.parametrize("seed", SEEDS)
def test_filters_find_the_rows_that_have_a_value(engines, seed):
    """Against our own full read, so that every proof from bounds is checked to the last digit."""
    table, _ = engines
    rng = random.Random(seed)
    for text in (ours(some_expression(rng)) for _ in range(40)):
        values = table.scan([f"{text} AS x"]).to_arrow()["x"].to_pylist()
        present = [value for value in values if value is not None and value == value]
        sought = rng.choice(present or [None])
        for op, holds in (
            ("=", lambda v, s: v == s),
            ("<", lambda v, s: v < s),
            (">=", lambda v, s: v >= s),
        ):
            found = table.scan(["id"], f"{text} {op} ?", params=[sought]).to_arrow()["id"]
            expected = [
                i for i, v in enumerate(values) if None not in (v, sought) and holds(v, sought)
            ]
            assert found.to_pylist() == expected, (text, op, sought)
        assert table.scan(where=f"{text} IS NULL").count() == values.count(None), text


@pytest.mark.parametrize("seed", SEEDS)
def test_sort_keys(engines, seed):
    table, oracle = engines
    rng = random.Random(seed)
    for _ in range(25):
        key, payload = (
            expression(rng, rng.choice(["int", "decimal", "text", "time"]), 2),
            some_expression(rng),
        )
        order = f"{key} {rng.choice(['', 'DESC'])} NULLS {rng.choice(['FIRST', 'LAST'])}, id"
        limit = rng.choice([None, 1, 7, 150])
        expected = oracle(f"SELECT id, {duckdbs(payload)} FROM t ORDER BY {duckdbs(order)}")
        result = table.scan(["id", f"{ours(payload)} AS x"], order_by=ours(order), limit=limit)
        assert_same(result.to_arrow(), expected[:limit], (ours(order), ours(payload), limit))


def some_aggregate(rng):
    name = rng.choice(["count", "count", "min", "max", "sum", "avg"])
    kinds = ["int", "decimal", "float"] if name in ("sum", "avg") else list(FORMS)
    argument = expression(rng, rng.choice(kinds), rng.randint(0, 1))
    if name == "count":
        argument = rng.choice(["*", argument, f"DISTINCT {argument}"])
    condition = f" FILTER (WHERE {expression(rng, 'bool', 1)})" if rng.random() < 0.1 else ""
    return f"{name}({argument}){condition}"


@pytest.mark.parametrize("seed", SEEDS)
def test_summaries(engines, seed):
    table, oracle = engines
    rng = random.Random(seed)
    for _ in range(25):
        kinds = rng.choices(["int", "decimal", "text", "time", "bool"], k=rng.randint(0, 3))
        keys = [
            f"{expression(rng, kind, rng.randint(0, 1))} AS k{i}" for i, kind in enumerate(kinds)
        ]
        aggregates = [f"{some_aggregate(rng)} AS a{i}" for i in range(rng.randint(1, 3))]
        where = rng.choice(["TRUE", "id >= 150", "id < 0", expression(rng, "bool", 1)])
        query = (
            f"SELECT {', '.join(keys + aggregates)} FROM t WHERE {where} GROUP BY ALL ORDER BY ALL"
        )
        result = table.scan(where=ours(where)).summarize(map(ours, aggregates), map(ours, keys))
        assert_same(result.to_arrow(), oracle(duckdbs(query)), ours(query))
