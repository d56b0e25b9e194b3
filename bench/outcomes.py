"""What the trials make of each figure: its values, its ratio to the peer's, and whether its target is met."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median

from bench.figures import Figure
from bench.servers import DUCKDB, DURABLE, FLUSS

type Trials[T] = Mapping[str, Sequence[T]]


@dataclass(frozen=True)
class Outcome:
    """Ratios are of medians, and above 1 when Weir is better."""

    subject: str
    measure: str
    peer: str
    values: list[float]
    peer_values: list[float]
    durable_values: list[float]
    ratio: float | None
    durable_ratio: float | None
    peer_gave_up: bool  # Its figure, and so the ratios, are lower bounds.
    ratio_target: float | None
    value_target: float | None
    met: bool | None


def outcomes[T](figures: Iterable[Figure[T]], trials: Trials[T]) -> list[Outcome]:
    return [_outcome(figure, trials) for figure in figures]


def _outcome[T](figure: Figure[T], trials: Trials[T]) -> Outcome:
    values = _values(figure.of, trials.get(figure.side, ()))
    peer_values = _values(figure.of_peer or figure.of, trials.get(figure.peer, ()))
    durable_values = _values(figure.of, trials.get(DURABLE, ()) if figure.peer in (FLUSS, DUCKDB) else ())
    ratio = _ratio(figure, values, peer_values)
    return Outcome(
        subject=figure.subject,
        measure=figure.measure,
        peer=figure.peer,
        values=values,
        peer_values=peer_values,
        durable_values=durable_values,
        ratio=ratio,
        durable_ratio=_ratio(figure, durable_values, peer_values),
        peer_gave_up=bool(peer_values) and median(peer_values) >= figure.cap,
        ratio_target=figure.ratio_target,
        value_target=figure.value_target,
        met=_is_met(figure, median(values), ratio) if values else None,
    )


def _values[T](of: Callable[[T], float | list[float]], trials: Sequence[T]) -> list[float]:
    return [value for found in map(of, trials) for value in (found if isinstance(found, list) else [found])]


def _ratio[T](figure: Figure[T], ours: Sequence[float], theirs: Sequence[float]) -> float | None:
    if not ours or not theirs or figure.value_target:
        return None
    return median(theirs) / median(ours) if figure.less_is_better else median(ours) / median(theirs)


def _is_met[T](figure: Figure[T], value: float, ratio: float | None) -> bool | None:
    if figure.value_target:
        return value <= figure.value_target if figure.less_is_better else value >= figure.value_target
    return ratio >= figure.ratio_target if figure.ratio_target and ratio else None
