"""What only Hudi has, as hudi-rs reads it, and one pass over both kinds of table with Hudi's Java library in Spark."""

import json
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, date, datetime
from decimal import Decimal
from multiprocessing import get_context

import pyarrow as pa
import pytest
from fluss import FlussError

from tests.support.harness import ID_NAME, INT, STRING
from tests.support.rows import assert_same_rows, rows_of_arrow
from tools import maven
from tools.spark import spark_session

pytestmark = pytest.mark.parametrize("lake_format", ["hudi"])

SPARK_BUNDLE = "org.apache.hudi:hudi-spark3.5-bundle_2.12:1.0.2"
SPARK_DEADLINE_S = 600
BRIEF = {"hudi.hoodie.clean.commits.retained": "2", "hudi.hoodie.keep.min.commits": "3"}
A_FILE_A_COMMIT = {"hudi.hoodie.parquet.small.file.limit": "0"}
COMPACTED = {"datalake.auto-compaction": "true"}


def read_with(table, method, *arguments):
    import pyarrow as pa
    from hudi import HudiQueryType, HudiReadOptions

    options = {
        "as of": lambda instant: HudiReadOptions().with_as_of_timestamp(instant),
        "since": lambda time: HudiReadOptions().with_query_type(HudiQueryType.Incremental).with_start_timestamp(time),
        "where": lambda *condition: HudiReadOptions(filters=[condition]),
    }[method](*arguments)
    return pa.Table.from_batches(table.read(options))


def last_commit(table):
    timeline = table.get_timeline()
    instant = timeline.get_completed_commits(desc=True)[0]
    return instant.timestamp, timeline.get_instant_metadata_in_json(instant)


def entries(lake, table):
    return sorted(name.rpartition("/")[2] for name in lake.files(table) if name.startswith(".hoodie/timeline/"))


async def commit(lake, table, *rows):
    await table.write(*rows)
    lake.await_quiet(table)


async def test_a_commit_has_the_marks_of_tiering_and_its_instant_is_the_snapshot(lake):
    table = await lake.create()
    await commit(lake, table, (1, "a"))
    instant, metadata = lake.inspect(table, last_commit)
    marks = json.loads(metadata)["extraMetadata"]
    assert int(instant) == lake.snapshot(table).id
    assert marks["commit-user"] == "__fluss_lake_tiering" and marks["fluss-offsets"].endswith(".offsets")


@pytest.mark.parametrize(
    ("settings", "record_key"),
    [
        ({}, "__bucket:0,__offset:0"),
        ({"custom_properties": {"hudi.hoodie.datasource.write.recordkey.field": "name"}}, "a"),
        ({"key": ["id", "name"]}, "id:7,name:a"),
    ],
)
async def test_a_row_has_the_meta_columns_of_hudi(lake, settings, record_key):
    table = await lake.create(ID_NAME, bucket_count=1, **settings)
    await commit(lake, table, (7, "a"))
    (row,) = lake.arrow(table).to_pylist()
    assert row["_hoodie_record_key"] == record_key
    assert int(row["_hoodie_commit_time"]) == lake.snapshot(table).id
    assert row["_hoodie_file_name"] in lake.files(table)


async def test_an_earlier_instant_and_the_changes_since_it_can_be_read(lake, keyed):
    table = await lake.create(key=["id"] if keyed else None, bucket_count=1)
    await commit(lake, table, (1, "old"), (2, "old"))
    instant, completed = entries(lake, table)[-1].removesuffix(".commit").split("_")
    await commit(lake, table, (2, "new"), (3, "new"))
    assert rows_of_arrow(lake.inspect(table, read_with, "as of", instant)) == [(1, "old"), (2, "old")]
    assert rows_of_arrow(lake.inspect(table, read_with, "since", completed)) == [(2, "new"), (3, "new")]


async def test_a_filter_on_a_partition_key_finds_its_folder(lake):
    table = await lake.create({"id": INT, "region": STRING, "day": pa.date32()}, partition_keys=["region", "day"])
    rows = [(1, "eu", date(2024, 2, 29)), (2, "eu", date(2024, 3, 1)), (3, "us", date(2024, 3, 1))]
    await commit(lake, lake.loaded(table), *rows)
    assert "region=eu/day=2024-02-29/.hoodie_partition_metadata" in lake.files(table)
    assert rows_of_arrow(lake.inspect(table, read_with, "where", "day", ">", "2024-02-29")) == rows[1:]
    assert rows_of_arrow(lake.inspect(table, read_with, "where", "region", "=", "eu")) == rows[:2]


async def test_files_and_the_timeline_stay_few_with_no_maintenance_asked_for(lake, keyed):
    table = await lake.create(key=["id"] if keyed else None, bucket_count=1, custom_properties=BRIEF)
    for id in range(12):
        await commit(lake, table, (id, "x"))
    assert len(await lake.check(table)) == 12
    assert len(entries(lake, table)) <= 4
    assert sum(name.endswith(".parquet") for name in lake.files(table)) <= 4


