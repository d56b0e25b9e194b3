"""Every kind of table, partitioned and not, under seeded writes that span several commits."""

import random
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import pytest

from tests.support.harness import BIGINT, INT, STRING
from tests.support.lake import KEYED_FORMATS, streamed_records, streamed_rows
from tests.support.rows import SYSTEM_COLUMNS, assert_same_rows
from tools.lake_readers import FORMATS

COLUMNS = {"name": STRING, "id": INT, "region": STRING, "day": STRING, "version": BIGINT}
PARTITIONS = [("eu", "mon"), ("us", "mon")]
KEYS = 12
VERSIONED = {"merge-engine": "versioned", "merge-engine.versioned.ver-column": "version"}


@dataclass
class Kind:
    key: list[str] | None = None
    options: dict = field(default_factory=dict)
    layout: dict = field(default_factory=dict)
    deletes: bool = False
    partial: bool = False


LOGS = {
    "log": Kind(),
    "log with a bucket key": Kind(layout={"bucket_keys": ["id"]}),
    "lz4 log": Kind(options={"log.arrow.compression.type": "LZ4_FRAME", "statistics.columns": "*"}),
    "indexed log": Kind(options={"log.format": "INDEXED"}),
    "compacted log": Kind(options={"log.format": "COMPACTED"}),
}
KEYED = {
    "primary key": Kind(["id"], deletes=True, partial=True),
    "bucket key within the key": Kind(["id", "day"], layout={"bucket_keys": ["id"]}, deletes=True),
    "first key format": Kind(["id"], {"kv.format-version": "1"}, deletes=True),
    "wal image": Kind(["id"], {"changelog.image": "WAL"}, deletes=True, partial=True),
    "first row": Kind(["id"], {"merge-engine": "first_row"}),
    "versioned": Kind(["id"], VERSIONED),
    "aggregation": Kind(["id"], {"merge-engine": "aggregation"}, partial=True),
    "compacted changelog": Kind(["id"], {"log.format": "COMPACTED"}, deletes=True, partial=True),
    "indexed changelog": Kind(["id"], {"log.format": "INDEXED", "kv.format": "INDEXED"}, deletes=True),
}
# In the default suite. To a format, the other kinds differ little from these.
BASIC = ("log", "primary key", "wal image")
CASES = [
    pytest.param(format, kind, id=f"{format}-{name}", marks=[] if name in BASIC else [pytest.mark.long])
    for format in FORMATS
    for name, kind in (LOGS if format == "lance" else LOGS | KEYED).items()
]


async def create(lake, kind, name, partitioned, options):
    partition = ["region", "day"] if partitioned else []
    key = kind.key and list(dict.fromkeys(kind.key + partition))
    layout = {"partition_keys": partition, "bucket_count": 2} | kind.layout
    table = await lake.create(COLUMNS, key, name=name, options=options, **layout)
    for region, day in PARTITIONS if partitioned else ():
        await table.create_partition(region=region, day=day)
    return table


async def write_round(table, kind, round):
    """Keys repeat within a round. It ends with new keys in every bucket, which a streaming read can wait for."""
    chance = random.Random(round)

    def row(id):
        return chance.choice([None, f"name {chance.random()}"]), id, *PARTITIONS[id % 2], chance.randrange(5)

    def some_of(row, names):
        return {name: value for name, value in zip(COLUMNS, row, strict=True) if name in names}

    key = table.info.get_primary_keys()
    await table.write(*(row(chance.randrange(KEYS)) for _ in range(2 * KEYS)))
    if kind.partial:
        targets = [name for name in COLUMNS if name in (*key, "version")]
        await table.upsert(*(some_of(row(id), targets) for id in chance.sample(range(KEYS), 4)), targets=targets)
    if kind.deletes:
        await table.delete(*(some_of(row(id), key) for id in chance.sample(range(KEYS), 2)))
    await table.write(*(row(100 * round + n) for n in range(30)))


@pytest.mark.parametrize(("lake_format", "kind"), CASES)
async def test_the_lake_has_the_rows_of_a_streaming_read(lake, kind):
    """pyfluss streams only Arrow logs, so for another format it streams an Arrow table that got the same writes."""
    pairs = []
    for partitioned in (False, True):
        name = "partitioned" if partitioned else "plain"
        twin = table = await create(lake, kind, name, partitioned, kind.options)
        if "log.format" in kind.options:
            twin = await create(lake, kind, f"{name}_twin", partitioned, {"datalake.enabled": "false"})
        pairs.append((table, twin))
    for round in (1, 2, 3):
        for table in {table for pair in pairs for table in pair}:
            await write_round(table, kind, round)
        lake.await_quiet(*(table for table, _ in pairs))
    for table, twin in pairs:
        expected = await streamed_rows(twin)
        assert len(expected) > 90
        assert_same_rows(lake.rows(table), expected, f"the lake of {table.path}")


@pytest.mark.parametrize("lake_format", KEYED_FORMATS)
async def test_a_row_carries_the_bucket_offset_and_time_of_its_last_change(lake, keyed):
    table = await lake.create(key=["id"] if keyed else None, bucket_count=3, bucket_keys=["id"])
    for round in (1, 2):
        await table.write(*((id, f"round {round}") for id in range(0, 20, round)))
        lake.await_quiet(table)
    records = await streamed_records(table)
    kept = {record.row[0]: record for record in records}.values() if keyed else records
    expected = [
        (*one.row, one.bucket, one.offset, datetime(1970, 1, 1) + timedelta(milliseconds=one.timestamp)) for one in kept
    ]
    assert_same_rows(lake.rows(table, ["id", "name", *SYSTEM_COLUMNS]), expected)


@pytest.mark.parametrize("lake_format", KEYED_FORMATS)
async def test_a_table_can_lose_every_row_and_get_the_same_keys_again(lake):
    table = await lake.create(key=["id"], bucket_count=2)
    for name in ("first", "second"):
        await table.upsert(*((id, name) for id in range(4)))
        assert await lake.check(table) == [(id, name) for id in range(4)]
        await table.delete(*({"id": id} for id in range(4)))
        assert await lake.check(table) == []


@pytest.mark.parametrize("lake_format", KEYED_FORMATS)
async def test_offsets_that_hold_no_change_are_tiered_too(lake):
    table = await lake.create(key=["id"], options={"merge-engine": "first_row"})
    for name in ("kept", "ignored"):
        await table.upsert((1, name))
        lake.await_quiet(table)
    assert lake.snapshot(table).offsets == {(None, 0): 2} and lake.rows(table) == [(1, "kept")]


@pytest.mark.parametrize("lake_format", KEYED_FORMATS)
async def test_numbers_that_the_server_gives_to_rows_reach_the_lake(lake):
    table = await lake.create({"name": STRING, "number": BIGINT}, ["name"], auto_increment="number")
    await table.upsert(*({"name": name} for name in "abca"), targets=["name"])
    assert await lake.check(table) == [("a", 1), ("b", 2), ("c", 3)]
