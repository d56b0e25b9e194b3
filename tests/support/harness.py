"""A thin layer over pyfluss. Rows are tuples in column order, and every wait has a deadline."""

import asyncio
import time
from contextlib import contextmanager
from typing import NamedTuple

import fluss
import pyarrow as pa
import pytest
from fluss import OffsetSpec

DEADLINE_S = 30
INT, BIGINT, STRING = pa.int32(), pa.int64(), pa.string()
ID_NAME = {"id": INT, "name": STRING}


def now_ms():
    return time.time_ns() // 1_000_000


async def open_connection(address, settings=None):
    config = fluss.Config({"bootstrap.servers": address, "writer.batch-timeout-ms": "5"} | (settings or {}))
    return await asyncio.wait_for(fluss.FlussConnection.create(config), DEADLINE_S)


async def eventually(probe, what):
    """Returns the first true result of `await probe()`. A Fluss error counts as "not yet"."""
    deadline = time.monotonic() + DEADLINE_S
    while True:
        try:
            if last := await probe():
                return last
        except fluss.FlussError as error:
            last = error
        assert time.monotonic() < deadline, f"gave up waiting for {what}; last saw {last!r}"
        await asyncio.sleep(0.01)


async def clock_passes(timestamp_ms):
    async def passed():
        return now_ms() > timestamp_ms

    await eventually(passed, f"the clock to pass {timestamp_ms}")


async def acknowledged(handles):
    async with asyncio.timeout(DEADLINE_S):
        for handle in handles:
            await handle.wait()


@contextmanager
def refused(code, case=""):
    """Expects the server's error `code`. In a loop, `case` says which turn failed."""
    try:
        yield
    except fluss.FlussError as error:
        assert error.error_code == code, f"{case} {error.message}"
    else:
        pytest.fail(f"{case} succeeded, but should have been refused with code {code}")


def descriptor(columns, key=None, options=None, auto_increment=None, **layout):
    """`options` are table properties without their `table.` prefix; `layout` goes to TableDescriptor."""
    schema = fluss.Schema(pa.schema(columns), key, auto_increment)
    properties = {f"table.{name}": value for name, value in (options or {}).items()}
    return fluss.TableDescriptor(schema, properties=properties, **layout)


def as_tuple(row):
    return None if row is None else tuple(row.values())


def replay(changes):
    """The rows that a changelog leaves, by their first column. Checks each change against the ones before it."""
    rows, updating = {}, set()
    for kind, row in changes:
        key = row[0]
        assert (kind == "+U") == (key in updating), f"{kind} {row}: -U and +U must come as a pair"
        if kind in ("-U", "-D"):
            assert rows.pop(key, None) == row, f"{kind} {row} is not the stored row"
        else:
            assert kind in ("+I", "+U") and key not in rows, f"{kind} {row} over a stored row"
            rows[key] = row
        if kind in ("-U", "+U"):
            updating ^= {key}
    assert not updating
    return rows


class Record(NamedTuple):
    bucket: int
    offset: int
    timestamp: int
    kind: str
    row: tuple


async def poll(scanner):
    return [
        Record(bucket.bucket_id, one.offset, one.timestamp, one.change_type.short_string(), as_tuple(one.row))
        for bucket, records in (await scanner.poll(200)).items()
        for one in records
    ]


class Database:
    def __init__(self, connection, name):
        self.connection = connection
        self.admin = connection.get_admin()
        self.name = name

    def path(self, table="t"):
        return fluss.TablePath(self.name, table)

    async def create(self, columns, key=None, *, name="t", **settings):
        """Creates a table and waits until it serves. `settings` are those of `descriptor`."""
        await self.admin.create_table(self.path(name), descriptor(columns, key, **settings))
        table = await Table.open(self.connection, self.path(name))
        if not table.info.is_partitioned():
            await eventually(table.offsets, "every bucket to have a leader")
        return table


