"""The words of the text protocol. On a small model they decide how many tasks get solved."""

import re
from collections.abc import Sequence

from thinkact.core.codec import to_text
from thinkact.core.messages import Assistant, Call, Message, User
from thinkact.core.tool import Tool
from thinkact.protocols.base import Scene

RULES = """\
Answer the question, using tools to get facts and to compute. Work one step at a time.

To use a tool, reply:
Thought: what you have, and what you need next
Action: tool_name(argument="value")

Then stop. The result comes back as an Observation. When you know the answer, reply:
Thought: what the observations show
Final Answer: the complete answer

Use only the listed tools. Never invent a value that a tool can give you."""

TOOL_LIST = "Tools:\n{tools}"
NEW_TOOL_LIST = "That was an example. From now on, these are the only tools:\n{tools}"

FOLLOW_UP = (
    "The user may ask you to repeat or explain your last answer. "
    "That needs no tool: give it again as the Final Answer."
)

EXAMPLE = """\
Tools:
- get_book(book_id: str): A book's title and loan period.
- find_loan(reader: str): What a reader has borrowed.

Question: How many days may Ada keep her book?
Thought: I have the name Ada. I need her loan, and find_loan gives it.
Action: find_loan(reader="Ada")
Observation: {"book_id":"B-17","renewed":false}

Question: How many days may Ada keep her book?
Thought: I have the book id B-17. I need its loan period, and get_book gives it.
Action: get_book(book_id="B-17")
Observation: {"title":"Tides","loan_days":21}

Question: How many days may Ada keep her book?
Thought: I have the loan period, 21 days. That answers the question.
Final Answer: Ada may keep it for 21 days."""

# Code in a string argument comes out as one broken line, so it is taught as a block.
CODE_EXAMPLE = """\
Tools:
- {name}: Runs Python code.

Question: What are the odd squares below 30?
Thought: I need to compute them, and {name} does that.
Action: {name}
```python
squares = []
for n in range(1, 6, 2):
    squares.append(n * n)
print(squares)
```
Observation: [1, 9, 25]

Question: What are the odd squares below 30?
Thought: I have the list. That answers the question.
Final Answer: 1, 9, 25"""

REMINDER = (
    'Reply with a Thought line, and then either `Action: tool_name(argument="value")` '
    "or `Final Answer: ...`."
)
CLOSING = "Start it with `Final Answer:`."

_TURN = re.compile(r"^(?=(?:Question|Observation|Thought|Action|Final Answer) ?\d*:)", re.MULTILINE)


def grammar(scene: Scene) -> str:
    """Forces the labels and no more: a forced tool name steers a small model to the wrong tool."""
    answer = '"Final Answer: " [^\\x00]+'
    names = ["[A-Za-z0-9_.]{1,32}", *(to_text(tool.name) for tool in scene.offered)]
    forms = [f'({" | ".join(names)}) "("']
    forms += [to_text(f"{tool.name}\n```") for tool in scene.offered if _runs_python(tool)]
    action = f'"Action: " ({" | ".join(forms)}) [^\\x00]+'
    ending = f"{action} | {answer}" if scene.offered and not scene.closing else answer
    return f'root ::= "Thought: " [^\\n]+ "\\n" ({ending})'


def examples(tools: Sequence[Tool]) -> list[str]:
    runners = [CODE_EXAMPLE.format(name=tool.name) for tool in tools if _runs_python(tool)]
    return [EXAMPLE, *runners[:1]]


def _runs_python(tool: Tool) -> bool:
    takes_code = list(tool.schema["properties"]) == ["code"]
    return takes_code and "python" in f"{tool.name} {tool.summary}".lower()


def described(tool: Tool) -> str:
    if _runs_python(tool):
        return f"- {tool.name}: {' '.join(tool.summary.split())} Put the code in a block below it."
    lines = [f"- {tool.synopsis}: {' '.join(tool.summary.split())}".removesuffix(": ")]
    for name, entry in tool.schema["properties"].items():
        if isinstance(entry, dict) and entry.get("description"):
            lines.append(f"    {name}: {' '.join(entry['description'].split())}")
    return "\n".join(lines)


def spelt(call: Call) -> str:
    return f"{call.name}({', '.join(f'{name}={to_text(v)}' for name, v in call.args.items())})"


def written(message: Assistant) -> str:
    """A reply that came by another protocol, as this one would have it."""
    lines = [f"Thought: {' '.join(message.thought.split())}"] if message.thought else []
    lines += [f"Action: {spelt(call)}" for call in message.calls]
    return "\n".join(lines if message.calls else [*lines, f"Final Answer: {message.content}"])


def as_turns(examples: Sequence[str]) -> list[Message]:
    """A transcript as chat turns, which small models copy far better than quoted text."""
    turns: list[tuple[type[User | Assistant], str]] = []
    for part in (part for example in examples for part in _TURN.split(example) if part.strip()):
        speaker = Assistant if part.startswith(("Thought", "Action", "Final Answer")) else User
        if turns and turns[-1][0] is speaker:
            part = turns.pop()[1] + part
        turns.append((speaker, part))
    return [speaker(text.strip()) for speaker, text in turns]
