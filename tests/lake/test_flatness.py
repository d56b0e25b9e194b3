"""A commit costs the same however many came before it, and however large the table is.

Cost is the server's work, as the kernel counts it. The times are printed, and not asserted.
"""

import os
import random
import re
import statistics
import time
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pytest

from tests.lake.load import MAINTAINED, SHORT_HISTORY
from tests.support.harness import BIGINT, STRING
from tests.support.rows import assert_same_rows

pytestmark = [
    pytest.mark.long,
    pytest.mark.timeout(1800),
    pytest.mark.parametrize("lake_format", ["paimon", "iceberg"]),
]

CHANGED_ROWS = 100


class Commit(NamedTuple):
    """From the first write until the rows are registered, and so with the maintenance after the commit before."""

    seconds: float
    cpu_seconds: float
    bytes_moved: int
    files: int
    metadata_bytes: int


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def bytes_moved(pid):
    """By any read or write, whether the disk was needed or not."""
    return sum(map(int, re.findall(r"[rw]char: (\d+)", Path(f"/proc/{pid}/io").read_text())))


class Updates:
    """Random updates to a table of a fixed size."""

    def __init__(self, lake, size):
        self.lake = lake
        self.chance = random.Random(size)
        self.rows = {id: self.text() for id in range(size)}

    def text(self):
        return self.chance.randbytes(16).hex()

    async def fill(self):
        """Tiering is off meanwhile, so that it takes the rows in few commits."""
        layout = {"bucket_count": 2, "custom_properties": SHORT_HISTORY[self.lake.format]}
        options = MAINTAINED | {"datalake.enabled": "false"}
        self.table = await self.lake.create({"id": BIGINT, "text": STRING}, ["id"], options=options, **layout)
        batch = pa.record_batch([list(self.rows), list(self.rows.values())], schema=self.table.raw.arrow_schema)
        await self.lake.loaded(self.table).append_arrow(batch)
        self.lake.alter(self.table, {"datalake.enabled": "true"})
        self.lake.await_quiet(self.table)
        return self

    async def commits(self, count):
        pid, commits = self.lake.server.pid, []
        cpu, moved = cpu_seconds(pid), bytes_moved(pid)
        for _ in range(count):
            changes = {id: self.text() for id in self.chance.sample(range(len(self.rows)), CHANGED_ROWS)}
            self.rows |= changes
            began = time.monotonic()
            await self.table.upsert(*changes.items())
            self.lake.await_quiet(self.table)
            seconds = time.monotonic() - began
            files = self.lake.files(self.table)
            metadata = sum(size for name, size in files.items() if not name.endswith(".parquet"))
            (cpu_before, moved_before), (cpu, moved) = (cpu, moved), (cpu_seconds(pid), bytes_moved(pid))
            commits.append(Commit(seconds, cpu - cpu_before, moved - moved_before, len(files), metadata))
        return commits

    def check(self):
        assert_same_rows(self.lake.rows(self.table), self.rows.items())


def mean_of(commits, what):
    mean = Commit(*map(statistics.fmean, zip(*commits, strict=True)))
    print(
        f"{what}: {1000 * mean.seconds:.1f} ms, {1000 * mean.cpu_seconds:.1f} ms of CPU and "
        f"{mean.bytes_moved / 1000:.0f} kB of I/O a commit; {mean.files:.0f} files, "
        f"{mean.metadata_bytes / 1000:.0f} kB of metadata"
    )
    return mean


async def test_files_metadata_and_the_cost_of_a_commit_are_flat_over_a_thousand_commits(start_lake):
    """Anything that grew with each commit would be three times as large in the last stretch as in the first."""
    updates = await Updates(await start_lake(), 10_000).fill()
    commits = await updates.commits(1000)
    updates.check()
    early = mean_of(commits[100:400], f"{updates.lake.format}, commits 100 to 400")
    late = mean_of(commits[700:], f"{updates.lake.format}, commits 700 to 1000")
    assert late.files <= 1.25 * early.files
    assert late.metadata_bytes <= 1.25 * early.metadata_bytes
    assert late.bytes_moved <= 1.25 * early.bytes_moved
    assert late.cpu_seconds <= 2 * early.cpu_seconds


async def test_the_cost_of_a_fixed_change_at_most_doubles_at_ten_times_the_rows(start_lake):
    """The first commits are left out, since one of them may build an index."""
    means = []
    for size in (100_000, 1_000_000):
        updates = await Updates(await start_lake(), size).fill()
        commits = await updates.commits(210)
        updates.check()
        updates.lake.server.stop()
        means.append(mean_of(commits[10:], f"{updates.lake.format}, {size} rows"))
    small, large = means
    assert large.bytes_moved <= 2 * small.bytes_moved
    assert large.cpu_seconds <= 2 * small.cpu_seconds
