"""Seeded writes to one table, round by round, with a model of what its lake may hold."""

import asyncio
import random
import re
from collections import Counter

from tests.support.rows import assert_same_rows
from tools.lake_progress import untiered
from tools.wire import ApiError

KEYS = 40
# Each keeps as few snapshots as let a reader finish while a commit and a compaction go by.
SHORT_HISTORY = {
    "paimon": {"paimon.snapshot.num-retained.min": "3", "paimon.snapshot.num-retained.max": "3"},
    "iceberg": {
        "iceberg.history.expire.min-snapshots-to-keep": "3",
        "iceberg.history.expire.max-snapshot-age-ms": "1",
        "iceberg.write.metadata.previous-versions-max": "3",
    },
    "lance": {"lance.auto_cleanup.retain_versions": "3", "lance.auto_cleanup.older_than": "0s"},
    "hudi": {"hudi.hoodie.clean.commits.retained": "3"},
}
MAINTAINED = {"datalake.auto-compaction": "true", "datalake.auto-expire-snapshot": "true", "datalake.freshness": "10ms"}


class Load:
    """A round changes no row twice, so whatever part of it is tiered, a row is as it was before or as it is after."""

    def __init__(self, lake, table):
        self.lake = lake
        self.table = table
        self.rounds = 0
        self.before, self.rows = {}, {}
        self._chance = random.Random(1)

    @classmethod
    async def create(cls, lake, key, options=None):
        """Of two buckets, with compaction and expiry on."""
        layout = {"bucket_count": 2, "bucket_keys": ["id"], "custom_properties": SHORT_HISTORY[lake.format]}
        return cls(lake, await lake.create(key=key, options=MAINTAINED | (options or {}), **layout))

    async def reconnect(self):
        await self.lake.reconnect()
        self.table = await self.lake.open()

    async def write(self):
        self.rounds += 1
        self.before = dict(self.rows)
        if self.table.info.has_primary_key():
            deleted, *ids = self._chance.sample(range(KEYS), 12)
        else:
            deleted, ids = None, range(len(self.rows), len(self.rows) + 12)
        written = {id: f"round {self.rounds}" for id in ids}
        self.rows |= written
        deletes = [self.table.delete({"id": deleted})] if self.rows.pop(deleted, None) else []
        await asyncio.gather(self.table.write(*written.items()), *deletes)

    async def write_and_wait(self, rounds=1):
        for _ in range(rounds):
            await self.write()
            self.lake.await_quiet(self.table)

    def is_tiered(self):
        try:
            return not untiered(self.lake.server.address, self.lake.path(self.table))
        except (OSError, ApiError):  # The server is starting, or dead.
            return False

    def failure(self):
        (status,) = (row for row in self.lake.commands().objects("admin", "lake") if row["table"].endswith(".t"))
        return status["failure"]

    def is_upkeep_put_off(self):
        """By the log of a server that has not been restarted, which is far cheaper to poll than the status."""
        return re.findall(r"upkeep of the lake of \S+ (will|works)", self.lake.server.log())[-1:] == ["will"]

    def check_unfinished(self):
        """Of a lake that had all of the round before. It needs no server."""
        found = self.lake.rows(self.table, catalog=False)
        assert [id for id, count in Counter(id for id, _ in found).items() if count > 1] == [], "rows are there twice"
        found = dict(found)
        for id in found | self.before:
            assert found.get(id) in (self.before.get(id), self.rows.get(id)), f"row {id} is {found.get(id)}"

    def check(self):
        """Once tiering is quiet, the lake has each row once."""
        self.lake.await_quiet(self.table)
        assert_same_rows(self.lake.rows(self.table), self.rows.items())
        if self.lake.format == "iceberg":  # Without a catalog, pyiceberg trusts version-hint.text.
            assert_same_rows(self.lake.rows(self.table, catalog=False), self.rows.items(), "the table's folder")
