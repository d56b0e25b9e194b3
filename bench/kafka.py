"""Apache Kafka, the peer for appends and scans. A batch is one record of opaque bytes, its cheapest case."""

import os
import random
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path

from bench import kafka_wire, sizes
from bench.child import serving
from bench.exchange import Link, Work, check, measure
from bench.generator import Measurement
from bench.machine import pinned
from bench.servers import KEEP_COMPILER_THREADS
from bench.sizes import BUCKETS, LARGE_BATCH_BYTES, LARGE_BATCHES, SMALL_BATCH_BYTES, SMALL_BATCHES
from bench.trial import Plan
from tools import maven
from tools.ports import free_port

VERSION = "4.2.0"
ARTIFACTS = (f"org.apache.kafka:kafka_2.13:{VERSION}",)
WORKLOADS = ("append", "append-small", "scan")
SMALL_WARM_UPS = 4
WARM_UP_FETCHES = 40_000
SAMPLED_BYTES = 64
_TOPIC_NUMBERS = count()


class Topic:
    """A new topic, and the requests that fill it."""

    def __init__(self, link: Link, batches: int, batch_bytes: int) -> None:
        self._link, self._name = link, f"orders_{next(_TOPIC_NUMBERS)}"
        pool = [kafka_wire.record(random.randbytes(batch_bytes)) for _ in range(sizes.pool_size(batches, batch_bytes))]
        self._records = [pool[number % len(pool)] for number in range(batches)]
        kafka_wire.create_topic(link, self._name)
        producer = kafka_wire.new_producer(link)
        self._requests = [
            kafka_wire.produce_request(self._name, number % BUCKETS, producer, number // BUCKETS, record)
            for number, record in enumerate(self._records)
        ]

    def close(self) -> None:
        kafka_wire.delete_topic(self._link, self._name)

    def append(self) -> Work:
        def take_answer(number: int) -> None:
            found = kafka_wire.produced(self._link.read_frame())
            check("Kafka's partition, error and offset", found, (number % BUCKETS, 0, number // BUCKETS))

        latencies_s = self._link.pipeline(self._requests, BUCKETS * sizes.IN_FLIGHT, take_answer)
        return Work(len(self._requests), sum(len(part) for one in self._requests for part in one), latencies_s)

    def scan(self, passes: int) -> Work:
        work = Work()
        for _ in range(passes):
            offsets = dict.fromkeys(range(min(BUCKETS, len(self._records))), 0)
            while offsets:
                self._fetch(offsets, work)
                offsets = {part: at for part, at in offsets.items() if at * BUCKETS + part < len(self._records)}
        return work

    def fetch_the_last_batch(self, times: int) -> None:
        offset, partition = divmod(len(self._records) - 1, BUCKETS)
        for _ in range(times):
            self._fetch({partition: offset}, Work())

    def _fetch(self, offsets: dict[int, int], work: Work) -> None:
        """Moves `offsets` on."""
        sent, rows = time.monotonic(), work.rows
        self._link.send(kafka_wire.fetch_request(self._name, offsets))
        frame = self._link.read_frame()
        work.latencies_s.append(time.monotonic() - sent)
        for partition, error, records in kafka_wire.fetched(frame):
            check("Kafka's error for a fetch", error, 0)
            for offset, batch in kafka_wire.whole_batches(records):
                check("the offset of a fetched batch", offset, offsets[partition])
                written = self._records[offset * BUCKETS + partition]
                check("the end of a fetched batch", bytes(batch[-SAMPLED_BYTES:]), written[-SAMPLED_BYTES:])
                offsets[partition] += 1
                work.rows += 1
                work.bytes += len(batch)
        check("whether a fetch brought a batch", work.rows > rows, True)


def run(plan: Plan, folder: Path) -> Iterator[Measurement]:
    port = free_port()
    command = _prepare(folder, port, plan.servers.fluss_heap)
    with pinned(plan.cores.server), serving(command, port, folder) as (link, pid), pinned(plan.cores.generator):
        if plan.warm_up:
            _warm_up(link, plan.warm_up)
        with closing(Topic(link, sizes.scaled(SMALL_BATCHES, plan.scale), SMALL_BATCH_BYTES)) as topic:
            yield measure("append-small", [pid], topic.append)
        with closing(Topic(link, sizes.scaled(LARGE_BATCHES, plan.scale), LARGE_BATCH_BYTES)) as topic:
            yield measure("append", [pid], topic.append)
            topic.scan(1)
            yield measure("scan", [pid], partial(topic.scan, sizes.SCAN_PASSES))


def _warm_up(link: Link, scale: float) -> None:
    """As much as Fluss gets before these workloads."""
    for _ in range(SMALL_WARM_UPS):
        with closing(Topic(link, sizes.scaled(SMALL_BATCHES, scale), SMALL_BATCH_BYTES)) as topic:
            topic.append()
            topic.fetch_the_last_batch(sizes.scaled(WARM_UP_FETCHES // SMALL_WARM_UPS, scale))
    for passes in (sizes.SCAN_PASSES, 0):
        with closing(Topic(link, sizes.scaled(LARGE_BATCHES, scale), LARGE_BATCH_BYTES)) as topic:
            topic.append()
            topic.scan(passes)


def _prepare(folder: Path, port: int, heap: str) -> list[str]:
    """Formats the storage of one node that is broker and controller, and returns the command that runs it."""
    controller = f"127.0.0.1:{free_port()}"
    settings = {
        "process.roles": "broker,controller",
        "node.id": 1,
        "controller.quorum.voters": f"1@{controller}",
        "controller.listener.names": "CONTROLLER",
        "listeners": f"PLAINTEXT://127.0.0.1:{port},CONTROLLER://{controller}",
        "log.dirs": folder / "data",
        "num.partitions": BUCKETS,
        # The system sizes the sockets' buffers, as it does Weir's. The default of 100 KB is for smaller batches.
        "socket.send.buffer.bytes": -1,
        "socket.receive.buffer.bytes": -1,
        # The warm-ups' files leave the page cache at once, as those of the other servers do.
        "log.segment.delete.delay.ms": 100,
    }
    config = folder / "server.properties"
    config.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
    classpath = os.pathsep.join(map(str, maven.jars_with_dependencies(ARTIFACTS)))
    java = ["java", f"-Xmx{heap}", "-XX:+UseG1GC", KEEP_COMPILER_THREADS, "-cp", classpath]
    formatting = ["kafka.tools.StorageTool", "format", "--cluster-id", "weir-bench", "--config", str(config)]
    subprocess.run([*java, *formatting], check=True, capture_output=True)
    return [*java, "kafka.Kafka", str(config)]
