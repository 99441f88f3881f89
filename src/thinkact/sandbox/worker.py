"""A child process that runs cells, and the JSON lines that pass between us.

It writes one line when it is ready. We send a `Cell`, with `replay` added. It writes a `Report`
for each host call that the cell holds no answer to, and waits for that answer; its last report
has the outcome. It exits when its input closes. Any program that does so can be a worker.
"""

import base64
import json
import secrets
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import msgspec

from thinkact.core.codec import Json, to_text, well_formed
from thinkact.core.errors import SetupError, ToolError
from thinkact.core.messages import Image
from thinkact.sandbox.child import Child
from thinkact.sandbox.confined.pictures import MAX_IMAGES, data_url

Shape = TypeVar("Shape")


class Cell(msgspec.Struct):
    """Code, and all that it learned from outside: enough to run it again to the same effect."""

    code: str
    functions: list[str] = []
    """The names of the host functions that it may call."""
    seed: str = msgspec.field(default_factory=lambda: secrets.token_hex(16))
    clock: list[tuple[int, int]] = []
    answers: list[str] = []
    """JSON for each host call so far: an object with `value` or `error`."""


class Report(msgspec.Struct):
    clock: list[tuple[int, int]]
    call: str = ""
    outcome: str = ""


class HostCall(msgspec.Struct):
    name: str
    args: list[Any]
    kwargs: Json


class Outcome(msgspec.Struct):
    output: str
    error: str
    exhausted: bool = False
    """It ran out of memory."""
    images: tuple[Image, ...] = ()


Answerer = Callable[[HostCall], Awaitable[Any]]
"""Returns a JSON value, or raises a ToolError, which the cell can catch."""


class Crashed(Exception):
    """The worker died or stopped making sense."""


class Worker(Child):
    async def ready(self) -> None:
        if not await self._read():
            raise SetupError(f"The Python sandbox did not start: {await self.kill()}")

    async def run(self, cell: Cell, answerer: Answerer | None, *, replay: bool = False) -> Outcome:
        """Runs the cell, and adds to it what it learns as it goes. A replay skips the sleeps."""
        self._write({**msgspec.structs.asdict(cell), "replay": replay})
        while True:
            report = _parse(await self._read(), Report)
            cell.clock = report.clock
            if report.outcome:
                outcome = _parse(report.outcome, Outcome)
                outcome.output, outcome.error = map(well_formed, (outcome.output, outcome.error))
                outcome.images = tuple(map(_inline, outcome.images[:MAX_IMAGES]))
                return outcome
            call = _parse(report.call, HostCall)
            try:
                if answerer is None or call.name not in cell.functions:
                    raise ToolError(f"{call.name} cannot be called from here.")
                answer = {"value": await answerer(call)}
            except ToolError as error:
                answer = {"error": str(error)}
            cell.answers.append(to_text(answer))
            self._write(cell.answers[-1])

    def _write(self, value: object) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps(value).encode() + b"\n")

    async def _read(self) -> bytes:
        assert self.process.stdout
        try:
            return await self.process.stdout.readline()
        except ValueError as error:  # the line is too long
            raise Crashed from error


def _inline(image: Image) -> Image:
    """A provider would fetch a web address, and so carry data out of the sandbox."""
    try:
        _, text = image.inline or ("", "")
        return Image(data_url(base64.b64decode(text)))
    except ValueError as error:
        raise Crashed from error


def _parse(text: str | bytes, shape: type[Shape]) -> Shape:
    """A cell can tamper with the guest, so nothing that comes back is taken on trust."""
    try:
        return msgspec.convert(json.loads(text), shape)  # msgspec's parser refuses lone surrogates
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise Crashed from error
