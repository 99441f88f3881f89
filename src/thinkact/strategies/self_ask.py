"""Self-Ask (Press et al., 2022): ask follow-up questions, and have tools answer each."""

import re
from dataclasses import dataclass

from thinkact.core.schema import json_types
from thinkact.runtime.run import Run
from thinkact.strategies.mrkl import route
from thinkact.strategies.phrases import conclude, labelled_answer, shown

PROMPT = """\
Break the question into simple follow-up questions, one at a time, as in this example.

Question: In which country was the painter of Guernica born?
Follow up: Who painted Guernica?
Intermediate answer: Pablo Picasso.
Follow up: Where was Pablo Picasso born?
Intermediate answer: In Malaga, Spain.
Final Answer: Spain

Question: {task}
{so_far}
If you need another fact, write only the next `Follow up:` line. If not: {conclude}"""

_FOLLOW_UP = re.compile(
    r"^\W*follow.?up(?: question)?\W*:\**\s*(\S.*)", re.IGNORECASE | re.MULTILINE
)


@dataclass(frozen=True)
class SelfAsk:
    async def __call__(self, run: Run, task: str) -> str:
        known: dict[str, str] = {}

        def read(text: str) -> tuple[str, str]:
            fresh = [
                found.strip() for found in _FOLLOW_UP.findall(text) if found.strip() not in known
            ]
            if fresh or labelled_answer(text):
                return fresh[0] if fresh else "", labelled_answer(text)
            raise ValueError(
                "Write a `Follow up:` that has not been asked, or the `Final Answer:`."
            )

        while True:
            so_far = "".join(
                f"Follow up: {question}\nIntermediate answer: {shown(run, answer, len(known))}\n"
                for question, answer in known.items()
            )
            prompt = PROMPT.format(task=task, so_far=so_far, conclude=conclude(run))
            question, answer = await run.ask(prompt, read=read, stop=["Intermediate answer:"])
            if not question:
                return answer
            known[question] = await _look_up(run.branch(question, retry=True), question)


async def _look_up(run: Run, question: str) -> str:
    """A lone search tool takes the question as it is. Other tools need the model to call them."""
    for tool in run.tools if len(run.tools) == 1 else ():
        name, *others = tool.schema.get("required") or [""]
        takes_question = name in ("query", "question", "q") and not others
        if takes_question and json_types(tool.schema["properties"][name]) <= {"string"}:
            return (await run.call(tool.name, {name: question})).content
    return (await route(run, question))[0]
