"""Runs for a child process to make, and to come to grief in."""

import itertools
import os
import resource
import signal
import time
from pathlib import Path

from thinkact import Agent, Hooks, Limits, RunFailed, tool
from thinkact.testing import ScriptedModel, call
from thinkact.tools import python


def die():
    os.kill(os.getpid(), signal.SIGKILL)
    time.sleep(60)


def logged(log):
    return Path(log).read_text().split() if Path(log).exists() else []


def _note(log, word):
    with Path(log).open("a") as file:
        file.write(f"{word}\n")


def _turn(request):
    return sum(message.role == "assistant" for message in request.messages)


def shop(place, log, tick=lambda: None):
    """Logs all that it does. It ticks at each row, and on both sides of each thing that it logs."""

    def do(name):
        tick()
        _note(log, name)
        tick()
        return f"did {name}"

    def action(name: str):
        return do(name)

    def reply(request):
        do(f"model{_turn(request)}")
        seen = ", ".join(message.content for message in request.messages if message.role == "tool")
        first = [call(name, name=name) for name in ("mail", "look", "put")]
        return [first, [call("pay", name="pay"), call("mail", name="receipt")], seen][
            _turn(request)
        ]

    tools = [
        tool(action, name="mail"),
        tool(action, name="look", read_only=True),
        tool(action, name="put", idempotent=True),
        tool(action, name="pay", approve=True),
    ]
    return Agent(ScriptedModel(reply), tools, store=place, hooks=Hooks(on_event=lambda _: tick()))


def shop_until(place, log, run_id, fatal_tick):
    ticks = itertools.count()
    agent = shop(place, log, lambda: next(ticks) == fatal_tick and die())
    paused = agent.run("Buy it.", run_id=run_id)
    return agent.resume(run_id, {paused.pending[0].id: True}).answer


def run_with_others(place, run_id, barrier):
    agent = Agent(ScriptedModel("ok"), store=place)
    barrier.wait()
    return agent.run("q", run_id=run_id).answer


def hold(place, barrier, forks):
    """Stays in a tool from one meeting at the barrier to the next."""

    def stay():
        if forks:
            os.waitpid(os.fork() or os._exit(0), 0)
        barrier.wait()
        barrier.wait()

    return Agent(ScriptedModel(call("stay"), "ok"), [stay], store=place).run("q", run_id="r").answer


def mailer(place, log, letters=40):
    def mail(number: int):
        _note(log, number)
        return "x" * 2000

    def reply(request):
        return call("mail", number=_turn(request)) if _turn(request) < letters else "sent"

    return Agent(ScriptedModel(reply), [mail], store=place, limits=Limits(steps=letters + 5))


def mail_on_a_small_disk(place, log, size):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    try:
        return mailer(place, log).run("q", run_id="r").answer
    except RunFailed as failure:
        return str(failure)


def draw_and_die(place):
    code = "import random, time\ndrawn = random.random(), time.time()\nprint(drawn)"
    model = ScriptedModel(call("python", code=code), lambda _: die())
    Agent(model, [python()], store=place).run("q", run_id="r")
