"""The agents that are timed, each made for a size. Their models are scripts, and cost little."""

import os
import re
from itertools import pairwise

from inputs import sentences

from support.solver import ANSWER, solver
from thinkact import Agent, Limits, Network, tool, tools
from thinkact.core.usage import Tokens
from thinkact.testing import ScriptedModel, call

LIMITS = Limits(steps=10_000)
QUERY = "SELECT 'Reached ' || SUM(n) FROM (SELECT COUNT(*) AS n FROM sales GROUP BY item) AS items"


class Script(ScriptedModel):
    """Reports its usage and keeps no request, as a server would."""

    async def reply(self, request, listener=None):
        reply = await super().reply(request, listener)
        reply.tokens = Tokens(100, 10)
        self.requests.clear()
        return reply


def advance(position: int) -> str:
    """Takes one step from a position."""
    return f"Reached {position + 1}."


def balance(owner: str, year: int) -> str:
    """Gives an account's balance."""
    return ANSWER


def reached(request):
    """Only the end of the request is read, so a long history costs the script nothing."""
    ends = " ".join(message.content[-500:] for message in request.messages[-2:])
    return int([0, *re.findall(r"Reached (\d+)", ends)][-1])


def walker(size, kit=(advance,), step=lambda at: call("advance", position=at), **options):
    """Takes steps until a tool says that it has reached `size`, which is then the answer."""
    small = options.pop("small", False)
    answer = f"Final Answer: {size}" if options.get("protocol") else str(size)
    model = Script(lambda r: answer if (at := reached(r)) == size else step(at), small=small)
    return Agent(model, kit, limits=LIMITS, **options)


def in_text(size, small=False):
    step = 'Thought: On I go.\nAction: advance\nAction Input: {{"position": {}}}'.format
    return walker(size, step=step, protocol="text", small=small)


def in_code(size):
    return walker(size, step="```python\nprint(advance({}))\n```".format, protocol="code")


def pausing(size):
    """Its last step needs approval."""
    kit = advance, tool(advance, name="finish", approve=True)
    return walker(
        size, kit, lambda at: call("finish" if at == size - 1 else "advance", position=at)
    )


def first_call(size):
    code = "at = 0\n" + "at += 1\n" * size + "print('Reached', at)"
    return walker(size, [tools.python()], lambda _: call("python", code=code))


def later_calls(size):
    code = "at = {} + 1\nprint('Reached', at)".format
    return walker(size, [tools.python()], lambda at: call("python", code=code(at)))


def with_many_tools(size):
    """It has to search for the one that it needs."""
    kit = [tool(balance, name=f"t{n}", description=s) for n, s in enumerate(sentences(size - 1))]
    steps = call("find_tools", query="advance one step"), call("advance", position=size - 1)

    def script(request):
        found = "- advance" in request.messages[-1].content
        return str(size) if reached(request) == size else steps[found]

    return Agent(Script(script), [*kit, advance])


def querying(suffix, size):
    return walker(size, [tools.sql(f"{size}/sales.{suffix}")], lambda _: call("sql", query=QUERY))


def searching(size):
    def script(request):
        found = re.search(r"quokka count is (\d+)", request.messages[-1].content)
        return found[1] if found else call("search_documents", query="quokka")

    return Agent(Script(script), tools.documents(f"{size}/documents"))


def streaming(_):
    from thinkact.models import OpenAIChat

    return Agent(OpenAIChat("scripted", base_url=os.environ["OPENAI_BASE_URL"], stream=True))


def solving(strategy, _=0, name="agent"):
    return Agent(Script(solver), [balance], strategy=strategy, name=name, limits=LIMITS)


def planning(strategy, size):
    plan = "\n".join(f"#E{n + 1} = advance(position={n})" for n in range(size))
    last, answer = f"Reached {size}.", f"Final Answer: {size}"
    model = Script(lambda request: answer if last in request.messages[-1].content else plan)
    return Agent(model, [advance], strategy=strategy)


def supervising(size):
    """Calls all its children in one reply."""
    children = [solving("react", name=f"child_{n}") for n in range(size)]
    calls = [call(child.name, task="What is Ada's balance?") for child in children]

    def script(request):
        answered = sum(message.content == ANSWER for message in request.messages)
        return str(answered) if answered else calls

    return Agent(Script(script), children, limits=LIMITS)


def nested(size):
    def pass_on(request):
        last = request.messages[-1]
        return last.content if last.role == "tool" else call(request.tools[0].name, task="Go on.")

    agent = walker(size, step=lambda _: call("advance", position=size - 1), name="level_0")
    for level in range(1, size):
        agent = Agent(Script(pass_on), [agent], name=f"level_{level}", limits=LIMITS)
    return agent


def handing_on(size):
    replies = [*(call(f"transfer_to_peer_{n}") for n in range(1, size)), str(size)]
    peers = [Agent(Script(reply), name=f"peer_{n}") for n, reply in enumerate(replies)]
    return Network(*peers, edges=list(pairwise(peers)), limits=LIMITS)
