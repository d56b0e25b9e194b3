"""One server's turn: warm-up, workloads, memory and start-up."""

import sys
import time
from collections.abc import Collection, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from bench import profiles
from bench.generator import Measurement, generate
from bench.machine import Cores, memory_bytes
from bench.servers import FLUSS, Server, ServerOptions, running

IDLE_AFTER_S = 2
TUNED = "latency-tuned"
# Before the name of a workload of `weir bench`, when it runs on a cluster.
REPLICATED = "replicated-"


@dataclass(frozen=True)
class WarmUp:
    arguments: Sequence[str]
    scale: float
    share_without_jit: float = 0.1  # Of the scale, for Weir.


@dataclass(frozen=True)
class Group:
    """Workloads that share a run of `weir bench`, whose tables are dropped when it ends."""

    workloads: Sequence[str]
    warm_ups: Sequence[WarmUp]
    arguments: Sequence[str] = ()  # For the timed run alone.
    scale: float = 1


# The JIT fully compiles a method after some 15,000 calls, which large requests alone would never reach.
MANY_FETCHES = WarmUp(["latency", "--rate=8000", "--fetch-wait=1"], 1)
LOG = ("append", "scan", "scan-columns")
KEYED = ("insert", "update", "lookup", "lookup-single")
HOT = ("upsert", "upsert-partial", "upsert-aggregate")
GROUPS = (
    # Several runs, because new connections and dropped tables make the JIT throw code away at first.
    Group(["append-small"], [WarmUp(["append-small"], 1)] * 4),
    # Every server fills the page cache once beforehand, so that the first to run is not the first to use its pages.
    Group(LOG, [MANY_FETCHES, WarmUp(LOG, 1), WarmUp(["append"], 1, share_without_jit=1)]),
    Group(KEYED, [WarmUp([*KEYED, *["lookup"] * 4, *["lookup-single"] * 15], 0.15)]),
    Group(HOT, [WarmUp(HOT, 0.25)]),
    # Twice the time, so that the p99 rests on 20 appends.
    Group(["latency"], [MANY_FETCHES], scale=2),
    Group([TUNED], [WarmUp(["latency", "--fetch-wait=1"], 2)], scale=2),
)
WORKLOADS = tuple(workload for group in GROUPS for workload in group.workloads if workload != TUNED)


@dataclass(frozen=True)
class Plan:
    workloads: Sequence[str]
    scale: float
    warm_up: float
    tuned_wait_ms: int
    kills: int
    failover_cap_s: float
    lake_formats: Sequence[str]
    cores: Cores
    servers: ServerOptions
    profile_folder: Path | None


@dataclass(frozen=True)
class Trial:
    measurements: dict[str, Measurement]
    peak_bytes: int
    idle_bytes: int
    seconds_to_ready: float


def run_trial(name: str, plan: Plan) -> Trial:
    wanted = {*plan.workloads, TUNED} if "latency" in plan.workloads else set(plan.workloads)
    with running(name, plan.servers, plan.cores.server) as server:
        measurements = run_groups(name, server, GROUPS, wanted, plan)
        peak_bytes = memory_bytes(server.pids, "VmHWM")
    # A start of its own: on every core, since three JVMs start side by side, and with the programs in the page cache.
    with running(name, plan.servers, plan.cores.all) as server:
        time.sleep(IDLE_AFTER_S)
        return Trial(measurements, peak_bytes, memory_bytes(server.pids, "VmRSS"), server.seconds_to_ready)


def run_groups(
    name: str, server: Server, groups: Sequence[Group], wanted: Collection[str], plan: Plan
) -> dict[str, Measurement]:
    measurements: dict[str, Measurement] = {}
    for group in groups:
        if workloads := [workload for workload in group.workloads if workload in wanted]:
            print(f"{name}: {', '.join(workloads)}", file=sys.stderr, flush=True)
            _warm_up(name, server, group, plan)
            measurements |= _measure(name, server, workloads, group, plan)
    return measurements


def _warm_up(name: str, server: Server, group: Group, plan: Plan) -> None:
    for warm_up in group.warm_ups if plan.warm_up else ():
        scale = warm_up.scale * plan.warm_up * (1 if name == FLUSS else warm_up.share_without_jit)
        generate(server.address, [*warm_up.arguments, f"--scale={scale}"], plan.cores.generator)


def _measure(name: str, server: Server, workloads: Sequence[str], group: Group, plan: Plan) -> dict[str, Measurement]:
    plain = [workload.removeprefix(REPLICATED) for workload in workloads]
    arguments = ["latency", f"--fetch-wait={plan.tuned_wait_ms}"] if TUNED in workloads else plain
    arguments += [*group.arguments, f"--scale={plan.scale * group.scale}"]
    arguments += [f"--server-pid={pid}" for pid in server.pids]
    data = plan.profile_folder / f"{name}-{workloads[0]}.data" if plan.profile_folder and name != FLUSS else None
    with profiles.recording(server.pids, data, plan.cores.generator) if data else nullcontext():
        measured = dict(zip(workloads, generate(server.address, arguments, plan.cores.generator), strict=True))
    for workload, measurement in measured.items():
        print(f"  {workload}: {measurement.seconds:.2f} s, CPU {measurement.server_cpu_seconds:.2f} s", file=sys.stderr)
        if data:
            profiles.summarise(data, measurement, data.with_name(f"{name}-{workload}.txt"))
    return measured
