"""Self-Discover (Zhou et al., 2024): compose a way of reasoning once per type of task. No tools."""

import hashlib
import re
from dataclasses import dataclass
from typing import Any

from thinkact.core.codec import Json, to_text
from thinkact.protocols.reader import read_json
from thinkact.runtime.run import Run
from thinkact.strategies.phrases import conclude, read_answer

MODULES = """\
Say what is given, and what is asked.
Split the problem into smaller ones.
Solve a simpler case first.
Work backwards from the goal.
Name the unknowns, and write equations for them.
Keep track of a state as it changes, step by step.
List the cases, and rule them out one by one.
Look for a pattern, or for something that never changes.
Question the assumptions.
Look at it as each of the people involved would.
Weigh the options against each other, with their risks.
Recall a like problem and how it was solved.
Estimate the answer roughly.
Check the result against every condition."""

SELECT = """\
Task: {task}

{modules}

Do not solve the task. Which three of those ways suit it best? Give only their numbers."""
ADAPT = """\
Task: {task}

Do not solve it. Reword each of these so that it fits any task of this type, in one line each:
{selected}"""
IMPLEMENT = """\
Turn these steps into a reasoning structure: a JSON object whose keys are the steps in order, \
and whose values are empty strings, to be filled in later. Reply with the JSON alone.
{adapted}"""
RECOGNISE = """\
Task: {task}

Which of these reasoning structures was made for this type of task? Reply with its number, or 0.
{known}"""
SOLVE = "Task: {task}\n\nSolve it by filling in this structure, briefly:\n{structure}\n\n{conclude}"

STRUCTURES_OFFERED = 20


@dataclass(frozen=True)
class SelfDiscover:
    task_type: str | None = None
    """Says that all tasks are of this one type. Unset, the model tells the types apart."""

    async def __call__(self, run: Run, task: str) -> str:
        key = f"structures:{run.scope.role.name}:{self.task_type or ''}"
        shape = hashlib.sha256(re.sub(r"[\W\d]+", " ", self.task_type or task).encode()).hexdigest()
        known: dict[str, Json] = dict(await run.recall(key))
        structure = known.get(shape) or await _recognise(run, task, list(known.values()))
        if not structure:
            structure = await _discover(run.branch("discover"), task)
            await run.remember(key, [shape, structure])
        prompt = SOLVE.format(task=task, structure=to_text(structure), conclude=conclude(run))
        return await run.ask(prompt, read=read_answer)


async def _discover(run: Run, task: str) -> Json:
    modules = {str(n): line for n, line in enumerate(MODULES.splitlines(), 1)}
    listed = "\n".join(f"{n}. {line}" for n, line in modules.items())
    choice = await run.ask(SELECT.format(task=task, modules=listed))
    selected = "\n".join(modules[n] for n in re.findall(r"\d+", choice) if n in modules) or choice
    adapted = await run.ask(ADAPT.format(task=task, selected=selected))
    return await run.ask(IMPLEMENT.format(adapted=adapted), read=_read_structure)


async def _recognise(run: Run, task: str, known: list[Json]) -> Json | None:
    offered = {str(n): structure for n, structure in enumerate(known[-STRUCTURES_OFFERED:], 1)}
    if not offered:
        return None
    listed = "\n".join(f"{n}. {'; '.join(structure)}" for n, structure in offered.items())
    choice = re.search(r"\d+", await run.ask(RECOGNISE.format(task=task, known=listed)))
    return offered.get(choice[0]) if choice else None


def _read_structure(text: str) -> Json:
    steps: Any = read_json(text[text.find("{") : text.rfind("}") + 1] or text)
    if not (isinstance(steps, dict) and steps):
        raise ValueError("That is not a JSON object of steps.")
    return _emptied(steps)


def _emptied(steps: Json) -> Json:
    """Later tasks must not inherit this one's values."""
    return {step: _emptied(rest) if isinstance(rest, dict) else "" for step, rest in steps.items()}
