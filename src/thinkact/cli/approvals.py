"""Decisions on pending calls, from a terminal or from options."""

import functools
import json
import sys
from collections.abc import Callable, Sequence
from typing import Any

from thinkact.agent import Agent
from thinkact.cli.report import complain, describe, outcome_of
from thinkact.core.codec import Json
from thinkact.core.errors import UsageError
from thinkact.core.results import Completed, Pending, Result

Decision = bool | str | Json | Completed

_CHOICES = {
    "approval": "Run it? [y]es, [n]o, [e]dit, [l]ater: ",
    "interrupted": "Run it again? [y]es, [n]o, [s]upply its result, [e]dit, [l]ater: ",
}


def with_approvals(agent: Agent[Any], result: Result[Any]) -> Result[Any]:
    """Asks at the terminal, if there is one, until the run no longer pauses."""
    while result.pending and sys.stdin.isatty():
        try:
            decisions = ask_about(result.pending, _read_line)
        except (EOFError, KeyboardInterrupt):
            print(file=sys.stderr)
            break
        if not decisions:
            break
        put_off = len(decisions) < len(result.pending)
        try:
            result = outcome_of(functools.partial(agent.resume, result.id, decisions))
        except UsageError as error:  # an edit that does not fit the tool
            complain(str(error))
            result = agent.result(result.id)
        if put_off:
            break
    return result


def ask_about(pending: Sequence[Pending], read_line: Callable[[str], str]) -> dict[str, Decision]:
    decisions = {item.id: _ask(item, read_line) for item in pending}
    return {id: decision for id, decision in decisions.items() if decision is not None}


def from_options(
    approve: Sequence[str], refuse: Sequence[str], edit: Sequence[str], completed: Sequence[str]
) -> dict[str, Decision]:
    listed: list[tuple[str, Decision]] = [(id, True) for id in approve]
    listed += [(id, reason or False) for id, reason in map(_split, refuse)]
    listed += [(id, _arguments(text)) for id, text in map(_split, edit)]
    listed += [(id, Completed(text)) for id, text in map(_split, completed)]
    if len(dict(listed)) < len(listed):
        raise UsageError("One call was given two decisions. Give it one.")
    return dict(listed)


def _ask(item: Pending, read_line: Callable[[str], str]) -> Decision | None:
    print(describe(item), file=sys.stderr)
    while True:
        match read_line(_CHOICES[item.reason]).strip().lower():
            case "y" | "yes":
                return True
            case "n" | "no":
                return read_line("Why not? The model will read it (optional): ").strip() or False
            case "s" | "supply":
                return Completed(read_line("Its result: "))
            case "l" | "later":
                return None
            case "e" | "edit":
                try:
                    return _arguments(read_line("All its arguments, as JSON: "))
                except UsageError as error:
                    complain(str(error))


def _read_line(prompt: str) -> str:
    print(prompt, end="", file=sys.stderr, flush=True)
    if not (line := sys.stdin.readline()):
        raise EOFError
    return line.removesuffix("\n")


def _split(option: str) -> tuple[str, str]:
    id, _, value = option.partition("=")
    return id, value


def _arguments(text: str) -> Json:
    try:
        arguments = json.loads(text)
    except ValueError:
        arguments = None
    if not isinstance(arguments, dict):
        raise UsageError(f'{text!r:.80} is not a JSON object, such as {{"to": "ada"}}.')
    return arguments
