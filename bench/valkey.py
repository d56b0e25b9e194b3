"""Valkey, the peer for batched lookups: `MGET` of as many keys, with values as large as the rows."""

import hashlib
import random
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import batched
from pathlib import Path

from bench import sizes
from bench.child import serving
from bench.exchange import Link, Work, check, measure
from bench.generator import Measurement
from bench.machine import pinned
from bench.trial import Plan
from tools.ports import free_port
from tools.project import conda_programs

WORKLOADS = ("lookup",)
KEYS_IN_WRITE = 1000
OK = b"+OK\r\n"


def run(plan: Plan, folder: Path) -> Iterator[Measurement]:
    keys = [b"%d" % number for number in range(sizes.scaled(sizes.KEYS, plan.scale))]
    wanted = random.Random(1).choices(keys, k=sizes.scaled(sizes.BATCHED_LOOKUPS, plan.scale))
    lookups = list(batched(wanted, sizes.KEYS_IN_LOOKUP))
    requests = [_array([b"MGET", *some]) for some in lookups]
    answers = [_array([*map(_value, some)]) for some in lookups]
    port = free_port()
    options = ["--bind", "127.0.0.1", "--port", str(port), "--dir", str(folder), "--save", ""]
    command = [str(conda_programs("bench") / "valkey-server"), *options]
    with pinned(plan.cores.server), serving(command, port, folder) as (link, pid), pinned(plan.cores.generator):
        _fill(link, keys)
        yield measure("lookup", [pid], partial(_look_up, link, requests, answers, len(wanted)))


def _fill(link: Link, keys: Sequence[bytes]) -> None:
    pairs = ([part for key in some for part in (key, _value(key))] for some in batched(keys, KEYS_IN_WRITE))
    requests = ([_array([b"MSET", *some])] for some in pairs)
    link.pipeline(requests, sizes.IN_FLIGHT, lambda _: check("the answer to MSET", bytes(link.read(len(OK))), OK))


def _look_up(link: Link, requests: Sequence[bytes], answers: Sequence[bytes], keys: int) -> Work:
    def take_answer(number: int) -> None:
        check("the answer to MGET", bytes(link.read(len(answers[number]))), answers[number])

    latencies_s = link.pipeline(([request] for request in requests), sizes.IN_FLIGHT, take_answer)
    return Work(keys, sum(map(len, [*requests, *answers])), latencies_s)


def _value(key: bytes) -> bytes:
    return hashlib.shake_128(key).digest(sizes.ROW_BYTES)


def _array(strings: Sequence[bytes]) -> bytes:
    return b"*%d\r\n" % len(strings) + b"".join(b"$%d\r\n%b\r\n" % (len(one), one) for one in strings)
