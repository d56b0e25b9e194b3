"""Memory stays within `weir.memory.limit`. tests/scale has the same at full size."""

import itertools

from tests.support.buckets import keys_by_bucket, write_to_buckets

LIMIT_BYTES = 256 << 20


def test_rows_of_one_size_after_another_stay_within_the_budget(start_node):
    node = start_node({"weir.memory.limit": 2 * LIMIT_BYTES, "weir.log.sync": "false"})
    table = node.create(keyed=True)
    keys = itertools.count()
    for size in (4000, 7000, 12000):
        for _ in range(LIMIT_BYTES // (200 * size)):
            table.send(table.batch([(next(keys), "x" * size) for _ in range(200)]))
    assert table.lookup([0]) == [(0, "x" * 4000)]
    assert node.peak_memory_bytes() < 2 * LIMIT_BYTES


def test_thousands_of_idle_buckets_and_one_very_hot_key_stay_within_the_budget(start_node):
    node = start_node({"weir.memory.limit": LIMIT_BYTES, "weir.log.sync": "false"})
    tables = [node.create(keyed=True, buckets=1000) for _ in range(5)]
    keys = keys_by_bucket(1000, each=1)
    write_to_buckets(tables[0], dict(enumerate(keys[:300])), "once")
    hot, value = node.create(keyed=True), "x" * 1000
    batch = hot.batch([(1, f"{n} {value}") for n in range(1000)])
    for _ in range(2 * LIMIT_BYTES // len(batch)):
        hot.send(batch)
    assert (hot.lookup([1]), hot.row_count()) == ([(1, f"999 {value}")], 1)
    assert tables[0].lookup(keys[0]) == [(keys[0][0], "once")]
    assert node.peak_memory_bytes() < LIMIT_BYTES
