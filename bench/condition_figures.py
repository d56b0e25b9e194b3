"""The rows of the tables for other conditions, for growth and for the soak."""

from collections.abc import Callable, Iterator
from statistics import median

from bench.conditions import BACKGROUND, CONDITIONS, IDLE, JAVA, Sitting
from bench.figures import MB, THROUGHPUTS, Figure, cpu_rate, rate
from bench.growth import FACTOR, GROWING_WORKLOADS, GROWTHS, Pair
from bench.soak import Sample, Stages
from bench.trial import Plan

type Sittings = dict[str, Sitting]

# The most that counts as flat: the last third, as a percentage of the one before it.
FLAT, FLAT_LATENCY = 110, 125


def condition_figures(plan: Plan) -> Iterator[Figure[Sittings]]:
    for key in CONDITIONS:
        if key in plan.workloads:
            yield from _under(key)


def growth_figures(plan: Plan) -> Iterator[Figure[dict[str, Pair]]]:
    for key in GROWTHS:
        if key in plan.workloads:
            yield from (_growth(key, f"CPU of {workload}", _cpu_of(workload)) for workload in GROWING_WORKLOADS)
            yield _growth(key, "peak memory", lambda sitting: sitting.peak_bytes)


def soak_figures() -> Iterator[Figure[Stages]]:
    yield from _course("Memory, MB", lambda sample: sample.resident_bytes / MB, FLAT)
    yield from _course("Open files", lambda sample: sample.open_files, FLAT)
    yield from _course("Append to reader, p99 in ms", lambda sample: sample.p99_ms, FLAT_LATENCY)


def _under(key: str) -> Iterator[Figure[Sittings]]:
    def figure(measure: str, of: Callable[[Sitting], float], less_is_better: bool = False) -> Figure[Sittings]:
        return Figure(CONDITIONS[key].about, measure, lambda sittings: of(sittings[key]), less_is_better)

    def speed(workload: str) -> Figure[Sittings]:
        unit = "rows" if key == JAVA else THROUGHPUTS[workload].unit
        if key == BACKGROUND:
            return figure(f"{workload}, {unit}/s", lambda sitting: rate(sitting, workload))
        return figure(f"{workload}, {unit}/CPU s", lambda sitting: cpu_rate(sitting, workload, unit))

    if key == IDLE:
        yield figure("% of a core", _share_of_a_core, less_is_better=True)
        yield figure("p50, ms", lambda sitting: sitting.measurements["latency"].p50_ms, less_is_better=True)
    else:
        yield from map(speed, CONDITIONS[key].workloads)
        yield figure("peak memory, MB", lambda sitting: sitting.peak_bytes / MB, less_is_better=True)


def _share_of_a_core(sitting: Sitting) -> float:
    measurement = sitting.measurements["latency"]
    return 100 * measurement.server_cpu_seconds / measurement.seconds


def _cpu_of(workload: str) -> Callable[[Sitting], float]:
    return lambda sitting: sitting.measurements[workload].server_cpu_seconds


def _growth(key: str, measure: str, cost: Callable[[Sitting], float]) -> Figure[dict[str, Pair]]:
    def factor(pairs: dict[str, Pair]) -> float:
        small, large = pairs[key]
        return cost(large) / cost(small)

    return Figure(GROWTHS[key].about, measure, factor, less_is_better=True, value_target=FACTOR)


def _course(subject: str, of: Callable[[Sample], float], flat: float) -> Iterator[Figure[Stages]]:
    def level(stage: int) -> Callable[[Stages], float]:
        return lambda stages: median(map(of, stages[stage]))

    yield from (Figure(subject, name, level(stage)) for stage, name in enumerate(("first", "second", "last")))
    yield Figure(
        subject,
        "last, as % of second",
        lambda stages: 100 * level(2)(stages) / level(1)(stages),
        less_is_better=True,
        value_target=flat,
    )
