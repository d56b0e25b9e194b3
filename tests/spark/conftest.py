"""One Spark session for the suite. Each test has a database of its own, which is Spark's current one."""

import os
from pathlib import Path

import pytest

from tests.spark.sql import Spark
from tools.spark import spark_session
from tools.weir_server import WeirServer


def pytest_collection_modifyitems(items):
    """The first test's time limit must not cover the installation of Spark."""
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(pytest.mark.timeout(300, func_only=True))


@pytest.fixture(scope="session")
def shared_weir(tmp_path_factory):
    """It takes no snapshots: the connector reads differently once there is one, which test_tiered.py covers."""
    with WeirServer(tmp_path_factory.mktemp("weir"), {"kv.snapshot.interval": "0s"}) as server:
        yield server


@pytest.fixture(scope="session")
def spark_anywhere(tmp_path_factory):
    connector = os.environ.get("WEIR_SPARK_CONNECTOR")
    if not connector:
        pytest.fail("run `./dev test spark CONNECTOR_JAR`, or set WEIR_SPARK_CONNECTOR to the jar", pytrace=False)
    settings = {"spark.sql.extensions": "org.apache.fluss.spark.FlussSparkSessionExtensions"}
    with spark_session(Path(connector).resolve(), tmp_path_factory.mktemp("spark"), settings) as session:
        yield Spark(session)


@pytest.fixture
def spark(spark_anywhere, address, db):
    spark_anywhere.use(address, db.name)
    yield spark_anywhere
    spark_anywhere.stop_queries()
