"""The comparison as a Markdown table that also reads well in a terminal."""

import math
from collections.abc import Iterator, Sequence
from statistics import median

from bench.cluster_trial import ClusterTrial
from bench.figures import AnyTrial
from bench.lake_trial import LakeTrial
from bench.outcomes import Outcome, Trials
from bench.servers import DUCKDB, FLUSS

PEER_HEADINGS = {FLUSS: "Fluss", DUCKDB: "DuckDB"}
LEFT_ALIGNED = ("Workload", "Measure", "Target")
# More JIT time than this share of a server's own says that its warm-up was too short.
COLD_JIT_SHARE = 0.25


def table(outcomes: Sequence[Outcome]) -> str:
    rows: list[list[str]] = []
    subject = None
    for outcome in outcomes:
        rows.append(["" if outcome.subject == subject else outcome.subject, outcome.measure, *_cells(outcome)])
        subject = outcome.subject
    peer = PEER_HEADINGS.get(outcomes[0].peer, "Other")
    headings = ("Workload", "Measure", "Weir", peer, "Ratio", "Target", "Weir, durable", "Ratio")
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


def _cells(outcome: Outcome) -> list[str]:
    bound = ">" if outcome.peer_gave_up else ""
    beside_peer = [bound + _summary(outcome.peer_values), _times(outcome.ratio, bound), _verdict(outcome)]
    durable = [_summary(outcome.durable_values), _times(outcome.durable_ratio, bound)]
    return [_summary(outcome.values), *beside_peer, *durable]


def _verdict(outcome: Outcome) -> str:
    if outcome.met is None:
        return ""
    target = f"{outcome.value_target:g}" if outcome.value_target else f"{outcome.ratio_target:g}x"
    return f"{target} {'met' if outcome.met else 'MISSED'}"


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
