"""The rows of the table: what each takes from a trial, and the target that it is held to."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Protocol

from bench.bare import DIRECT
from bench.cluster_trial import FAILOVER, ClusterTrial, table_sizes
from bench.failover import Failover
from bench.generator import Measurement
from bench.lake_load import Backlog
from bench.lake_trial import BACKLOG, FRESHNESS, TABLES, LakeTrial, backlog_rows
from bench.servers import BARE, DUCKDB, DURABLE, FLUSS, KAFKA, VALKEY, WEIR
from bench.sql_trial import HOT_PLACES, LOAD, QUERIES, QUERY, SqlTrial
from bench.trial import TUNED, Plan, Trial

MB = 1e6
SHARE_OF_UPSERT_TARGET = 70
MEDIAN_TARGETS = {"lookup-single": 2}
FAILOVER_TARGET_S = 5
SQL_TARGET = 0.5  # At most twice DuckDB's time.
FRESHNESS_TARGETS_S = dict(zip(TABLES, (1.5, 3), strict=True))


class AnyTrial(Protocol):
    @property
    def measurements(self) -> Mapping[str, Measurement]: ...


@dataclass(frozen=True)
class Figure[T]:
    subject: str
    measure: str
    of: Callable[[T], float | list[float]]  # A list if a trial measures it several times.
    less_is_better: bool = False
    ratio_target: float | None = None  # How many times better than the peer Weir is to be.
    value_target: float | None = None  # What Weir's own figure is to reach.
    of_peer: Callable[[T], float | list[float]] | None = None  # If it is not `of`.
    cap: float = math.inf  # A measurement that reaches this was given up.
    side: str = WEIR
    peer: str = FLUSS


@dataclass(frozen=True)
class Throughput:
    subject: str
    unit: str
    cpu_target: float | None = None


THROUGHPUTS = {
    "append": Throughput("Append, 1 MB batches", "MB", 3),
    "append-small": Throughput("Append, 4 KB batches", "MB", 2),
    "scan": Throughput("Full scan", "MB", 8),
    "scan-columns": Throughput("Scan of 2 columns in 20", "million rows", 5),
    "insert": Throughput("Insert", "rows", 6),
    "update": Throughput("Update", "rows", 8),
    "upsert": Throughput("Hot upsert", "rows", 10),
    "upsert-partial": Throughput("Hot partial update", "rows"),
    "upsert-aggregate": Throughput("Hot aggregation", "rows"),
    "lookup": Throughput("Lookup, 128 keys", "keys", 10),
    "lookup-single": Throughput("Lookup, 1 key", "keys"),
}
REPLICATED_THROUGHPUTS = {
    "replicated-append": Throughput("Append, 1 MB batches", "MB", 2),
    "replicated-insert": Throughput("Insert", "rows", 1),
    "replicated-upsert": Throughput("Hot upsert", "rows", 1),
}


@dataclass(frozen=True)
class Rival:
    """What a workload is held to besides Fluss."""

    workload: str
    about: str
    peer: str
    target: float
    peer_workload: str = ""  # If it is another.
    side: str = WEIR
    by_the_clock: bool = False  # Otherwise in work for each second of CPU.


RIVALS = (
    Rival("append", "Kafka", KAFKA, 1),
    Rival("append", "a bare copy to the page cache", BARE, 0.8),
    Rival("append", "a bare copy with O_DIRECT", BARE, 0.8, DIRECT),
    Rival("append-small", "Kafka", KAFKA, 1),
    Rival("scan", "Kafka", KAFKA, 1),
    Rival("scan", "bare sendfile", BARE, 0.7),
    Rival("scan-columns", "Weir's full scan", WEIR, 10, "scan"),
    Rival("lookup", "Valkey's MGET", VALKEY, 0.5),
    # A sync costs more waiting than CPU.
    *(
        Rival(workload, "unsynced, when durable", WEIR, 0.7, side=DURABLE, by_the_clock=by_the_clock)
        for workload in ("append", "upsert")
        for by_the_clock in (False, True)
    ),
)


def figures(workloads: Sequence[str], tuned_wait_ms: int) -> Iterator[Figure[Trial]]:
    for workload, throughput in THROUGHPUTS.items():
        if workload in workloads:
            yield from _throughputs(workload, throughput)
            if workload.startswith("upsert-") and "upsert" in workloads:
                yield from _shares_of_upsert(workload, throughput.subject)
            yield from _latencies(workload, throughput.subject, MEDIAN_TARGETS.get(workload))
    if "latency" in workloads:
        yield from _latencies("latency", "Append to reader, default wait")
        yield from _latencies(TUNED, f"Append to reader, {tuned_wait_ms} ms wait")
        yield Figure(
            "Default wait against Fluss's best",
            "p99, ms",
            lambda trial: trial.measurements["latency"].p99_ms,
            less_is_better=True,
            ratio_target=3,
            of_peer=lambda trial: min(trial.measurements[wait].p99_ms for wait in ("latency", TUNED)),
        )
    yield Figure("Memory", "peak, MB", lambda trial: trial.peak_bytes / MB, less_is_better=True, ratio_target=1)
    yield Figure("Memory", "idle, MB", lambda trial: trial.idle_bytes / MB, less_is_better=True, ratio_target=3)
    yield Figure(
        "Start", "ms to ready", lambda trial: trial.seconds_to_ready * 1e3, less_is_better=True, ratio_target=10
    )


def rival_figures(workloads: Sequence[str], sides: Collection[str]) -> Iterator[Figure[AnyTrial]]:
    for rival in RIVALS:
        needed = {rival.workload, rival.peer_workload} - {"", DIRECT}
        if needed <= set(workloads) and rival.side in sides and rival.peer in sides:
            yield _against(rival)


def cluster_figures(plan: Plan) -> Iterator[Figure[ClusterTrial]]:
    for workload, throughput in REPLICATED_THROUGHPUTS.items():
        if workload in plan.workloads:
            yield from _throughputs(workload, throughput)
    if FAILOVER in plan.workloads:
        small, large = table_sizes(plan.scale)
        yield from _failovers(small, plan.failover_cap_s)
        yield from _failovers(large, plan.failover_cap_s)
        yield Figure(
            "Large table's median",
            "% of the small one's slowest",
            lambda trial: 100 * median(_outages(trial, large)) / max(_outages(trial, small)),
            less_is_better=True,
            value_target=100,
            of_peer=lambda _: [],
        )


def lake_figures(plan: Plan) -> Iterator[Figure[LakeTrial]]:
    for lake_format in plan.lake_formats:
        if FRESHNESS in plan.workloads:
            for tables in TABLES:
                yield from _freshness(lake_format, tables)
        if BACKLOG in plan.workloads:
            yield from _backlog(lake_format, backlog_rows(plan.scale))


def sql_figures(plan: Plan) -> Iterator[Figure[SqlTrial]]:
    if LOAD in plan.workloads:
        yield _against_duckdb("Load of a CSV", "s", lambda trial: trial.load_s)
    if QUERY in plan.workloads:
        yield from (_query(number, place) for number in QUERIES for place in (*HOT_PLACES, *plan.lake_formats))


def _against(rival: Rival) -> Figure[AnyTrial]:
    throughput = THROUGHPUTS[rival.workload]
    speed, second = (rate, "s") if rival.by_the_clock else (cpu_rate, "CPU s")
    return Figure(
        throughput.subject,
        f"{throughput.unit}/{second}, against {rival.about}",
        lambda trial: speed(trial, rival.workload),
        ratio_target=rival.target,
        of_peer=lambda trial: speed(trial, rival.peer_workload or rival.workload, throughput.unit),
        side=rival.side,
        peer=rival.peer,
    )


def _against_duckdb(subject: str, measure: str, time: Callable[[SqlTrial], float]) -> Figure[SqlTrial]:
    return Figure(subject, measure, time, less_is_better=True, ratio_target=SQL_TARGET, peer=DUCKDB)


def _query(number: int, place: str) -> Figure[SqlTrial]:
    measure = f"ms, {place if place in HOT_PLACES else f'in {place.title()}'}"
    return _against_duckdb(f"TPC-H Q{number}", measure, lambda trial: trial.query_s[place][number] * 1e3)


def _freshness(lake_format: str, tables: int) -> Iterator[Figure[LakeTrial]]:
    subject = f"Commit to {lake_format.title()}, {tables} {'table' if tables == 1 else 'tables'}"
    yield Figure(subject, "p50, s", lambda trial: trial.freshness[lake_format][tables].p50_s, less_is_better=True)
    yield Figure(
        subject,
        "p99, s",
        lambda trial: trial.freshness[lake_format][tables].p99_s,
        less_is_better=True,
        value_target=FRESHNESS_TARGETS_S[tables],
    )


def _backlog(lake_format: str, rows: int) -> Iterator[Figure[LakeTrial]]:
    def cost(measure: str, of: Callable[[Backlog], float], target: float | None = None) -> Figure[LakeTrial]:
        subject = f"{rows:,} rows to {lake_format.title()}"
        return Figure(
            subject, measure, lambda trial: of(trial.backlogs[lake_format]), less_is_better=True, ratio_target=target
        )

    yield cost("CPU s", lambda backlog: backlog.cpu_seconds, 3)
    yield cost("peak memory, MB", lambda backlog: backlog.peak_bytes / MB, 4)
    yield cost("in the lake, MB", lambda backlog: backlog.lake_bytes / MB)


def _outages(trial: ClusterTrial, keys: int) -> list[float]:
    return [max(failover.write_s, failover.lookup_s) for failover in trial.failovers[keys]]


def _failovers(keys: int, cap_s: float) -> Iterator[Figure[ClusterTrial]]:
    subject = f"Failover, {keys:,} keys"

    def until(what: str, seconds: Callable[[Failover], float]) -> Figure[ClusterTrial]:
        return Figure(
            subject,
            f"s to {what}",
            lambda trial: [seconds(failover) for failover in trial.failovers[keys]],
            less_is_better=True,
            cap=cap_s,
        )

    yield until("a new leader", lambda failover: failover.leader_s)
    yield until("a write", lambda failover: failover.write_s)
    yield until("lookups", lambda failover: failover.lookup_s)
    yield Figure(
        subject,
        "s to both, slowest kill",
        lambda trial: max(_outages(trial, keys)),
        less_is_better=True,
        value_target=FAILOVER_TARGET_S,
        cap=cap_s,
    )


def _work(trial: AnyTrial, workload: str, unit: str = "") -> float:
    measurement = trial.measurements[workload]
    in_unit = {"MB": measurement.bytes / MB, "million rows": measurement.rows / 1e6}
    return in_unit.get(unit or (THROUGHPUTS | REPLICATED_THROUGHPUTS)[workload].unit, measurement.rows)


def rate(trial: AnyTrial, workload: str, unit: str = "") -> float:
    return _work(trial, workload, unit) / trial.measurements[workload].seconds


def cpu_rate(trial: AnyTrial, workload: str, unit: str = "") -> float:
    return _work(trial, workload, unit) / trial.measurements[workload].server_cpu_seconds


def _throughputs(workload: str, throughput: Throughput) -> Iterator[Figure[AnyTrial]]:
    subject, unit = throughput.subject, throughput.unit
    yield Figure(subject, f"{unit}/CPU s", lambda trial: cpu_rate(trial, workload), ratio_target=throughput.cpu_target)
    yield Figure(subject, f"{unit}/s", lambda trial: rate(trial, workload))


def _shares_of_upsert(workload: str, subject: str) -> Iterator[Figure[Trial]]:
    def share(measure: str, of: Callable[[Trial, str], float]) -> Figure[Trial]:
        return Figure(
            subject,
            f"% of upsert's {measure}",
            lambda trial: 100 * of(trial, workload) / of(trial, "upsert"),
            value_target=SHARE_OF_UPSERT_TARGET,
        )

    yield share("rows/CPU s", cpu_rate)
    yield share("rows/s", rate)


def _latencies(workload: str, subject: str, median_target: float | None = None) -> Iterator[Figure[Trial]]:
    def p50(trial: Trial) -> float:
        return trial.measurements[workload].p50_ms

    yield Figure(subject, "p50, ms", p50, less_is_better=True, ratio_target=median_target)
    yield Figure(subject, "p99, ms", lambda trial: trial.measurements[workload].p99_ms, less_is_better=True)
