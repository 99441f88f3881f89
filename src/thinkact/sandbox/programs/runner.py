"""The worker that hosts the WebAssembly guest. `worker.py` describes what it reads and writes.

It imports nothing of thinkact, so that it starts quickly. The bubblewrap worker shares its `World`.
"""

import hashlib
import itertools
import json
import os
import queue
import sys
import threading
from collections.abc import Callable
from time import sleep, time_ns  # by name: under bubblewrap, the module's own are replaced
from typing import IO, Any

WASI = "0.2.12"  # an override takes effect only at the runtime's own version
TICK_NS = 1_000
EXACT_READINGS = 100
GRAIN_NS = 50_000


class Clock:
    """Plays a cell's recorded readings, then records new ones.

    The tape holds [nanoseconds, readings]: one look at the real clock, and how many readings
    ticked on from it. The longer the tape, the rarer the looks, so that two minutes of a busy
    loop leave about 2,000 entries.
    """

    def __init__(self) -> None:
        self.now = self.origin = 0

    def load(self, tape: list[list[int]]) -> None:
        self.tape = tape
        self.recorded = itertools.chain(*(itertools.repeat(*entry) for entry in tape))

    def read(self) -> int:
        self.now = max(self.now + TICK_NS, next(self.recorded, None) or self.record())
        self.origin = self.origin or self.now
        return self.now

    def elapsed(self) -> int:
        return self.read() - self.origin

    def record(self) -> int:
        real, size = time_ns(), len(self.tape)
        if size < EXACT_READINGS or real - self.tape[-1][0] > size * GRAIN_NS:
            self.tape.append([real, 0])
        self.tape[-1][1] += 1
        return self.tape[-1][0]


class World:
    """All that the guest can sense. Given the same cell, it shows the guest the same things."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[str]) -> None:
        self.incoming, self.outgoing = incoming, outgoing
        self.clock = Clock()
        self.asking = threading.Lock()
        self.inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self.listen, daemon=True).start()

    def listen(self) -> None:
        for line in self.incoming:
            self.inbox.put(line)
        os._exit(0)  # the parent is gone, however it ended and whatever the guest is doing

    def serve(self, run: Callable[[str], str]) -> None:
        print("{}", file=self.outgoing, flush=True)
        while True:
            cell = json.loads(self.inbox.get())
            self.replaying = cell["replay"]
            self.answers = iter(cell["answers"])
            self.seeds = map(f"{cell['seed']}:{{}}".format, itertools.count())
            self.clock.load(cell["clock"])
            self.send(outcome=run(json.dumps({key: cell[key] for key in ("code", "functions")})))

    def send(self, **message: str) -> None:
        print(json.dumps({**message, "clock": self.clock.tape}), file=self.outgoing, flush=True)

    def ask(self, call: str) -> str:
        with self.asking:
            if answer := next(self.answers, None):
                return str(answer)
            self.send(call=call)
            return str(json.loads(self.inbox.get()))

    def sleep(self, seconds: float) -> None:
        seconds = min(seconds, threading.TIMEOUT_MAX / 2)
        if not self.replaying:
            sleep(seconds)
        self.clock.now += round(seconds * 1e9)

    def random_bytes(self, count: int) -> bytes:
        return hashlib.shake_256(next(self.seeds).encode()).digest(count)


def instantiate(world: World, path: str, memory_mb: int) -> Callable[[str], str]:
    from wasmtime import Engine, Store, WasiConfig
    from wasmtime.component import Component, Linker, Record

    def wall_clock(_: Store) -> Record:
        moment: Any = Record()
        moment.seconds, moment.nanoseconds = divmod(world.clock.read(), 10**9)
        return moment  # type: ignore[no-any-return]

    overrides: dict[tuple[str, str], Callable[..., Any]] = {
        ("clocks/wall-clock", "now"): wall_clock,
        ("clocks/monotonic-clock", "now"): lambda _: world.clock.elapsed(),
        ("random/random", "get-random-bytes"): lambda _, count: world.random_bytes(count),
    }
    engine = Engine()
    linker = Linker(engine)
    linker.add_wasip2()
    linker.allow_shadowing = True
    with linker.root() as root:
        root.add_func("ask", lambda _, call: world.ask(call))
        root.add_func("sleep", lambda _, seconds: world.sleep(seconds))
        for (interface, name), function in overrides.items():
            with root.add_instance(f"wasi:{interface}@{WASI}") as instance:
                instance.add_func(name, function)

    store = Store(engine)
    store.set_wasi(WasiConfig())  # grants nothing: no folders, sockets, variables or streams
    store.set_limits(memory_size=memory_mb << 20)
    guest = linker.instantiate(store, Component.deserialize_file(engine, path))
    export = guest.get_func(store, "run")
    assert export

    def run(cell: str) -> str:
        outcome = str(export(store, cell))
        export.post_return(store)
        return outcome

    return run


def main(path: str, memory_mb: str, *import_paths: str) -> None:
    sys.path += import_paths
    world = World(sys.stdin.buffer, sys.stdout)
    try:
        world.serve(instantiate(world, path, int(memory_mb)))
    except Exception as error:
        print(f"{error}\nIf {path} is damaged, delete it.", file=sys.stderr, flush=True)
    finally:
        os._exit(1)  # a normal exit would abort on the thread that holds stdin


if __name__ == "__main__":
    main(*sys.argv[1:])
