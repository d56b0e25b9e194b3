"""Authorisation as the stock clients meet it: Fluss's, Flink, the drivers for Flight SQL, pyiceberg and Spark."""

import json
import os
import subprocess
import sys
from pathlib import Path

import adbc_driver_manager
import fluss
import pytest
from pyarrow import flight

from tests.java.junit import CompiledTests, sources_of
from tests.security.guarded import SETTINGS, SHOP, Doors, acl, basic, password_of, table
from tests.spark.test_iceberg import RUNTIME
from tests.sql.test_flight import JDBC_DRIVER
from tests.support.harness import DEADLINE_S, Table, open_connection
from tools import flink, maven
from tools.lake_readers import reader_python
from tools.object_stores import OFFLINE
from tools.project import ROOT

HERE = Path(__file__).parent
EVENTS, STOCK = table("events"), table("stock")
ALTER_CONFIGS = 1046

pytestmark = pytest.mark.timeout(600)


@pytest.mark.parametrize("version", ["1.0.0", pytest.param("0.9.1-incubating", marks=pytest.mark.long)])
def test_the_java_client(shop, tmp_path, version):
    jars = [maven.jar(f"org.apache.fluss:fluss-client:{version}"), maven.jar("org.slf4j:slf4j-nop:1.7.36")]
    tests = CompiledTests([*sources_of(["support"]), HERE / "AclTest.java"], jars, tmp_path)
    tests.run("--select-class=AclTest", properties={"weir.address": shop.server.address})


def test_flinks_procedures(shop, tmp_path):
    jars = [*flink.flink_jars("2.2.0"), maven.jar("org.apache.flink:flink-test-utils:2.2.0")]
    support = [*sources_of(["support"]), *(ROOT / "tests/flink/weir/flink/support").glob("*.java")]
    tests = CompiledTests([*support, HERE / "AclProcedureTest.java"], jars, tmp_path)
    properties = {"weir.address": shop.server.address, "org.slf4j.simpleLogger.logFile": tmp_path / "flink.log"}
    tests.run("--select-class=AclProcedureTest", properties=properties)


async def test_pyfluss_reads_and_writes_with_grants_on_one_table(shop):

    shop.grant(acl("ada", "READ", STOCK))
    sign_in = {
        "security.protocol": "sasl",
        "security.sasl.username": "ada",
        "security.sasl.password": password_of("ada"),
    }
    connection = await open_connection(shop.server.address, sign_in)
    stock = await Table.open(connection, fluss.TablePath("shop", "stock"))
    assert (await stock.records())[0].row == (1, "row 1")
    with pytest.raises(fluss.FlussError, match="no WRITE permission"):
        await stock.upsert((2, "nut"))
    await connection.close()  # A denial ends its writer.
    shop.grant(acl("ada", "WRITE", STOCK))
    connection = await open_connection(shop.server.address, sign_in)
    await (await Table.open(connection, fluss.TablePath("shop", "stock"))).upsert((2, "nut"))
    assert shop.sql("ada", "SELECT name FROM shop.stock WHERE id = 2") == [("nut",)]
    await connection.close()


def test_the_jdbc_driver(shop, tmp_path):
    shop.grant(acl("ada", "READ", STOCK))
    tests = CompiledTests([HERE / "JdbcSignInTest.java"], [maven.jar(JDBC_DRIVER)], tmp_path)
    url = f"jdbc:arrow-flight-sql://{shop.server.flight_address}?useEncryption=false"
    tests.run("--select-class=JdbcSignInTest", properties={"weir.url": url})


@pytest.mark.parametrize(("user", "password"), [(None, None), ("ada", "wrong"), ("nobody", "wrong")])
def test_the_adbc_driver_is_told_to_sign_in(shop, user, password):
    with (
        pytest.raises(adbc_driver_manager.Error, match="(?i)unauthenticated"),
        shop.adbc(user, password) as connection,
        connection.cursor() as cursor,
    ):
        cursor.execute("SELECT 1")


