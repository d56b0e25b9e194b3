"""A server whose logs are soon tiered, and its API."""

import itertools

import pytest

pytest.register_assert_rewrite("tests.console.client")

from tests.console.client import Api  # noqa: E402
from tools.weir_server import WeirServer  # noqa: E402

SOON_TIERED = {"log.segment.file-size": "16kb", "remote.log.task-interval-duration": "100ms"}
TABLE_NUMBERS = itertools.count()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with WeirServer(tmp_path_factory.mktemp("weir"), SOON_TIERED) as started:
        yield started


@pytest.fixture(scope="module")
def api(server):
    return Api(server)


@pytest.fixture
def create(api):
    """Makes a table from what follows its name in CREATE TABLE, and returns its path in the API."""

    def create_table(definition):
        name = f"t{next(TABLE_NUMBERS)}"
        api.sql(f"CREATE TABLE {name} {definition}")
        return f"/tables/fluss/{name}"

    return create_table
