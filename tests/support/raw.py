"""Tables through bare requests: nothing is batched, retried or checked on the way. Errors raise `ApiError`.

The field numbers are those of the protocol's FlussApi.proto. A primary key is always the first column.
"""

import json
import time
import uuid
from contextlib import contextmanager

import pyarrow as pa
import pytest

from tests.support import batches
from tests.support.harness import DEADLINE_S, ID_NAME
from tools.wire import Api, ApiError, Connection, raise_error_in, varint

TYPE_NAMES = {pa.int32(): "INTEGER", pa.int64(): "BIGINT", pa.string(): "STRING"}
EARLIEST, LATEST = 0, 1
FETCH_BYTES = 16 << 20


def wait_until(probe, what):
    """Returns the first true result of `probe()`. The longer it has waited, the less often it asks."""
    began = time.monotonic()
    while not (result := probe()):
        waited_s = time.monotonic() - began
        assert waited_s < DEADLINE_S, f"gave up waiting for {what}"
        time.sleep(min(max(0.01, waited_s / 20), 0.25))
    return result


def error_of(call, *arguments, **options):
    """The code that the server refuses the call with, or None."""
    try:
        call(*arguments, **options)
    except ApiError as error:
        return error.code
    return None


@contextmanager
def rejected(*codes, saying=""):
    """Expects one of the error `codes`, with a message that holds `saying`."""
    with pytest.raises(ApiError) as caught:
        yield
    assert caught.value.code in codes, caught.value
    assert caught.value.message and saying.lower() in caught.value.message.lower(), caught.value


def named(ids):
    return [(n, f"row {n}") for n in ids]


def fill(table, count=3000):
    """Writes the rows `named` from 0, fifty to a batch, and returns them."""
    rows = named(range(count))
    for first in range(0, count, 50):
        table.write(rows[first : first + 50])
    return rows


def packed(numbers):
    return None if numbers is None else b"".join(map(varint, numbers))


def only_bucket(response, field=1, code_field=3):
    (bucket,) = response.messages(field)
    raise_error_in(bucket, code_field)
    return bucket


class RawClient:
    """Two connections, as a client has: one to the coordinator and one to the tablet server."""

    def __init__(self, address):
        self.address = address
        self._connect()

    def _connect(self):
        self.coordinator = Connection(self.address)
        (node,) = self.coordinator.call(Api.GET_METADATA, {}).messages(2)
        self.tablet_address = f"{node.text(2)}:{node.number(3)}"
        self.tablet = Connection(self.tablet_address)

    def close(self):
        self.coordinator.close()
        self.tablet.close()

    def reconnect(self):
        self.close()
        self._connect()

    def new_writer_id(self):
        return self.tablet.call(Api.INIT_WRITER, {}).number(1)

    def define(self, name, columns=ID_NAME, *, keyed=False, buckets=1, options=None):
        """Creates a table in the default database. `options` are table properties without their `table.` prefix."""
        schema = pa.schema(columns)
        request = {1: {1: "fluss", 2: name}, 2: table_json(schema, keyed, buckets, options or {}), 3: False}
        self.coordinator.call(Api.CREATE_TABLE, request)
        return self.open("fluss", name, schema)

    def create(self, columns=ID_NAME, **details):
        """Defines a table under a new name, and waits until it is served."""
        table = self.define(f"t_{uuid.uuid4().hex[:12]}", columns, **details)
        wait_until(lambda: error_of(table.offset) is None, "the table to have a leader")
        return table

    def open(self, database, name, columns):
        path = {1: database, 2: name}
        info = self.coordinator.call(Api.GET_TABLE_INFO, {1: path})
        kind = KeyedTable if "primary_key" in json.loads(info.text(3))["schema"] else LogTable
        return kind(self, path, info.number(1), info.number(2), pa.schema(columns))


def type_json(field):
    return {"type": TYPE_NAMES[field.type], "nullable": field.nullable}


def table_json(schema, keyed, buckets, options):
    columns = [{"name": field.name, "data_type": type_json(field), "id": id} for id, field in enumerate(schema)]
    key = schema.names[:1] if keyed else []
    description = {"version": 1, "columns": columns, "highest_field_id": len(columns) - 1}
    table = {
        "version": 1,
        "schema": description | ({"primary_key": key} if keyed else {}),
        "partition_key": [],
        "bucket_key": key,
        "bucket_count": buckets,
        "properties": {f"table.{name}": value for name, value in options.items()},
        "custom_properties": {},
    }
    return json.dumps(table)


