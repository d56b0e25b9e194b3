"""The stock drivers for Arrow Flight SQL."""

from datetime import date
from pathlib import Path

import adbc_driver_manager
import pandas as pd
import pyarrow as pa
import pytest

from tests.java.junit import CompiledTests
from tests.support.harness import Table
from tools import maven

JDBC_DRIVER = "org.apache.arrow:flight-sql-jdbc-driver:18.3.0"


async def test_a_data_frame_is_ingested_and_read_back(sql, db):
    frame = pd.DataFrame(
        {
            "id": range(5000),
            "name": [f"name {n}" for n in range(5000)],
            "kind": pd.Categorical(["a", "b"] * 2500),
            "share": [n / 7 for n in range(5000)],
            "at": pd.date_range("2024-03-09", periods=5000, freq="s", unit="us"),
        }
    )
    with sql.connection.cursor() as cursor:
        assert cursor.adbc_ingest("t", pa.Table.from_pandas(frame), mode="create") == 5000
        cursor.execute("SELECT * FROM t")
        pd.testing.assert_frame_equal(cursor.fetch_df(), frame.astype({"kind": str}))
    assert (await (await Table.open(db.connection, db.path())).arrow())["name"].to_pylist() == list(frame["name"])


def test_each_mode_of_ingest(sql):
    def ingest(mode, **columns):
        with sql.connection.cursor() as cursor:
            cursor.adbc_ingest("t", pa.table(columns), mode=mode)
        return sql.rows("FROM t")

    with pytest.raises(adbc_driver_manager.Error, match="does not exist"):
        ingest("append", id=[1])
    assert ingest("create_append", id=[1], name=["a"]) == [(1, "a")]
    with pytest.raises(adbc_driver_manager.Error, match="already exists"):
        ingest("create", id=[1])
    with pytest.raises(adbc_driver_manager.Error, match="'nam'"):
        ingest("append", nam=["b"])
    assert ingest("append", name=["b"], id=pa.array([2], pa.uint8())) == [(1, "a"), (2, "b")]
    assert ingest("replace", other=[True]) == [(True,)]


def test_a_prepared_statement_takes_parameters(sql):
    sql.run("CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, name STRING, day DATE)")
    rows = [(id, f"it's {id}", date(2024, 3, id)) for id in range(1, 6)]
    with sql.connection.cursor() as cursor:
        cursor.executemany("INSERT INTO t VALUES (?, ?, ?)", rows)
        assert cursor.rowcount == 5
        assert cursor.adbc_prepare("FROM t WHERE id = ? AND day > ?").types == [pa.int32(), pa.date32()]
        assert cursor.adbc_execute_schema("SELECT name, id + 1 AS next FROM t").names == ["name", "next"]
    assert [sql.rows("FROM t WHERE id = ?", [id]) for id in (2, 4, 9)] == [[rows[1]], [rows[3]], []]
    assert sql.column("SELECT id FROM t WHERE name = 'it''s 3'") == [sql.value("SELECT $2 - $1", [1, 4])]
    assert "has 1 parameters" in sql.fails("FROM t WHERE id = ?")


def test_the_catalogue_is_listed(sql):
    sql.run("CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, name STRING)", "CREATE TABLE other (n INT)")
    objects = sql.connection.adbc_get_objects(db_schema_filter=sql.database, table_name_filter="t%")
    (catalog,) = objects.read_all().to_pylist()
    ((table,),) = [database["db_schema_tables"] for database in catalog["catalog_db_schemas"]]
    assert (catalog["catalog_name"], table["table_name"]) == ("weir", "t")
    assert [column["column_name"] for column in table["table_columns"]] == ["id", "name"]
    assert sql.connection.adbc_get_table_schema("other", db_schema_filter=sql.database).types == [pa.int32()]
    assert sql.connection.adbc_get_info()["vendor_name"] == "Weir"
    columns = "SELECT column_name FROM information_schema.columns WHERE table_schema = current_schema() ORDER BY 1"
    assert sql.column(columns) == ["id", "n", "name"]


def test_the_jdbc_driver(sql, tmp_path):
    jars = [maven.jar(JDBC_DRIVER)]
    tests = CompiledTests([Path(__file__).parent / "JdbcTest.java"], jars, tmp_path)
    url = f"jdbc:arrow-flight-sql://{sql.server.flight_address}?useEncryption=false&database={sql.database}"
    tests.run("--select-class=JdbcTest", properties={"weir.url": url, "weir.database": sql.database})
