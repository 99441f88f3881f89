import json

import pytest

from support.shared import shared
from thinkact import Agent, Call
from thinkact.evals import Case, bfcl, evaluate, game24, gsm8k, hotpotqa, judge
from thinkact.testing import ScriptedModel, call


def outcome(case, *replies, tools=(), **options):
    return evaluate(Agent(ScriptedModel(*replies), tools), [case], **options).outcomes[0]


@pytest.mark.parametrize(
    ("scorer", "answer", "expected", "score"),
    [
        ("exact", "The  Beatles!", "beatles", 1),
        ("exact", "It was the Beatles", "beatles", 0),
        ("exact", "NYC", ["New York", "NYC"], 1),
        ("f1", "red green", "the green blue", 0.5),
        ("f1", "yes it is", "yes", 0),
        ("contains", "It is Wood's, in the U.S.", "wood", 1),
        ("contains", "In the U.S. only", "US", 1),
        ("contains", "North", "no", 0),
        ("contains", "3.5 or -5", "5", 0),
        ("contains", "B", "A", 0),
        ("contains", "首都は東京です", "東京", 1),
        ("number", "3 boxes make $1,200.00.", 1200, 1),
        ("number", "Es sind 1.234,5 Euro", "1234.5", 1),
        ("number", "It fell to −4", "-4", 1),
        ("number", "1000001", "1000000", 0),
        ("number", "0.125", "0,125", 1),
        ("number", "None", "0", 0),
        ("pattern", "Order A-17 left", r"A-\d+\b", 1),
        (None, "It is 18.0", "18", 1),
        (None, "It is Paris.", "Paris", 1),
    ],
)
def test_answers(scorer, answer, expected, score):
    assert outcome(Case("1", "q", expected), answer, scorer=scorer).score == score


@pytest.mark.parametrize(
    ("answer", "right"),
    [
        ("8 / (3 - 8 / 3)", True),
        ("With 3 3 8 8: **8 ÷ (3 − 8/3) = 24**", True),
        (r"\(\boxed{\frac{8}{3 - 8/3}}\)", True),
        ("8 * 3", False),
        ("8 * 3 * (8 / 8)", False),
        ("8 / (3 - 3) + 8", False),
        ("8 ** 8 ** 3 ** 3", False),
        ("(" * 5000 + "3+3+8+8", False),
    ],
    ids=lambda value: str(value)[:30],
)
def test_game_of_24(tmp_path, answer, right):
    row = {"id": "p", "numbers": [3, 3, 8, 8], "split": "hard"}
    (tmp_path / "game24.jsonl").write_text(json.dumps(row))
    scored = outcome(game24(tmp_path)[0], answer)
    assert (scored.solved, scored.status) == (right, "done")


def book(city: str, nights: int = 1, rate: float = 0):
    return "ok"


@pytest.mark.parametrize(
    ("made", "right"),
    [
        ([call("book", city="rome", rate=5), call("book", city="New-York")], True),
        ([call("book", city="Rome", rate=5)], False),
        ([call("book", city="Rome", rate="5"), call("book", city="NYC")], False),
        ([call("book", city="Rome"), call("book", city="NYC")], False),
        ([call("book", city="Rome", rate=5), call("book", city="NYC", nights=True)], False),
        ([call("book", city="Rome", rate=5), call("book", city="NYC"), call("other")], False),
    ],
)
def test_expected_calls(made, right):
    expected = [
        {"book": {"city": ["New York", "NYC"], "nights": [1, ""]}},
        {"book": {"city": "Rome", "rate": [5.0]}},
    ]
    scored = outcome(Case("1", "q", expected), made, "Done", tools=[book])
    assert (scored.solved, scored.status) == (right, "done")


def first_allowed(value):
    if isinstance(value, dict):
        given = {key: [each for each in allowed if each != ""] for key, allowed in value.items()}
        return {key: first_allowed(allowed[0]) for key, allowed in given.items() if allowed}
    return list(map(first_allowed, value)) if isinstance(value, list) else value


def test_the_leaderboards_own_answers_pass():
    for case in bfcl(shared("data"))[:40]:
        made = [Call(name, first_allowed(args)) for c in case.expected for name, args in c.items()]
        assert outcome(case, made or "I cannot.").solved, case.id


def test_hotpotqa_and_gsm8k():
    case = hotpotqa(shared("data"), kind="bridge")[0]
    steps = call("search", query=case.question), call("lookup", title="ed wood", keyword="director")
    scored = outcome(case, *steps, f"Surely {case.expected}")
    searched, looked_up, _ = scored.result.steps
    assert case.expected in searched.observations[0].content
    assert "director" in looked_up.observations[0].content
    assert (scored.scores["contains"], scored.scores["exact"]) == (1, 0)
    assert outcome(gsm8k(shared("data"))[0], "9 * 2 = $18").solved


def test_a_verdict_is_paid_for_once_and_none_is_not_a_pass():
    marker = ScriptedModel("Is it incorrect? No: correct.", "That is not correct", "Hmm")
    agent = Agent(ScriptedModel(lambda _: "x"))
    cases = [Case(str(n), f"q{n}", "y") for n in range(3)]
    for _ in range(2):
        report = evaluate(agent, cases, scorer=judge(marker), concurrency=1)
        assert [(each.score, each.status) for each in report.outcomes] == [
            (1, "done"),
            (0, "done"),
            (0, "unscored"),
        ]
    assert len(marker.requests) == 3
