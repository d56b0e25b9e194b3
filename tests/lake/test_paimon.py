"""What only Paimon has, as pypaimon sees it: statistics, changelog files, options, levels, tags and adoption."""

import json
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from fluss import FlussError

from tests.support.harness import ID_NAME, INT, STRING
from tests.support.raw import named, wait_until

pytestmark = pytest.mark.parametrize("lake_format", ["paimon"])

UPKEEP = {"datalake.auto-compaction": "true", "datalake.auto-expire-snapshot": "true"}
KEEP_ONE = {"paimon.snapshot.num-retained.min": "1", "paimon.snapshot.num-retained.max": "1"}
# Three values of each type, in rising order.
RISING = {
    pa.int8(): [-128, 0, 127],
    pa.int64(): [-(2**63), -1, 2**63 - 1],
    pa.float32(): [-1.5, 0.25, 2.0**100],
    pa.float64(): [float("-inf"), 0.1, 1e300],
    STRING: ["", "seventeen letters", "é" * 20],
    pa.decimal128(5, 2): [Decimal("-999.99"), Decimal("0.01"), Decimal("999.99")],
    pa.decimal128(38, 0): [Decimal(1 - 10**38), Decimal(128), Decimal(10**38 - 1)],
    pa.date32(): [date(1969, 12, 31), date(1970, 1, 1), date(2024, 2, 29)],
    pa.time32("s"): [time(0, 0, 0), time(1, 2, 3), time(23, 59, 59)],
    pa.timestamp("s"): [datetime(1969, 12, 31, 23, 59, 59), datetime(1970, 1, 1), datetime(2024, 2, 29)],
    pa.timestamp("us"): [
        datetime(1969, 12, 31, 23, 59, 59, 999_999),
        *(datetime(2024, 1, 1, 0, 0, 0, n) for n in (1, 2)),
    ],
}


def search(table, column, value):
    """How many files a scan for that value reads, and the ids that it finds."""
    builder = table.new_read_builder()
    builder = builder.with_filter(builder.new_predicate_builder().equal(column, value))
    splits = builder.new_scan().plan().splits()
    return sum(len(split.files) for split in splits), builder.new_read().to_arrow(splits)["id"].to_pylist()


def live_files(table):
    splits = table.new_read_builder().new_scan().plan().splits()
    return [(file.level, file.row_count, file.file_path) for split in splits for file in split.files]


def options_of(table):
    return table.table_schema.options


def stream_from_start(table, count):
    """The kind and the name of the first records that a streaming read is given."""
    builder = table.new_stream_read_builder().with_include_row_kind()
    scan = builder.new_streaming_scan()
    scan.next_snapshot_id = 1
    records = []
    for plan in scan.stream_sync():
        records += [(row["_row_kind"], row["name"]) for row in builder.new_read().to_arrow(plan.splits()).to_pylist()]
        if len(records) >= count:
            break
    return records


async def write_apart(lake, table, rows):
    """Each row in a commit of its own."""
    for row in rows:
        await table.write(row)
        lake.await_quiet(table)


async def test_a_scan_skips_files_by_the_bounds_of_each_type(lake, subtests):
    columns = {f"c{index}": kind for index, kind in enumerate(RISING)}
    table = await lake.create({"id": INT} | columns)
    await write_apart(lake, lake.loaded(table), zip(range(3), *RISING.values(), strict=True))
    for column, kind in columns.items():
        with subtests.test(str(kind)):
            found = [lake.inspect(table, search, column, value) for value in RISING[kind]]
            assert found == [(1, [0]), (1, [1]), (1, [2])]


async def test_a_file_with_a_nan_or_with_no_statistics_is_never_skipped(lake):
    columns = {"id": INT, "real": pa.float64(), "name": STRING}
    table = await lake.create(columns, custom_properties={"paimon.fields.name.stats-mode": "none"})
    await table.append_arrow(table.batch([(0, 1.0, "a"), (1, float("nan"), "a")]))
    lake.await_quiet(table)
    await write_apart(lake, table, [(2, 2.0, "b")])
    assert lake.inspect(table, search, "real", 2.0) == (2, [2])
    assert lake.inspect(table, search, "name", "b") == (2, [2])
    assert lake.inspect(table, search, "__offset", 2) == (1, [2])


async def test_a_scan_skips_files_by_their_keys_and_their_partitions(lake):
    table = await lake.create({"id": INT, "day": STRING}, ["id", "day"], partition_keys=["day"])
    for day in ("mon", "tue"):
        await table.create_partition(day=day)
    await write_apart(lake, table, [(1, "mon"), (2, "mon"), (3, "tue")])
    assert lake.inspect(table, search, "id", 2) == (1, [2])
    assert lake.inspect(table, search, "day", "tue") == (1, [3])


async def test_bounds_from_before_a_column_was_added_still_belong_to_their_columns(lake):
    table = await lake.create()
    await write_apart(lake, table, [(0, "a")])
    lake.admin("add-column", table, "size BIGINT")
    await write_apart(lake, await lake.open(), [(1, "b", 7)])
    assert lake.inspect(table, search, "__offset", 0) == (1, [0])
    assert lake.inspect(table, search, "size", 7)[1] == [1]


async def test_a_streaming_read_sees_every_change(lake):
    table = await lake.create(key=["id"])
    await write_apart(lake, table, [(1, "a")])
    await table.upsert((1, "b"), (1, "c"))
    await table.delete({"id": 1})
    assert await lake.check(table) == []
    changes = [("+I", "a"), ("-U", "a"), ("+U", "b"), ("-U", "b"), ("+U", "c"), ("-D", "c")]
    assert lake.inspect(table, stream_from_start, len(changes)) == changes


