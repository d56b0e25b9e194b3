"""The ratios that have targets, as an SVG chart that reads on a light page and on a dark one."""

import math
from collections.abc import Iterator, Sequence
from html import escape

from bench.outcomes import Outcome

WIDTH, LABELS_WIDTH, MARGIN, ROW_HEIGHT, HEADING_HEIGHT = 860, 370, 60, 26, 56
INK, MET, MISSED = "#7d8590", "#1f9d8b", "#d9822b"
TITLE = "Times better than Apache Fluss. A tick marks the target; orange falls short of it."


def chart(outcomes: Sequence[Outcome]) -> str:
    """The scale is logarithmic, and bars start from 1, so a loss points left."""
    bars = [(one, one.ratio, one.ratio_target) for one in outcomes if one.ratio and one.ratio_target]
    powers = [math.log2(value) for _, *values in bars for value in values]
    low, high = math.floor(min([0, *powers])), math.ceil(max([1, *powers]))
    height = HEADING_HEIGHT + ROW_HEIGHT * len(bars) + 8

    def x(ratio: float) -> float:
        return round(LABELS_WIDTH + (WIDTH - LABELS_WIDTH - MARGIN) * (math.log2(ratio) - low) / (high - low), 1)

    def parts() -> Iterator[str]:
        yield f'<text x="8" y="20" font-weight="600">{TITLE}</text>'
        for ratio in (2.0**power for power in range(low, high + 1)):
            yield f'<text x="{x(ratio)}" y="46" text-anchor="middle">{ratio:g}x</text>'
            yield f'<path d="M{x(ratio)} {HEADING_HEIGHT - 4}V{height}" stroke="{INK}" opacity=".25"/>'
        for row, (outcome, ratio, target) in enumerate(bars):
            y = HEADING_HEIGHT + ROW_HEIGHT * (row + 0.5)
            label = escape(f"{outcome.subject} ({outcome.measure})")
            yield f'<text x="{LABELS_WIDTH - 12}" y="{y + 4}" text-anchor="end">{label}</text>'
            yield f'<path d="M{x(1)} {y}H{x(ratio)}" stroke="{MET if outcome.met else MISSED}" stroke-width="14"/>'
            yield f'<path d="M{x(target)} {y - 10}v20" stroke="{INK}" stroke-width="2"/>'
            yield f'<text x="{x(max(ratio, target, 1)) + 8}" y="{y + 4}">{ratio:.3g}x</text>'

    size = f'width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}"'
    start = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13" fill="{INK}">'
    return "\n".join([start, *parts(), "</svg>\n"])
