"""One side's turn at tiering, with new processes for each lake format."""

import asyncio
import sys
from dataclasses import dataclass, field

import fluss

from bench.generator import BenchError
from bench.lake_load import Backlog, Freshness, LakeLoad
from bench.servers import FLUSS, LakeServer, running_with_lake
from bench.trial import Plan

BACKLOG = "lake-backlog"
FRESHNESS = "lake-freshness"
LAKE_WORKLOADS = (BACKLOG, FRESHNESS)

BACKLOG_ROWS = 10_000_000
WARM_UP_ROWS = 1_000_000
TABLES = (1, 50)
TRICKLE_S = 30
SHORTEST_TRICKLE_S = 2
WARM_UP_S = 20
SHARE_WITHOUT_JIT = 0.1  # Of a warm-up, for Weir.


@dataclass(frozen=True)
class LakeTrial:
    """By format."""

    backlogs: dict[str, Backlog] = field(default_factory=dict)
    freshness: dict[str, dict[int, Freshness]] = field(default_factory=dict)  # And by the number of tables.


def backlog_rows(scale: float) -> int:
    return max(1, round(BACKLOG_ROWS * scale))


def run_lake_trial(name: str, plan: Plan) -> LakeTrial:
    trial = LakeTrial()
    for lake_format in plan.lake_formats:
        with running_with_lake(name, lake_format, plan.servers, plan.cores.all) as server:
            try:
                asyncio.run(_measure(name, server, plan, trial))
            except (fluss.FlussError, TimeoutError) as error:
                raise BenchError(f"a call to {name} failed: {error!r}") from error
    return trial


async def _measure(name: str, server: LakeServer, plan: Plan, trial: LakeTrial) -> None:
    config = fluss.Config({"bootstrap.servers": server.address, "writer.batch-timeout-ms": "1"})
    warm_up = plan.warm_up * (1 if name == FLUSS else SHARE_WITHOUT_JIT)
    async with await fluss.FlussConnection.create(config) as connection:
        load = LakeLoad(server, connection)
        await load.trickle(1, 0, SHORTEST_TRICKLE_S)  # Once these rows are in the lake, the tierer has started.
        if BACKLOG in plan.workloads:
            print(f"{name}: {BACKLOG} to {server.lake_format}", file=sys.stderr, flush=True)
            if warm_up_rows := round(WARM_UP_ROWS * warm_up):
                await load.backlog(warm_up_rows)
            trial.backlogs[server.lake_format] = await load.backlog(backlog_rows(plan.scale))
        if FRESHNESS in plan.workloads:
            print(f"{name}: {FRESHNESS} in {server.lake_format}", file=sys.stderr, flush=True)
            seconds = max(SHORTEST_TRICKLE_S, TRICKLE_S * plan.scale)
            trial.freshness[server.lake_format] = {
                tables: await load.trickle(tables, WARM_UP_S * warm_up, seconds) for tables in TABLES
            }
