"""Seeded random histories, written by deltalake and pyiceberg, against their full reads."""

import contextlib
import functools
import os
import random

import deltalake
import pyarrow as pa
import pytest
from pyiceberg import transforms, types
from pyiceberg.catalog.memory import InMemoryCatalog

import lakesift
from random_data import random_values
from table_checks import assert_same_rows, check_queries

SEEDS = range(int(os.environ.get("LAKESIFT_SEEDS", "150")) // 15)
COLUMNS = {
    "small": pa.int32(),
    "text": pa.string(),
    "real": pa.float32(),
    "money": pa.decimal128(9, 2),
    "vast": pa.decimal128(30, 4),
    "day": pa.date32(),
    "at": pa.timestamp("us", "UTC"),
    "flag": pa.bool_(),
    "place": pa.struct([("x", pa.int64()), ("name", pa.string())]),
    "items": pa.list_(pa.int32()),
}


class Rows:
    """Makes batches whose ids never repeat, unless it is asked to."""

    def __init__(self, rng):
        self.rng, self.next_id = rng, 0

    def make(self, schema, ids=None):
        if ids is None:
            ids = range(self.next_id, self.next_id + self.rng.choice([1, 4, 12]))
            self.next_id = ids.stop
        columns = [
            pa.array(ids, field.type) if field.name == "id" else self.column(field, len(ids))
            for field in schema
        ]
        return pa.table(columns, schema=schema)

    def column(self, field, count):
        if field.name == "group":
            return pa.array(self.rng.choices(["a", "b c", "d/é=%", None], k=count), field.type)
        return pa.array(random_values(self.rng, field, count), field.type)

    def some_ids(self):
        return self.rng.sample(range(self.next_id + 2), 3)

    def condition(self):
        first = self.rng.randrange(self.next_id)
        return f"id >= {first} AND id < {first + self.rng.choice([1, 5])}"


def random_schema(rng):
    names = rng.sample(list(COLUMNS), 5)
    return pa.schema(
        [("id", pa.int64()), ("group", pa.string()), *((n, COLUMNS[n]) for n in names)]
    )


def check_version(rng, path, version, expected):
    reopen = functools.partial(lakesift.open, path, snapshot=version)
    assert_same_rows(reopen().scan().to_arrow(), expected, f"version {version}")
    check_queries(rng, reopen(), 3, reopen, "4MB")


def read_delta(path, version):
    query = deltalake.QueryBuilder().register("t", deltalake.DeltaTable(path, version))
    return pa.table(query.execute("SELECT * FROM t").read_all())


@pytest.mark.parametrize("seed", SEEDS)
def test_delta(seed, tmp_path):
    rng = random.Random(seed)
    rows, schema = Rows(rng), random_schema(rng)
    typed = str(rng.random() < 0.5).lower()
    flat = [name for name in schema.names if name in ("group", "small", "day", "at", "flag")]
    write = functools.partial(deltalake.write_deltalake, tmp_path)
    write(
        rows.make(schema),
        partition_by=rng.sample(flat, rng.randint(0, min(len(flat), 2))),
        configuration={"delta.checkpoint.writeStatsAsStruct": typed},
    )
    steps = ["append", "append", "overwrite", "delete", "update", "merge", "evolve", "compact"]
    steps += ["checkpoint", "restore"]
    for step in rng.sample(steps, len(steps)):
        table = deltalake.DeltaTable(tmp_path)
        schema = pa.schema(table.schema().to_arrow())
        if step in ("append", "overwrite"):
            write(rows.make(schema), mode=step)
        elif step == "delete":
            table.delete(rows.condition())
        elif step == "update":
            table.update({"group": "'moved'"}, predicate=rows.condition())
        elif step == "merge":
            merge = table.merge(rows.make(schema, rows.some_ids()), "s.id = t.id", "s", "t")
            merge.when_matched_update_all().when_not_matched_insert_all().execute()
        elif step == "evolve":
            wider = schema.append(pa.field("added", pa.float64()))
            write(rows.make(wider), mode="append", schema_mode="merge")
        elif step == "compact":
            table.optimize.compact()
        elif step == "checkpoint":
            table.create_checkpoint()
        elif table.version() > 0:
            table.restore(table.version() - 1)

    history = deltalake.DeltaTable(tmp_path).history()
    ours = lakesift.open(tmp_path).history().to_pylist()
    assert [(c["snapshot"], c["operation"]) for c in ours] == [
        (c["version"], c["operation"]) for c in list(history)[::-1]
    ]
    for commit in ours:
        expected = read_delta(tmp_path, commit["snapshot"])
        check_version(rng, tmp_path, commit["snapshot"], expected)
        assert lakesift.scan(tmp_path, as_of=commit["time"]).count() == len(expected)


TRANSFORMS = {
    "id": [transforms.BucketTransform(3), transforms.TruncateTransform(7)],
    "group": [transforms.IdentityTransform(), transforms.TruncateTransform(1)],
    "text": [transforms.BucketTransform(4), transforms.TruncateTransform(2)],
    "small": [transforms.BucketTransform(2), transforms.IdentityTransform()],
    "money": [transforms.BucketTransform(5), transforms.IdentityTransform()],
    "vast": [transforms.BucketTransform(5)],
    "day": [transforms.YearTransform(), transforms.MonthTransform(), transforms.BucketTransform(3)],
    "at": [transforms.DayTransform(), transforms.HourTransform(), transforms.BucketTransform(3)],
    "flag": [transforms.IdentityTransform()],
}


def evolve_spec(rng, table):
    used = {table.schema().find_column_name(field.source_id) for field in table.spec().fields}
    free = [name for name in table.schema().column_names if name in TRANSFORMS.keys() - used]
    with table.update_spec() as update:
        if table.spec().fields and rng.random() < 0.5:
            update.remove_field(table.spec().fields[0].name)
        if free:
            name = rng.choice(free)
            update.add_field(name, rng.choice(TRANSFORMS[name]), f"by_{len(table.specs())}")


def evolve_schema(rng, table):
    used = {field.source_id for spec in table.specs().values() for field in spec.fields}
    free = [field for field in table.schema().fields[2:] if field.field_id not in used]
    wider = {
        "small": types.LongType(),
        "real": types.DoubleType(),
        "money": types.DecimalType(20, 2),
    }
    with table.update_schema() as update:
        update.add_column(f"added_{len(table.schemas())}", types.StringType())
        for field in rng.sample(free, min(len(free), 2)):
            if field.name in wider:
                update.update_column(field.name, wider[field.name])
            elif field.field_type.is_struct:
                update.add_column((field.name, f"more_{len(table.schemas())}"), types.DateType())
            elif rng.random() < 0.5:
                update.rename_column(field.name, f"was_{field.name}")
            else:
                update.delete_column(field.name)


@pytest.mark.filterwarnings("ignore:Delete operation did not match")
@pytest.mark.parametrize("seed", SEEDS)
def test_iceberg(seed, tmp_path):
    rng = random.Random(seed)
    rows = Rows(rng)
    with contextlib.closing(InMemoryCatalog("test", warehouse=str(tmp_path))) as catalog:
        catalog.create_namespace("db")
        properties = {"format-version": rng.choice("122"), "commit.manifest-merge.enabled": "true"}
        properties["commit.manifest.min-count-to-merge"] = rng.choice(["2", "100"])
        table = catalog.create_table("db.t", random_schema(rng), properties=properties)
        steps = ["append", "append", "overwrite", "delete", "merge", "compact"]
        steps += ["schema", "schema", "spec"]
        for step in ["spec", "append", *rng.sample(steps, len(steps)), "append"]:
            schema = table.schema().as_arrow()
            if step == "append":
                table.append(rows.make(schema))
            elif step == "overwrite":
                table.overwrite(rows.make(schema), rows.condition())
            elif step == "delete":
                table.delete(rows.condition())
            elif step == "merge":
                ids = rows.some_ids()
                table.overwrite(rows.make(schema, ids), f"id IN {tuple(ids)}")
            elif step == "compact":
                table.overwrite(table.scan().to_arrow())
            else:
                (evolve_schema if step == "schema" else evolve_spec)(rng, table)

    path = tmp_path / "db" / "t"
    history = lakesift.open(path).history()
    assert history["snapshot"].to_pylist() == [one.snapshot_id for one in table.snapshots()]
    for version in [*history["snapshot"].to_pylist(), None]:
        check_version(rng, path, version, table.scan(snapshot_id=version).to_arrow())
