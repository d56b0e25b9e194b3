"""`datalake.iceberg.type=rest`, against Iceberg's own server. pyiceberg asks that server, and nothing of Weir."""

import uuid

import pytest
from fluss import FlussError

from tests.lake.rest_catalogs import Front, call, java_catalog, make_certificate, refusal
from tests.support.harness import BIGINT, ID_NAME, Database
from tests.support.lake import Lake
from tests.support.raw import named, wait_until

pytestmark = pytest.mark.parametrize("lake_format", ["iceberg"])


class CataloguedLake(Lake):
    catalog_url = None

    def metadata(self, table):
        database, name = self.path(table)
        return call(f"{self.catalog_url}/v1/namespaces/{database}/tables/{name}")[1]["metadata"]


@pytest.fixture(scope="module")
def catalog_url(tmp_path_factory):
    with java_catalog(tmp_path_factory.mktemp("catalog")) as url:
        yield url


@pytest.fixture
def front(catalog_url):
    with Front(catalog_url) as front:
        yield front


@pytest.fixture
def start_with(start_lake, catalog_url):
    """Starts a server with these settings, and gives it a database that the catalog does not know."""

    async def start(settings, **options):
        started = await start_lake(settings, **options)
        lake = CataloguedLake(started.reader, started.server, Database(started.db.connection, f"d{uuid.uuid4().hex}"))
        lake.catalog_url = catalog_url
        await lake.db.admin.create_database(lake.db.name)
        return lake

    return start


@pytest.mark.parametrize("key", [None, ["id", "name"]], ids=["log", "keyed"])
async def test_a_table_is_created_changed_compacted_and_expired_through_the_catalog(start_with, catalog_url, key):
    lake = await start_with({"datalake.iceberg.type": "rest", "datalake.iceberg.uri": catalog_url})
    upkeep = {"datalake.auto-compaction": "true", "datalake.auto-expire-snapshot": "true"}
    table = await lake.create(ID_NAME, key, options=upkeep, partition_keys=["name"], bucket_count=2)
    for name in "ab":
        await table.create_partition(name=name)
    retention = ("iceberg.history.expire.max-snapshot-age-ms=1", "iceberg.history.expire.min-snapshots-to-keep=1")
    lake.admin("alter-table", table, *(f"--set={option}" for option in retention))
    assert lake.rows(table) == []
    for round in range(12):
        await table.write((round % 5, "a"), (round, "b"))
        lake.await_quiet(table)
    lake.admin("add-column", table, "tags ARRAY<STRING>")
    await (table := await lake.open()).write((0, "a", ["x"]))

    assert len(await lake.check(table)) == (17 if key else 25)
    wait_until(lambda: len(lake.metadata(table)["snapshots"]) < 12, "snapshots to expire")
    lake.server.restart()
    await lake.reconnect()
    await (table := await lake.open()).write((1, "b", None))
    assert len(await lake.check(table)) == (17 if key else 26)
    _, passed_on = call(f"http://{lake.server.http_address}/iceberg/v1/namespaces/{lake.db.name}/tables/t")
    assert passed_on["metadata"]["table-uuid"] == lake.metadata(table)["table-uuid"]
    await lake.close()


async def test_a_dropped_table_is_renamed_when_its_name_is_used_again(start_with, front):
    lake = await start_with(front.settings(token="hush-token"))
    old = await lake.create()
    await old.append(*named(range(3)))
    lake.await_quiet(old)
    await lake.db.admin.drop_table(old.path)

    new = await lake.create({"id": BIGINT})
    await new.append((7,))
    assert await lake.check(new) == [(7,)]
    assert lake.rows(f"t_dropped_{old.info.table_id}") == named(range(3))


async def test_each_row_is_in_the_lake_once_however_a_commit_is_answered(start_with, front):
    held = []
    faults = {
        "a conflict": lambda _: refusal(409, "conflict"),
        "a failure before it": lambda _: refusal(503, "busy"),
        "a failure after it": lambda forward: forward() and refusal(500, "lost"),
        "no answer after it": lambda forward: forward() and None,
        "nonsense after it": lambda forward: forward() and (200, ["nonsense"]),
        "a timeout while it is on its way": lambda forward: held.append(forward) or refusal(504, "slow"),
    }
    lake = await start_with(front.settings(token="hush-token"))
    table = await lake.create()
    lake.await_quiet(table)
    for number, (name, fault) in enumerate(faults.items()):
        front.faults.append(fault)
        await table.append(*named([number]))
        assert await lake.check(table) == named(range(number + 1)), name
        assert not front.faults

    assert held[0]()[0] == 409
    assert await lake.check(table) == named(range(len(faults)))


async def test_a_credential_buys_a_token_over_https_and_another_when_that_is_refused(start_with, catalog_url, tmp_path):
    certificate = make_certificate(tmp_path)
    with Front(catalog_url, certificate) as front:
        settings = front.settings(credential=f"{front.CLIENT_ID}:{front.CLIENT_SECRET}")
        with pytest.raises(FlussError, match="verification failed"):
            await (await start_with(settings)).create()

        lake = await start_with(settings, launcher=["env", f"SSL_CERT_FILE={certificate[0]}"])
        table = await lake.create()
        lake.await_quiet(table)
        assert front.grants == 1
        front.tokens.clear()
        await table.append(*named(range(3)))
        assert await lake.check(table) == named(range(3))
        assert front.grants == 2
        assert "hush" not in lake.server.log() + str(table.info.get_properties())


@pytest.mark.parametrize(
    ("sign_in", "reason"),
    [({"token": "hush"}, "401: the token is not known"), ({"credential": "hush"}, "invalid_client")],
)
async def test_a_table_is_refused_with_the_catalogs_reason(start_with, front, sign_in, reason):
    lake = await start_with(front.settings(**sign_in))
    with pytest.raises(FlussError, match=reason) as refused:
        await lake.create()
    assert "hush" not in str(refused.value)
    assert await lake.db.admin.list_tables(lake.db.name) == []