def test_a_token_works_on_both_ports_until_its_password_changes(start_weir):
    doors = Doors(start_weir(SETTINGS))
    with flight.connect(f"grpc://{doors.server.flight_address}") as client:
        _, bearer = client.authenticate_basic_token("ada", password_of("ada"))
    assert doors.http(bearer.decode(), "GET", "/iceberg/v1/config").status == 200
    users = f"root:{password_of('root')},ada:new"
    doors.call("root", ALTER_CONFIGS, {1: {1: "security.sasl.plain.credentials", 2: users, 3: 0}})
    assert doors.http(bearer.decode(), "GET", "/iceberg/v1/config").status == 401
    assert doors.http(basic("ada", "new"), "GET", "/iceberg/v1/config").status == 200


READ_WITH_PYICEBERG = """
import json, sys
from pyiceberg.catalog.rest import RestCatalog
outcomes = []
for settings in json.loads(sys.argv[2]):
    try:
        table = RestCatalog("weir", uri=sys.argv[1], **settings).load_table("shop.events")
        outcomes.append(table.scan().to_arrow()["name"].to_pylist())
    except Exception as error:
        outcomes.append(type(error).__name__)
print(json.dumps(outcomes))
"""
READ_WITH_SPARK = """
import json, sys
from pathlib import Path
from tools.spark import spark_session
settings, outcomes = {}, []
catalogs = json.loads(sys.argv[2])
for number, own in enumerate(catalogs):
    settings[f"spark.sql.catalog.c{number}"] = "org.apache.iceberg.spark.SparkCatalog"
    for name, value in (own | {"type": "rest", "uri": sys.argv[1]}).items():
        settings[f"spark.sql.catalog.c{number}.{name}"] = value
with spark_session(Path(sys.argv[3]), Path(sys.argv[4]), settings) as spark:
    for number in range(len(catalogs)):
        try:
            outcomes.append([row.name for row in spark.sql(f"SELECT name FROM c{number}.shop.events").collect()])
        except Exception as error:
            outcomes.append(next(word for word in ("NotAuthorized", "Forbidden", str(error)) if word in str(error)))
print(json.dumps(outcomes))
"""


def read_with(shop, python, script, catalogs, *arguments):
    """What reading shop.events gives through each catalog: its names, or the kind of failure."""
    shop.divide([("READ", EVENTS)])
    line = [python, "-c", script, f"http://{shop.server.http_address}/iceberg", json.dumps(catalogs), *arguments]
    done = subprocess.run(
        line, stdout=subprocess.PIPE, cwd=ROOT, env=os.environ | OFFLINE, check=True, timeout=10 * DEADLINE_S
    )
    return json.loads(done.stdout.splitlines()[-1])


def credential(user):
    return {"credential": f"{user}:{password_of(user)}"}


def test_pyiceberg_signs_in_by_basic_or_oauth(shop):
    by_basic = {"auth": {"type": "basic", "basic": {"username": "ada", "password": password_of("ada")}}}
    catalogs = [by_basic, credential("ada"), credential("bob"), {"credential": "ada:wrong"}, {}]
    outcomes = read_with(shop, reader_python("iceberg"), READ_WITH_PYICEBERG, catalogs)
    assert outcomes == [["row 1"], ["row 1"], "ForbiddenError", "OAuthError", "UnauthorizedError"]


@pytest.mark.long
def test_spark_signs_in_by_basic_or_oauth(shop, tmp_path):
    by_basic = {
        "rest.auth.type": "basic",
        "rest.auth.basic.username": "ada",
        "rest.auth.basic.password": password_of("ada"),
    }
    catalogs = [by_basic, credential("ada"), credential("bob"), {}]
    outcomes = read_with(shop, sys.executable, READ_WITH_SPARK, catalogs, maven.jar(RUNTIME), tmp_path)
    assert outcomes == [["row 1"], ["row 1"], "Forbidden", "NotAuthorized"]


def test_an_import_signs_in_to_each_side_and_copies_what_its_user_may_read(shop, start_weir, tmp_path):
    shop.grant(acl("ada", "READ", STOCK), acl("ada", "DESCRIBE", SHOP))
    target = Doors(start_weir(SETTINGS))
    weir = target.commands("root", tmp_path)
    weir.environment["WEIR_FROM_PASSWORD"] = password_of("ada")
    copy = ("admin", "import", "--from", shop.server.address, "--from-user", "ada")
    weir.run(*copy, "shop.stock")
    assert target.sql("root", "FROM shop.stock WHERE id = 1") == [(1, "row 1")]
    assert "no READ permission on the table shop.daily" in weir.run(*copy, "shop.daily", status=1).stderr
