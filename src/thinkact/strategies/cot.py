"""Chain of thought (Wei et al., 2022): write the reasoning out, and then the answer. No tools."""

from dataclasses import dataclass

from thinkact.runtime.run import Run
from thinkact.strategies.phrases import conclude, read_answer

PROMPT = """\
Reason step by step, briefly, as in this example.

Question: A crate holds 4 rows of 6 pears, and 5 are bruised. How many are good?
There are 4 * 6 = 24 pears. Without the bruised ones, 24 - 5 = 19 are left.
Final Answer: 19

{conclude}

Question: {task}"""


@dataclass(frozen=True)
class ChainOfThought:
    temperature: float | None = None

    async def __call__(self, run: Run, task: str) -> str:
        prompt = PROMPT.format(task=task, conclude=conclude(run))
        return await run.ask(prompt, read=read_answer, temperature=self.temperature)
