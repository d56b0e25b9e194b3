"""Spark with Iceberg's own runtime and nothing of Fluss, through Weir's REST catalog.

A process can have only one Spark, so these tests run in `./dev test long`, apart from those of the Fluss connector.
"""

from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest

from tests.spark.sql import Spark, named
from tests.support.harness import ID_NAME, INT, STRING
from tools import maven
from tools.lake_progress import wait_until_tiered
from tools.spark import spark_session

pytestmark = pytest.mark.long

RUNTIME = "org.apache.iceberg:iceberg-spark-runtime-3.5_2.12:1.10.1"
TIERED = {"datalake.enabled": "true", "datalake.format": "iceberg", "datalake.freshness": "100ms"}
DEADLINE_S = 60
MOST_COMMITS = 100


@pytest.fixture(scope="module")
def iceberg_spark(shared_weir, tmp_path_factory):
    settings = {
        "spark.sql.catalog.lake": "org.apache.iceberg.spark.SparkCatalog",
        "spark.sql.catalog.lake.type": "rest",
        "spark.sql.catalog.lake.uri": f"http://{shared_weir.listeners['http']}/iceberg",
        "spark.sql.catalog.lake.cache-enabled": "false",
    }
    with spark_session(maven.jar(RUNTIME), tmp_path_factory.mktemp("spark"), settings) as session:
        yield Spark(session)


@pytest.fixture
async def spark(iceberg_spark, db):
    """A database is in the catalog only while it has an Iceberg table."""
    await db.create(ID_NAME, name="first", options=TIERED)
    iceberg_spark.sql(f"USE lake.{db.name}")
    await db.admin.drop_table(db.path("first"))
    return iceberg_spark


@pytest.fixture
def await_tiered(address, db):
    return lambda: wait_until_tiered(address, (db.name, "t"), DEADLINE_S)


async def test_a_log_is_listed_and_read_as_it_grows(spark, db, await_tiered):
    table = await db.create(ID_NAME, options=TIERED, bucket_count=3)
    assert spark.sql("SHOW TABLES") == [(db.name, "t", False)]
    assert spark.sql("SELECT id, name FROM t") == []
    for end in (1000, 2000, 3000):
        await table.append(*named(range(end - 1000, end)))
        await_tiered()
        assert spark.sql("SELECT id, name FROM t") == named(range(end))
    # Both are answered with the help of the files' statistics.
    assert spark.sql("SELECT count(*), min(id), max(id) FROM t") == [(3000, 0, 2999)]
    assert spark.sql("SELECT id, name FROM t WHERE id BETWEEN 999 AND 1000") == named([999, 1000])


async def test_a_keyed_table_shows_its_updates_and_deletes_and_its_past(spark, db, await_tiered):
    table = await db.create(ID_NAME, ["id"], options=TIERED, bucket_count=3)
    await table.upsert(*named(range(1000)))
    await_tiered()
    ((before,),) = spark.sql(f"SELECT snapshot_id FROM {db.name}.t.refs WHERE name = 'main'")

    await table.upsert(*named(range(200), "new"))
    await table.delete(*({"id": n} for n in range(100, 300)))
    await_tiered()
    assert spark.sql("SELECT id, name FROM t") == named(range(100), "new") + named(range(300, 1000))
    assert spark.sql("SELECT count(*) FROM t") == [(800,)]
    # Spark works out these keys' buckets, and reads no other.
    assert spark.sql("SELECT id, name FROM t WHERE id IN (7, 107)") == named([7], "new")
    assert spark.sql(f"SELECT id, name FROM t VERSION AS OF {before}") == named(range(1000))


async def test_a_partitioned_keyed_table_is_right_after_compaction(spark, db, await_tiered):
    options = TIERED | {"datalake.auto-compaction": "true"}
    columns = {"id": INT, "part": STRING, "version": INT}
    table = await db.create(columns, ["id", "part"], options=options, partition_keys=["part"], bucket_count=2)
    for part in "ab":
        await table.create_partition(part=part)
    versions = {}
    for version in range(MOST_COMMITS):
        changed = {((version * 7 + n) % 50, part): version for n in range(10) for part in "ab"}
        await table.upsert(*((*key, version) for key in changed))
        versions |= changed
        await_tiered()
        if version % 10 == 9 and spark.sql(f"SELECT 1 FROM {db.name}.t.snapshots WHERE operation = 'replace'"):
            break
    else:
        pytest.fail(f"no compaction in {MOST_COMMITS} commits")
    rows = sorted((*key, version) for key, version in versions.items())
    assert spark.sql("SELECT id, part, version FROM t") == rows
    assert spark.sql("SELECT id, part, version FROM t WHERE part = 'b'") == [row for row in rows if row[1] == "b"]


async def test_each_type_that_spark_has_comes_back(spark, db, await_tiered):
    columns = {
        "flag": (pa.bool_(), True, "true"),
        "tiny": (pa.int8(), -2, "-2"),
        "big": (pa.int64(), 5_000_000_000, "5000000000"),
        "single": (pa.float32(), 1.5, "1.5"),
        "wide": (pa.float64(), -2.25, "-2.25"),
        "price": (pa.decimal128(9, 2), Decimal("-12.50"), "-12.50"),
        "total": (pa.decimal128(30, 3), Decimal("1234567890123456789.125"), "1234567890123456789.125"),
        "text": (STRING, "水 é", "水 é"),
        "bytes": (pa.binary(), b"abc", "abc"),
        "day": (pa.date32(), date(1969, 12, 31), "1969-12-31"),
        "wall": (pa.timestamp("us"), datetime(2026, 2, 28, 1, 2, 3, 456789), "2026-02-28 01:02:03.456789"),
        "instant": (pa.timestamp("ms", "UTC"), datetime(2026, 2, 28, 1, 2, 3, 4000, UTC), "2026-02-28 01:02:03.004"),
        "items": (pa.list_(INT), [1, None], "[1, null]"),
        "counts": (pa.map_(STRING, INT), [("k", 7)], "{k -> 7}"),
        "point": (pa.struct({"x": INT, "y": STRING}), {"x": 8, "y": "y"}, "{8, y}"),
    }
    types, values, texts = zip(*columns.values(), strict=True)
    table = await db.create({"id": INT} | dict(zip(columns, types, strict=True)), options=TIERED)
    nulls = (None,) * len(columns)
    await table.append_arrow(table.batch([(1, *values), (2, *nulls)]))
    await_tiered()
    as_text = ", ".join(f"CAST({name} AS STRING)" for name in columns)
    assert spark.sql(f"SELECT id, {as_text} FROM t") == [(1, *texts), (2, *nulls)]


async def test_spark_cannot_write_to_the_catalog(spark, db, await_tiered):
    table = await db.create(ID_NAME, options=TIERED)
    await table.append(*named([1]))
    await_tiered()
    with pytest.raises(Exception, match="read-only|does not support endpoint"):
        spark.sql("DELETE FROM t")
    assert spark.sql("SELECT id, name FROM t") == named([1])
