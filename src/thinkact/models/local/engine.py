"""The process that runs llama.cpp, seen from outside. `worker.py` is its inside.

Downloading, converting and loading all happen there, so each can be ended at any moment, and a
crash in native code costs a restart and not the run.
"""

import asyncio
import os
import secrets
import subprocess
import sys
import threading
from collections import deque
from concurrent.futures import Future

import msgspec
from msgspec import Struct

from thinkact.core.errors import SetupError
from thinkact.models.local.header import Header

REPORT = b"thinkact-report "  # starts the lines of the worker's output that are not its log
LOG_LINES_KEPT = 12
SPINS = (
    "10000"  # by default a thread spins so long for another that a busy machine grinds to a halt
)


class Settings(Struct, frozen=True):
    name: str
    window: int
    threads: int | None
    gpu_layers: int | None


class Report(Struct, frozen=True, omit_defaults=True):
    header: Header | None = None
    address: str = ""
    prefix_folder: str = ""
    error: str = ""


class Engine:
    header: Header
    address: str
    prefix_folder: str

    def __init__(self, settings: Settings) -> None:
        self.key = secrets.token_urlsafe(32)
        self.ended = False
        self._name = settings.name
        self.waiters = 0
        self.prefixes: set[str] = set()
        """Those that it has been given."""
        self._log: deque[bytes] = deque(maxlen=LOG_LINES_KEPT)
        self.ready: Future[None] = Future()
        self.ready.set_running_or_notify_cancel()  # so that no one waiter can cancel it
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "thinkact.models.local.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"GOMP_SPINCOUNT": SPINS, **os.environ},
            start_new_session=True,  # Ctrl-C is for us, and we may well carry on after it
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        assert self._process.stdin
        self._lifeline = self._process.stdin
        # Other programs can read a process's arguments and environment, but not its input.
        self._lifeline.write(msgspec.json.encode((settings, self.key)) + b"\n")
        self._lifeline.flush()
        threading.Thread(target=self._follow, name="thinkact-engine", daemon=True).start()

    def stop(self) -> None:
        """The worker leaves when its input closes, which also happens however this process dies."""
        self.ended = True
        self._lifeline.close()

    async def has_died(self) -> bool:
        await asyncio.sleep(0.1)  # its sockets close a moment before its output is read to the end
        return self.ended

    @property
    def last_words(self) -> str:
        """The end of the log, where a model file's own text must not drive the terminal."""
        lines = (line.decode(errors="replace") for line in list(self._log) if line.strip())
        return "".join(f"\n  {''.join(filter(str.isprintable, line)):.300}" for line in lines)

    def _follow(self) -> None:
        error = ""
        with self._process as process:
            for line in process.stdout or ():
                if not line.startswith(REPORT):
                    self._log.append(line)
                    continue
                report = msgspec.json.decode(line.removeprefix(REPORT), type=Report)
                error = report.error
                if report.header:
                    self.header = report.header
                if report.address:
                    self.address, self.prefix_folder = report.address, report.prefix_folder
                    self.ready.set_result(None)
            self.ended = True
        if not self.ready.done():
            crash = f"llama.cpp could not load {self._name} (exit code {process.returncode})."
            self.ready.set_exception(SetupError(error or crash + self.last_words))


_engines: dict[Settings, Engine] = {}
_lock = threading.Lock()  # runs on several event loops share the engines


async def running(settings: Settings) -> Engine:
    """The one engine with these settings, started if need be."""
    with _lock:
        engine = _engines.get(settings)
        if engine is None or engine.ended:
            engine = _engines[settings] = Engine(settings)
        engine.waiters += 1
    try:
        await asyncio.wrap_future(engine.ready)
    finally:
        with _lock:
            engine.waiters -= 1
            if not engine.waiters and not engine.ready.done():
                engine.stop()  # nobody wants the download any more
    return engine
