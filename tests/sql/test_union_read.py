"""A table is its lake's snapshot and the log after that."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.lake import EAGER_EXPIRY, lance_settings
from tests.support.raw import wait_until
from tests.support.rows import assert_same_rows
from tests.support.sql import READABLE_FORMATS, lake_options

STEPS = 120
UPKEEP = "'table.datalake.auto-compaction' = 'true', 'table.datalake.auto-expire-snapshot' = 'true'"
FEW_SNAPSHOTS = {
    "paimon": "'paimon.snapshot.num-retained.min' = '2', 'paimon.snapshot.num-retained.max' = '2'",
    "iceberg": "'iceberg.history.expire.max-snapshot-age-ms' = '1'",
}
each_format = pytest.mark.parametrize("lake_format", READABLE_FORMATS)


@each_format
def test_the_tail_is_merged_with_the_lake_by_key(sql, lake_format):
    sql.run(f"CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, n INT) WITH ({lake_options(lake_format)})")
    assert sql.rows("FROM t") == sql.rows("FROM t$lake") == []
    sql.run("INSERT INTO t VALUES (1, 1), (2, 2), (3, 3), (4, 4)")
    sql.await_lake()
    sql.run("UPDATE t SET n = 40 WHERE id = 4")
    sql.hold_lake()
    sql.run("UPDATE t SET n = 10 WHERE id = 1", "DELETE FROM t WHERE id = 2", "INSERT INTO t VALUES (5, 5)")
    assert sql.scan("FROM t")["Reads"] == "lake snapshot merged with changelog"
    assert sql.rows("FROM t ORDER BY id") == [(1, 10), (3, 3), (4, 40), (5, 5)]
    assert sql.column("SELECT id FROM t WHERE n < 5") == [3]
    assert sql.rows("SELECT id, n FROM t$lake ORDER BY id") == [(1, 1), (2, 2), (3, 3), (4, 40)]
    assert sql.value("SELECT lag_records FROM sys.tiering WHERE database_name = current_schema()") == 4


@pytest.mark.parametrize("lake_format", [*READABLE_FORMATS, "hudi", "lance"])
def test_a_log_that_has_expired_is_read_from_the_lake(start_sql, lake_format):
    sql = start_sql(EAGER_EXPIRY | (lance_settings() if lake_format == "lance" else {}))
    sql.run(f"CREATE TABLE t (id INT) WITH ('table.log.ttl' = '100ms', {lake_options(lake_format)})")
    sql.run("INSERT INTO t FROM range(100)")
    wait_until(lambda: sql.value("SELECT count(*) FROM t$live") == 0, "the log to expire")
    sql.hold_lake()
    sql.run("ALTER TABLE t ADD note STRING") if lake_format in READABLE_FORMATS else None
    sql.run("INSERT INTO t (id) VALUES (100)")
    assert sql.column("FROM t") == list(range(101))
    assert sql.value("SELECT count(*) FROM t") == 101
    assert sql.column("FROM t WHERE id >= 99") == [99, 100]


@each_format
def test_a_partition_that_has_expired_is_read_from_the_lake(start_sql, lake_format, keyed):
    sql, key = start_sql(EAGER_EXPIRY), ", PRIMARY KEY (id, day) NOT ENFORCED" if keyed else ""
    old, today = (f"{datetime.now(UTC) - timedelta(days=days):%Y%m%d}" for days in (3, 0))
    sql.run(f"""CREATE TABLE t (id INT, day STRING{key}) PARTITIONED BY (day)
                WITH ('table.auto-partition.enabled' = 'true', {lake_options(lake_format)})""")
    sql.run(f"INSERT INTO t VALUES (1, '{old}'), (2, '{today}')")
    sql.run("ALTER TABLE t SET ('table.auto-partition.num-retention' = '1')")
    wait_until(lambda: f"day={old}" not in sql.column("SHOW PARTITIONS t"), "the partition to expire")
    assert sql.rows("FROM t ORDER BY id") == [(1, old), (2, today)]
    assert sql.rows(f"FROM t WHERE day = '{old}' AND id = 1") == [(1, old)]
    assert (sql.value("SELECT count(*) FROM t"), sql.value("SELECT count(*) FROM t$live")) == (2, 1)


def change_at_random(dice, sql, model, keyed):
    """The model's keys are (id, part), and in a log no id comes twice."""
    part, step = dice.choice("ab"), dice.randrange(1000)
    if keyed and dice.random() < 0.25:
        low = dice.randrange(200)
        sql.run(f"DELETE FROM t WHERE part = '{part}' AND id BETWEEN {low} AND {low + 20}")
        for id in range(low, low + 21):
            model.pop((id, part), None)
        return
    count = dice.randint(1, 40)
    ids = dice.sample(range(200), count) if keyed else range(len(model), len(model) + count)
    sql.run("INSERT INTO t VALUES " + ", ".join(f"({id}, '{part}', {step})" for id in ids))
    model |= {(id, part): step for id in ids}


@each_format
def test_it_equals_a_model_while_writes_tiering_and_expiry_run(start_sql, lake_format, keyed):
    sql, dice, model = start_sql(EAGER_EXPIRY), random.Random(1), {}
    key = ", PRIMARY KEY (id, part) NOT ENFORCED" if keyed else ""
    sql.run(f"""CREATE TABLE t (id INT, part STRING, n INT{key}) PARTITIONED BY (part) WITH ('bucket.num' = '2',
                'table.log.ttl' = '200ms', {lake_options(lake_format)}, {UPKEEP}, {FEW_SNAPSHOTS[lake_format]})""")
    snapshots, step = set(), 0
    while step < STEPS or len(snapshots) < 10 or not sql.value("SELECT max(start_offset) FROM sys.offsets"):
        change_at_random(dice, sql, model, keyed)
        rows, low = [(*key, n) for key, n in model.items()], dice.randrange(1000)
        assert_same_rows(sql.rows("FROM t"), rows, f"step {step}")
        wanted = [row for row in rows if row[1] == "a" and row[2] >= low]
        assert_same_rows(sql.rows(f"FROM t WHERE part = 'a' AND n >= {low}"), wanted, f"the filter of step {step}")
        assert sql.value("SELECT count(*) FROM t") == len(rows)
        snapshots.add(sql.value("SELECT snapshot FROM sys.tiering"))
        step += 1
