"""Self-Ask (Press et al., 2022): ask follow-up questions, and have tools answer each."""

import re
from dataclasses import dataclass

from thinkact.core.messages import Assistant, Message, System, User
from thinkact.core.schema import json_types
from thinkact.runtime.run import Run
from thinkact.strategies.mrkl import route
from thinkact.strategies.phrases import conclude, labelled_answer, shown

RULES = """\
Answer a question by asking simple questions, one at a time. Reply with one line that starts with \
`Follow up:`, and you get its answer. When those answers are enough: {conclude}"""

EXAMPLE: list[Message] = [
    User("Question: In which country was the painter of Guernica born?"),
    Assistant("Follow up: Who painted Guernica?"),
    User("Intermediate answer: Pablo Picasso."),
    Assistant("Follow up: Where was Pablo Picasso born?"),
    User("Intermediate answer: In Malaga, Spain."),
    Assistant("Final Answer: Spain"),
]

_FOLLOW_UP = re.compile(
    r"^[^\w\n]*follow.?up(?: question)?\W*:\**\s*(\S.*)", re.IGNORECASE | re.MULTILINE
)


@dataclass(frozen=True)
class SelfAsk:
    async def __call__(self, run: Run, task: str) -> str:
        asked: set[str] = set()

        def read(text: str) -> tuple[str, str]:
            fresh = [
                found.strip() for found in _FOLLOW_UP.findall(text) if found.strip() not in asked
            ]
            if fresh or labelled_answer(text):
                return fresh[0] if fresh else "", labelled_answer(text)
            raise ValueError(
                "Write a `Follow up:` that has not been asked, or the `Final Answer:`."
            )

        messages: list[Message] = [System(RULES.format(conclude=conclude(run))), *EXAMPLE]
        messages.append(User(f"Question: {task}"))
        while True:
            question, answer = await run.ask(messages, read=read, stop=["Intermediate answer:"])
            if not question:
                return answer
            asked.add(question)
            found = shown(run, await _look_up(run.branch(question, retry=True), question), 8)
            messages += [Assistant(f"Follow up: {question}"), User(f"Intermediate answer: {found}")]


async def _look_up(run: Run, question: str) -> str:
    """A lone search tool takes the question as it is. Other tools need the model to call them."""
    for tool in run.tools if len(run.tools) == 1 else ():
        name, *others = tool.schema.get("required") or [""]
        takes_question = name in ("query", "question", "q") and not others
        if takes_question and json_types(tool.schema["properties"][name]) <= {"string"}:
            return (await run.call(tool.name, {name: question})).content
    return (await route(run, question))[0]
