"""Half an hour of every kind of work at once, and what the server holds as it goes."""

import itertools
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from threading import Event

from bench.exchange import check
from bench.generator import generate
from bench.machine import memory_bytes, open_files
from bench.servers import OneNode, running
from bench.trial import Plan
from tools.flight_sql import FlightSql

SOAK = "soak"
SECONDS = 1800
STAGES = 3
ROWS_A_SECOND = 5000  # To each of the two tables that last.
KEYS = 100 * ROWS_A_SECOND
# Small enough for every cache to fill, and every chore to come round many times, in the first stage.
SETTINGS = {
    "weir.memory.limit": "512mb",
    "log.segment.file-size": "4mb",
    "log.retention.check-interval": "10s",
    "remote.log.task-interval-duration": "10s",
    "kv.snapshot.interval": "30s",
    "weir.kv.snapshot.grace": "30s",
}
PASSING_WORK = ["append", "scan", "append-small", "insert", "update", "lookup", "--scale=0.02", "--connections=20"]
LAKE = """'bucket.num' = '4', 'table.log.ttl' = '1min', 'table.datalake.enabled' = 'true',
    'table.datalake.freshness' = '10s', 'table.datalake.auto-compaction' = 'true',
    'table.datalake.auto-expire-snapshot' = 'true'"""
TABLES = (
    f"CREATE TABLE events (id BIGINT, note STRING) WITH ({LAKE}, 'table.datalake.format' = 'iceberg')",
    f"CREATE TABLE latest (id BIGINT PRIMARY KEY NOT ENFORCED, event BIGINT, note STRING) WITH ({LAKE})",
)


@dataclass(frozen=True)
class Sample:
    resident_bytes: int
    open_files: int
    p99_ms: float


type Stages = list[list[Sample]]


def run_soak(name: str, plan: Plan) -> Stages:
    print(f"{name}: {SOAK}", file=sys.stderr, flush=True)
    options = plan.servers.with_defaults(SETTINGS)
    stage_s = SECONDS * plan.scale / STAGES
    with running(name, options, plan.cores.all) as server, ThreadPoolExecutor(1) as pool:
        stages: Stages = []
        over = Event()
        steady = pool.submit(_keep_writing, server, over)
        try:
            while len(stages) < STAGES and not steady.done():
                stages.append(_stage(server, time.monotonic() + stage_s, plan))
        finally:
            over.set()
        steady.result()
        return stages


def _stage(server: OneNode, end: float, plan: Plan) -> list[Sample]:
    """Tables and connections come and go, and after each lot the latency is taken."""
    samples: list[Sample] = []
    while not samples or time.monotonic() < end:
        generate(server.address, PASSING_WORK, plan.cores.all)
        (latency,) = generate(server.address, ["latency", f"--scale={min(1, 10 * plan.scale)}"], plan.cores.all)
        samples.append(Sample(memory_bytes(server.pids, "VmRSS"), open_files(server.pids[0]), latency.p99_ms))
    return samples


def _keep_writing(server: OneNode, over: Event) -> None:
    """Appends, upserts and looks up once a second, and at the end checks both tables whole."""
    with FlightSql(server.flight_address) as sql:
        sql.run(*TABLES)
        started = time.monotonic()
        for second in itertools.count(1):
            end = second * ROWS_A_SECOND
            rows = f"md5(range::VARCHAR) FROM range({end - ROWS_A_SECOND}, {end})"
            sql.run(
                f"INSERT INTO events SELECT range, {rows}", f"INSERT INTO latest SELECT range % {KEYS}, range, {rows}"
            )
            check("the last event", sql.rows(f"SELECT event FROM latest WHERE id = {(end - 1) % KEYS}"), [(end - 1,)])
            if over.wait(started + second - time.monotonic()):
                break
        for table, column, kept in (("events", "id", range(end)), ("latest", "event", range(end)[-KEYS:])):
            found = sql.rows(f"SELECT count(*), sum({column})::BIGINT FROM {table}")
            check(f"the count and sum of {table}", found, [(len(kept), sum(kept))])
