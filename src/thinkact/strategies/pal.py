"""PAL (Gao et al., 2022): write the reasoning as a program, and let the interpreter answer."""

import textwrap
from dataclasses import dataclass, field
from typing import Any

from thinkact.core.errors import Unusable
from thinkact.core.messages import Assistant, Message, User
from thinkact.core.toolbox import Toolbox
from thinkact.protocols.blocks import RUNNER, BlockRunner
from thinkact.protocols.code import FUNCTIONS, first_block, stub
from thinkact.protocols.output import Output
from thinkact.runtime.run import Run
from thinkact.sandbox import Sandbox, WebAssembly
from thinkact.strategies.phrases import relevant_tools, require_positive, shown

PROMPT = """\
Answer with one Python function, `solution()`, that returns the answer, as in this example.

Question: A crate holds 4 rows of 6 pears, and 5 are bruised. How many are good?
```python
def solution():
    pears = 4 * 6
    bruised = 5
    return pears - bruised
```

{functions}

Question: {task} {format}"""


@dataclass
class _Setting:
    tools: Toolbox
    output: Output | None


@dataclass(frozen=True)
class Pal:
    sandbox: Sandbox = field(default_factory=WebAssembly)
    attempts: int = 3
    """A program that fails goes back to the model."""

    def __post_init__(self) -> None:
        require_positive(self, "attempts")

    async def __call__(self, run: Run, task: str) -> Any:
        stubs = "\n\n".join(map(stub, relevant_tools(run, task)))
        output: Output = run.scope.role.output
        functions = stubs and FUNCTIONS.format(functions=stubs)
        shape = (
            "" if output.is_text else f"Return JSON values that fit this schema: {output.schema}"
        )
        messages: list[Message] = [
            User(PROMPT.format(task=task, functions=functions, format=shape))
        ]
        interpreter = Toolbox([BlockRunner(self.sandbox, _Setting(run.tools, output)).tool])
        for number in range(1, self.attempts + 1):
            program = await run.ask(messages, read=_read_program)
            branch = run.branch(f"program {number}", retry=True)
            result = await branch.call(
                RUNNER, {"code": f"{program}\nfinal_answer(solution())"}, interpreter
            )
            if result.final:
                return result.value
            failure = shown(run, result.content)
            messages += [
                Assistant(f"```python\n{program}\n```"),
                User(f"{failure}\nCorrect the program."),
            ]
        raise Unusable(f"None of {self.attempts} programs ran to an answer. The last: {failure}")


def _read_program(text: str) -> str:
    code = first_block(text)[1] or text
    if "def solution(" not in code:
        raise ValueError("Write one ```python block that defines solution().")
    # A call of its own, such as print(solution()), would have every side effect twice.
    lines = textwrap.dedent(code).splitlines()
    ends = (
        n for n, line in enumerate(lines) if line.startswith("if __name__") or _calls_solution(line)
    )
    return "\n".join(lines[: next(ends, None)])


def _calls_solution(line: str) -> bool:
    return "solution()" in line and not line.startswith(("def ", "#", " ", "\t"))
