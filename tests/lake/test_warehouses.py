"""Warehouses on S3 and Azure, and what clients are told of them."""

from dataclasses import replace

import pytest

from tests.support.harness import BIGINT
from tests.support.lake import WAREHOUSE_SETTINGS
from tests.support.raw import named
from tools.lake_readers import FORMATS


@pytest.mark.parametrize("store", ["s3", "azure"])
async def test_a_table_is_tiered_altered_and_replaced_in_an_object_store(request, start_lake, store):
    # Azure's SDK in pyarrow cannot read a chunked answer that ends just past its buffer of 4,096 bytes. With the
    # place's own name, that is the size of a listing of Lance's transactions.
    place = request.getfixturevalue(store)
    lake = await start_lake(place=replace(place, root=f"{place.root}/warehouses", uri=f"{place.uri}/warehouses"))
    key = ["id", "name"] if lake.holds_keys else None
    table = await lake.create(key=key, partition_keys=["name"], bucket_count=2)
    assert lake.rows(table) == []
    await table.create_partition(name="a")
    await table.write(*((id, "a") for id in range(10)))
    lake.await_quiet(table)
    lake.admin("add-column", table, "size BIGINT")
    lake.server.restart()
    await lake.reconnect()
    await (table := await lake.open()).write((1, "a", 1), (10, "a", 10))
    rows = await lake.check(table)
    assert len(rows) == (11 if key else 12)

    await lake.db.admin.drop_table(table.path)
    await (new := await lake.create({"number": BIGINT})).append((7,))
    assert await lake.check(new) == [(7,)]
    assert lake.rows(f"t_dropped_{table.info.table_id}", catalog=False) == rows
    assert not (lake.server.data_dir / "lake" / lake.format).exists()


CREDENTIALS = {
    "paimon": ("s3.access-key", "s3.secret-key", "s3.endpoint", "s3.region"),
    "iceberg": ("s3.access-key-id", "s3.secret-access-key", "s3.endpoint", "client.region"),
    "lance": ("access_key_id", "secret_access_key", "endpoint", "region"),
    "hudi": ("fs.s3a.access.key", "fs.s3a.secret.key", "fs.s3a.endpoint", "fs.s3a.endpoint.region"),
}


@pytest.mark.parametrize("lake_format", FORMATS)
async def test_a_format_can_have_its_own_credentials_and_no_secret_is_ever_shown(start_lake, s3, lake_format):
    values = [s3.access[f"s3.{name}"] for name in ("access-key", "secret-key", "endpoint", "region")]
    own = dict(zip(CREDENTIALS[lake_format], values, strict=True))
    own |= {name: f"hidden-{name}" for name in ("token", "credential", "jdbc.password")}
    settings = {f"datalake.{lake_format}.{name}": value for name, value in own.items()}
    lake = await start_lake(settings | {WAREHOUSE_SETTINGS[lake_format]: f"{s3.uri}/{lake_format}"})
    lake.place = s3
    table = await lake.create()
    await table.append(*named(range(3)))
    assert await lake.check(table) == named(range(3))

    properties = (await lake.db.admin.get_table_info(table.path)).get_properties()
    assert properties[f"table.{WAREHOUSE_SETTINGS[lake_format]}"] == lake.warehouse
    assert properties[f"table.datalake.{lake_format}.{CREDENTIALS[lake_format][2]}"] == s3.access["s3.endpoint"]
    shown = {
        "GetTableInfo": str(properties),
        "the metadata": str(table.info.get_properties() | table.info.get_custom_properties()),
        "the settings": lake.commands().run("admin", "settings").stdout,
        "the log": lake.server.log(),
    }
    shown |= {path: s3.read(f"{s3.root}/{path}").decode(errors="replace") for path in s3.sizes(s3.uri)}
    for where, text in shown.items():
        assert not [secret for secret in (*values[:2], "hidden-") if secret in text], where
