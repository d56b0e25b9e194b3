from contextlib import ExitStack

import pytest

from tests.support.commands import Commands
from tests.support.sql import Sql


@pytest.fixture
def sql(shared_weir, db):
    """Through Flight SQL, in the database that `db` reaches through pyfluss."""
    with Sql(shared_weir, db.name) as session:
        yield session


@pytest.fixture
def start_sql(start_weir):
    """On a server of the test's own."""
    with ExitStack() as sessions:
        yield lambda settings=None: sessions.enter_context(Sql(start_weir(settings)))


@pytest.fixture
def weir(address, db, tmp_path):
    return Commands(address, tmp_path, db.name)


@pytest.fixture
def key(keyed):
    """What follows the columns of a table that has an `id`."""
    return ", PRIMARY KEY (id) NOT ENFORCED" if keyed else ""
