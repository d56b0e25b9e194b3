"""A test that takes `lake` or `start_lake` runs once for each format, unless it parametrizes `lake_format` itself."""

import functools
from contextlib import ExitStack

import pytest

from tests.support.harness import Database, open_connection
from tests.support.lake import WAREHOUSE_SETTINGS, Lake, lance_settings
from tests.support.places import azure, azurite, folder, minio, place, s3  # noqa: F401
from tools.lake_readers import FORMATS, LakeReader
from tools.weir_server import WeirServer


@pytest.fixture(scope="session")
def reader_of():
    """Gives a format's reader, which is started once."""
    with ExitStack() as readers:
        yield functools.cache(lambda format: readers.enter_context(LakeReader(format)))


@pytest.fixture(scope="session")
def shared_weir(tmp_path_factory):
    """One node, with its warehouses where they are by default. `address`, `db` and `raw` lead to it."""
    with WeirServer(tmp_path_factory.mktemp("weir"), lance_settings()) as server:
        yield server


@pytest.fixture(params=FORMATS)
def lake_format(request):
    return request.param


@pytest.fixture
def lake(reader_of, lake_format, shared_weir, db):
    """A database of the test's own on the shared server."""
    return Lake(reader_of(lake_format), shared_weir, db)


@pytest.fixture
async def start_lake(reader_of, lake_format, start_weir):
    """Awaited, it starts a server of the test's own, or with `start=start_cluster` a cluster.

    With a `place`, the warehouse and remote storage are there. `options` go to `start`.
    """
    lakes = []

    async def start_one(settings=None, place=None, start=start_weir, **options):  # noqa: F811
        given = lance_settings() if lake_format == "lance" else {}
        if place:
            given |= place.access | {"remote.data.dir": f"{place.uri}/remote"}
            given |= {WAREHOUSE_SETTINGS[lake_format]: f"{place.uri}/{lake_format}"}
        server = start(given | (settings or {}), **options)
        connection = await open_connection(getattr(server, "bootstrap", server.address))
        lakes.append(Lake(reader_of(lake_format), server, Database(connection, "fluss"), place))
        return lakes[-1]

    yield start_one
    for one in lakes:
        await one.close()