async def test_the_changelog_can_be_switched_off(lake):
    table = await lake.create(key=["id"], custom_properties={"paimon.changelog-producer": "none"})
    await table.upsert((1, "a"), (1, "b"))
    assert await lake.check(table) == [(1, "b")]
    assert [name for name in lake.files(table) if "changelog" in name] == []


async def test_properties_are_mirrored_and_those_that_are_reset_go(lake):
    custom = {"paimon.file.compression": "snappy", "paimon.source.split.target-size": "1mb", "team": "x"}
    table = await lake.create(key=["id"], bucket_count=3, custom_properties=custom)
    await write_apart(lake, table, [(1, "a")])
    expected = {
        "bucket": "3",
        "bucket-key": "id",
        "changelog-producer": "input",
        "partition.legacy-name": "false",
        "file.compression": "snappy",
        "source.split.target-size": "1mb",
        "fluss.team": "x",
        "fluss.table.datalake.enabled": "true",
    }
    assert lake.inspect(table, options_of).items() >= expected.items()
    [(_, _, path)] = lake.inspect(table, live_files)
    assert pq.read_metadata(path).row_group(0).column(0).compression == "SNAPPY"

    lake.admin("alter-table", table, "--reset=paimon.source.split.target-size", "--set=team=y")
    options = lake.inspect(table, options_of)
    assert options["fluss.team"] == "y" and "source.split.target-size" not in options


async def test_an_option_that_would_not_be_honoured_is_refused_at_create_and_at_alter(lake):
    with pytest.raises(FlussError, match=r"paimon\.merge-engine"):
        await lake.create(key=["id"], custom_properties={"paimon.merge-engine": "first-row"})
    table = await lake.create(key=["id"])
    path = ".".join(lake.path(table))
    assert "paimon.sequence.field" in lake.commands().fails(
        "admin", "alter-table", path, "--set=paimon.sequence.field=id"
    )


@pytest.mark.parametrize("key", [None, ["id"]])
async def test_a_table_can_do_without_the_system_columns(lake, key):
    table = await lake.create(key=key, bucket_count=2, custom_properties={"paimon.weir.system-columns": "false"})
    await table.write(*named(range(5)))
    lake.admin("add-column", table, "size BIGINT")
    await (table := await lake.open()).write((1, "again", 1))
    await lake.check(table)
    assert lake.arrow(table).column_names == ["id", "name", "size"]


def create_beside(table, name):
    import pyarrow as pa
    from pypaimon import CatalogFactory, Schema

    columns = pa.schema({"id": pa.int32(), "name": pa.string(), "tags": pa.map_(pa.string(), pa.list_(pa.int64()))})
    schema = Schema.from_pyarrow_schema(columns, options={"partition.legacy-name": "false"})
    catalog = CatalogFactory.create({"warehouse": table.table_path.rsplit("/", 2)[0]})
    catalog.create_table(f"{table.identifier.get_database_name()}.{name}", schema, False)


async def test_an_empty_table_that_pypaimon_made_is_adopted_as_it_is(lake):
    lake.inspect(await lake.create(), create_beside, "theirs")
    table = await lake.create(ID_NAME | {"tags": pa.map_(STRING, pa.list_(pa.int64()))}, name="theirs")
    await table.append_arrow(table.batch([(1, "a", [("k", [1, None])])]))
    assert len(await lake.check(table)) == 1
    assert lake.arrow(table).column_names == ["id", "name", "tags"]


async def test_compaction_drops_deleted_rows_and_leaves_one_run_at_the_top_level(lake):
    custom = {"paimon.num-sorted-run.compaction-trigger": "2", "paimon.num-levels": "4"}
    table = await lake.create(key=["id"], options=UPKEEP, custom_properties=custom)
    await write_apart(lake, table, [(1, "a"), (2, "b")])
    await table.delete({"id": 1})
    assert await lake.check(table) == [(2, "b")]
    wait_until(lambda: [file[:2] for file in lake.inspect(table, live_files)] == [(3, 1)], "one file with one row")
    assert lake.rows(table) == [(2, "b")]


def tag_latest(table):
    table.create_tag("kept")


def read_tag(table):
    builder = table.copy({"scan.tag-name": "kept"}).new_read_builder()
    return builder.new_read().to_arrow(builder.new_scan().plan().splits())["name"].to_pylist()


async def test_a_tag_stays_readable_when_its_snapshot_has_expired(lake):
    custom = {"paimon.num-sorted-run.compaction-trigger": "2", "paimon.manifest.merge-min-count": "2"}
    table = await lake.create(key=["id"], options=UPKEEP, custom_properties=KEEP_ONE | custom)
    await write_apart(lake, table, [(1, "tagged")])
    lake.inspect(table, tag_latest)
    tagged = json.loads(Path(lake.folder(table), "tag/tag-kept").read_text())["id"]
    await write_apart(lake, table, [(1, f"later {n}") for n in range(4)])
    assert f"snapshot/snapshot-{tagged}" not in lake.files(table)
    assert lake.inspect(table, read_tag) == ["tagged"]


async def test_each_partition_keeps_the_bucket_count_that_it_was_made_with(lake):
    table = await lake.create({"id": INT, "day": STRING}, ["id", "day"], partition_keys=["day"], bucket_count=2)
    await lake.loaded(table).write(*((n, "mon") for n in range(20)))
    lake.admin("alter-table", table, "--buckets=5")
    await lake.loaded(table).write(*((n, "tue") for n in range(20)))
    lake.await_quiet(table)
    assert lake.inspect(table, options_of)["bucket"] == "5"
    for n in range(20):
        assert lake.inspect(table, search, "id", n)[1] == [n, n]
