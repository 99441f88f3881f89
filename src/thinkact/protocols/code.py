"""Actions as Python (CodeAct, Wang et al., 2024): one step can loop over tools and combine them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from thinkact.core.codec import as_text
from thinkact.core.messages import Assistant, Call, Message, Observation, System, User
from thinkact.core.tool import Tool
from thinkact.models.base import Listener, Reply, Request
from thinkact.protocols.base import Protocol, Scene
from thinkact.protocols.blocks import RUNNER, BlockRunner, function_name
from thinkact.protocols.reader import read_json, read_step
from thinkact.protocols.wording import as_turns
from thinkact.runtime.prompts import CUT_OFF, unreadable
from thinkact.sandbox.base import Sandbox
from thinkact.sandbox.wasm import WebAssembly

RULES = """\
Solve the task by writing Python, one step at a time. Reply with a short thought and one block:

Thought: what you need next
```python
print(some_function("argument"))
```

What it prints comes back as an Observation, and variables are kept. Print a result before you \
rely on its shape. When you know the answer, call final_answer(answer) in a block. {sandbox}"""

FUNCTIONS = "These functions are defined already:\n\n{functions}"

EXAMPLE = """\
Question: (An example, with other functions.) How many pages do Ada's loans have in all?
Thought: I look at her loans first.
```python
loans = find_loans(reader="Ada")
print(loans)
```
Observation: [{'title': 'Tides', 'pages': 120}, {'title': 'Moss', 'pages': 85}]
Thought: Each loan has its pages, so I add them.
```python
final_answer(sum(loan["pages"] for loan in loans))
```"""

NO_CODE = (
    "There is no code in your reply. Write a ```python block. To finish, call final_answer(x)."
)
UNCLOSED = "The code block was never closed, so it was not run. Send it whole."
CLOSING = "No more code can run. Write `Final Answer:` and your best answer from what you found."

_OPENING = re.compile(r"^[ \t]*(?:Code: *)?(`{3,}+)([\w+-]*)[ \t]*\r?\n|<code>", re.MULTILINE)
_LANGUAGES = "", "py", "python", "python3", "tool_code", "ipython"
_LABELS = re.compile(r"^\W*Thought\W*:\**|^\W*Code\W*:\W*\Z", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class CodeProtocol(Protocol):
    name = "code"

    sandbox: Sandbox = field(default_factory=WebAssembly)

    def own_tools(self, scene: Scene) -> Sequence[Tool]:
        return [BlockRunner(self.sandbox, scene).tool]

    def request(self, scene: Scene) -> Request:
        opening = scene.remembered("code opening", scene.offered, lambda: self._opening(scene))
        history = scene.rendered("code history", scene.history, _render)
        messages = [*opening, *scene.before, *history, scene.task, *scene.after]
        messages += scene.rendered("code turns", scene.turns, _render)
        if scene.closing:
            messages.append(User(CLOSING))
        shared = len(opening) + len(scene.before)
        return Request(messages, temperature=scene.temperature, shared=shared, memo=scene.memo)

    def read(self, reply: Reply, scene: Scene) -> Assistant:
        message = reply.message
        if message.problem:
            return unreadable(message, message.problem)
        text = message.content
        before, code, end = first_block(text)
        labelled = read_step(text, scene.tools, cut_off=reply.cut_off)
        if labelled.content and (before == text or "final answer" in before.lower()):
            return labelled  # an answer in so many words, which may well quote code
        if code is None:
            if reply.cut_off or before != text:
                return unreadable(message, CUT_OFF if reply.cut_off else UNCLOSED)
            return message if scene.closing and text.strip() else unreadable(message, NO_CODE)
        if scene.closing and (answer := _literal_answer(code)):
            return Assistant(answer, written=text[:end])
        thought = "\n".join(filter(None, [message.reasoning, _LABELS.sub("", before).strip()]))
        call = Call(RUNNER, {"code": code})
        return Assistant(calls=(call,), reasoning=thought, written=text[:end])

    def listener(self, hear: Listener) -> Listener:
        return lambda _, text: hear("thought", text)  # the answer is a value, and is never written

    def _opening(self, scene: Scene) -> list[Message]:
        stubs = [*map(stub, scene.offered), 'def final_answer(answer):\n    """End the task."""']
        functions = FUNCTIONS.format(functions="\n\n".join(stubs))
        rules = RULES.format(sandbox=self.sandbox.description)
        if scene.small and not scene.history:
            return [
                System(rules),
                *as_turns([EXAMPLE]),
                User(f"{functions}\n\n{scene.instructions}"),
            ]
        return [System(f"{rules}\n\n{functions}\n\n{scene.instructions}".strip())]


def first_block(text: str) -> tuple[str, str | None, int]:
    """What precedes the first block of Python, its code if it is closed, and where it ends."""
    opening = next((m for m in _OPENING.finditer(text) if (m[2] or "").lower() in _LANGUAGES), None)
    if not opening:
        return text, None, len(text)
    fence = rf"^[ \t]*{opening[1]}[ \t]*(?:<end_code>)?\r?$" if opening[1] else "</code>"
    before = text[: opening.start()]
    if closing := re.compile(fence, re.MULTILINE).search(text, opening.end()):
        return before, text[opening.end() : closing.start()].strip("\r\n"), closing.end()
    return before, None, len(text)


def stub(tool: Tool) -> str:
    notes = [
        f"{name}: {entry['description']}"
        for name, entry in tool.schema["properties"].items()
        if isinstance(entry, dict) and entry.get("description")
    ]
    docstring = "\n    ".join(" ".join(line.split()) for line in [tool.summary, *notes])
    synopsis = function_name(tool.name) + tool.synopsis.removeprefix(tool.name)
    return f'def {synopsis}:\n    """{docstring}"""'


def _render(message: Message) -> Sequence[Message]:
    match message:
        case Assistant(problem=problem) if problem:
            return Assistant(message.written or "(no reply)"), User(problem)
        case Assistant():
            lines = [f"print({call.spelt()})" for call in message.calls]
            code = "\n".join(lines or [f"final_answer({message.content!r})"])
            return (Assistant(message.written or f"```python\n{code}\n```"),)
        case Observation():
            return (User(f"Observation: {message.content}", message.images),)
    return (message,)


def _literal_answer(code: str) -> str:
    """The answer in `final_answer("...")`, for when no more code may run."""
    match = re.fullmatch(r"\s*final_answer\((?:answer=)?(.*)\)\s*", code, re.DOTALL)
    try:
        return as_text(read_json(match[1])) if match else ""
    except ValueError:
        return ""
