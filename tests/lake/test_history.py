"""`weir tail` of a log table starts in the lake, so it prints rows that the log no longer has."""

import json
import shutil
from datetime import UTC, datetime, timedelta
from itertools import zip_longest

import pyarrow as pa
import pytest
from fluss import OffsetSpec

from tests.lake.test_types import FAMILIES, holds
from tests.support.commands import next_line
from tests.support.harness import INT, STRING, eventually
from tests.support.lake import FRESHNESS, lance_settings
from tests.support.raw import named
from tools.weir_server import WeirServer

OFTEN = dict.fromkeys(
    ["log.retention.check-interval", "remote.log.task-interval-duration", "auto-partition.check.interval"], "50ms"
)
SHORT_LIVED = {"log.ttl": "100ms"}
HELD_BACK = {"datalake.freshness": "1h"}
OFF = {"datalake.enabled": "false"}
one_format = pytest.mark.parametrize("lake_format", ["paimon"])


@pytest.fixture(scope="module")
def shared_weir(tmp_path_factory):
    with WeirServer(tmp_path_factory.mktemp("weir"), OFTEN | lance_settings()) as server:
        yield server


async def await_expiry(lake, table):
    async def has_expired():
        return await table.offsets(OffsetSpec.earliest()) == await table.offsets()

    lake.await_quiet(table)
    await eventually(has_expired, "the log to expire")


async def test_rows_of_the_lake_and_then_of_the_log_come_once_and_in_their_buckets_order(lake):
    table = await lake.create(options=SHORT_LIVED | HELD_BACK, bucket_count=3)
    commands = lake.commands()
    await table.append(*named(range(30)))
    before = commands.rows("tail", commands.table, "--offsets")
    lake.alter(table, {"datalake.freshness": FRESHNESS})
    for first in range(30, 60, 10):
        await table.append(*named(range(first, first + 10)))
        lake.await_quiet(table)
    await await_expiry(lake, table)
    lake.alter(table, HELD_BACK)
    await table.append(*named(range(60, 70)))

    assert sorted(commands.tail()) == named(range(70))
    assert sorted(commands.tail("--columns=name", "--where=id>=58", "--where=id<62")) == [
        (name,) for _, name in named(range(58, 62))
    ]
    assert len(commands.tail("--limit=5")) == 5
    rows = commands.tail("--offsets")
    if lake.format == "lance":
        assert [row[:3] for row in rows[:60]] == [(None, None, None)] * 60
        return
    assert set(before) <= set(rows)
    for bucket, end in (await table.offsets()).items():
        assert [row[1] for row in rows if row[0] == bucket] == list(range(end))


async def test_a_long_history_keeps_its_order_across_pages_compactions_and_an_added_column(lake):
    table = await lake.create(options=SHORT_LIVED | {"datalake.auto-compaction": "true"}, bucket_count=1)
    rows = [(id, f"{id:0100}") for id in range(36_000)]
    for first in range(0, len(rows), 3000):
        await table.append_arrow(table.batch(rows[first : first + 3000]))
        lake.await_quiet(table)
    lake.admin("add-column", table, "extra INT")
    await await_expiry(lake, table)
    assert lake.commands().tail() == [(*row, None) for row in rows]


async def test_following_goes_on_from_the_lake_into_new_rows(lake):
    table = await lake.create(options=SHORT_LIVED, bucket_count=1)
    await table.append(*named(range(3)))
    await await_expiry(lake, table)
    lake.alter(table, HELD_BACK)
    commands = lake.commands()
    with commands.start("tail", commands.table, "--follow", "--format=json") as tail:
        assert [json.loads(next_line(tail))["id"] for _ in range(3)] == [0, 1, 2]
        await table.append(*named([3]))
        assert json.loads(next_line(tail))["id"] == 3


async def test_a_partition_that_has_expired_is_still_printed_and_can_be_chosen(lake):
    old, today = (f"{datetime.now(UTC) - timedelta(days=age):%Y%m%d}" for age in (3, 0))
    options = {"auto-partition.enabled": "true", "auto-partition.num-precreate": "0"}
    table = await lake.create({"id": INT, "day": STRING}, partition_keys=["day"], options=options)
    rows = {day: [(id, day) for id in range(first, first + 5)] for day, first in ((old, 0), (today, 5))}
    for day in rows:
        await table.create_partition(day=day)
    await table.append(*rows[old], *rows[today])

    async def is_dropped():
        return old not in await table.partitions()

    lake.alter(table, {"auto-partition.num-retention": "1"})
    await eventually(is_dropped, "the partition to expire")
    commands = lake.commands()
    assert sorted(commands.tail()) == rows[old] + rows[today]
    assert sorted(commands.tail("--partition", old, "--partition", today)) == rows[old] + rows[today]
    for day, its_rows in rows.items():
        assert sorted(commands.tail("--partition", day, "--columns=id")) == [(id,) for id, _ in its_rows]
    assert "no partition '19990101'" in commands.fails("tail", commands.table, "--partition=19990101")


async def test_the_lake_is_not_read_while_the_log_has_everything(lake):
    table = await lake.create(bucket_count=1)
    await table.append(*named(range(3)))
    lake.await_quiet(table)
    lake.alter(table, HELD_BACK)
    shutil.rmtree(lake.folder(table))
    assert lake.commands().tail() == named(range(3))


async def test_a_lake_that_has_lost_its_files_is_an_error_and_not_an_empty_history(lake):
    table = await lake.create(options=SHORT_LIVED)
    await table.append(*named(range(3)))
    await await_expiry(lake, table)
    for name in lake.files(table):
        if name.endswith((".parquet", ".lance")):
            open(f"{lake.folder(table)}/{name}", "w").close()
    commands = lake.commands()
    assert f"the lake of {commands.table}" in commands.fails("tail", commands.table)


@one_format
async def test_rows_that_expire_while_the_lake_is_printed_are_not_skipped_in_silence(lake):
    table = await lake.create(options=SHORT_LIVED, bucket_count=1)
    await table.append_arrow(table.batch([(id, "x" * 100) for id in range(10_000)]))  # More than a pipe holds.
    await await_expiry(lake, table)
    commands = lake.commands()
    with commands.start("tail", commands.table, "--format=json") as tail:
        next_line(tail)
        await table.append((10_000, "late"))
        await await_expiry(lake, table)
        output, message = tail.communicate(timeout=60)
    assert (tail.returncode, output.count(b"\n")) == (1, 9_999) and b"read it again" in message
    assert len(commands.tail()) == 10_001


async def test_a_client_with_no_credentials_reads_a_lake_in_s3(start_lake, s3):
    lake = await start_lake(OFTEN, s3)
    table = await lake.create(options=SHORT_LIVED, bucket_count=1)
    await table.append(*named(range(3)))
    await await_expiry(lake, table)
    assert lake.commands().tail() == named(range(3))


async def test_every_type_is_printed_from_the_lake_as_it_was_from_the_log(lake):
    family = {kind: values for each in FAMILIES.values() for kind, values in each.items() if holds(lake.format, kind)}
    family[pa.struct([pa.field("needed", INT, nullable=False)])] = [{"needed": 1}]
    table = await lake.create({f"c{index}": kind for index, kind in enumerate(family)}, bucket_count=1, options=OFF)
    await table.append((None,) * len(family), *zip_longest(*family.values()))
    before = lake.commands().tail()
    assert len(before) == 1 + max(map(len, family.values()))
    lake.alter(table, {"datalake.enabled": "true"} | SHORT_LIVED)
    await await_expiry(lake, table)
    assert lake.commands().tail() == before
