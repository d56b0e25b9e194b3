"""INSERT, UPDATE, DELETE and CREATE TABLE AS, as pyfluss then sees them."""

from decimal import Decimal

import pytest

from tests.support.harness import Table

STOCK = "CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, name STRING, count INT) WITH ('bucket.num' = '3')"


async def opened(db, name="t"):
    return await Table.open(db.connection, db.path(name))


async def test_values_and_queries_are_appended_to_a_log(sql, db):
    sql.run("CREATE TABLE t (id BIGINT, name STRING)")
    assert sql.run("INSERT INTO t VALUES (1, 'one'), (2, NULL)", "INSERT INTO t (name) VALUES ('bare')") == 3
    assert sql.run("INSERT INTO t SELECT id + 10, upper(name) FROM t WHERE id IS NOT NULL") == 2
    assert await (await opened(db)).rows() == [(1, "one"), (2, None), (None, "bare"), (11, "ONE"), (12, None)]


async def test_a_column_list_on_a_keyed_table_is_a_partial_update(sql, db):
    sql.run(STOCK, "INSERT INTO t VALUES (1, 'bolt', 5)", "INSERT INTO t (count, id) VALUES (6, 1), (7, 2)")
    assert await (await opened(db)).lookup_all([(1,), (2,)]) == [(1, "bolt", 6), (2, None, 7)]


def test_update_and_delete_take_any_condition(sql):
    sql.run(STOCK, "INSERT INTO t SELECT n, 'part ' || n, n * 10 FROM range(10) AS r(n)")
    assert sql.run("UPDATE t SET count = count + 1, name = NULL WHERE name LIKE '%3' OR count > 80") == 2
    assert sql.run("DELETE FROM t WHERE id IN (SELECT id FROM t ORDER BY count LIMIT 3) OR id BETWEEN 4 AND 7") == 7
    assert sql.run("DELETE FROM t WHERE id = 99") == 0
    assert sql.rows("FROM t ORDER BY id") == [(3, None, 31), (8, "part 8", 80), (9, None, 91)]
    assert sql.run("DELETE FROM t") == 3 and sql.rows("FROM t") == []


async def test_rows_that_pyfluss_hashed_in_its_own_way_are_found_and_changed_where_they_are(sql, db, weir):
    sql.run(STOCK)
    table, ids = await opened(db), range(770, 800)
    await table.upsert(*((id, "old", 0) for id in ids))
    assert sql.column(f"SELECT id FROM t WHERE id IN {tuple(ids)} ORDER BY id") == list(ids)
    assert [weir.get(f"id={id}") for id in ids[10:16]] == [[(id, "old", 0)] for id in ids[10:16]]
    sql.run(
        "UPDATE t SET count = 1", "INSERT INTO t (id, name) SELECT id, 'new' FROM t", "DELETE FROM t WHERE id > 790"
    )
    expected = [(id, "new", 1) for id in range(770, 791)]
    assert sql.rows("FROM t ORDER BY id") == expected == await table.lookup_all([row[:1] for row in expected])


def test_a_row_that_several_others_match_is_changed_once(sql):
    sql.run(STOCK, "INSERT INTO t VALUES (1, 'a', 1), (2, 'b', 2), (3, 'c', 3)")
    assert (
        sql.run("UPDATE t SET count = count + o.more FROM (VALUES (1, 5), (1, 5)) o(id, more) WHERE t.id = o.id") == 1
    )
    assert sql.run("DELETE FROM t USING (VALUES (2), (2)) o(id) WHERE t.id = o.id") == 1
    assert sql.rows("FROM t ORDER BY id") == [(1, "a", 6), (3, "c", 3)]


