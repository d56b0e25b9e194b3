"""The machine's limits: a bare copy from a socket to a file, and bare `sendfile`."""

import os
import random
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from bench import bare_server, sizes
from bench.bare_server import CACHED_FILE, DIRECT_FILE, REQUEST, SEND, WRITE, WRITE_DIRECT
from bench.child import serving
from bench.exchange import Link, Work, check, measure
from bench.generator import Measurement
from bench.machine import pinned
from bench.sizes import LARGE_BATCH_BYTES
from bench.trial import Plan
from tools.ports import free_port

DIRECT = "append-direct"
WORKLOADS = ("append", "scan")


def run(plan: Plan, folder: Path) -> Iterator[Measurement]:
    count = sizes.scaled(sizes.LARGE_BATCHES, plan.scale)
    pool = [random.randbytes(LARGE_BATCH_BYTES) for _ in range(sizes.pool_size(count, LARGE_BATCH_BYTES))]
    batches = [pool[number % len(pool)] for number in range(count)]
    port = free_port()
    command = [sys.executable, "-P", bare_server.__file__, str(port), str(folder)]
    with pinned(plan.cores.server), serving(command, port, folder) as (link, pid), pinned(plan.cores.generator):
        if plan.warm_up:  # As for every server, so that it is not the first to use these pages.
            _append(link, WRITE, batches)
            os.truncate(folder / CACHED_FILE, 0)
        for workload, action, name in (("append", WRITE, CACHED_FILE), (DIRECT, WRITE_DIRECT, DIRECT_FILE)):
            yield measure(workload, [pid], partial(_append, link, action, batches))
            _check_file(folder / name, batches)
        yield measure("scan", [pid], partial(_scan, link, batches))


def _append(link: Link, action: bytes, batches: Sequence[bytes]) -> Work:
    def take_answer(_: int) -> None:
        check("the size of a bare write", int.from_bytes(link.read(4)), LARGE_BATCH_BYTES)

    requests = ([REQUEST.pack(action, number * len(one), len(one)), one] for number, one in enumerate(batches))
    latencies_s = link.pipeline(requests, sizes.BUCKETS * sizes.IN_FLIGHT, take_answer)
    return Work(len(batches), len(batches) * LARGE_BATCH_BYTES, latencies_s)


def _scan(link: Link, batches: Sequence[bytes]) -> Work:
    """A fetch is one batch for each bucket."""
    firsts = [*range(0, len(batches), sizes.BUCKETS)] * sizes.SCAN_PASSES
    lengths = [min(sizes.BUCKETS, len(batches) - first) * LARGE_BATCH_BYTES for first in firsts]

    def take_answer(number: int) -> None:
        check("the start of a bare fetch", bytes(link.read(lengths[number])[:64]), batches[firsts[number]][:64])

    requests = ([REQUEST.pack(SEND, first * LARGE_BATCH_BYTES, lengths[i])] for i, first in enumerate(firsts))
    return Work(len(batches) * sizes.SCAN_PASSES, sum(lengths), link.pipeline(requests, 1, take_answer))


def _check_file(path: Path, batches: Sequence[bytes]) -> None:
    with open(path, "rb") as file:
        file.seek((len(batches) - 1) * LARGE_BATCH_BYTES)
        check(f"the end of {path}", file.read(), batches[-1])
