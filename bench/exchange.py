"""Load for a peer that does not speak the Fluss protocol, sent and timed as `weir bench` does it."""

import socket
import struct
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from statistics import quantiles

from bench.generator import BenchError, Measurement
from bench.machine import cpu_seconds

TIMEOUT_S = 60
QUIET_SPELL_S = 0.25
QUIET_SHARE = 0.02
LONGEST_WAIT_FOR_QUIET_S = 30
LARGEST_ANSWER_BYTES = 32 << 20

type Request = Sequence[bytes | memoryview]  # In parts, so that many can share a large one.


@dataclass
class Work:
    """What a timed part did."""

    rows: int = 0
    bytes: int = 0
    latencies_s: list[float] = field(default_factory=list)


class Link:
    """One connection to a port on loopback. An answer is valid until the next is read."""

    def __init__(self, port: int) -> None:
        self._socket = socket.create_connection(("127.0.0.1", port), TIMEOUT_S)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._room = memoryview(bytearray(LARGEST_ANSWER_BYTES))

    def close(self) -> None:
        self._socket.close()

    def send(self, request: Request) -> None:
        sent = self._socket.sendmsg(request)
        for part in request:
            if sent < len(part):
                self._socket.sendall(memoryview(part)[sent:])
            sent = max(sent - len(part), 0)

    def read(self, size: int) -> memoryview:
        filled = 0
        while filled < size:
            if not (got := self._socket.recv_into(self._room[filled:size])):
                raise BenchError("a peer closed its connection")
            filled += got
        return self._room[:size]

    def read_frame(self) -> memoryview:
        """What follows a size of four bytes, in network order."""
        return self.read(*struct.unpack(">i", self.read(4)))

    def pipeline(self, requests: Iterable[Request], in_flight: int, take_answer: Callable[[int], None]) -> list[float]:
        """Keeps `in_flight` requests unanswered, and returns their latencies. `take_answer` gets a request's number."""
        sent_at: deque[float] = deque()
        latencies_s: list[float] = []

        def take() -> None:
            take_answer(len(latencies_s))
            latencies_s.append(time.monotonic() - sent_at.popleft())

        for request in requests:
            if len(sent_at) == in_flight:
                take()
            sent_at.append(time.monotonic())
            self.send(request)
        while sent_at:
            take()
        return latencies_s


def measure(workload: str, pids: Sequence[int], run: Callable[[], Work]) -> Measurement:
    """The server's CPU is counted from when it is quiet until it is quiet again."""
    was_quiet = _wait_for_quiet(pids)
    (cpu, jit), own_cpu, started = cpu_seconds(pids), time.process_time(), time.monotonic()
    work = run()
    seconds, own_cpu = time.monotonic() - started, time.process_time() - own_cpu
    is_quiet = _wait_for_quiet(pids)
    cpu_after, jit_after = cpu_seconds(pids)
    percentiles = quantiles(work.latencies_s * 2, n=100, method="inclusive")  # It takes no list of one.
    return Measurement(
        workload=workload,
        requests=len(work.latencies_s),
        rows=work.rows,
        bytes=work.bytes,
        seconds=seconds,
        p50_ms=percentiles[49] * 1e3,
        p99_ms=percentiles[98] * 1e3,
        max_ms=max(work.latencies_s) * 1e3,
        generator_cpu_seconds=own_cpu,
        started_at=started,
        quiet_at=time.monotonic(),
        server_cpu_seconds=cpu_after - cpu,
        jit_cpu_seconds=jit_after - jit,
        settled=was_quiet and is_quiet,
    )


def check(what: str, found: object, expected: object) -> None:
    if found != expected:
        raise BenchError(f"{what} is {found!r:.100} and should be {expected!r:.100}")


def _wait_for_quiet(pids: Sequence[int]) -> bool:
    deadline = time.monotonic() + LONGEST_WAIT_FOR_QUIET_S
    while time.monotonic() < deadline:
        before = sum(cpu_seconds(pids))
        time.sleep(QUIET_SPELL_S)
        if sum(cpu_seconds(pids)) - before < QUIET_SPELL_S * QUIET_SHARE * len(pids):
            return True
    return False
