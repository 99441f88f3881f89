"""Strategies and protocols side by side on a public data set, through `thinkact.evals`.

    python bench/public_sets.py gsm8k --model openai:NAME --store runs.db

With `--store`, an interrupted measurement goes on where it stopped.
"""

import argparse
import sys
from functools import partial
from pathlib import Path

from thinkact import Agent, evals, tools

HOTPOT_STRATEGIES = "react", "cot", "react-cot", "rewoo"
SETS = {
    "hotpotqa": (
        partial(evals.hotpotqa, kind="bridge", lookup=False),
        50,
        {name: {"strategy": name} for name in HOTPOT_STRATEGIES},
    ),
    "gsm8k": (
        evals.gsm8k,
        50,
        {
            "cot": {"strategy": "cot"},
            "pal": {"strategy": "pal"},
            "react": {"tools": [tools.calculator()]},
        },
    ),
    "bfcl": (evals.bfcl, 100, {name: {"protocol": name} for name in ("text", "native")}),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("set", choices=SETS)
    parser.add_argument("--model", default="local")
    parser.add_argument("--limit", type=int, help="run at most this many questions")
    parser.add_argument("--store")
    parser.add_argument("--html", type=Path, help="where to write the report with the misses")
    parser.add_argument("--data", default=Path(__file__).resolve().parents[2] / "shared/data")
    args = parser.parse_args()
    read, count, variants = SETS[args.set]
    agents = {name: Agent(args.model, store=args.store, **one) for name, one in variants.items()}
    Agent(args.model).run("Say hello.")  # a server shows only by a reply that its model is small
    cases = read(args.data)[: args.limit or count]
    report = evals.evaluate(agents, cases, progress=show)
    print(report)
    if args.html:
        args.html.write_text(report.to_html(), "utf-8")


def show(outcome):
    print(
        outcome.variant, outcome.case.id, "solved" if outcome.solved else "MISSED", file=sys.stderr
    )


if __name__ == "__main__":
    main()
