"""TPC-H at scale 0.1, against DuckDB on the files that were loaded. The small tables and the orders are keyed."""

import pytest

from tests.support.commands import Commands
from tests.support.sql import READABLE_FORMATS, Sql, lake_options
from tools import tpch

SCALE = 0.1
LOGS = ("lineitem", "partsupp")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return tmp_path_factory.mktemp("tpch")


@pytest.fixture(scope="module")
def duck(files):
    """Each table is also in two halves, TABLE0.parquet and TABLE1.parquet."""
    with tpch.generate(SCALE, files) as duck:
        for table, key in tpch.KEYS.items():
            for half in range(2):
                duck.sql(f"FROM {table} WHERE hash({key}) % 2 = {half}").to_parquet(f"{files}/{table}{half}.parquet")
        yield duck


def assert_answers(sql, duck):
    for number in range(1, 23):
        expected = duck.sql(tpch.query(number)).fetchall()
        assert expected and expected[0][0] is not None
        near = [tuple(pytest.approx(v, rel=1e-12) if isinstance(v, float) else v for v in row) for row in expected]
        assert sql.rows(tpch.query(number)) == near, f"query {number}"


@pytest.mark.timeout(600)
@pytest.mark.parametrize("lake_format", READABLE_FORMATS)
def test_all_queries_give_duckdbs_answers_half_tiered_tiered_and_hot(start_weir, duck, files, lake_format):
    server = start_weir()
    weir = Commands(server.address, files, "fluss")

    def tiered_share():
        return sql.value("SELECT sum(lake_offset) / sum(end_offset) FROM sys.offsets")

    with Sql(server) as sql:
        for table, key in tpch.KEYS.items():
            columns = tpch.columns_of(duck, table) + ("" if table in LOGS else f", PRIMARY KEY ({key}) NOT ENFORCED")
            sql.run(f"CREATE TABLE {table} ({columns}) WITH ('bucket.num' = '2', {lake_options(lake_format)})")
            weir.run("load", f"fluss.{table}", f"{table}0.parquet")
            sql.hold_lake(table)
            weir.run("load", f"fluss.{table}", f"{table}1.parquet")
        assert_answers(sql, duck)
        assert 0.4 < tiered_share() < 0.6

        for table in tpch.KEYS:
            sql.run(f"ALTER TABLE {table} SET ('table.datalake.freshness' = '50ms')")
            sql.await_lake(table)
        assert tiered_share() == 1
        assert_answers(sql, duck)

        sql.run(*(f"ALTER TABLE {table} SET ('table.datalake.enabled' = 'false')" for table in tpch.KEYS))
        assert (sql.scan("FROM lineitem")["Reads"], sql.scan("FROM orders")["Reads"]) == ("log", "rows")
        assert_answers(sql, duck)
