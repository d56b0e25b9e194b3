"""The read-only Iceberg REST catalog on a node's HTTP port."""

import json
from pathlib import Path

import pytest

from tests.lake.rest_catalogs import call
from tests.support.harness import ID_NAME
from tests.support.raw import named
from tools.lake_readers import ReaderError, TablePlace

pytestmark = pytest.mark.parametrize("lake_format", ["iceberg"])


def browse(table, database):
    catalog = table.catalog
    return {
        "is listed": (database,) in catalog.list_namespaces(),
        "inner": catalog.list_namespaces(database),
        "properties": catalog.load_namespace_properties(database),
        "tables": [name for _, name in catalog.list_tables(database)],
        "exist": [catalog.table_exists((database, name)) for name in ("t", "plain", "paimon", "dropped")],
        "namespaces exist": [catalog.namespace_exists(name) for name in (database, "none")],
    }


async def test_pyiceberg_sees_the_tables_that_are_tiered_to_iceberg_and_no_others(lake):
    table = await lake.create()
    await lake.create(name="renamed", options={"datalake.table-name": "in_the_lake"})
    await lake.create(name="paimon", options={"datalake.format": "paimon"})
    await lake.db.create(ID_NAME, name="plain")
    await lake.db.admin.drop_table((await lake.create(name="dropped")).path)

    assert lake.inspect(table, browse, lake.db.name) == {
        "is listed": True,
        "inner": [],
        "properties": {},
        "tables": ["in_the_lake", "t"],
        "exist": [True, False, False, False],
        "namespaces exist": [True, False],
    }
    assert lake.rows("in_the_lake") == []
    with pytest.raises(ReaderError, match="NoSuchTableError"):
        lake.rows("dropped")


async def test_a_write_is_refused_and_says_where_to_write(lake):
    def set_a_property(table):
        table.transaction().set_properties(colour="red").commit_transaction()

    table = await lake.create()
    await table.append(*named(range(3)))
    with pytest.raises(ReaderError, match=r"does not support endpoint|read-only"):
        lake.inspect(table, set_a_property)

    tables = f"{lake.catalog_url}/v1/namespaces/{lake.db.name}/tables"
    for method, url in [("POST", tables), ("POST", f"{tables}/t"), ("DELETE", f"{tables}/t")]:
        status, body = call(url, method, {})
        assert (status, body["error"]["code"], body["error"]["type"]) == (403, 403, "ForbiddenException")
        assert "through a Fluss client" in body["error"]["message"]
    assert call(f"{tables}/t/metrics", "POST", {"report-type": "scan-report"}) == (204, None)
    assert await lake.check(table) == named(range(3))


async def test_what_is_not_there_is_named_in_the_specifications_form(lake):
    await lake.create()
    missing = {
        "namespaces/none": "NoSuchNamespaceException",
        "namespaces/none/tables": "NoSuchNamespaceException",
        "namespaces?parent=none": "NoSuchNamespaceException",
        f"namespaces/{lake.db.name}/tables/%FF": "NoSuchTableException",
        f"namespaces/{lake.db.name}/tables/..%2F{lake.db.name}%2Ft": "NoSuchTableException",
        "views": "NotFoundException",
    }
    for path, kind in missing.items():
        status, body = call(f"{lake.catalog_url}/v1/{path}")
        assert (status, body["error"]["type"]) == (404, kind), path


async def test_a_warehouse_that_has_gone_is_unavailable_and_not_empty(start_lake):
    lake = await start_lake()
    lake.await_quiet(await lake.create())
    url = f"{lake.catalog_url}/v1/namespaces/fluss/tables/t"
    away = Path(lake.warehouse).rename(f"{lake.warehouse}-away")
    status, body = call(url)
    assert status == 503 and f"{lake.warehouse} has gone" in body["error"]["message"]
    away.rename(lake.warehouse)
    assert call(url)[0] == 200


async def test_a_client_is_told_where_s3_is_and_needs_only_its_own_keys(start_lake, s3):
    lake = await start_lake(place=s3)
    table = await lake.create()
    await table.append(*named(range(3)))
    lake.await_quiet(table)

    keys = {name: s3.access[name] for name in ("s3.access-key", "s3.secret-key")}
    _, loaded = call(f"{lake.catalog_url}/v1/namespaces/fluss/tables/t")
    # Without this, the reader would turn to Amazon.
    assert loaded["config"]["s3.endpoint"] == s3.access["s3.endpoint"]
    assert not [key for key in keys.values() if key in json.dumps([loaded, call(f"{lake.catalog_url}/v1/config")])]
    found = lake.reader.read(TablePlace(lake.folder(table), "fluss", "t", keys, lake.catalog_url))
    assert sorted(found["id"].to_pylist()) == [0, 1, 2]
