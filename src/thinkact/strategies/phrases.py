"""What several strategies put in their prompts and read out of replies."""

import re
from collections.abc import Iterable

from thinkact.core.errors import UsageError
from thinkact.core.messages import Call, Observation
from thinkact.core.tool import Tool
from thinkact.protocols.catalogue import Catalogue
from thinkact.protocols.wording import described
from thinkact.runtime import sizes
from thinkact.runtime.run import Run

_ANSWER = re.compile(r"(?:^[^\w\n]*answer|\bfinal answer)\**[:：]\**", re.IGNORECASE | re.MULTILINE)
_FINAL = re.compile(r"\bfinal answer\**[:：]\**", re.IGNORECASE)
_UNFINISHED = re.compile(
    r"\n|:$|\b(thought|action|plan)\W*:|\b(I will|I'll|let me|let's)\b", re.IGNORECASE
)
_ITEM = re.compile(
    r"^[ \t*#]*(?:(?:step )?\d+[.):]|[-•])\**[ \t]+(\S.*)", re.IGNORECASE | re.MULTILINE
)


def conclude(run: Run) -> str:
    """How a prompt asks for the answer."""
    ending = "End with a line that starts with `Final Answer:`."
    return f"{ending} {run.scope.role.output.instruction}".strip()


def labelled_answer(text: str) -> str:
    """What follows the last answer label, or nothing."""
    *before, answer = (_FINAL if _FINAL.search(text) else _ANSWER).split(text)
    return answer.strip() if before else ""


def read_answer(text: str) -> str:
    """A reply of one plain line needs no label."""
    if answer := labelled_answer(text):
        return answer
    if _UNFINISHED.search(text.strip()):
        raise ValueError("The reply has no line that starts with `Final Answer:`.")
    return text.strip()


def read_list(text: str) -> list[str]:
    if items := _ITEM.findall(text):
        return [item.strip() for item in items]
    raise ValueError("The reply has no numbered list. Write one item on each line: 1. ...")


def relevant_tools(run: Run, task: str) -> list[Tool]:
    offered = Catalogue(run.tools, run.scope.role.models[0].small).initial(task, run.scope.history)
    return [tool for tool in offered if run.tools.find(tool.name) is tool]


def tool_list(run: Run, task: str) -> str:
    return "\n".join(map(described, relevant_tools(run, task))) or "(none)"


def shown(run: Run, text: str, among: int = 1) -> str:
    """A result, cut so that `among` such fit in one prompt."""
    if len(text) * among < sizes.ALWAYS_FITS:
        return text
    most = sizes.result_bytes(run.scope.role.models[0])
    return sizes.abridged(text, min(most, 4 * most // among))


def evidence(run: Run, results: Iterable[tuple[Call, Observation]]) -> str:
    pairs = list(results)
    lines = (shown(run, f"{call.spelt()} gave: {seen.content}", len(pairs)) for call, seen in pairs)
    return "\n".join(lines) or "(no tool was used)"


def require_positive(strategy: object, *settings: str) -> None:
    for name in settings:
        if not isinstance(value := getattr(strategy, name), int) or value < 1:
            raise UsageError(f"{type(strategy).__name__}: {name} must be 1 or more, not {value!r}.")
