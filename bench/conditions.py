"""One server's turn at the main workloads, under conditions other than the plainest."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from bench import java_load, sizes
from bench.generator import Measurement
from bench.machine import memory_bytes
from bench.servers import FLUSS, Server, running, running_with_lake
from bench.trial import MANY_FETCHES, Group, Plan, WarmUp, run_groups

JAVA, CONNECTIONS, LARGE_DATA, BACKGROUND, IDLE = "java", "connections", "large-data", "background", "idle"
WRITES_AND_LOOKUPS = ("append", "append-small", "insert", "update", "lookup")
WARM_UPS = [WarmUp(["append-small"], 1), WarmUp(["append", "insert", "update", *["lookup"] * 4], 0.15)]

SMALL_BUDGET_BYTES = 128 << 20
LARGE_SCALE = 10 * SMALL_BUDGET_BYTES / (sizes.KEYS * sizes.ROW_BYTES)
# With segments this small, a log is soon uploaded, and its local segments removed.
BUSY_SETTINGS = {
    "log.segment.file-size": "32mb",
    "remote.log.task-interval-duration": "1s",
    "log.retention.check-interval": "1s",
    "kv.snapshot.interval": "5s",
}
TIERED = ["--option=datalake.enabled=true", "--option=datalake.freshness=5s"]


@dataclass(frozen=True)
class Sitting:
    """What one new server did under one condition."""

    measurements: dict[str, Measurement]
    peak_bytes: int


@dataclass(frozen=True)
class Condition:
    about: str
    workloads: Sequence[str]
    run: Callable[[str, Sequence[str], Plan], Sitting]


def run_conditions(name: str, plan: Plan) -> dict[str, Sitting]:
    sittings = {}
    for key, condition in CONDITIONS.items():
        if key in plan.workloads:
            print(f"{name}: {condition.about}", file=sys.stderr, flush=True)
            sittings[key] = condition.run(name, condition.workloads, plan)
    return sittings


def _sit(name: str, server: Server, group: Group, plan: Plan) -> Sitting:
    return Sitting(run_groups(name, server, [group], group.workloads, plan), memory_bytes(server.pids, "VmHWM"))


def _through_java(name: str, workloads: Sequence[str], plan: Plan) -> Sitting:
    with running(name, plan.servers, plan.cores.server) as server:
        return Sitting(java_load.run(name, server, workloads, plan), memory_bytes(server.pids, "VmHWM"))


def _on_many_connections(name: str, workloads: Sequence[str], plan: Plan) -> Sitting:
    with running(name, plan.servers, plan.cores.server) as server:
        return _sit(name, server, Group(workloads, WARM_UPS, ["--connections=1000", "--in-flight=1"]), plan)


def _past_the_budget(name: str, workloads: Sequence[str], plan: Plan) -> Sitting:
    options = plan.servers.with_defaults({"weir.memory.limit": str(SMALL_BUDGET_BYTES)})
    with running(name, options, plan.cores.server) as server:
        return _sit(name, server, Group(workloads, WARM_UPS, scale=LARGE_SCALE), plan)


def _beside_background_work(name: str, workloads: Sequence[str], plan: Plan) -> Sitting:
    """With no wait for quiet, so that the tiering of one workload runs beside the next."""
    with running_with_lake(name, "paimon", plan.servers, plan.cores.server, BUSY_SETTINGS) as server:
        unwatched = Server(server.address, pids=[])
        measurements = run_groups(name, unwatched, [Group(workloads, WARM_UPS, TIERED)], workloads, plan)
        return Sitting(measurements, memory_bytes(server.pids, "VmHWM"))


def _nearly_idle(name: str, workloads: Sequence[str], plan: Plan) -> Sitting:
    """Each server has the fetch wait that it needs to hand a row over at once."""
    wait = [f"--fetch-wait={plan.tuned_wait_ms}"] if name == FLUSS else []
    with running(name, plan.servers, plan.cores.server) as server:
        return _sit(name, server, Group(workloads, [MANY_FETCHES], ["--rate=1", *wait], scale=2), plan)


CONDITIONS = {
    JAVA: Condition("The Java client", java_load.WORKLOADS, _through_java),
    CONNECTIONS: Condition("1,000 connections", WRITES_AND_LOOKUPS, _on_many_connections),
    LARGE_DATA: Condition("Ten times the budget", ("append", "scan", "insert", "update", "lookup"), _past_the_budget),
    BACKGROUND: Condition("Beside tiering", WRITES_AND_LOOKUPS, _beside_background_work),
    IDLE: Condition("A row a second", ("latency",), _nearly_idle),
}
