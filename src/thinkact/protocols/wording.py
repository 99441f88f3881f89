"""The words of the text protocol. On a small model they decide how many tasks get solved."""

import re
from collections.abc import Sequence

from thinkact.core.codec import to_text
from thinkact.core.messages import Assistant, Call, Message, User
from thinkact.core.tool import Tool

RULES = """\
Answer the question, using tools to get facts and to compute. Work one step at a time.

To use a tool, reply:
Thought: what you have, what you need next, and which tool gives it
Action: tool_name(argument="value")

Then stop. The result comes back as an Observation. Read it yourself: picking from a list needs no \
tool. As soon as the results answer the question, reply:
Thought: what the results show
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
- list_plots(gardener_id: str): A gardener's plots.
- find_gardener(name: str): Find gardeners by name.
- calculator(expression: str): Do arithmetic.

Question: How large are Ada's sunny plots together?
Thought: I have the name Ada. I need her id, and find_gardener gives it.
Action: find_gardener(name="Ada")
Observation: [{"id":"G7","name":"Ada Roy"}]

Question: How large are Ada's sunny plots together?
Thought: I have the id G7. I need her plots, and list_plots gives them.
Action: list_plots(gardener_id="G7")
Observation: [{"crop":"peas","sunny":true,"m2":18.5},{"crop":"mint","sunny":false,"m2":4},\
{"crop":"corn","sunny":true,"m2":27}]

Question: How large are Ada's sunny plots together?
Thought: I see that peas (18.5) and corn (27) are sunny. I need their sum, and calculator gives it.
Action: calculator(expression="18.5 + 27")
Observation: 45.5

Question: How large are Ada's sunny plots together?
Thought: I see that the sum is 45.5. That answers the question.
Final Answer: They are 45.5 m2 together."""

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


def examples(tools: Sequence[Tool]) -> list[str]:
    runners = [CODE_EXAMPLE.format(name=tool.name) for tool in tools if runs_python(tool)]
    return [EXAMPLE, *runners[:1]]


def runs_python(tool: Tool) -> bool:
    takes_code = list(tool.schema["properties"]) == ["code"]
    return takes_code and "python" in f"{tool.name} {tool.summary}".lower()


def described(tool: Tool) -> str:
    if runs_python(tool):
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