class Table:
    def __init__(self, admin, raw):
        self.admin = admin
        self.raw = raw
        self.info = raw.get_table_info()
        self.path = raw.get_table_path()
        self.buckets = list(range(self.info.num_buckets))

    @classmethod
    async def open(cls, connection, path):
        return cls(connection.get_admin(), await connection.get_table(path))

    async def append(self, *rows):
        writer = self.raw.new_append().create_writer()
        await acknowledged([writer.append(row) for row in rows])

    async def write(self, *rows):
        await (self.upsert if self.info.has_primary_key() else self.append)(*rows)

    async def append_arrow(self, *batches):
        """Each of `batches` reaches a one-bucket table as one log batch."""
        writer = self.raw.new_append().create_writer()
        await acknowledged([writer.write_arrow_batch(batch) for batch in batches])

    def batch(self, rows):
        schema = self.raw.arrow_schema
        return pa.RecordBatch.from_pylist([dict(zip(schema.names, row, strict=True)) for row in rows], schema)

    def upserter(self, targets=None):
        upsert = self.raw.new_upsert()
        return (upsert.partial_update_by_name(targets) if targets else upsert).create_writer()

    async def upsert(self, *rows, targets=None):
        """With `targets` this is a partial update, and a row holds the target columns alone."""
        writer = self.upserter(targets)
        await acknowledged([writer.upsert(row) for row in rows])

    async def delete(self, *keys, targets=None):
        """A key is a dict of the primary-key columns."""
        writer = self.upserter(targets)
        await acknowledged([writer.delete(key) for key in keys])

    async def lookup(self, *key):
        return (await self.lookup_all([key]))[0]

    async def lookup_all(self, keys):
        """A lookuper serves one key at a time, so each key gets its own and the client batches them."""
        lookups = [self.raw.new_lookup().create_lookuper().lookup(key) for key in keys]
        return [as_tuple(row) for row in await asyncio.wait_for(asyncio.gather(*lookups), DEADLINE_S)]

    async def lookup_prefix(self, **prefix):
        lookuper = self.raw.new_lookup().lookup_by(list(prefix)).create_lookuper()
        return [as_tuple(row) for row in await asyncio.wait_for(lookuper.lookup(prefix), DEADLINE_S)]

    async def offsets(self, spec=None, partition=None):
        """The offset in each bucket; the latest unless `spec` says otherwise."""
        spec = spec or OffsetSpec.latest()
        if partition:
            call = self.admin.list_partition_offsets(self.path, partition, self.buckets, spec)
        else:
            call = self.admin.list_offsets(self.path, self.buckets, spec)
        return await asyncio.wait_for(call, DEADLINE_S)

    async def partitions(self, spec=None):
        return {one.partition_name: one.partition_id for one in await self.admin.list_partition_infos(self.path, spec)}

    async def create_partition(self, **spec):
        """Give the keys in partition-key order. Waits until the partition serves."""
        await self.admin.create_partition(self.path, spec)
        await eventually(lambda: self.offsets(partition="$".join(spec.values())), "the partition to have leaders")

    def scan(self, columns=None):
        return self.raw.new_scan().project_by_name(columns) if columns else self.raw.new_scan()

    async def records(self, columns=None, start=fluss.EARLIEST_OFFSET, partition=None):
        """Reads every bucket up to its latest offset, so a record too many is seen as surely as one too few.

        A write that changes nothing uses an offset and leaves no record: end a changelog with a real change.
        """
        ends = await self.offsets(partition=partition)
        scanner = await self.scan(columns).create_log_scanner()
        if partition:
            partition_id = (await self.partitions())[partition]
            scanner.subscribe_partition_buckets({(partition_id, bucket): start for bucket in ends})
        else:
            scanner.subscribe_buckets(dict.fromkeys(ends, start))
        unread = {(bucket, end - 1) for bucket, end in ends.items() if end > max(start, 0)}
        records, deadline = [], time.monotonic() + DEADLINE_S
        while unread:
            assert time.monotonic() < deadline, f"never saw (bucket, offset) {unread}; last read {records[-5:]}"
            polled = await poll(scanner)
            unread -= {(record.bucket, record.offset) for record in polled}
            records += polled
        return sorted(records, key=lambda record: record.bucket)

    async def rows(self, columns=None, **where):
        return [record.row for record in await self.records(columns, **where)]

    async def changes(self, columns=None, **where):
        return [(record.kind, record.row) for record in await self.records(columns, **where)]

    async def arrow(self, columns=None, start=fluss.EARLIEST_OFFSET):
        scanner = await self.scan(columns).create_record_batch_log_scanner()
        scanner.subscribe_buckets(dict.fromkeys(self.buckets, start))
        return await asyncio.wait_for(scanner.to_arrow(), DEADLINE_S)

    async def limit(self, count, columns=None, bucket=0, partition=None):
        if partition:
            where = fluss.TableBucket.with_partition(self.info.table_id, (await self.partitions())[partition], bucket)
        else:
            where = fluss.TableBucket(self.info.table_id, bucket)
        scanner = self.scan(columns).limit(count).create_bucket_batch_scanner(where)
        return [as_tuple(row) for row in (await asyncio.wait_for(scanner.to_arrow(), DEADLINE_S)).to_pylist()]
