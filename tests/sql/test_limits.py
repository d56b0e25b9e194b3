"""A statement cannot hurt the server. The files and the listener that it must not reach are the test's own."""

import select
import socket
import threading
from pathlib import Path

import adbc_driver_manager
import pytest

from tests.support.raw import wait_until

ENDLESS = "SELECT count(*) FROM range(1e15::BIGINT) r(n) WHERE hash(n) = 7"


def test_no_statement_reaches_a_file_the_network_an_extension_or_a_setting(sql, tmp_path):
    secret = tmp_path / "secret.csv"
    secret.write_text("word\nswordfish\n")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        for statement in (
            f"FROM '{secret}'",
            f"FROM read_csv('{secret}')",
            f"FROM read_text('{secret}')",
            f"FROM query_table('{secret}')",
            f"FROM query('FROM read_text(''{secret}'')')",
            f"FROM glob('{tmp_path}/*')",
            f"FROM read_parquet('{url}/a.parquet')",
            f"COPY (SELECT 1) TO '{tmp_path}/out.csv'",
            f"EXPLAIN ANALYZE COPY (SELECT 1) TO '{tmp_path}/out.csv'",
            f"ATTACH '{tmp_path}/new.db'",
            f"EXPORT DATABASE '{tmp_path}/export'",
            f"INSTALL httpfs FROM '{url}'",
            f"LOAD '{secret}'",
            "SET threads = 64",
            "PRAGMA memory_limit = '100GB'",
            "CALL enable_logging()",
            "FROM duckdb_settings()",
            "FROM duckdb_logs",
            "FROM pg_settings",
            "FROM duckdb_temporary_files()",
            "SELECT current_setting('temp_directory')",
            "SELECT sleep_ms(1)",
            "CREATE MACRO m() AS 1",
            "DETACH weir",
        ):
            assert "swordfish" not in sql.fails(statement), statement
        assert not select.select([listener], [], [], 0)[0]
    assert [file.name for file in tmp_path.iterdir()] == ["secret.csv"]


@pytest.mark.parametrize(
    "greedy",
    [
        "SELECT len(list(n)) FROM range(1e9::BIGINT) r(n)",
        "SELECT length(string_agg('some text')) FROM range(1e9::BIGINT)",
        "SELECT median(n) FROM range(1e10::BIGINT) r(n)",
        "SELECT length(repeat('x', 2000000000 + n)) FROM range(3) r(n)",
    ],
    ids=["list", "string_agg", "median", "repeat"],
)
def test_a_statement_that_needs_too_much_memory_fails_alone(start_sql, greedy):
    sql = start_sql({"weir.memory.limit": "256mb"})
    assert "memory.limit" in sql.fails(greedy)
    status = dict(line.split(":") for line in Path(f"/proc/{sql.server.pid}/status").read_text().splitlines())
    assert int(status["VmHWM"].split()[0]) < 2**20
    assert sql.value("SELECT count(DISTINCT n) FROM range(1000) r(n)") == 1000


def test_groups_and_pending_writes_spill_as_far_as_their_limit(start_sql):
    sql = start_sql({"weir.sql.memory.limit": "64mb", "weir.sql.spill.limit": "200mb", "weir.sql.threads": 1})
    assert sql.value("SELECT count(DISTINCT hash(n)) FROM range(6000000) r(n)") == 6_000_000
    assert "weir.sql.spill.limit" in sql.fails("SELECT count(DISTINCT hash(n)) FROM range(100000000) r(n)")
    assert "weir.sql.spill.limit" in sql.fails("CREATE TABLE t AS SELECT hash(n) FROM range(100000000) r(n)")
    assert sql.rows("SHOW TABLES") == []


def test_a_statement_that_takes_too_long_is_stopped(start_sql):
    sql = start_sql({"weir.sql.timeout": "1s"})
    assert "weir.sql.timeout" in sql.fails(ENDLESS)
    assert sql.value("SELECT 1") == 1


def test_a_statement_whose_client_has_gone_gives_up_its_place(start_sql):
    sql = start_sql({"weir.sql.max-statements": 1})

    def is_full():
        try:
            return sql.value("SELECT 1") != 1
        except adbc_driver_manager.Error as failure:
            assert "weir.sql.max-statements" in str(failure)
            return True

    with sql.connection.cursor() as cursor:
        cursor.execute("FROM range(1e15::BIGINT)")
        assert is_full()
    wait_until(lambda: not is_full(), "the statement to end")


def test_the_server_stops_while_a_statement_runs(start_sql):
    sql, failures = start_sql(), []
    sql.run("CREATE TABLE t (id INT)")
    asking = threading.Thread(target=lambda: failures.append(sql.fails(f"INSERT INTO t {ENDLESS}")))
    asking.start()
    tasks = Path(f"/proc/{sql.server.pid}/task")
    wait_until(lambda: any((task / "comm").read_text() == "weir-sql-watch\n" for task in tasks.iterdir()), "a start")
    sql.server.stop()
    asking.join()
    assert len(failures) == 1
