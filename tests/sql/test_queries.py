"""Queries of tables that have no lake, of their changes, and of the system."""

import pytest

from tests.support.harness import ID_NAME
from tests.support.sql import Sql

SALES = """CREATE TABLE t (day STRING, shop INT, item INT, count INT, PRIMARY KEY (day, shop, item) NOT ENFORCED)
           PARTITIONED BY (day) WITH ('bucket.num' = '3', 'bucket.key' = 'shop')"""
FILL_SALES = "INSERT INTO t SELECT ['mon', 'tue'][n % 2 + 1], n // 2 % 5, n // 10, n FROM range(100) r(n)"


def test_joins_windows_and_a_table_that_is_named_several_times(sql, key):
    sql.run(f"CREATE TABLE t (id INT, parent INT, size INT{key}) WITH ('bucket.num' = '2')")
    sql.run("INSERT INTO t VALUES (1, NULL, 10), (2, 1, 20), (3, 1, 30), (4, 3, 40)")
    ranked = """WITH family AS (SELECT a.id, b.size FROM t a JOIN t b ON b.parent = a.id)
                SELECT id, size, rank() OVER (PARTITION BY id ORDER BY size DESC), (SELECT count(*) FROM family)
                FROM family ORDER BY ALL"""
    assert sql.rows(ranked) == [(1, 20, 2, 3), (1, 30, 1, 3), (3, 40, 1, 3)]
    assert sql.rows("SELECT id, sum(size) OVER (PARTITION BY parent) FROM t ORDER BY id LIMIT 2") == [(1, 10), (2, 50)]
    assert sql.column("SELECT id FROM t QUALIFY row_number() OVER (PARTITION BY parent ORDER BY size) = 2") == [3]
    path = "WITH RECURSIVE up(id) AS (SELECT 4 UNION SELECT parent FROM t JOIN up USING (id)) FROM up ORDER BY id"
    assert sql.column(path) == [1, 3, 4, None]


def test_a_large_result_is_streamed_in_the_order_of_the_log(sql):
    sql.run("CREATE TABLE t AS SELECT n FROM range(1200000) r(n)")
    assert sql.arrow("FROM t")["n"].to_pylist() == list(range(1_200_000))
    assert sql.column("FROM t LIMIT 2 OFFSET 600000") == [600_000, 600_001]
    assert sql.column("FROM t ORDER BY n DESC LIMIT 2") == [1_199_999, 1_199_998]


@pytest.mark.parametrize(
    ("query", "said", "answer"),
    [
        ("SELECT count FROM t WHERE day = 'tue' AND shop = 2 AND item = 3", {"Reads": "lookup of 1 key"}, [35]),
        ("SELECT count FROM t WHERE shop = 2 AND item IN (3, 77)", {"Reads": "lookup of 4 keys"}, [34, 35]),
        ("SELECT sum(count) FROM t WHERE day = 'mon' AND shop = 0", {"Reads": "lookup of 1 key prefix"}, [450]),
        ("SELECT count(*) FROM t", {"Reads": "count from row counts"}, [100]),
        ("SELECT min(count) FROM t WHERE upper(day) = 'TUE'", {"Partitions": "(upper(day) = 'TUE')"}, [1]),
        ("SELECT count < 100 FROM t LIMIT 2", {"Reads": "rows", "Limit": "2"}, [True, True]),
        ("SELECT count(*) FROM t$changelog WHERE _log_offset >= 10", {"Skips by": "(_log_offset >= 10)"}, None),
    ],
)
def test_explain_shows_what_is_pushed_down(sql, query, said, answer):
    sql.run(SALES, FILL_SALES)
    assert {line: text for line, text in sql.scan(query).items() if line in said} == said
    assert sorted(sql.column(query)) == (answer or sql.column("SELECT count_if(_log_offset >= 10) FROM t$changelog"))


def test_a_log_is_counted_from_its_offsets_and_read_by_column(sql):
    sql.run("CREATE TABLE t WITH ('bucket.num' = '3') AS SELECT n AS a, -n AS b, n AS c FROM range(1000) r(n)")
    assert sql.scan("SELECT count(*) FROM t")["Reads"] == "count from offsets"
    assert sql.value("SELECT count(*) FROM t") == 1000
    assert sql.scan("SELECT c FROM t WHERE a > 5")["Projections"] == ["a", "c"]


async def test_the_changelog_and_the_binlog_have_every_change(sql, db):
    table = await db.create(ID_NAME, ["id"])
    await table.upsert((1, "old"), (1, "new"))
    await table.delete({"id": 1})
    assert sql.rows("SELECT * EXCLUDE _commit_timestamp FROM t$changelog") == [
        ("insert", 0, 1, "old"),
        ("update_before", 1, 1, "old"),
        ("update_after", 2, 1, "new"),
        ("delete", 3, 1, "new"),
    ]
    assert sql.rows("SELECT _change_type, before.name, after.name FROM `t$binlog`") == [
        ("insert", None, "old"),
        ("update", "old", "new"),
        ("delete", "new", None),
    ]
    assert sql.rows("SELECT before.name, after.name FROM t$binlog WHERE _log_offset = 1") == [("old", "new")]
    times = [record.timestamp for record in await table.records()]
    assert sql.column("SELECT epoch_ms(_commit_timestamp) FROM t$changelog") == times


def test_a_name_is_found_in_any_case_unless_two_differ_only_in_that(sql):
    sql.run("CREATE TABLE Orders AS SELECT 1 AS Id")
    sql.run("CREATE TABLE a AS SELECT 1 AS n", "CREATE TABLE A AS SELECT 2 AS n")
    assert sql.rows(f"SELECT id FROM weir.{sql.database}.ORDERS") == [(1,)]
    assert (sql.value("FROM a"), sql.value("FROM A")) == (1, 2)


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("FROM t$lake", "table.datalake.enabled"),
        ("FROM t$binlog", "log table"),
        ("FROM t$history", "$changelog"),
        ("FROM missing", "missing"),
        ("FROM nowhere.t", "nowhere"),
        ("SELECT idd FROM t", "idd"),
    ],
)
def test_a_bad_query_names_its_cause(sql, query, cause):
    sql.run("CREATE TABLE t (id INT)")
    assert cause in sql.fails(query)


def test_any_node_answers_for_the_whole_table_and_the_system(start_cluster, key):
    cluster = start_cluster()
    with Sql(cluster.nodes[0]) as sql:
        sql.run(f"CREATE TABLE t (id INT{key}) WITH ('bucket.num' = '6')", "INSERT INTO t FROM range(3000)")
    for node in cluster.nodes:
        with Sql(node) as sql:
            assert sql.rows("SELECT count(*), sum(id) FROM t") == [(3000, sum(range(3000)))]
            assert sql.rows("SELECT count_if(alive), count_if(coordinator) FROM sys.nodes") == [(3, 1)]
            assert sql.rows("SELECT count(DISTINCT leader), sum(len(replicas)) FROM sys.buckets") == [(3, 18)]
            assert sql.value("SELECT sum(end_offset - start_offset) FROM sys.offsets") == 3000
            assert sql.rows("SELECT table_name, buckets, replicas FROM sys.tables") == [("t", 6, 3)]
    cluster.nodes[0].kill()
    with Sql(cluster.nodes[1]) as sql:
        assert sql.value("SELECT sum(id) FROM t") == sum(range(3000))