class RawTable:
    """What both kinds of table can do. Each kind has `batch`, `write_request` and `write_api`."""

    def __init__(self, client, path, id, schema_id, schema):
        self.client = client
        self.path = path
        self.id = id
        self.schema_id = schema_id
        self.schema = schema

    def through(self, client):
        return type(self)(client, self.path, self.id, self.schema_id, self.schema)

    def call(self, api, request):
        return self.client.tablet.call(api, request)

    def send(self, records, **options):
        """Returns a log's first new offset, or a changelog's end."""
        return only_bucket(self.call(self.write_api, self.write_request({0: records}, **options))).number(5)

    def write(self, rows, **header):
        return self.send(self.batch(rows, **header))

    def write_buckets(self, records_by_bucket):
        """Returns each bucket's error code, or None."""
        response = self.call(self.write_api, self.write_request(records_by_bucket))
        return {bucket.number(2): bucket.number(3) for bucket in response.messages(1)}

    def offset_request(self, which=LATEST, bucket=0):
        return {1: -1, 2: which, 3: self.id, 5: packed([bucket])}

    def offset(self, which=LATEST, bucket=0):
        return only_bucket(self.call(Api.LIST_OFFSETS, self.offset_request(which, bucket)), code_field=2).number(4)

    def fetch_request(self, offset, columns=None, bucket=0, wait_ms=0):
        table = {1: self.id, 2: columns is not None, 3: packed(columns), 4: {2: bucket, 3: offset, 4: FETCH_BYTES}}
        return {1: -1, 2: FETCH_BYTES, 3: table, 4: wait_ms, 5: 1}

    def fetch(self, offset, columns=None, **options):
        (table,) = self.call(Api.FETCH_LOG, self.fetch_request(offset, columns, **options)).messages(1)
        return batches.split_log(only_bucket(table, field=2).blob(8))

    def records(self, columns=None, start=0, bucket=0):
        """Offset, change kind and row of everything from `start` to the end."""
        schema = pa.schema([self.schema.field(index) for index in columns]) if columns else self.schema
        records, end = [], self.offset(bucket=bucket)
        while start < end:
            fetched = self.fetch(start, columns, bucket=bucket)
            assert fetched, f"a fetch at {start} gave nothing, though the log ends at {end}"
            for batch in fetched:
                assert batch.base_offset <= start < batch.next_offset and (columns or batch.crc_matches)
                records += batch.records(schema)[start - batch.base_offset :]
                start = batch.next_offset
        return records

    def rows(self, columns=None, **where):
        return [row for _, _, row in self.records(columns, **where)]

    def changes(self, columns=None, **where):
        return [(kind, row) for _, kind, row in self.records(columns, **where)]

    def row_count(self, bucket=0):
        return only_bucket(self.call(Api.GET_TABLE_STATS, {1: self.id, 2: {2: bucket}}), code_field=1).number(5)

    def add_column(self, name, type):
        field = pa.field(name, type)
        column = {1: name, 2: json.dumps(type_json(field)), 4: 0}
        self.client.coordinator.call(Api.ALTER_TABLE, {1: self.path, 2: False, 4: column})
        self.schema, self.schema_id = self.schema.append(field), self.schema_id + 1

    def drop(self):
        self.client.coordinator.call(Api.DROP_TABLE, {1: self.path, 2: False})


class LogTable(RawTable):
    write_api = Api.PRODUCE_LOG

    def batch(self, rows, codec=None, **header):
        message = batches.arrow_message(self.schema, rows, codec)
        return batches.log_batch(message, len(rows), **{"schema_id": self.schema_id} | header)

    def write_request(self, records_by_bucket, acks=-1):
        buckets = [{2: bucket, 3: records} for bucket, records in records_by_bucket.items()]
        return {1: acks, 2: self.id, 3: DEADLINE_S * 1000, 4: buckets}


class KeyedTable(RawTable):
    write_api = Api.PUT_KV

    def batch(self, rows, **header):
        return batches.kv_batch(list(map(batches.upsert_record, rows)), **{"schema_id": self.schema_id} | header)

    def write_request(self, records_by_bucket, acks=-1, targets=None):
        buckets = [{2: bucket, 3: records} for bucket, records in records_by_bucket.items()]
        return {1: acks, 2: self.id, 3: DEADLINE_S * 1000, 4: packed(targets), 5: buckets}

    def delete(self, *keys, **options):
        records = [batches.kv_record(batches.compacted(key)) for key in keys]
        return self.send(batches.kv_batch(records, schema_id=self.schema_id), **options)

    def lookup_request(self, keys, bucket=0):
        return {1: self.id, 2: {2: bucket, 3: list(map(batches.compacted, keys))}}

    def lookup(self, keys, bucket=0):
        values = only_bucket(self.call(Api.LOOKUP, self.lookup_request(keys, bucket))).messages(5)
        return [value.blob(1) and batches.read_value(value.blob(1), self.schema) for value in values]


class Writer:
    """An idempotent writer, whose batch number n holds the row n."""

    def __init__(self, table):
        self.table = table
        self.id = table.client.new_writer_id()

    def batch(self, sequence):
        return self.table.batch(named([sequence]), writer=(self.id, sequence))

    def send(self, *sequences):
        return [self.table.send(self.batch(sequence)) for sequence in sequences]
