"""Tables that pyiceberg and deltalake wrote to a real server."""

import functools
import json
import os
import pickle
import random
import shutil

import deltalake
import pyarrow as pa
import pyarrow.fs
import pytest
from pyiceberg.catalog.rest import RestCatalog

import lakesift
import seaweed
from catalog_gateway import CLIENT, CLIENT_SECRET, TOKEN, Gateway
from clusters import LOOPBACK, listening_addresses
from seaweed import KEY, SECRET
from table_checks import assert_same_rows, check_queries, values
from test_cli import run

BATCHES = [
    pa.table({"id": range(first, first + 6), "kind": ["a b", "c+d%", "e"] * 2}) for first in (0, 6)
]
SIGNED_IN = {"warehouse": "my lake", "credential": f"{CLIENT}:{CLIENT_SECRET}"}


@pytest.fixture(scope="module")
def weed(tmp_path_factory):
    if not shutil.which("weed"):
        (pytest.fail if "LAKESIFT_REQUIRE_SEAWEEDFS" in os.environ else pytest.skip)(
            "SeaweedFS is not installed"
        )
    with seaweed.running(tmp_path_factory.mktemp("seaweed")) as server:
        assert listening_addresses() <= LOOPBACK
        yield server


@pytest.fixture(scope="module")
def events(weed):
    keys = {
        "s3.endpoint": weed.s3,
        "s3.access-key-id": KEY,
        "s3.secret-access-key": SECRET,
        "s3.region": "us-east-1",
    }
    catalog = RestCatalog("test", uri=weed.catalog, **keys)
    for namespace in ("db", ("db", "inner")):
        catalog.create_namespace(namespace)
    catalog.create_table("db.inner.nested", BATCHES[0].schema).append(BATCHES[1])
    table = catalog.create_table("db.events", BATCHES[0].schema)
    table.update_spec().add_field("id", "bucket[3]").commit()
    for rows in BATCHES:
        table.append(rows)
    table.manage_snapshots().create_tag(table.snapshots()[0].snapshot_id, "first").commit()
    table.delete("id = 7")
    return table


@pytest.fixture
def storage(weed):
    return {"endpoint": weed.s3, "access_key_id": KEY, "secret_access_key": SECRET}


@pytest.fixture
def gateway(weed, events):
    with Gateway(weed) as server:
        yield server
        server.shutdown()


def test_a_table_by_its_name_and_by_its_folder(weed, events, storage):
    by_name = functools.partial(
        lakesift.open, "db.events", catalog=weed.catalog, storage_options=storage
    )
    assert_same_rows(by_name().scan().to_arrow(), events.scan().to_arrow())
    assert_same_rows(by_name(tag="first").scan().to_arrow(), BATCHES[0])
    assert by_name().history()["operation"].to_pylist() == ["append", "append", "overwrite"]
    for source in (events.location(), events.metadata_location):
        assert values(source, where="id > 5 AND id < 8", storage_options=storage) == [6]
    assert values("db.inner.nested", catalog=weed.catalog, storage_options=storage) == list(
        range(6, 12)
    )
    with pytest.raises(lakesift.NotFoundError, match=r"db\.absent in the catalog .*does not exist"):
        lakesift.open("db.absent", catalog=weed.catalog)
    with pytest.raises(lakesift.InvalidArgumentError, match="with its namespace"):
        lakesift.open("events", catalog=weed.catalog)


def test_a_delta_table_in_s3(weed, storage, monkeypatch):
    s3 = pyarrow.fs.S3FileSystem(
        access_key=KEY,
        secret_key=SECRET,
        region="us-east-1",
        endpoint_override=weed.s3,
        allow_bucket_creation=True,
    )
    s3.create_dir("lake")
    theirs = storage | {"region": "us-east-1", "allow_http": "true"}
    path = "s3://lake/db.sales"
    for rows in BATCHES:
        deltalake.write_deltalake(
            path, rows, mode="append", partition_by=["kind"], storage_options=theirs
        )
    deltalake.DeltaTable(path, storage_options=theirs).create_checkpoint()
    deltalake.DeltaTable(path, storage_options=theirs).delete("id = 7")
    for name, value in {
        "ENDPOINT_URL": weed.s3,
        "ACCESS_KEY_ID": KEY,
        "SECRET_ACCESS_KEY": SECRET,
    }.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    assert sorted(values(path)) == [i for i in range(12) if i != 7]
    history = lakesift.open(path).history().to_pylist()
    assert [commit["operation"] for commit in history] == ["WRITE", "WRITE", "DELETE"]
    assert [len(values(path, as_of=commit["time"])) for commit in history] == [6, 12, 11]
    reopen = functools.partial(lakesift.open, path)
    check_queries(random.Random(0), reopen(), 4, reopen, "16MB")


