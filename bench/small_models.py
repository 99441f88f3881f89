"""Tasks solved by a small model under thinkact and under its peers, on the same weights.

    python bench/small_models.py --tasks development --agents thinkact,langchain --log runs.jsonl

One engine runs at a time, on one task at a time. A run that fails counts as a miss. The peers are
installed under the user's cache folder on first use.
"""

import argparse
import asyncio
import contextlib
import importlib
import json
import math
import os
import secrets
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from peers import NO_TELEMETRY, peer_python
from tasks import DEVELOPMENT, HELD_OUT

from thinkact import Agent, Limits, RunFailed, ToolError
from thinkact.core.codec import to_text
from thinkact.evals import hotpotqa
from thinkact.models.local.weights import DEFAULT
from thinkact.models.resolve import resolve_model

HERE = Path(__file__).resolve().parent
GROUPS = {"development": DEVELOPMENT, "held-out": HELD_OUT}
PEERS = "langchain", "smolagents"
AGENTS = *PEERS, "thinkact", "unaided"  # ours last: their engine stays until we leave
Z = 1.96


class Problem(NamedTuple):
    id: str
    domain: str | None  # none for HotpotQA
    tools: list
    question: str
    expected: object
    score: Callable[[object], dict[str, float]]


def problems(name, data):
    """The domains take turns, so that --limit samples all of them."""
    if name == "hotpot":
        return [search_problem(case) for case in hotpotqa(data, kind="bridge", lookup=False)]
    turns = zip_longest(*map(domain_problems, GROUPS.get(name, [name])))
    return [problem for turn in turns for problem in turn if problem]


def domain_problems(name):
    domain = importlib.import_module(f"tasks.{name}")
    for index, task in enumerate(domain.TASKS):

        def score(answer, task=task):
            return {"solved": task.is_solved_by(answer)}

        yield Problem(f"{name}-{index}", name, domain.TOOLS, task.question, task.expected, score)


def search_problem(case):
    def score(answer):
        scores = case.scorer(answer or "", case.expected)
        return {"solved": bool(scores.pop("contains"))} | scores

    return Problem(case.id, None, case.tools, case.question, case.expected, score)


def run_thinkact(name, problems, aided):
    """Without the aids, the model gets the text protocol as a large one would."""
    model = resolve_model(name)
    options = {} if aided else {"protocol": "text"}
    if not aided:
        model = type(model)(model.name, small=False, temperature=0, max_tokens=256)
        options["limits"] = Limits(steps=10)
    asyncio.run(model.prepare())
    for problem in problems:
        agent = Agent(model, problem.tools, **options)
        started = time.perf_counter()
        try:
            result = agent.run(problem.question)
        except RunFailed as failure:
            result = failure.result
        yield {
            "answer": result.answer,
            "error": result.reason,
            "seconds": time.perf_counter() - started,
            "anew": result.usage.input_tokens - result.usage.cached_tokens,
            "cached": result.usage.cached_tokens,
            "written": result.usage.output_tokens,
            "transcript": [
                {key: getattr(step, key) for key in ("text", "problem", "calls", "observations")}
                for step in result.steps
            ],
        }


def run_peer(peer, weights, problems):
    python, key = peer_python(peer), secrets.token_urlsafe()
    with contextlib.ExitStack() as stack:
        address = stack.enter_context(process(sys.executable, "peers.server", weights))(key)
        workers = {}
        for problem in problems:
            if problem.domain not in workers:
                ask = workers[problem.domain] = stack.enter_context(process(python, "peers.worker"))
                settings = {"peer": peer, "url": f"{address}/v1", "key": key}
                search = None if problem.domain else problem.tools[0].function.__doc__
                ask(settings | {"domain": problem.domain, "search": search})
            ask = workers[problem.domain]
            outcome = ask(problem.question)
            while "search" in outcome:
                outcome = ask(search_result(problem.tools[0], outcome["search"]))
            yield outcome


