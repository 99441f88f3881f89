"""Accuracy against cost, as SVG."""

import math
from collections.abc import Sequence
from html import escape

from thinkact.evals.outcomes import Summary

_LEFT, _RIGHT, _TOP, _BOTTOM = 50, 610, 15, 265
_PERCENTS = 0, 25, 50, 75, 100


def plot(variants: Sequence[Summary]) -> str:
    """Against tokens where no variant costs anything, or a price is unknown."""
    costs = [each.cost for each in variants]
    priced = any(costs) and None not in costs
    amounts = [1000 * (each.cost or 0) if priced else each.tokens for each in variants]
    unit = "US dollars per 1,000 cases" if priced else "tokens per case"
    ticks = _ticks(max(amounts) or 1)

    def x(amount: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * amount / ticks[-1], 1)

    parts = [
        f'<path class="grid" d="M{_LEFT} {_y(percent / 100)}H{_RIGHT}"/>'
        + _text(_LEFT - 24, _y(percent / 100) + 4, f"{percent}%")
        for percent in _PERCENTS
    ]
    parts += [_text(x(tick), _BOTTOM + 24, f"{tick:,.10g}") for tick in ticks]
    parts.append(_text((_LEFT + _RIGHT) / 2, _BOTTOM + 46, unit))
    for n, (variant, amount) in enumerate(zip(variants, amounts, strict=True), 1):
        accuracy, at = variant.accuracy, x(amount)
        parts.append(
            f'<g class="point"><title>{escape(variant.name)}</title>'
            f'<path d="M{at} {_y(accuracy.low)}V{_y(accuracy.high)}"/>'
            f'<circle cx="{at}" cy="{_y(accuracy.value)}" r="9"/>'
            f"{_text(at, _y(accuracy.value) + 4, str(n))}</g>"
        )
    label = f"Accuracy against {unit}"
    return f'<svg viewBox="0 0 640 320" role="img" aria-label="{label}">{"".join(parts)}</svg>'


def _ticks(most: float) -> list[float]:
    """Round numbers, from zero to beyond `most`."""
    power = 10 ** math.floor(math.log10(most / 5))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor * 6 > most)
    return [step * n for n in range(int(most / step) + 2)]


def _y(accuracy: float) -> float:
    return round(_BOTTOM - (_BOTTOM - _TOP) * accuracy, 1)


def _text(x: float, y: float, text: str) -> str:
    return f'<text x="{x}" y="{y}">{text}</text>'
