"""Fluss's Flink SQL for databases, tables and partitions. pyfluss says what was really made."""

import pytest

from tests.support.harness import Table

ORDERS = """
CREATE TABLE orders (
  `shop` STRING,  -- where it was placed
  id BIGINT COMMENT 'from the till',
  price DECIMAL(10, 2) NOT NULL,
  /* nested */ `order lines` ARRAY<ROW<item STRING, `count` INT>>,
  notes MAP<STRING, STRING>,
  placed TIMESTAMP(3),
  region STRING,
  doubled AS price * 2,
  WATERMARK FOR placed AS placed - INTERVAL '5' SECOND,
  PRIMARY KEY (shop, id, region) NOT ENFORCED
) COMMENT 'it''s all here' PARTITIONED BY (region)
WITH ('bucket.num' = '3', 'bucket.key' = 'shop', 'table.log.ttl' = '2d', 'owner' = 'ada');
"""


async def test_a_table_is_made_as_it_is_defined(sql, db):
    sql.run(ORDERS)
    info = await db.admin.get_table_info(db.path("orders"))
    assert info.get_column_names() == ["shop", "id", "price", "order lines", "notes", "placed", "region"]
    assert info.get_primary_keys() == ["shop", "id", "region"]
    assert (info.get_partition_keys(), info.get_bucket_keys(), info.num_buckets) == (["region"], ["shop"], 3)
    assert info.comment == "it's all here"
    assert info.get_properties()["table.log.ttl"] == "2d"
    assert info.get_custom_properties()["owner"] == "ada"
    assert sql.rows("DESCRIBE orders")[:3] == [
        ("shop", "STRING", False, "primary, bucket", None, None),
        ("id", "BIGINT", False, "primary", None, "from the till"),
        ("price", "DECIMAL(10, 2)", False, None, None, None),
    ]


@pytest.mark.parametrize(
    "statement",
    [
        ORDERS,
        "CREATE TABLE orders (id INT PRIMARY KEY NOT ENFORCED, n BIGINT) WITH ('auto-increment.fields' = 'n')",
        """CREATE TABLE orders (id INT PRIMARY KEY NOT ENFORCED, tags STRING) WITH ('fields.tags.agg' = 'listagg',
           'table.merge-engine' = 'aggregation', 'fields.tags.listagg.delimiter' = ';')""",
        "CREATE TABLE orders (at TIMESTAMP(6) WITH LOCAL TIME ZONE, raw VARBINARY, ratio DOUBLE PRECISION)",
    ],
    ids=["everything", "auto-increment", "aggregation", "long spellings"],
)
def test_show_create_table_makes_the_same_table_again(sql, statement):
    sql.run(statement)
    shown, described = sql.value("SHOW CREATE TABLE orders"), sql.rows("DESCRIBE orders")
    sql.run("DROP TABLE orders", shown)
    assert (sql.value("SHOW CREATE TABLE orders"), sql.rows("DESCRIBE orders")) == (shown, described)


def test_databases_and_tables_are_listed_and_dropped(sql):
    other = f"{sql.database}_other"
    sql.run(f"CREATE DATABASE {other} COMMENT 'spare'", f"CREATE DATABASE IF NOT EXISTS {other}")
    sql.run(f"CREATE TABLE {other}.a (id INT)", f"CREATE TABLE IF NOT EXISTS {other}.a (x STRING)")
    sql.run(f"CREATE TABLE some_catalog.{other}.b (id INT)")
    assert sql.column(f"SHOW DATABASES LIKE '{sql.database}%'") == [sql.database, other]
    assert sql.column(f"SHOW TABLES FROM {other}") == ["a", "b"]
    assert sql.column(f"SHOW TABLES IN {other} NOT LIKE 'a'") == ["b"]
    assert "already exists" in sql.fails(f"CREATE TABLE {other}.a (id INT)")
    assert "has tables" in sql.fails(f"DROP DATABASE {other}")
    sql.run(f"DROP TABLE {other}.a", f"DROP TABLE IF EXISTS {other}.a", f"DROP DATABASE {other} CASCADE")
    assert other not in sql.column("SHOW DATABASES")


