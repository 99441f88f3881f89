"""Variables that outlast the process that holds them.

The finished cells are the state, and a worker is only a cache of it. A worker that was killed,
evicted or left behind by a resume is replaced by running those cells again. That is exact with
the same build of the sandbox. Each build has its own hash seed, so on another machine a set of
strings may come in another order.
"""

import asyncio
import contextlib
import weakref
from collections.abc import Iterable, Sequence

from thinkact.core.errors import ToolError
from thinkact.sandbox.worker import Answerer, Cell, Crashed, HostCall, Outcome, Worker

MAX_BUSY = 32
MAX_IDLE = 32
UNDONE = "Nothing that this code did was kept; the variables of earlier calls remain."


class Pool:
    """Bounds the workers of one event loop. Only a worker that computes makes another wait."""

    def __init__(self) -> None:
        self.busy = asyncio.Semaphore(MAX_BUSY)
        self.idle: dict[Session, Worker] = {}

    async def park(self, session: "Session", worker: Worker) -> None:
        while len(self.idle) >= MAX_IDLE:
            await self.idle.pop(next(iter(self.idle))).kill()
        self.idle[session] = worker


_pools = weakref.WeakValueDictionary[asyncio.AbstractEventLoop, Pool]()


class Session:
    def __init__(self, command: Sequence[str], cells: Iterable[Cell] = ()) -> None:
        self._command = command
        self._cells = list(cells)
        self._pool = _pools.setdefault(asyncio.get_running_loop(), Pool())
        self._turn = asyncio.Lock()
        self._restoring: asyncio.Task[Worker] | None = None

    async def run(
        self, cell: Cell, answerer: Answerer | None = None, *, patience: float | None = None
    ) -> Outcome:
        """Runs a cell after those before it. If this returns, the cell is complete: record it.

        A cell that is cancelled, or raises a ToolError, leaves no trace. `patience` is how many
        seconds to wait for a replay, which goes on meanwhile for the next call.
        """
        async with self._turn, contextlib.AsyncExitStack() as slot:

            async def answer(call: HostCall) -> object:
                assert answerer
                await slot.aclose()  # the host function may need a sandbox of its own
                try:
                    return await answerer(call)
                finally:
                    await slot.enter_async_context(self._pool.busy)

            await slot.enter_async_context(self._pool.busy)
            worker = self._pool.idle.pop(self, None) or await self._restored(patience)
            try:
                outcome = await _attempt(worker, cell, answer if answerer else None)
                await self._pool.park(self, worker)
            except BaseException:
                await worker.kill()
                raise
            self._cells.append(cell)
            return outcome

    async def aclose(self) -> None:
        if worker := self._pool.idle.pop(self, None):
            await worker.kill()
        if self._restoring:
            self._restoring.cancel()
            [left] = await asyncio.gather(self._restoring, return_exceptions=True)
            if isinstance(left, Worker):
                await left.kill()

    async def _restored(self, patience: float | None) -> Worker:
        # A task of its own: were it cancelled with the call, a long replay would never finish.
        task = self._restoring = self._restoring or asyncio.create_task(self._restore())
        await asyncio.wait([task], timeout=patience if self._cells else None)
        if not task.done():
            raise ToolError(
                "The code has not run: earlier variables are still being restored. Send it again."
            )
        self._restoring = None
        return task.result()

    async def _restore(self) -> Worker:
        worker = await Worker.spawn(self._command)
        try:
            await worker.ready()
            for cell in self._cells:
                await worker.run(cell, None, replay=True)
        except BaseException as error:
            await worker.kill()
            if isinstance(error, Crashed):
                raise ToolError("Python crashed while restoring earlier variables.") from None
            raise
        return worker


async def _attempt(worker: Worker, cell: Cell, answerer: Answerer | None) -> Outcome:
    try:
        outcome = await worker.run(cell, answerer)
    except Crashed:
        raise ToolError(f"Python crashed: its memory or stack may have run out. {UNDONE}") from None
    if outcome.exhausted:  # what filled the memory may still be held by a variable
        raise ToolError(f"{outcome.output}{outcome.error}The memory is limited. {UNDONE}")
    return outcome