@pytest.mark.parametrize(
    "signing_in",
    [
        {"token": TOKEN},
        {"header.Authorization": f"Bearer {TOKEN}"},
        {"credential": f"{CLIENT}:{CLIENT_SECRET}"},
        {"client_id": CLIENT, "client_secret": CLIENT_SECRET, "oauth2-server-uri": "{root}/login"},
    ],
)
def test_signing_in_gives_the_keys_to_the_files(gateway, signing_in):
    options = {
        name: value.format(root=gateway.url.removesuffix("/api"))
        for name, value in signing_in.items()
    }
    assert values(
        "db.events",
        where="id = 8",
        catalog=gateway.url,
        catalog_options={"warehouse": "my lake", **options},
    ) == [8]
    assert gateway.loads == 1


@pytest.mark.parametrize(
    "first_keys", [{"s3.secret-access-key": "revoked"}, {"s3.session-token-expires-at-ms": "1000"}]
)
def test_keys_that_are_refused_or_have_expired_are_asked_for_again(gateway, first_keys):
    gateway.first_keys = first_keys
    assert values("db.events", where="id = 8", catalog=gateway.url, catalog_options=SIGNED_IN) == [
        8
    ]
    assert gateway.loads == 2


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({}, lakesift.StorageError, "HTTP 401.*check token or credential"),
        ({"token": "hunter2"}, lakesift.StorageError, "HTTP 401"),
        ({"credential": "app:hunter2"}, lakesift.StorageError, "signing in was refused"),
        ({"token": "hunter2\r\nHost: x"}, lakesift.InvalidArgumentError, "line break"),
        ({"password": "hunter2"}, lakesift.InvalidArgumentError, "no catalog option 'password'"),
        ({"token": TOKEN}, lakesift.NotFoundError, "no such warehouse"),
    ],
)
def test_refusals_name_the_catalog_and_no_secret(gateway, options, error, words):
    with pytest.raises(error, match=f"in the catalog {gateway.url}: .*{words}") as refusal:
        lakesift.open("db.events", catalog=gateway.url, catalog_options=options)
    assert "hunter2" not in str(refusal.value)


def test_ones_own_keys_serve_where_the_catalog_has_none(gateway, storage, monkeypatch):
    place = {"catalog": gateway.url, "catalog_options": SIGNED_IN, "where": "id = 8"}
    assert (values("db.events", storage_options=storage, **place), gateway.loads) == ([8], 0)
    gateway.vends = False
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", KEY)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
    assert values("db.events", **place) == [8]


def test_a_secret_does_not_follow_a_redirect(gateway, server):
    gateway.sign_in_redirect = f"{server.url}/login"
    with pytest.raises(lakesift.StorageError, match="refused to send credentials"):
        lakesift.open("db.events", catalog=gateway.url, catalog_options=SIGNED_IN)
    assert not server.requests


def test_a_split_holds_no_keys_and_asks_the_catalog_for_them(gateway, storage):
    [split] = lakesift.scan(
        "db.events", ["id"], "id = 8", catalog=gateway.url, catalog_options=SIGNED_IN
    ).splits(10**9)
    assert (split.read().count(), gateway.loads) == (1, 1)
    assert not any(secret in split.to_json() for secret in (KEY, SECRET, TOKEN, "s3cr"))
    copy = pickle.loads(pickle.dumps(split))
    assert (copy.read(storage).count(), gateway.loads) == (1, 1)
    assert (copy.read(catalog_options=SIGNED_IN).count(), gateway.loads) == (1, 2)
    with pytest.raises(lakesift.StorageError, match="catalog_options"):
        copy.read().count()


def test_sparks_executors_are_given_the_catalog_options(gateway):
    from test_spark import plan

    options = {"catalog": gateway.url, "catalog_options": json.dumps(SIGNED_IN), "where": "id = 8"}
    assert plan("db.events", [], **options) == ([], [8])


def test_the_command_line(gateway):
    flags = [
        "--catalog",
        gateway.url,
        "--catalog-option",
        "warehouse=my lake",
        "--catalog-option",
        f"token={TOKEN}",
    ]
    assert run("count", "db.events", *flags, "--tag", "first").stdout == "6\n"
    assert "bucket[3](id)" in run("inspect", "db.events", *flags).stdout
