"""The calculator: reads arithmetic as models write it, and works it out as it reads."""

import re
import unicodedata
from fractions import Fraction

from thinkact.core.errors import ToolError
from thinkact.core.tool import Tool
from thinkact.tools import arithmetic
from thinkact.tools.arithmetic import Number, Percent, bounded

MAX_LENGTH = 4000
MAX_DEPTH = 50

_SIGNS = str.maketrans(
    {"×": "*", "·": "*", "⋅": "*", "∗": "*", "÷": "/", "⁄": "/", "−": "-", "–": "-", "π": " pi "}
    | {"≤": "<=", "≥": ">=", "≠": "!=", "°": "*(pi/180)"}
    | dict.fromkeys("$€£¥`", " ")
)
_NUMBER = r"(?:\d+(?:_\d+)*\.?\d*|\.\d+)(?:e[+-]?\d+)?"
_GROUPED = r"[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)(?:\.\d*)?"
_SURELY_GROUPED = rf"(?=[\d,]*,0\d\d){_GROUPED}"  # no argument is written 050
_NAME = r"(?:(?:math|np|numpy|statistics)\.)?[^\W\d]\w*"
_TIMES = r"(?<!\b0)x(?= ?[\d.(]| -\d)"  # as in 3 x 4, but not 2x + 1 or 0x10
_PRODUCT = rf"\*|//|/|%|(?:of|mod)(?![a-z])|{_TIMES}"
# With an operand after it, % is the remainder: 10 % 3, and 10 % -3 but not 10% - 3.
_PERCENT = r"%(?!\s*(?!(?:x|of)\b)[\w.(])(?!(?<=\s%)\s*-[\d(])|percent\b"


def calculator() -> Tool:
    """The tool `calculator(expression)`."""
    description = "Works out arithmetic exactly, such as (17.5 + 3) * 2^10 or sqrt(2). No words."
    return Tool(_calculate, "calculator", description=description, read_only=True)


def _calculate(expression: str) -> str:
    if len(expression) > MAX_LENGTH:
        raise ToolError(f"The expression is over {MAX_LENGTH:,} characters. Work it out in parts.")
    try:
        return _Reader(_plain(expression)).answer()
    except ZeroDivisionError:
        raise ToolError("Division by zero is undefined.") from None
    except OverflowError:
        raise ToolError(arithmetic.TOO_LARGE) from None
    except ValueError:
        raise ToolError("The result is not a real number, as with sqrt(-1) or log(0).") from None


def _plain(expression: str) -> str:
    text = re.sub("[⁻⁰¹²³⁴-⁹]+", r"^\g<0>", expression)
    text = re.sub(r"(?<!\d)(\d*) ?([¼-¾⅐-⅞])", r"(0\1+\2)", text)
    text = unicodedata.normalize("NFKC", text).translate(_SIGNS).lower()
    return " ".join(text.split()).strip("\"' ").lstrip("= ").rstrip("=? ")


class _Reader:
    """Recursive descent: each method reads one level of precedence, the loosest first."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._at = 0
        self._depth = 0
        self._grouped = _GROUPED

    def answer(self) -> str:
        value, verdicts = self._sum(), []
        while symbol := self._take("|".join(arithmetic.COMPARISONS)):
            left, value = value, self._sum()
            verdicts.append(arithmetic.compare(left, symbol, value))
        if self._at < len(self._text):
            raise self._expected("an operator such as + or *")
        return str(all(verdicts)) if verdicts else arithmetic.show(value)

    def _sum(self) -> Number:
        value = self._product()
        while symbol := self._take("[+-]"):
            value = bounded(arithmetic.OPERATORS[symbol](value, self._product()))
        return value

    def _product(self) -> Number:
        value = self._signed()
        while (symbol := self._take(_PRODUCT)) or self._sees(r"[(√]|pi\b|sqrt\b"):
            value = bounded(arithmetic.OPERATORS[symbol or "*"](value, self._signed()))
        return value

    def _signed(self) -> Number:
        self._depth += 1  # every kind of nesting comes through here
        if self._depth > MAX_DEPTH:
            raise ToolError(f"The expression nests over {MAX_DEPTH} deep. Work it out in parts.")
        if sign := self._take("[+-]"):
            value = self._signed()
            value = -value if sign == "-" else value
        elif self._take("√"):
            value = _apply("sqrt", [self._signed()])
        else:
            value = self._power()
        self._depth -= 1
        return value

    def _power(self) -> Number:
        value = self._operand()
        if self._take("!(?![!=])|!(?===)"):
            value = _apply("factorial", [value])
        if self._take(_PERCENT):
            value = bounded(Percent(Fraction(value) / 100))
        if self._take(r"\*\*|\^"):
            value = bounded(arithmetic.power(value, self._signed()))
        return value

    def _operand(self) -> Number:
        if digits := self._take(self._grouped) or self._take(_NUMBER):
            return arithmetic.literal(digits.replace(",", ""))
        if opening := self._take(r"[(\[]"):
            value = self._sum()
            self._close(opening)
            return +value  # in brackets, a Percent is a number like any other
        name = self._take(_NAME).rpartition(".")[2]
        if name in arithmetic.CONSTANTS:
            return arithmetic.CONSTANTS[name]
        if name in arithmetic.FUNCTIONS:
            return _apply(name, self._arguments(name))
        if name:
            raise ToolError(
                f"Unknown name {name!r:.40}. Use only numbers, + - * / ^ %, pi and functions "
                "such as sqrt, log, round, abs, min, max, sum and mean."
            )
        raise self._expected("a number")

    def _arguments(self, function: str) -> list[Number]:
        if not self._take(r"\("):
            raise self._expected(f"( after {function}")
        is_list = self._take(r"\[")
        outer = self._grouped
        commas_separate = function in arithmetic.OF_SEVERAL and not self._has_spaced_commas()
        self._grouped = _SURELY_GROUPED if commas_separate else _GROUPED
        values = [self._sum()]
        while self._take(",") and not self._sees(r"[)\]]"):
            if self._sees(r"(?<=\d,)0\d\d"):
                raise ToolError("The commas are ambiguous. Write 1000, not 1,000.")
            values.append(self._sum())
        self._grouped = outer
        if is_list:
            self._close("[")
        self._close("(")
        return values

    def _has_spaced_commas(self) -> bool:
        """It tells max(1,200, 3,400) from max(100,200)."""
        depth = 0
        for mark in re.findall(r"[()]|, ", self._text[self._at :]):
            depth += (mark == "(") - (mark == ")")
            if depth < 0:
                break
            if depth == 0 and mark == ", ":
                return True
        return False

    def _close(self, opening: str) -> None:
        closing = ")" if opening == "(" else "]"
        if not self._take(re.escape(closing)):
            raise self._expected(closing)

    def _sees(self, pattern: str) -> re.Match[str] | None:
        return re.compile(f" ?({pattern})").match(self._text, self._at)

    def _take(self, pattern: str) -> str:
        if match := self._sees(pattern):
            self._at = match.end()
        return match[1] if match else ""

    def _expected(self, what: str) -> ToolError:
        rest = self._text[self._at :].strip()
        place = f"before {rest[:20]!r}" if rest else "at the end"
        return ToolError(f"Expected {what} {place}. Write only arithmetic, such as (2 + 3.5) * 4.")


def _apply(function: str, values: list[Number]) -> Number:
    try:
        result = arithmetic.FUNCTIONS[function](*values)
    except TypeError:
        raise ToolError(f"{function} does not take {len(values)} number(s).") from None
    return bounded(Fraction(result) if isinstance(result, int) else result)