def test_an_insert_is_merged_and_an_update_sets_what_it_says(sql):
    sql.run("""CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, total BIGINT, visitors BYTES) WITH (
               'table.merge-engine' = 'aggregation', 'fields.total.agg' = 'sum', 'fields.visitors.agg' = 'rbm32')""")
    sql.run("INSERT INTO t VALUES (1, 2, rb_build([1, 2])), (1, 3, rb_build([2, 70000]))")
    assert sql.rows("SELECT total, rb_cardinality(visitors) FROM t") == [(5, 3)]
    sql.run("UPDATE t SET total = 1")
    assert sql.rows("SELECT total, rb_cardinality(visitors) FROM t") == [(1, 3)]
    assert "bitmap" in sql.fails("SELECT rb_cardinality(X'0102')").lower()


def test_the_server_numbers_new_rows(sql):
    sql.run("CREATE TABLE t (name STRING PRIMARY KEY NOT ENFORCED, n BIGINT) WITH ('auto-increment.fields' = 'n')")
    sql.run("INSERT INTO t (name) VALUES ('a'), ('b')", "INSERT INTO t VALUES ('a'), ('c')")
    assert sql.rows("FROM t ORDER BY name") == [("a", 1), ("b", 2), ("c", 3)]
    assert "auto-increment" in sql.fails("UPDATE t SET n = 7")


async def test_a_table_is_created_from_a_query(sql, db):
    create = """CREATE TABLE t (PRIMARY KEY (id) NOT ENFORCED) WITH ('bucket.num' = '2')
                AS SELECT n::INT AS id, (n / 4)::DECIMAL(5, 2) AS share, [n] AS list FROM range(900) r(n)"""
    assert sql.run(create) == 900
    assert [row[1] for row in sql.rows("DESCRIBE t")] == ["INT", "DECIMAL(5, 2)", "ARRAY<BIGINT>"]
    assert await (await opened(db)).lookup(7) == (7, Decimal("1.75"), [7])


def test_a_query_that_fails_creates_no_table(sql):
    assert "late" in sql.fails("CREATE TABLE t AS SELECT if(n < 90000, n, error('late')) AS n FROM range(99999) r(n)")
    assert sql.rows("SHOW TABLES") == []


def test_each_value_of_a_list_keeps_its_digits(sql):
    sql.run("CREATE TABLE t (n DECIMAL(38, 0), raw BYTES, tags MAP<STRING, INT>)")
    sql.run(f"INSERT INTO t VALUES ({2**70 + 1}, X'00ff', MAP['a', 1, 'b', 2]), (1e3, NULL, NULL)")
    assert sql.rows("FROM t") == [(2**70 + 1, b"\0\xff", [("a", 1), ("b", 2)]), (1000, None, None)]


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("INSERT INTO t VALUES (2, 'b', 2), (3, 'c', 'many')", "many"),
        ("INSERT INTO t SELECT n, 'x', if(n < 50000, n, 1e10) FROM range(50001) r(n)", "'count'"),
        ("INSERT INTO t SELECT nullif(n, 50000), 'x', 1 FROM range(50001) r(n)", "id"),
        ("INSERT INTO t VALUES (2, 'b')", "needs 3 values"),
        ("INSERT INTO t (id, nam) VALUES (2, 'b')", "did you mean 'name'?"),
        ("INSERT INTO t (name) VALUES ('b')", "id"),
        ("INSERT INTO t VALUES (1, 'b', 2) ON CONFLICT DO NOTHING", "ON CONFLICT"),
        ("INSERT INTO t$changelog VALUES (1)", "can only be read"),
        ("UPDATE t SET id = 2", "primary key"),
        ("UPDATE log SET id = 2", "log table"),
        ("DELETE FROM log", "log table"),
        ("BEGIN", "no transactions"),
    ],
)
def test_a_bad_write_names_its_cause_and_writes_nothing(sql, statement, cause):
    sql.run(STOCK, "CREATE TABLE log (id INT)", "INSERT INTO t VALUES (1, 'a', 1)")
    assert cause in sql.fails(statement)
    assert sql.rows("SELECT _change_type, id FROM t$changelog") == [("insert", 1)]
