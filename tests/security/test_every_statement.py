"""Every kind of SQL statement and system table, through the Fluss port and Flight SQL, as each kind of user."""

import re
import subprocess
from typing import NamedTuple

import adbc_driver_manager
import pytest

from tests.security.guarded import CLUSTER, SHOP, acl, new_name, table
from tests.support.harness import DEADLINE_S
from tools.project import ROOT

EVENTS, STOCK, DAILY = table("events"), table("stock"), table("daily")
NEW, NEW_DATABASE = table("{new}"), ("database", "{new}")
A_TABLE = "CREATE TABLE shop.{new} (id INT)"


class Row(NamedTuple):
    """Without the first of its `needs` it is refused, or with `shows` it gives rows that lack that text."""

    kind: str
    text: str
    needs: list
    shows: str | None = None
    given: str | None = None


def reads(text, resource):
    return Row("Query", text, [("READ", resource)])


def lists(text, resource=STOCK, kind="Query"):
    return Row(kind, text, [("DESCRIBE", resource)], shows=resource[1].removeprefix("shop."))


ROWS = [
    reads("FROM shop.events", EVENTS),
    reads("FROM shop.`events$lake`", EVENTS),
    reads("FROM shop.`events$live`", EVENTS),
    reads("SELECT count(*) FROM shop.events", EVENTS),
    reads("FROM shop.stock", STOCK),
    reads("FROM shop.stock WHERE id = 1", STOCK),
    reads("FROM shop.`stock$changelog`", STOCK),
    reads("FROM shop.`stock$binlog`", STOCK),
    reads("FROM query_table('shop.stock') LIMIT 1", STOCK),
    reads("EXPLAIN FROM shop.stock", STOCK),
    Row("Query", "SELECT (SELECT max(id) FROM shop.events) FROM shop.stock", [("READ", EVENTS), ("READ", STOCK)]),
    Row("Query", "INSERT INTO shop.stock VALUES (5, 'nut')", [("WRITE", STOCK)]),
    Row("Query", "INSERT INTO shop.daily VALUES (5, '{new}')", [("WRITE", DAILY)]),
    Row("Query", "INSERT INTO shop.stock FROM shop.events", [("READ", EVENTS), ("WRITE", STOCK)]),
    Row("Query", "UPDATE shop.stock SET name = 'bolt' WHERE id = 1", [("WRITE", STOCK), ("READ", STOCK)]),
    Row("Query", "DELETE FROM shop.stock WHERE name = 'nut'", [("READ", STOCK), ("WRITE", STOCK)]),
    lists("FROM sys.tables"),
    lists("FROM sys.buckets"),
    lists("FROM sys.offsets"),
    lists("FROM sys.tiering", EVENTS),
    Row("Query", "FROM sys.nodes", [("DESCRIBE", CLUSTER)]),
    lists("SELECT table_name FROM information_schema.columns"),
    lists("SELECT schema_name FROM duckdb_schemas()", SHOP),
    Row("CreateDatabase", "CREATE DATABASE {new}", [("CREATE", CLUSTER)]),
    Row("AlterDatabase", "ALTER DATABASE shop SET ('colour' = 'red')", [("ALTER", SHOP)]),
    Row("DropDatabase", "DROP DATABASE {new}", [("DROP", NEW_DATABASE)], given="CREATE DATABASE {new}"),
    Row("Use", "USE shop", [("DESCRIBE", STOCK)]),
    Row("CreateTable", A_TABLE, [("CREATE", SHOP)]),
    Row("CreateTable", "CREATE TABLE shop.{new} AS SELECT 1 AS id", [("WRITE", NEW), ("CREATE", SHOP)]),
    Row(
        "CreateTable", "CREATE TABLE shop.{new} AS FROM shop.stock", [("READ", STOCK), ("WRITE", NEW), ("CREATE", SHOP)]
    ),
    Row("AlterOptions", "ALTER TABLE shop.daily SET ('colour' = 'red')", [("ALTER", DAILY)]),
    Row("AddColumns", "ALTER TABLE shop.{new} ADD note STRING", [("ALTER", NEW)], given=A_TABLE),
    Row("ChangePartitions", "ALTER TABLE shop.daily ADD PARTITION (day = '{new}')", [("WRITE", DAILY)]),
    Row("DropTable", "DROP TABLE shop.{new}", [("DROP", NEW)], given=A_TABLE),
    lists("SHOW DATABASES", SHOP, "ShowDatabases"),
    lists("SHOW TABLES FROM shop", STOCK, "ShowTables"),
    Row("ShowCreateTable", "SHOW CREATE TABLE shop.stock", [("DESCRIBE", STOCK)]),
    Row("ShowPartitions", "SHOW PARTITIONS shop.daily", [("DESCRIBE", DAILY)]),
    Row("Describe", "DESCRIBE shop.stock", [("DESCRIBE", STOCK)]),
]
OPEN = {"ShowCurrentDatabase": "SHOW CURRENT DATABASE", "Ignored": "SET 'execution.runtime-mode' = 'batch'"}
DENIAL = re.compile(r"User:\w+ from 127\.0\.0\.1 has no [A-Z]+ permission on the ")


