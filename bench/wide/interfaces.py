"""The five ways in. Each makes an agent ready, and gives a function that gets its answer.

The server and the worker are threads of this process, reached through HTTP and PostgreSQL.
"""

import asyncio
import contextlib
import logging
import threading
import time

import procrastinate

from support.command import thinkact
from support.served import TOKEN, hosted
from thinkact.core.events import TextDelta
from thinkact.fleet import Fleet
from thinkact.server import create_app

logging.getLogger(procrastinate.__name__).setLevel(logging.ERROR)  # it warns of being in a thread


def command(*arguments, stdin=""):
    done = thinkact(*arguments, stdin=stdin)
    assert done.returncode == 0, done.stderr[-2000:]
    return done.stdout.strip()


@contextlib.contextmanager
def served(agent):
    with hosted(create_app(agent, token=TOKEN)) as client:
        client.get("api/agents")  # connects
        yield client


def text_of(events):
    return "".join(event.text for event in events if isinstance(event, TextDelta))


@contextlib.contextmanager
def library_sync(agent, job):
    if job.paused:
        yield lambda: agent.resume(job.paused, job.decisions).answer
    elif job.streamed:
        yield lambda: text_of(agent.stream(job.task))
    else:
        yield lambda: agent.run(job.task, session=job.session).answer


@contextlib.contextmanager
def library_async(agent, job):
    async def ask():
        if job.paused:
            return (await agent.aresume(job.paused, job.decisions)).answer
        if job.streamed:
            return text_of([event async for event in agent.astream(job.task)])
        return (await agent.arun(job.task, session=job.session)).answer

    yield lambda: asyncio.run(ask())


@contextlib.contextmanager
def the_command(_, job):
    """A new process each time, which prints its trace to a pipe."""
    options = "--agent", job.file, "--store", job.place
    if job.paused:
        yield lambda: command("resume", job.paused, "--approve-all", *options)
    else:
        session = ["--session", job.session] if job.session else []
        yield lambda: command("ask", *options, *session, stdin=job.task)


@contextlib.contextmanager
def server(agent, job):
    def ask():
        if job.paused:
            client.post(f"api/runs/{job.paused}/resume", json={"decisions": job.decisions})
        return client.rested(job.paused or client.start(job.task, session=job.session))["answer"]

    with served(agent) as client:
        yield ask


@contextlib.contextmanager
def worker(agent, job):
    def ask():
        if job.paused:
            fleet.resume(job.paused, job.decisions)
        return fleet.wait(job.paused or fleet.submit(job.task, session=job.session), 120).answer

    fleet = Fleet(agent)
    with contextlib.closing(asyncio.new_event_loop()) as loop:
        work = loop.create_task(fleet.awork())
        thread = threading.Thread(target=loop.run_until_complete, args=[asyncio.wait([work])])
        thread.start()
        time.sleep(0.1)  # connects
        try:
            yield ask
        finally:
            loop.call_soon_threadsafe(work.cancel)
            thread.join()


INTERFACES = {
    "sync": (library_sync, "memory"),
    "async": (library_async, "memory"),
    "command": (the_command, "SQLite"),
    "server": (server, "SQLite"),
    "worker": (worker, "PostgreSQL"),
}
"""Each with the store that it has unless a feature names one."""
