"""The calculator's numbers. A fraction is exact; a float stands in where none can be."""

import math
import operator
import statistics
from collections.abc import Callable
from decimal import Context, Decimal
from fractions import Fraction

from thinkact.core.errors import ToolError

Number = Fraction | float

MAX_DIGITS = 10_000
TOO_LARGE = f"A number is too large: the limit is {MAX_DIGITS:,} digits, or 1e308 if not exact."
_BOUND = 10**MAX_DIGITS
_SHOWN_DIGITS = 15  # all that a float is good for
_EXACT_PLACES = 30


class Percent(Fraction):
    """A number written with %, which makes `200 + 10%` mean 220."""


def bounded(value: Number) -> Number:
    """Every result passes through here, so no operation is ever given a huge operand."""
    if isinstance(value, float):
        if not math.isfinite(value):
            raise OverflowError
    elif max(abs(value.numerator), value.denominator) >= _BOUND:
        return _not_vanished(float(value))
    return value


def literal(text: str) -> Number:
    if abs(int(text.partition("e")[2] or 0)) > MAX_DIGITS:
        raise OverflowError
    return bounded(Fraction(text))


def show(value: Number) -> str:
    """As a plain decimal, rounded only if it does not end soon."""
    numerator, denominator = value.as_integer_ratio()
    if isinstance(value, float):
        digits = _SHOWN_DIGITS
    elif 10**_EXACT_PLACES % denominator == 0:
        digits = MAX_DIGITS + _EXACT_PLACES
    else:
        digits = max(_SHOWN_DIGITS, Decimal(numerator // denominator).adjusted() + 7)
    context = Context(prec=digits)
    decimal = context.divide(numerator, denominator).normalize(context)
    return format(decimal, "f" if -20 < decimal.adjusted() < digits else "e")


def compare(left: Number, symbol: str, right: Number) -> bool:
    rounded = isinstance(left, float) or isinstance(right, float)
    if rounded and math.isclose(left, right, rel_tol=1e-14):
        right = left
    return COMPARISONS[symbol](left, right)


def power(base: Number, exponent: Number) -> Number:
    if base == 0 and exponent < 0:
        raise ZeroDivisionError
    if isinstance(exponent, Fraction):
        if base < 0 and exponent.denominator % 2:
            return power(-base, exponent) * (-1 if exponent.numerator % 2 else 1)
        if isinstance(base, Fraction) and base >= 0:
            top, bottom = (_root(part, exponent.denominator) for part in base.as_integer_ratio())
            if top is not None and bottom is not None:
                size = Fraction(math.log10(max(top, bottom))) * abs(exponent.numerator)
                if size <= MAX_DIGITS:
                    return Fraction(top, bottom) ** exponent.numerator
    if isinstance(base, Fraction) and 0 < base < 2:  # float(base) would lose 1 + 1e-20
        near_one = base > 0.5
        return _not_vanished(
            math.exp(exponent * (math.log1p(base - 1) if near_one else math.log(base)))
        )
    return _not_vanished(math.pow(base, exponent)) if base else Fraction(0)


def _root(number: int, degree: int) -> int | None:
    """The whole root, if there is one."""
    if number < 2 or degree == 1:
        return number
    if degree > number.bit_length():
        return None
    # Newton's method falls to the root from above, in few steps if it starts close.
    shift = max(number.bit_length() // degree - 40, 0)
    guess = (int(2 ** (math.log2(number) / degree - shift) * (1 + 1e-9)) + 1) << shift
    while (better := ((degree - 1) * guess + number // guess ** (degree - 1)) // degree) < guess:
        guess = better
    return guess if guess**degree == number else None


def _not_vanished(value: float) -> float:
    if value == 0:
        raise ToolError("A number is too close to zero to work out: it is below 1e-308.")
    return value


def _add(left: Number, right: Number) -> Number:
    if not isinstance(right, Percent):
        return left + right
    if isinstance(left, Percent) or left == 1:
        return Percent(left + right)
    return left + left * right


def _subtract(left: Number, right: Number) -> Number:
    return _add(left, type(right)(-right))


def _whole(value: Number) -> int:
    if value != int(value):
        raise ToolError(f"A whole number is needed, not {show(value):.40}.")
    return int(value)


def _perm(n: Number, k: Number | None = None) -> int:
    count = _whole(n if k is None else k)
    if count > n >= 0:
        return 0
    if count > 0 and n > 0 and count * math.log10(_whole(n)) > 2 * MAX_DIGITS:
        raise OverflowError
    return math.perm(_whole(n), count)


def _comb(n: Number, k: Number) -> int:
    count = min(_whole(k), _whole(n - k))
    if count > 0 and count * math.log10(_whole(n) // count) > MAX_DIGITS:
        raise OverflowError
    return math.comb(_whole(n), _whole(k))


def _round(value: Number, places: Number = 0) -> Number:
    """Halves go away from zero, as at school."""
    scale = power(Fraction(10), Fraction(_whole(places)))
    size = math.floor(abs(Fraction(value)) * scale + Fraction(1, 2)) / scale
    return -size if value < 0 else size


def _log(value: Number, base: Number = math.e) -> Number:
    def ln(number: Number) -> float:
        return math.log(int(number) if number == int(number) else number)  # an int may be huge

    result = ln(value) / ln(base)
    nearest = Fraction(round(result))
    return nearest if math.isclose(result, nearest) and power(base, nearest) == value else result


def _sine(angle: Number) -> float:
    return _zero_if_noise(math.sin(angle), angle)


def _cosine(angle: Number) -> float:
    return _zero_if_noise(math.cos(angle), angle)


def _zero_if_noise(result: float, angle: Number) -> float:
    """A float only comes near pi, and sin(pi) should still be 0."""
    return 0.0 if abs(result) < 1e-15 * min(math.fabs(angle), 1000) else result


def _fold(step: Callable[[Number, Number], Number]) -> Callable[..., Number]:
    def fold(total: Number, *rest: Number) -> Number:
        for value in rest:
            total = bounded(step(total, value))
        return total

    return fold


_sum = _fold(operator.add)


def _mean(*values: Number) -> Number:
    return _sum(*values) / len(values)


CONSTANTS = {"pi": math.pi, "e": math.e, "tau": math.tau}
COMPARISONS: dict[str, Callable[[Number, Number], bool]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
OPERATORS: dict[str, Callable[[Number, Number], Number]] = {
    "+": _add,
    "-": _subtract,
    "*": operator.mul,
    "x": operator.mul,
    "of": operator.mul,
    "/": operator.truediv,
    "//": lambda left, right: Fraction(left // right),
    "%": operator.mod,
    "mod": operator.mod,
}
OF_SEVERAL: dict[str, Callable[..., Number]] = {
    "max": lambda *values: max(values),
    "min": lambda *values: min(values),
    "sum": _sum,
    "prod": _fold(operator.mul),
    "mean": _mean,
    "average": _mean,
    "avg": _mean,
    "median": lambda *values: statistics.median(values),
    "len": lambda *values: len(values),
    "gcd": _fold(lambda a, b: Fraction(math.gcd(_whole(a), _whole(b)))),
    "lcm": _fold(lambda a, b: Fraction(math.lcm(_whole(a), _whole(b)))),
    "hypot": math.hypot,
    "pow": power,
    "log": _log,
    "comb": _comb,
    "perm": _perm,
}
FUNCTIONS: dict[str, Callable[..., Number]] = OF_SEVERAL | {
    "abs": abs,
    "round": _round,
    "floor": math.floor,
    "ceil": math.ceil,
    "int": math.trunc,
    "sqrt": lambda value: power(value, Fraction(1, 2)),
    "cbrt": lambda value: power(value, Fraction(1, 3)),
    "factorial": lambda value: _perm(value),
    "exp": math.exp,
    "ln": lambda value: _log(value),
    "log2": lambda value: _log(value, Fraction(2)),
    "log10": lambda value: _log(value, Fraction(10)),
    "sin": _sine,
    "cos": _cosine,
    "tan": lambda angle: _sine(angle) / _cosine(angle),
    "asin": math.asin,
    "acos": math.acos,
    "atan": math.atan,
    "radians": math.radians,
    "degrees": math.degrees,
}