class DeniedError(Exception):
    pass


def through_the_shell(shop, user, text, folder):
    commands = shop.commands(user, folder)
    line = commands.line("sql", "-e", text, "--format", "csv")
    done = subprocess.run(line, env=commands.environment, capture_output=True, text=True, timeout=DEADLINE_S)
    if done.returncode == 1 and DENIAL.search(done.stderr):
        raise DeniedError
    assert done.returncode == 0, done.stderr
    return done.stdout


def through_flight(shop, user, text, _folder):
    try:
        return str(shop.sql(user, text))
    except adbc_driver_manager.Error as error:
        if error.status_code == adbc_driver_manager.AdbcStatusCode.UNAUTHORIZED and DENIAL.search(str(error)):
            raise DeniedError from error
        raise


def test_every_kind_of_statement_and_every_system_table_has_a_row(shop):
    (kinds,) = re.findall(
        r"using Statement = std::variant<(.*?)>;", (ROOT / "src/weir/sql/syntax/statements.h").read_text(), re.S
    )
    assert {row.kind for row in ROWS} | OPEN.keys() == set(re.findall(r"\w+", kinds))
    system_tables = {f"FROM sys.{name}" for (name,) in shop.sql("root", "SHOW TABLES FROM sys")}
    assert system_tables == {row.text for row in ROWS if row.text.startswith("FROM sys.")}


# Flight has no session for USE to change, and lets nobody in without a password.
CASES = [(through_the_shell, [None, "bob"], row) for row in ROWS]
CASES += [(through_flight, ["bob"], row) for row in ROWS if row.kind != "Use"]


@pytest.mark.parametrize(
    ("door", "strangers", "row"), CASES, ids=[f"{door.__name__}-{row.text}" for door, _, row in CASES]
)
def test_a_statement_needs_its_grants_and_no_more(shop, tmp_path, door, strangers, row):
    new = new_name()
    shop.divide([(operation, (kind, name.format(new=new))) for operation, (kind, name) in row.needs])
    if row.given:
        shop.sql("root", row.given.format(new=new))

    def run(user):
        return door(shop, user, row.text.format(new=new), tmp_path)

    for user in strangers:
        if row.shows:
            assert row.shows not in run(user)
        else:
            with pytest.raises(DeniedError):
                run(user)
    assert (row.shows or "") in run("ada")


def test_what_touches_no_table_needs_no_grant(shop, tmp_path):
    shop.sql("root", "CREATE DATABASE IF NOT EXISTS main")  # DuckDB looks for every function in a schema of that name.
    for text in OPEN.values():
        through_the_shell(shop, None, text, tmp_path)
    assert shop.sql("bob", "SELECT upper('a'), count(*) FROM range(3)") == [("A", 3)]


def test_no_suggestion_names_a_hidden_table(shop):
    def complaint():
        with pytest.raises(adbc_driver_manager.Error, match="does not exist") as failure:
            shop.sql("ada", "FROM shop.stocks")
        return str(failure.value).replace("stocks", "")

    assert "stock" not in complaint()
    shop.grant(acl("ada", "DESCRIBE", STOCK))
    assert "stock" in complaint()


def test_another_case_finds_only_a_table_that_the_user_may_see(shop):
    with pytest.raises(adbc_driver_manager.Error, match="does not exist"):
        shop.sql("ada", "FROM shop.STOCK")
    shop.grant(acl("ada", "DESCRIBE", STOCK))
    with pytest.raises(adbc_driver_manager.Error, match="no READ permission on the table shop.stock"):
        shop.sql("ada", "FROM shop.STOCK")


def test_a_user_reads_the_lake_and_the_log_together(shop):
    shop.grant(acl("ada", "READ", EVENTS), acl("ada", "WRITE", EVENTS))
    assert shop.sql("ada", "SELECT name FROM shop.`events$lake` WHERE id = 1") == [("row 1",)]
    rows = shop.sql(
        "ada",
        "INSERT INTO shop.events SELECT range + 100, 'x' FROM range(50000)",
        "SELECT count(name) FROM shop.events",
    )
    assert rows == [(50001,)]
