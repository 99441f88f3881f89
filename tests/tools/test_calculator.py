import contextlib
import math
import random
from fractions import Fraction

import pytest

from support.calling import observe
from thinkact.core.errors import ToolError
from thinkact.testing import call
from thinkact.tools import calculator

calculate = calculator()

ANSWERS = {
    "0.1 + 0.2": "0.3",
    "0.1 + 0.2 == 0.3": "True",
    "1 < 3 ≤ 2": "False",
    "sqrt(2)^2 == 2": "True",
    "2^100": str(2**100),
    "10**30 / 3": "3" * 30 + ".333333",
    "1/3": "0.333333333333333",
    "1/3 + 1/6": "0.5",
    "2^-20": "0.00000095367431640625",
    "2^-100": "7.88860905221012e-31",
    "6.02e23 * 2": "1204" + "0" * 21,
    "-2^2": "-4",
    "2^3^2": "512",
    "5 - 5": "0",
    "math.sqrt(2)": "1.4142135623731",
    f"sqrt({(10**40 + 1) ** 2})": str(10**40 + 1),
    "(-8)^(1/3)": "-2",
    "0.25^1.5": "0.125",
    "0^0.5": "0",
    "round(1000 * (1 + 0.05/365)^(365*30), 2)": "4481.23",
    "round((1 + 1e-20)^1e20, 5)": "2.71828",
    "6 × 7 ÷ 2 − 1 =": "20",
    "3 x 4 = ?": "12",
    "２＋３": "5",
    "2(3 + 4)": "14",
    "√16 + 3² + 1½": "14.5",
    "2π": "6.28318530717959",
    "5! + factorial(3)": "126",
    "15% of 80": "12",
    "200 * 15%": "30",
    "200 + 10%": "220",
    "200 * (1 - 10% - 5%)": "170",
    "10 % 3 + 7 mod 4 + 7 // 2": "7",
    "10 % -3": "-2",
    "50% - 3": "-2.5",
    "$1,234,567.50 * 2": "2469135",
    "sqrt(1,000,000)": "1000",
    "max(100,200)": "200",
    "max(1,200, 3,400)": "3400",
    "sum([1, 2, 3.5]) + mean(1,2,3) + abs(-1)": "9.5",
    "round(2.5) + round(2.675, 2)": "5.68",
    "round(1,234.567, -2)": "1200",
    "floor(log(1000, 10))": "3",
    "sin(pi) + cos(60°)": "0.5",
    "comb(52, 5)": "2598960",
}


@pytest.mark.parametrize(("expression", "answer"), ANSWERS.items())
def test_answers(expression, answer):
    assert calculate(expression) == answer


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("9**9**9", "too large"),
        ("factorial(10^9)", "too large"),
        ("comb(10^9, 10^8)", "too large"),
        ("1e999999999", "too large"),
        ("10^9000 * 10^9000", "too large"),
        ("round(1, 10^9)", "too large"),
        ("0.5^(10^9)", "close to zero"),
        pytest.param("(" * 500 + "1" + ")" * 500, "nests", id="brackets"),
        pytest.param("-" * 500 + "1", "nests", id="signs"),
        pytest.param("1+" * 5000 + "1", "4,000 characters", id="long"),
        ("1/0", "Division by zero"),
        ("0^-1", "Division by zero"),
        ("sqrt(-1)", "not a real number"),
        ("2.5!", "whole number"),
        ("sqrt(1, 2)", "does not take 2"),
        ("1,5 + 2", "before ',5"),
        ("sum(1,000,2,000)", "ambiguous"),
        ("2x + 3", "Expected an operator"),
        ("0x10", "Expected an operator"),
        ("(1 + 2", r"Expected \)"),
        ("", "Expected a number"),
        ("price * 2", "Unknown name 'price'"),
        ("__import__('os')", "Unknown name"),
    ],
)
def test_refusals(expression, message):
    with pytest.raises(ToolError, match=message):
        calculate(expression)


def test_more_digits_than_python_prints_by_default():
    assert calculate("10^5000 + 1") == "1" + "0" * 4999 + "1"


def test_agrees_with_fractions():
    rng = random.Random(1)
    for _ in range(300):
        text, value = "1", Fraction(1)
        for _ in range(6):
            number, symbol = f"{rng.randint(1, 999)}.{rng.randint(0, 99)}", rng.choice("+-*/")
            other = Fraction(number)
            text = f"({text}) {symbol} {number}"
            value = [value + other, value - other, value * other, value / other][
                "+-*/".index(symbol)
            ]
        assert math.isclose(Fraction(calculate(text)), value, rel_tol=1e-14), text


def test_any_text_gives_a_number_or_a_message():
    rng = random.Random(2)
    pieces = [*"0129+-*/^%!(),.[]<=√½²e ", "sqrt(", "max(", "log(", "round(", "comb(", "pi"]
    for _ in range(5000):
        with contextlib.suppress(ToolError):
            answer = calculate("".join(rng.choices(pieces, k=rng.randint(1, 7))))
            assert answer in ("True", "False") or not math.isnan(float(answer))


def test_an_agent_reads_results_and_errors():
    calls = [call("calculator", expression=text) for text in ("1/0", "6*7")]
    failed, worked = observe([calculator()], *calls)
    assert "Division by zero" in failed
    assert worked == "42"
