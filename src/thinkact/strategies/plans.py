"""Plans of tool calls whose arguments name earlier results, as in `#E2 = price(item=#E1.name)`."""

import graphlib
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from thinkact.core.codec import as_text, to_text
from thinkact.core.errors import ToolError
from thinkact.core.messages import Call, Observation
from thinkact.core.toolbox import Toolbox
from thinkact.protocols import grammar
from thinkact.protocols.reader import read_call
from thinkact.runtime.prompts import Follower
from thinkact.runtime.run import Run
from thinkact.strategies.phrases import relevant_tools

FORMAT = """\
Write each call on a line of its own, and nothing else. An argument may name an earlier result, \
or a field of one. An example, with other tools:

Task: How long may Ada keep her book?
#E1 = find_loan(reader="Ada")
#E2 = get_book(book_id=#E1.book_id)"""
# Offered from the start, a small model takes this way out of every task.
NO_STEPS = 'It has no line such as #E1 = tool(argument="value"). If no tool helps, say: No tools.'

_STEP = re.compile(r"^[^\n=]*?(?:#E|\$)(\d{1,4})\**[ \t]*[=:][ \t]*`?(.*)", re.MULTILINE)
_PATH = r"""(?:\.[A-Za-z_]\w*|\[\d+\]|\[["'][^"'\]]*["']\])*"""
_REFERENCE = re.compile(rf"#E(\d+)({_PATH})")
# A bare $1 is a reference too. In a string it may be money.
_BARE = re.compile(rf"""(?<!\\)(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|(?:#E|\$)(\d+)({_PATH})""")


@dataclass(frozen=True)
class Step:
    number: int
    call: Call

    @property
    def needs(self) -> set[int]:
        return {int(number) for number, _ in _REFERENCE.findall(to_text(self.call.args))}

    def filled(self, results: Mapping[int, Observation]) -> Call:
        """Raises `ToolError` if a result that it needs is not there to be had."""
        if failed := [number for number in sorted(self.needs) if not results[number].ok]:
            raise ToolError(f"Not run, since #E{failed[0]} failed.")

        def fill(text: str) -> Any:
            if whole := _REFERENCE.fullmatch(text.strip()):
                return _looked_up(whole, results)
            return _REFERENCE.sub(lambda match: as_text(_looked_up(match, results)), text)

        return Call(self.call.name, _each_string(self.call.args, fill))


async def ask_for_plan(
    run: Run, task: str, prompt: str, follower: Follower | None = None
) -> list[Step]:
    shape = None
    if run.scope.role.models[0].small and (offered := relevant_tools(run, task)):
        shape = grammar.plan(offered, complete=len(offered) == len(run.tools))
    read = partial(read_plan, tools=run.tools)
    return await run.ask(prompt, read=read, grammar=shape, follower=follower)


def read_plan(text: str, tools: Toolbox) -> list[Step]:
    """The steps in an order that can be run. Raises `ValueError`, in words for the planner."""
    found = read_steps(text, tools)
    steps = {step.number: step for step in found}
    if len(tools) and not steps and "no tools" not in text.lower():
        raise ValueError(NO_STEPS)
    if len(steps) < len(found):
        raise ValueError("Two steps have the same number.")
    for step in found:
        if dangling := step.needs - steps.keys():
            raise ValueError(f"#E{step.number} uses #E{min(dangling)}, which no step makes.")
    if all(need < step.number for step in found for need in step.needs):
        return sorted(found, key=lambda step: step.number)
    try:
        order = graphlib.TopologicalSorter({step.number: step.needs for step in found})
        return [steps[number] for number in order.static_order()]
    except graphlib.CycleError as error:
        cycle = " and ".join(f"#E{number}" for number in error.args[1][1:])
        raise ValueError(f"The plan has a cycle, through {cycle}.") from None


def read_steps(text: str, tools: Toolbox) -> list[Step]:
    return [_read_step(int(number), rest, tools) for number, rest in _STEP.findall(text)]


def _read_step(number: int, text: str, tools: Toolbox) -> Step:
    quoted = _BARE.sub(lambda m: to_text(f"#E{m[1]}{m[2]}") if m[1] else m[0], text.rstrip("` \r"))
    call = read_call(quoted, tools)
    if call is None or call.problem:
        raise ValueError(f'#E{number} is not one call, such as tool(argument="value").')
    if not (tool := tools.find(call.name)):
        raise ValueError(tools.explain_missing(call.name))
    step = Step(number, call)
    try:
        if not step.needs:
            tool.signature.check(call.args)
        elif missing := set(tool.schema.get("required", ())) - call.args.keys():
            raise ToolError(f"{min(missing)} is required but missing")
    except ToolError as error:
        raise ValueError(f"#E{number} has wrong arguments for {tool.synopsis}: {error}.") from None
    return step


def _looked_up(reference: re.Match[str], results: Mapping[int, Observation]) -> Any:
    result = results[int(reference[1])]
    value = result.value
    for name, index, key in re.findall(r"""\.(\w+)|\[(\d+)\]|\[["'](.*?)["']\]""", reference[2]):
        # The planner has seen no result: what find_employee calls `id`, it may call `employee_id`.
        noun, _, field = name.partition("_")
        if isinstance(value, dict) and name not in value and field and noun in result.tool:
            name = field
        try:
            value = value[int(index) if index else name or key]
        except (LookupError, TypeError):
            raise ToolError(f"Not run, since there is no {reference[0]}.") from None
    return value


def _each_string(value: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(value, dict):
        return {key: _each_string(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_each_string(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
