"""KV batches with a good CRC whose records do not fit the table. The good record that begins each must not stay."""

import struct

import pytest
from fluss import ErrorCode

from tests.support.batches import compacted, compacted_row, kv_batch, kv_record, read_value, upsert_record
from tests.support.raw import named, only_bucket, rejected
from tests.support.refusals import MISFIT, assert_refused
from tools.wire import Api, varint

FIRST = upsert_record((1, "good"))
KEY, ROW = compacted(2), compacted_row((2, "two"))

BAD_RECORDS = {
    "a record longer than the batch": struct.pack("<i", 1000) + bytes(10),
    "a record of negative size": struct.pack("<i", -4),
    "a record of no size": struct.pack("<i", 0),
    "a key longer than the record": struct.pack("<i", 2) + b"\x7f\x02",
    "a key length without end": struct.pack("<i", 12) + b"\xff" * 12,
    "an empty key": kv_record(b"", ROW),
    "the key of another row": kv_record(compacted(3), ROW),
    "a key with a byte too many": kv_record(KEY + b"\0", ROW),
    "a null in the key column": kv_record(KEY, compacted_row((None, "two"))),
    "a column too few": kv_record(KEY, compacted_row((2,))),
    "a column too many": kv_record(KEY, compacted_row((2, "two", 5))),
    "a string that is cut off": kv_record(KEY, ROW[:-1]),
    "a string of negative length": kv_record(KEY, b"\0" + KEY + varint(2**32 - 1) + b"two"),
    "a number without end": kv_record(KEY, b"\0" + b"\xff" * 12),
}
BAD_BATCHES = {name: kv_batch([FIRST, record]) for name, record in BAD_RECORDS.items()} | {
    "a count above the records": kv_batch([FIRST], count=2),
    "a huge count": kv_batch([FIRST], count=2**31 - 1),
    "a count below the records": kv_batch([FIRST, kv_record(KEY, ROW)], count=1),
    "a negative count": kv_batch([FIRST], count=-1),
}


def test_the_batch_that_these_cases_spoil_is_good(raw):
    table = raw.create(keyed=True)
    assert table.send(kv_batch([FIRST, kv_record(KEY, ROW)])) == 2
    assert table.lookup([1, 2, 3]) == [(1, "good"), (2, "two"), None]


@pytest.mark.parametrize("batch", BAD_BATCHES.values(), ids=BAD_BATCHES)
def test_a_batch_that_does_not_fit_is_refused_whole(raw, batch):
    table = raw.create(keyed=True)
    assert_refused(table, batch, MISFIT)
    assert table.lookup([1, 2, 3]) == [None] * 3
    table.write([(1, "later")])
    assert table.changes(start=2) == [("+I", (1, "later"))]


@pytest.mark.parametrize("targets", [[1], [0, 2], [0, -1], [0, 2**31 - 1]], ids=str)
def test_target_columns_without_the_key_or_outside_the_schema_are_refused(raw, targets):
    table = raw.create(keyed=True)
    assert_refused(table, table.batch(named([1])), ErrorCode.INVALID_TARGET_COLUMN, targets=targets)


def test_an_empty_list_of_target_columns_means_the_whole_row(raw):
    table = raw.create(keyed=True)
    table.send(table.batch(named([1])), targets=[])
    assert table.lookup([1]) == named([1])


def test_a_lookup_in_a_log_table_is_refused(raw):
    table = raw.create()
    with rejected(ErrorCode.NON_PRIMARY_KEY_TABLE_EXCEPTION):
        only_bucket(table.call(Api.LOOKUP, {1: table.id, 2: {2: 0, 3: KEY}}))


@pytest.mark.parametrize("keyed", [True, False])
def test_a_lookup_of_a_key_in_each_of_many_buckets_gets_an_answer_for_each(raw, keyed):
    """Some of the buckets have rows, some have never been opened, and the last is not there."""
    table = raw.create(keyed=keyed, buckets=24)
    assert not any(table.write_buckets({n: table.batch(named([n])) for n in range(12)}).values())
    asked = [{2: n, 3: compacted(n)} for n in range(25)]
    *buckets, last = table.call(Api.LOOKUP, {1: table.id, 2: asked}).messages(1)
    assert last.number(3) == ErrorCode.UNKNOWN_TABLE_OR_BUCKET_EXCEPTION
    if keyed:
        values = [value.blob(1) for bucket in buckets for value in bucket.messages(5)]
        assert [value and read_value(value, table.schema) for value in values] == named(range(12)) + [None] * 12
    else:
        assert [bucket.number(3) for bucket in buckets] == [ErrorCode.NON_PRIMARY_KEY_TABLE_EXCEPTION] * 24
