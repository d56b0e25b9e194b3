"""Nothing expires from a table before it is in the lake. A long freshness holds tiering back."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.harness import eventually
from tests.support.lake import EACH_KIND, EAGER_EXPIRY, FRESHNESS
from tests.support.raw import named, wait_until

LATE = {"datalake.freshness": "1h"}
OFF = {"datalake.enabled": "false"}
each_kind = pytest.mark.parametrize(("lake_format", "key"), EACH_KIND)


@each_kind
async def test_a_log_outlives_its_ttl_until_its_rows_are_in_the_lake(start_lake, key):
    lake, short_lived = await start_lake(EAGER_EXPIRY), {"log.ttl": "100ms"}
    table = await lake.create(key=key, options=short_lived | LATE)
    witness = await lake.create(key=key, name="witness", options=short_lived | OFF)
    wait_until(lambda: lake.snapshot(table), "the first round")
    await table.write(*named(range(10)))
    for round in range(2):
        await witness.write(*named([round]))
        await eventually(witness.has_expired, "younger rows of a table with no lake to expire")
    assert await table.rows() == named(range(10)) and lake.rows(table) == []

    lake.alter(table, {"datalake.freshness": FRESHNESS})
    await eventually(table.has_expired, "the rows to expire at last")
    assert lake.rows(table) == named(range(10))


@each_kind
async def test_a_partition_that_is_due_is_not_dropped_until_its_rows_are_in_the_lake(start_lake, key):
    lake = await start_lake(EAGER_EXPIRY)
    old = f"{datetime.now(UTC) - timedelta(days=3):%Y%m%d}"
    options = {"auto-partition.enabled": "true", "auto-partition.num-precreate": "0"} | LATE
    table = await lake.create(key=key and [*key, "name"], partition_keys=["name"], options=options)
    wait_until(lambda: lake.snapshot(table), "the first round")
    await table.create_partition(name=old)
    rows = [(id, old) for id in range(10)]
    await table.write(*rows)
    assert lake.rows(table) == []

    async def is_dropped():
        return old not in await table.partitions()

    lake.alter(table, {"auto-partition.num-retention": "1"})
    await eventually(is_dropped, "the partition to expire")
    assert lake.rows(table) == rows
