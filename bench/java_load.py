"""The main workloads, through the official Java client."""

import time
from collections.abc import Sequence
from contextlib import closing
from functools import partial

from bench import sizes
from bench.exchange import Work, measure
from bench.generator import Measurement
from bench.java_client import JavaClient
from bench.machine import pinned
from bench.servers import FLUSS, Server
from bench.trial import Plan

ROWS = {
    "append": 2_000_000,
    "scan": 2_000_000,
    "insert": 1_000_000,
    "update": 1_000_000,
    "upsert": 500_000,
    "lookup": 256_000,
}
WORKLOADS = tuple(ROWS)
STEP_TIMEOUT_S = 600
# The client's own JIT needs the smaller one.
WARM_UP_SCALE, WARM_UP_SCALE_WITHOUT_JIT = 0.25, 0.05


def run(name: str, server: Server, workloads: Sequence[str], plan: Plan) -> dict[str, Measurement]:
    with pinned(plan.cores.generator), closing(JavaClient("JavaLoad.java", server.address)) as client:
        if warm_up := plan.warm_up * (WARM_UP_SCALE if name == FLUSS else WARM_UP_SCALE_WITHOUT_JIT):
            _order(client, "create")
            for workload in workloads:
                _work(client, workload, warm_up)
        _order(client, "create")
        measured = {one: measure(one, server.pids, partial(_work, client, one, plan.scale)) for one in workloads}
        _order(client, "check")
        return measured


def _work(client: JavaClient, workload: str, scale: float) -> Work:
    rows = sizes.scaled(ROWS[workload], scale)
    started = time.monotonic()
    _order(client, f"{workload} {rows}")
    return Work(rows, latencies_s=[time.monotonic() - started])


def _order(client: JavaClient, command: str) -> None:
    client.tell(command)
    client.expect("done", STEP_TIMEOUT_S)
