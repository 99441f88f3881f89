"""Scores the Game of 24. The answer is parsed, and never run."""

import ast
import operator
import re
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from thinkact.core.codec import as_text

_LONGEST = 200
_OPERATIONS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_SIGNS = str.maketrans("×·÷−–[]{}", "**/--()()")
_SPELLINGS = (
    (r"\\(?:times|cdot)|(?<=[\d) ])x(?=[\d( ])", "*"),
    (r"\\div", "/"),
    (r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}", r"((\1)/(\2))"),
    (r"\\left|\\right", ""),
    (r"\\[()\[\]]|\\boxed\{", ";"),
)


def makes_24(answer: Any, expected: Sequence[int]) -> bool:
    """The last expression that has as many numbers as the puzzle uses each once, and is 24."""
    text = as_text(answer)
    for spelling, sign in _SPELLINGS:
        text = re.sub(spelling, sign, text)
    for expression in reversed(re.findall(r"[0-9+\-*/() ]+", text.translate(_SIGNS))):
        used = re.findall(r"\d+", expression)
        if len(used) == len(expected) and len(expression) <= _LONGEST:
            try:
                value = _value(ast.parse(_trimmed(expression), mode="eval").body)
            except SyntaxError:  # such as the puzzle's numbers, repeated
                continue
            except (ValueError, ZeroDivisionError):
                return False
            return value == 24 and sorted(map(int, used)) == sorted(expected)
    return False


def _trimmed(expression: str) -> str:
    """Without the bullet, the stars of bold type or the stray brackets of the text around it."""
    text = expression.removeprefix("- ").lstrip(" *)").rstrip(" *(")
    surplus = text.count("(") - text.count(")")
    return text + ")" * surplus if surplus > 0 else "(" * -surplus + text


def _value(node: ast.expr) -> Fraction:
    match node:
        case ast.Constant(int(value)):
            return Fraction(value)
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATIONS:
            return Fraction(_OPERATIONS[type(sign)](_value(left), _value(right)))
    raise ValueError("Only + - * / are allowed.")
