"""How a run's end reaches the shell: the answer on stdout, all else on stderr."""

import contextlib
import json
import shlex
import sys
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import typer

from thinkact.core.codec import to_text
from thinkact.core.limits import LIMIT_NAMES
from thinkact.core.narration import printable, spelt
from thinkact.core.results import Pending, Result, RunFailed

EXIT_STATUS = {"done": 0, "failed": 1, "limit": 3, "paused": 4, "cancelled": 130}


def complain(text: str) -> None:
    print(f"thinkact: {printable(text)}", file=sys.stderr)


def outcome_of(run: Callable[[], Result[Any]]) -> Result[Any]:
    """The result, however the run ends."""
    try:
        with contextlib.redirect_stdout(sys.stderr):  # a tool may print
            return run()
    except RunFailed as failure:
        return failure.result
    except KeyboardInterrupt as interrupt:
        result: Result[Any] | None = getattr(interrupt, "result", None)
        if result is None:
            raise
        return result


def report(result: Result[Any], resume_options: Sequence[str] = (), *, as_json: bool) -> NoReturn:
    print_answer(result, as_json=as_json)
    explain_end(result, resume_options)
    raise typer.Exit(EXIT_STATUS[result.status])


def print_answer(result: Result[Any], *, as_json: bool) -> None:
    if as_json:
        print_json(result.to_dict())
    elif isinstance(result.answer, str):
        print(printable(result.answer))
    elif result.answer is not None:
        print_json(result.to_dict()["answer"])


def resume_command(result: Result[Any], options: Sequence[str]) -> str:
    return shlex.join(["thinkact", "resume", result.id, *options])


def explain_end(result: Result[Any], resume_options: Sequence[str] = ()) -> None:
    resume = resume_command(result, resume_options)
    if result.status == "failed":
        complain(f"{result.reason} (run {result.id})")
    elif result.status == "paused":
        for item in result.pending:
            print(describe(item), file=sys.stderr)
        decide = f"--approve {result.pending[0].id}" if result.pending else ""
        complain(f"Paused. To go on: {resume} {decide}")
    elif result.status == "cancelled":
        complain(f"Interrupted. To go on: {resume}")
    elif result.status == "limit":
        outcome = "There is no answer" if result.answer is None else "That is only a best effort"
        complain(f"{LIMIT_NAMES[result.reason]}. {outcome}.")


def describe(item: Pending) -> str:
    """The whole call, however long: what is approved must have been shown."""
    why = (
        "needs approval" if item.reason == "approval" else "was interrupted, and may have happened"
    )
    return printable(f"Call {item.id} {why}: {spelt(item.tool, item.args)}")


def print_json(value: object) -> None:
    print(json.dumps(json.loads(to_text(value))))  # in ASCII, which no terminal acts on