async def test_a_log_is_right_while_its_files_are_joined_and_after_that_commit_has_left_the_timeline(lake):
    table = await lake.create(bucket_count=1, options=COMPACTED, custom_properties=BRIEF | A_FILE_A_COMMIT)
    has_replace = []
    for id in range(14):
        await commit(lake, table, (id, "x"))
        assert lake.rows(table) == [(n, "x") for n in range(id + 1)]
        has_replace.append(any(name.endswith(".replacecommit") for name in entries(lake, table)))
    assert any(has_replace) and not has_replace[-1]
    assert sum(name.endswith(".parquet") for name in lake.files(table)) < 10


@pytest.mark.parametrize("name", ["a-b", "9th", "żółć"])
async def test_a_name_that_avro_does_not_allow_is_refused(lake, name):
    with pytest.raises(FlussError, match=f"'{name}'.*Hudi"):
        await lake.create({"id": INT, name: INT})


def query_in_spark(scratch, folders, queries):
    """A process can have only one Spark, so this runs in one of its own."""
    settings = {
        "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
    }
    with spark_session(maven.jar(SPARK_BUNDLE), scratch, settings) as spark:
        for name, folder in folders.items():
            spark.read.format("hudi").load(f"file://{folder}").createOrReplaceTempView(name)
        return [[tuple(row.asDict(recursive=True).values()) for row in spark.sql(query).collect()] for query in queries]


@pytest.mark.long
@pytest.mark.timeout(2 * SPARK_DEADLINE_S)
async def test_spark_reads_both_kinds_after_cleaning_compaction_and_an_added_column(lake, tmp_path):
    moment = datetime(2024, 2, 29, 1, 2, 3, 456_000)
    values = {
        pa.bool_(): True,
        pa.int8(): -128,
        pa.float32(): 1.5,
        pa.decimal128(9, 2): Decimal("-1.25"),
        pa.decimal128(38, 10): Decimal("1" * 28),
        pa.date32(): date(1969, 12, 31),
        pa.list_(INT): [1, None],
        pa.struct({"x": INT, "tags": pa.list_(STRING)}): {"x": 1, "tags": ["a"]},
    }
    others = {
        "bytes": (pa.binary(2), b"\0\xff", "hex(bytes)", "00FF"),
        "pairs": (pa.map_(STRING, INT), [("k", 1)], "pairs['k']", 1),
        "millis": (pa.timestamp("ms"), moment, "string(millis)", "2024-02-29 01:02:03.456"),
        "micros": (pa.timestamp("us", "UTC"), moment.replace(tzinfo=UTC), "string(micros)", "2024-02-29 01:02:03.456"),
    }
    columns = {"id": INT, "part": STRING} | {f"c{index}": kind for index, kind in enumerate(values)}
    selected = ", ".join([*columns, *(other[2] for other in others.values())])
    columns |= {name: other[0] for name, other in others.items()}

    def rows(ids, place):
        return [(id, "ab"[id % 2], *values.values(), *(other[place] for other in others.values())) for id in ids]

    settings = {"options": COMPACTED, "custom_properties": BRIEF | A_FILE_A_COMMIT, "bucket_count": 1}
    log = await lake.create(columns, name="log", partition_keys=["part"], **settings)
    keyed = await lake.create(columns, ["id"], name="keyed", **settings | {"bucket_count": 2})
    empty = await lake.create(name="empty")
    for first in range(0, 18, 2):
        for table in (log, keyed):
            await commit(lake, lake.loaded(table), *rows([first, first + 1], 1))
    assert any(name.endswith(".replacecommit") for name in entries(lake, log))
    await keyed.delete({"id": 0})
    lake.await_quiet(keyed)
    lake.admin("add-column", keyed, "added STRING")
    await commit(lake, await lake.open("keyed"), (*rows([1], 1)[0], "new"))

    queries = {
        f"SELECT {selected} FROM log": rows(range(18), 3),
        f"SELECT {selected} FROM keyed": rows(range(1, 18), 3),
        "SELECT id FROM log WHERE part = 'b' AND id < 5": [(1,), (3,)],
        "SELECT id, added FROM keyed WHERE id < 4": [(1, "new"), (2, None), (3, None)],
        "SELECT count(name) FROM empty": [(0,)],
    }
    folders = {table.path.table_name: lake.folder(table) for table in (log, keyed, empty)}
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        answers = process.submit(query_in_spark, tmp_path, folders, list(queries)).result(SPARK_DEADLINE_S)
    for (query, expected), answer in zip(queries.items(), answers, strict=True):
        assert_same_rows(answer, expected, query)
