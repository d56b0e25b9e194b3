"""The comparison as a Markdown table that also reads well in a terminal."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from statistics import median

from bench.cluster_trial import ClusterTrial
from bench.figures import AnyTrial, Figure
from bench.lake_trial import LakeTrial
from bench.servers import DUCKDB, DURABLE, FLUSS, WEIR

type Trials[T] = Mapping[str, Sequence[T]]

HEADINGS = ("Workload", "Measure", "Weir", "Fluss", "Ratio", "Target", "Weir, durable", "Ratio")
LEFT_ALIGNED = ("Workload", "Measure", "Target")
# More JIT time than this share of a server's own says that its warm-up was too short.
COLD_JIT_SHARE = 0.25


def table[T](figures: Iterable[Figure[T]], trials: Trials[T]) -> str:
    rows: list[list[str]] = []
    subject = None
    for figure in figures:
        rows.append(["" if figure.subject == subject else figure.subject, figure.measure, *_cells(figure, trials)])
        subject = figure.subject
    headings = ["DuckDB" if heading == "Fluss" and DUCKDB in trials else heading for heading in HEADINGS]
    columns = [(heading, cells) for heading, *cells in zip(headings, *rows, strict=True) if any(cells)]
    lines = zip(*(_align(heading, cells) for heading, cells in columns), strict=True)
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def cautions(trials: Trials[AnyTrial]) -> Iterator[str]:
    """What makes a figure doubtful."""
    for server, runs in trials.items():
        for workload in runs[0].measurements:
            measured = [run.measurements[workload] for run in runs]
            if not all(measurement.settled for measurement in measured):
                yield f"{server} did not go quiet around {workload}, so its CPU time is inexact."
            jit = median(measurement.jit_cpu_seconds / measurement.server_cpu_seconds for measurement in measured)
            if jit > COLD_JIT_SHARE:
                yield _still_compiling(server, workload, jit)


def lake_cautions(trials: Trials[LakeTrial]) -> Iterator[str]:
    for server, runs in trials.items():
        for lake_format in runs[0].backlogs:
            backlogs = [run.backlogs[lake_format] for run in runs]
            if (jit := median(one.jit_cpu_seconds / one.cpu_seconds for one in backlogs)) > COLD_JIT_SHARE:
                yield _still_compiling(server, f"the backlog for {lake_format}", jit)


def client_errors(trials: Trials[ClusterTrial]) -> Iterator[str]:
    """The failures that the client passed on to its caller during a failover, and the wrong rows that it got."""
    for server, runs in trials.items():
        failovers = [failover for run in runs for kills in run.failovers.values() for failover in kills]
        if errors := [error for failover in failovers for error in failover.errors]:
            yield f"With {server}, {len(errors)} client calls failed and were made again. The first: {errors[0]}"
        if wrong_rows := [wrong for failover in failovers for wrong in failover.wrong_rows]:
            yield f"After a kill, {server} gave a {wrong_rows[0]}. Its time runs until the rows were right."


def _still_compiling(server: str, work: str, share: float) -> str:
    return f"{server} was still compiling in {work}: {share:.0%} on top of the CPU time that is counted."


def _cells[T](figure: Figure[T], trials: Trials[T]) -> list[str]:
    weir, durable = (_values(figure.of, trials.get(server, ())) for server in (WEIR, DURABLE))
    fluss = _values(figure.of_fluss or figure.of, trials.get(FLUSS, trials.get(DUCKDB, ())))
    ratio, durable_ratio = _ratio(figure, weir, fluss), _ratio(figure, durable, fluss)
    target = _verdict(figure, median(weir), ratio) if weir else ""
    bound = ">" if fluss and median(fluss) >= figure.cap else ""
    beside_fluss = [bound + _summary(fluss), _times(ratio, bound), target]
    return [_summary(weir), *beside_fluss, _summary(durable), _times(durable_ratio, bound)]


def _values[T](of: Callable[[T], float | list[float]], trials: Sequence[T]) -> list[float]:
    return [value for found in map(of, trials) for value in (found if isinstance(found, list) else [found])]


def _ratio[T](figure: Figure[T], weir: Sequence[float], fluss: Sequence[float]) -> float | None:
    if not weir or not fluss or figure.value_target:
        return None
    return median(fluss) / median(weir) if figure.less_is_better else median(weir) / median(fluss)


def _verdict[T](figure: Figure[T], value: float, ratio: float | None) -> str:
    if figure.value_target:
        met = value <= figure.value_target if figure.less_is_better else value >= figure.value_target
        return f"{figure.value_target:g} {'met' if met else 'MISSED'}"
    if figure.ratio_target and ratio:
        return f"{figure.ratio_target:g}x {'met' if ratio >= figure.ratio_target else 'MISSED'}"
    return ""


def _times(ratio: float | None, bound: str) -> str:
    return f"{bound}{_number(ratio)}x" if ratio else ""


def _summary(values: Sequence[float]) -> str:
    """The median, and with repeats how far the furthest lay from it."""
    if not values:
        return ""
    middle = median(values)
    spread = max(abs(value - middle) for value in values) / middle
    return _number(middle) + (f" ±{spread:.0%}" if len(values) > 1 else "")


def _number(value: float) -> str:
    """To three significant digits."""
    decimals = 2 - math.floor(math.log10(value))
    return f"{round(value, decimals):,.{max(decimals, 0)}f}"


def _align(heading: str, cells: Sequence[str]) -> list[str]:
    width = max(len(cell) for cell in (heading, *cells))
    if heading in LEFT_ALIGNED:
        return [cell.ljust(width) for cell in (heading, "-" * width, *cells)]
    return [cell.rjust(width) for cell in (heading, "-" * (width - 1) + ":", *cells)]
