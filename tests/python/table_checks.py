"""Holds every kind of query on a table to its full read."""

import pickle

import pyarrow as pa

import lakesift
from oracle import assert_rows, assert_same, columns_of, sorted_rows, values_of
from random_filters import RandomFilter, spelt, types_of


def values(source, column="id", **options):
    return lakesift.scan(source, [column], **options).to_arrow()[column].to_pylist()


def assert_same_rows(got, expected, context=""):
    """The same names, types and values, in any order of the rows."""
    got.validate(full=True)
    assert got.column_names == expected.column_names, context
    assert list(map(type_text, got.schema.types)) == list(map(type_text, expected.schema.types))
    rows = [
        sorted(map(repr, zip(*map(values_of, table.columns), strict=True)))
        for table in (got, expected)
    ]
    assert rows[0] == rows[1], context


def type_text(kind):
    """Without what readers choose freely: layouts, and the names and nullability of items."""
    kind = getattr(kind, "storage_type", kind)
    if pa.types.is_struct(kind):
        return {field.name: type_text(field.type) for field in kind}
    if pa.types.is_map(kind):
        return type_text(kind.key_type), type_text(kind.item_type)
    if pa.types.is_nested(kind):
        return [type_text(kind.value_type)]
    return str(kind).removeprefix("large_").removesuffix("_view")


def check_summaries(rng, table, whole):
    """What metadata answers is what the rows do, which as an Arrow table have none."""
    flat = [
        ".".join(f'"{part}"' for part in name.split("."))
        for name, kind in types_of(whole.schema).items()
        if not pa.types.is_nested(kind)
    ]
    for name in rng.sample(flat, min(len(flat), 12)):
        for aggregate in ("count(*)", f"count({name})", f"min({name})", f"max({name})"):
            by = rng.choice([None, None, rng.choice(flat) + " AS k"])
            got, expected = (
                source.scan().summarize(f"{aggregate} AS a", by).to_arrow()
                for source in (table, lakesift.open(whole))
            )
            assert_same(got, expected, f"{aggregate} by {by}")


def check_queries(rng, table, filters=8, reopen=None, least_memory="300KB"):
    """With `reopen`, some queries are a table's first, which lists only what they need."""

    def some_table():
        return reopen() if reopen and rng.random() < 0.6 else table

    whole = table.scan().to_arrow()
    full, count = columns_of(whole), len(whole)
    flat = [field.name for field in whole.schema if not pa.types.is_nested(field.type)]
    assert table.scan().count() == count
    if (size := table.statistics()).exact:
        assert size.rows == count
    for _ in range(filters):
        where = RandomFilter(rng, whole.schema, full)
        rows, context = where.rows(count), f"{where.sql} {where.params}"
        columns = rng.sample(list(full), rng.randint(1, len(full)))
        options = {
            "params": where.params,
            "threads": rng.choice([1, 4]),
            "pruning": rng.choice([True, True, False]),
            "batch_rows": rng.choice([None, 7]),
            # The least gives pieces of a few rows, and so many rounds.
            "memory_limit": rng.choice([None, "4MB", least_memory]),
        }
        scan = some_table().scan(columns, where.sql, **options)
        assert_rows(result := scan.to_arrow(), full, rows, context)
        assert scan.count() == len(rows), context
        parts = [
            s.read().to_arrow()
            for s in pickle.loads(pickle.dumps(scan.splits(rng.choice([1, 10**9]))))
        ]
        assert_same(pa.concat_tables([result.schema.empty_table(), *parts]), result, context)
        if flat:
            key = (rng.choice(flat), rng.random() < 0.5, rng.random() < 0.3)
            order = f"{spelt(key[0])} {'DESC' * key[1]} {'NULLS FIRST' * key[2]}"
            top = some_table().scan(columns, where.sql, order, 4, params=where.params)
            assert_rows(top.to_arrow(), full, sorted_rows(full, rows, [key])[:4], context)
            top = some_table().scan(columns, None, order, 3)
            assert_rows(top.to_arrow(), full, sorted_rows(full, range(count), [key])[:3], order)
    check_summaries(rng, some_table(), whole)
    if count:
        positions = [count - 1, *rng.choices(range(count), k=8)]
        assert_rows(some_table().take(positions), full, positions)