async def test_options_and_columns_are_altered(sql, db):
    sql.run("CREATE TABLE t (id INT) WITH ('owner' = 'ada')", "INSERT INTO t VALUES (1)")
    sql.run("ALTER TABLE t SET ('table.log.ttl' = '3d')", "ALTER TABLE t RESET ('owner')")
    sql.run("ALTER TABLE t ADD (note STRING COMMENT 'new', size INT)", "INSERT INTO t VALUES (2, 'two', 20)")
    info = await db.admin.get_table_info(db.path())
    assert info.get_properties()["table.log.ttl"] == "3d" and "owner" not in info.get_custom_properties()
    assert sql.rows("FROM t") == [(1, None, None), (2, "two", 20)]
    assert sql.rows("SELECT size FROM t") == [(None,), (20,)]


async def test_partitions_are_added_listed_and_dropped(sql, db):
    sql.run("CREATE TABLE t (id INT, day STRING, shop INT) PARTITIONED BY (day, shop)")
    sql.run("ALTER TABLE t ADD PARTITION (day = 'mon', shop = 1) PARTITION (shop = 2, day = 'mon')")
    sql.run("INSERT INTO t VALUES (1, 'mon', 1), (2, 'tue', 1)")
    assert sql.column("SHOW PARTITIONS t") == ["day=mon/shop=1", "day=mon/shop=2", "day=tue/shop=1"]
    assert sql.column("SHOW PARTITIONS t PARTITION (shop = 2)") == ["day=mon/shop=2"]
    sql.run(*["ALTER TABLE t DROP IF EXISTS PARTITION (day = 'mon', shop = 1)"] * 2)
    assert set(await (await Table.open(db.connection, db.path())).partitions()) == {"mon$2", "tue$1"}
    assert sql.rows("FROM t") == [(2, "tue", 1)]


@pytest.mark.parametrize(
    ("slip", "meant"),
    [("bucket.nums", "bucket.num"), ("log.ttl", "table.log.ttl"), ("Bucket.Key", "bucket.key"), ("owner", None)],
)
def test_a_misspelt_option_gets_a_warning_that_names_the_nearest(weir, slip, meant):
    said = weir.run("sql", "-e", f"CREATE TABLE {weir.table} (id INT) WITH ('{slip}' = '3')").stderr
    assert f"did you mean '{meant}'?" in said if meant else said == ""


def test_the_opening_of_a_flink_script_is_passed_over_with_warnings(weir):
    script = f"""CREATE CATALOG c WITH ('type' = 'fluss'); USE CATALOG c; SET 'execution.runtime-mode' = 'batch';
                 USE {weir.database}; SHOW CURRENT DATABASE"""
    done = weir.run("sql", "-e", script, "--format", "csv")
    assert done.stdout.split() == ["current", "database", "name", weir.database]
    assert done.stderr.count("warning:") == 3


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("CREATE TABLE u (id INTT)", "INTT"),
        ("CREATE TABLE u (id INT, PRIMARY KEY (other) NOT ENFORCED)", "other"),
        ("CREATE TABLE u (id INT) WITH ('bucket.num' = 'many')", "bucket.num"),
        ("CREATE TABLE u (id INT) WITH ('table.log.tll' = '1d')", "table.log.ttl"),
        ("CREATE TABLE u (id INT) WITH ('connector' = 'kafka')", "kafka"),
        ("CREATE TABLE u (id INT) WITH ('a' = '1', 'a' = '2')", "twice"),
        ("CREATE VIEW u AS SELECT 1", "TABLE or DATABASE"),
        ("ALTER TABLE t RENAME TO u", "cannot be renamed"),
        ("ALTER TABLE t SET ('bucket.key' = 'id')", "fixed when a table is created"),
        ("SHOW PARTITIONS t", "not partitioned"),
        ("DESCRIBE missing", "missing"),
        ("DROP TABLE t; DROP TABLE t", "one statement at a time"),
    ],
)
def test_a_bad_statement_names_its_cause_and_changes_nothing(sql, statement, cause):
    sql.run("CREATE TABLE t (id INT)")
    assert cause in sql.fails(statement)
    assert sql.column("SHOW TABLES") == ["t"]
