"""As much of Kafka's protocol as it takes to append to a topic and read it back."""

import ctypes
import functools
import os
import struct
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from bench import sizes
from bench.exchange import TIMEOUT_S, Link, Request, check
from bench.generator import BenchError

# A call's key, and the version that is used.
PRODUCE, FETCH, METADATA, DELETE_TOPICS, INIT_PRODUCER = (0, 3), (1, 4), (3, 4), (20, 1), (22, 0)
NULL_STRING = struct.pack(">h", -1)
ALL_REPLICAS = -1
FETCH_WAIT_MS = 500
BATCH_START = struct.Struct(">qi")  # Its offset, and the size of the rest.


class Reader:
    """An answer, from after its correlation id."""

    def __init__(self, frame: memoryview) -> None:
        self._rest = frame[4:]

    def bytes(self, size: int) -> memoryview:
        taken, self._rest = self._rest[:size], self._rest[size:]
        return taken

    def take(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(f">{layout}", self.bytes(struct.calcsize(f">{layout}")))

    def enter_topic(self) -> int:
        """Passes the name of the only topic, and returns how many partitions follow."""
        self.bytes(self.take("ih")[1])
        return int(self.take("i")[0])


def create_topic(link: Link, topic: str) -> None:
    """Asking for a topic creates it. Returns once each partition answers a fetch."""

    def is_served() -> bool:
        _call(link, METADATA, struct.pack(">i", 1) + _string(topic) + b"\1")
        link.send(fetch_request(topic, dict.fromkeys(range(sizes.BUCKETS), 0), wait_ms=0))
        return not any(error for _, error, _ in fetched(link.read_frame()))

    _wait_until(is_served, f"serve the topic {topic}")


def delete_topic(link: Link, topic: str) -> None:
    answer = _call(link, DELETE_TOPICS, struct.pack(">i", 1) + _string(topic) + struct.pack(">i", TIMEOUT_S * 1000))
    answer.bytes(answer.take("iih")[2])
    check("Kafka's error for deleting a topic", answer.take("h")[0], 0)


def new_producer(link: Link) -> int:
    producer = -1

    def is_given() -> bool:
        nonlocal producer
        _, error, producer = _call(link, INIT_PRODUCER, NULL_STRING + struct.pack(">i", 0)).take("ihq")
        return not error

    _wait_until(is_given, "give a producer id")
    return producer


def record(value: bytes) -> bytes:
    """With no key and no headers."""
    body = b"\0\0\0" + _varint(-1) + _varint(len(value)) + value + b"\0"
    return _varint(len(body)) + body


def produce_request(topic: str, partition: int, producer: int, sequence: int, one_record: bytes) -> Request:
    now_ms = time.time_ns() // 10**6
    checked = struct.pack(">hiqqqhii", 0, 0, now_ms, now_ms, producer, 0, sequence, 1)
    header = struct.pack(">ibI", -1, 2, _crc32c(checked, one_record)) + checked
    batch = BATCH_START.pack(0, len(header) + len(one_record)) + header
    body = NULL_STRING + struct.pack(">hii", ALL_REPLICAS, TIMEOUT_S * 1000, 1) + _string(topic)
    body += struct.pack(">iii", 1, partition, len(batch) + len(one_record)) + batch
    return [_frame(PRODUCE, body, len(one_record)), one_record]


def produced(frame: memoryview) -> tuple[int, ...]:
    """The partition, the error code and the offset."""
    answer = Reader(frame)
    answer.enter_topic()
    return answer.take("ihq")


def fetch_request(topic: str, offsets: Mapping[int, int], wait_ms: int = FETCH_WAIT_MS) -> Request:
    body = struct.pack(">iiiibi", -1, wait_ms, 1, sizes.FETCH_BYTES, 0, 1) + _string(topic)
    body += struct.pack(">i", len(offsets))
    body += b"".join(struct.pack(">iqi", *place, sizes.FETCH_BYTES_OF_BUCKET) for place in offsets.items())
    return [_frame(FETCH, body)]


def fetched(frame: memoryview) -> Iterator[tuple[int, int, memoryview]]:
    """For each partition: its number, its error code and its batches, of which the last may be cut off."""
    answer = Reader(frame)
    answer.take("i")
    for _ in range(answer.enter_topic()):
        partition, error, _, _, _, size = answer.take("ihqqii")  # With no transactions, none were aborted.
        yield partition, error, answer.bytes(max(size, 0))


def whole_batches(records: memoryview) -> Iterator[tuple[int, memoryview]]:
    """Each with its offset."""
    while len(records) >= BATCH_START.size:
        offset, rest = BATCH_START.unpack_from(records)
        if (size := BATCH_START.size + rest) > len(records):
            return
        yield offset, records[:size]
        records = records[size:]


def _call(link: Link, call: tuple[int, int], body: bytes) -> Reader:
    link.send([_frame(call, body)])
    return Reader(link.read_frame())


def _frame(call: tuple[int, int], body: bytes, more_bytes: int = 0) -> bytes:
    message = struct.pack(">hhi", *call, 0) + _string("bench") + body
    return struct.pack(">i", len(message) + more_bytes) + message


def _string(text: str) -> bytes:
    return struct.pack(">h", len(text)) + text.encode()


def _varint(number: int) -> bytes:
    zigzag, encoded = number << 1 ^ number >> 63, bytearray()
    while zigzag >= 0x80:
        encoded.append(zigzag & 0x7F | 0x80)
        zigzag >>= 7
    return bytes([*encoded, zigzag])


@functools.cache
def _crc32c_extend() -> Callable[[int, bytes, int], int]:
    extend = ctypes.CDLL(f"{os.environ['WEIR_TOOLCHAIN']}/lib/libcrc32c.so").crc32c_extend
    extend.argtypes, extend.restype = [ctypes.c_uint32, ctypes.c_char_p, ctypes.c_size_t], ctypes.c_uint32
    return extend


def _crc32c(*parts: bytes) -> int:
    return functools.reduce(lambda crc, part: _crc32c_extend()(crc, part, len(part)), parts, 0)


def _wait_until(is_done: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + TIMEOUT_S
    while not is_done():
        if time.monotonic() > deadline:
            raise BenchError(f"Kafka did not {what} in {TIMEOUT_S} s")
        time.sleep(0.05)
