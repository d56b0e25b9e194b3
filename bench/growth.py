"""The same workloads at two sizes, each on a new server."""

import sys
from dataclasses import dataclass, replace

from bench.conditions import Sitting
from bench.machine import memory_bytes
from bench.servers import running
from bench.trial import Group, Plan, run_groups

FACTOR = 10
SMALL_SCALE = 0.2
# Of `weir.memory.limit`: what the program takes, and what holds all the rows of the small job.
FIXED_BYTES, SMALL_BUDGET_BYTES = 64 << 20, 256 << 20
GROWING_WORKLOADS = ("append", "append-small", "insert", "lookup")


@dataclass(frozen=True)
class Growth:
    """The rows always grow, so that each bucket or connection has as much to do as before."""

    about: str
    option: str = ""
    small: int = 0
    budget_grows: bool = True


GROWTHS = {
    "grow-rows": Growth("Rows"),
    "grow-past-budget": Growth("Rows, past the default budget", budget_grows=False),
    "grow-buckets": Growth("10 buckets to 100", "--buckets", 10),
    "grow-connections": Growth("100 connections to 1,000", "--connections", 100),
}

type Pair = tuple[Sitting, Sitting]


def run_growth(name: str, plan: Plan) -> dict[str, Pair]:
    chosen = {key: growth for key, growth in GROWTHS.items() if key in plan.workloads}
    return {key: (_sit(name, growth, 1, plan), _sit(name, growth, FACTOR, plan)) for key, growth in chosen.items()}


def _sit(name: str, growth: Growth, factor: int, plan: Plan) -> Sitting:
    print(f"{name}: {growth.about}, times {factor}", file=sys.stderr, flush=True)
    group = Group(GROWING_WORKLOADS, [], [f"{growth.option}={growth.small * factor}"] if growth.option else [])
    sized = replace(plan, scale=plan.scale * SMALL_SCALE * factor)
    budget = {"weir.memory.limit": str(FIXED_BYTES + SMALL_BUDGET_BYTES * factor)}
    options = plan.servers.with_defaults(budget if growth.budget_grows else {})
    with running(name, options, plan.cores.server) as server:
        return Sitting(run_groups(name, server, [group], group.workloads, sized), memory_bytes(server.pids, "VmHWM"))