def search_result(search, query):
    try:
        return search(query)
    except ToolError as error:
        return str(error)


@contextlib.contextmanager
def process(python, module, *arguments):
    """A function that sends the module a line of JSON and returns its reply."""
    with subprocess.Popen(
        [python, "-m", module, *arguments],
        env=os.environ | NO_TELEMETRY | {"PYTHONPATH": str(HERE)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as child:

        def ask(message):
            print(json.dumps(message), file=child.stdin, flush=True)
            return json.loads(child.stdout.readline() or sys.exit(f"{module} ended early."))

        yield ask


def wilson(solved, count):
    """The 95% interval of a proportion."""
    centre = solved + Z**2 / 2
    spread = Z * math.sqrt(solved * (count - solved) / count + Z**2 / 4)
    return max(0, centre - spread) / (count + Z**2), (centre + spread) / (count + Z**2)


def summary(rows):
    def total(key):
        return sum(row[key] for row in rows)

    solved, count = total("solved"), len(rows)
    return {
        "Agent": rows[0]["agent"],
        "Solved": f"{solved} of {count}",
        "95% interval": "{:.0%} to {:.0%}".format(*wilson(solved, count)),
        **{key.title(): f"{total(key) / count:.2f}" for key in ("exact", "f1") if key in rows[0]},
        "Seconds per solved task": f"{total('seconds') / solved:.1f}" if solved else "-",
        "Tokens read anew": f"{total('anew'):,}",
        "From cache": f"{total('cached'):,}",
        "Written": f"{total('written'):,}",
    }


def print_table(rows):
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    print("", *(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines), sep="\n")


def measure(agent, model, problems, log):
    if agent in PEERS:
        outcomes = run_peer(agent, model.removeprefix("local:"), problems)
    else:
        outcomes = run_thinkact(model, problems, aided=agent == "thinkact")
    for problem, outcome in zip(problems, outcomes, strict=True):
        row = {"agent": agent, "id": problem.id, "question": problem.question}
        row |= {"expected": str(problem.expected)} | problem.score(outcome["answer"]) | outcome
        print(to_text(row), file=log, flush=True)
        said = row["answer"] or row.get("error")
        print(
            f"{agent:10} {problem.id:14} {'solved' if row['solved'] else 'MISSED'}",
            f"{row['seconds']:6.1f} s {row['anew']:5} anew {row['written']:4} written {said!r:.90}",
            flush=True,
        )
        yield row


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    names = [*GROUPS, *DEVELOPMENT, *HELD_OUT, "hotpot"]
    parser.add_argument("--tasks", choices=names, default="development")
    parser.add_argument("--agents", default="thinkact", help=f"any of {','.join(AGENTS)}")
    parser.add_argument("--limit", type=int, help="run at most this many tasks")
    parser.add_argument("--offset", type=int, default=0, help="skip this many tasks")
    parser.add_argument("--model", default=f"local:{DEFAULT}")
    parser.add_argument("--log", type=Path, default=os.devnull, help="JSONL to add transcripts to")
    parser.add_argument("--data", default=HERE.parents[1] / "shared/data", help="HotpotQA's folder")
    args = parser.parse_args()
    agents = args.agents.split(",")
    if not set(agents) <= set(AGENTS):
        parser.error(f"--agents takes any of {','.join(AGENTS)}")
    if set(agents) & set(PEERS) and not args.model.startswith("local:"):
        parser.error("For the peers, --model must start with local:")
    if not (chosen := problems(args.tasks, args.data)[args.offset :][: args.limit]):
        parser.error("--offset and --limit leave no task")
    with args.log.open("a", encoding="utf-8") as log:
        runs = (measure(agent, args.model, chosen, log) for agent in AGENTS if agent in agents)
        print_table([summary(list(rows)) for rows in runs])


if __name__ == "__main__":
    main()
