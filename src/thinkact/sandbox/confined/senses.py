"""Makes Python read time and chance from the runner's `World`, so that a replay sees the same."""

import ctypes
import datetime
import gc
import os
import random
import time
from collections.abc import Callable
from typing import Any

from notebook import sleeper  # type: ignore[import-not-found]


def replace(world: Any) -> None:
    replace_clocks(world)
    replace_calendar()
    replace_chance(world)


def replace_clocks(world: Any) -> None:
    def install(name: str, nanoseconds: Callable[[], int]) -> None:
        vars(time).update({name: lambda: nanoseconds() / 1e9, f"{name}_ns": nanoseconds})

    vars(time).update(sleep=sleeper(world.sleep))
    install("time", world.clock.read)
    for name in ("monotonic", "perf_counter", "process_time", "thread_time"):
        install(name, world.clock.elapsed)


def replace_calendar() -> None:
    """These ask the C library for the time, and not `time.time`."""

    def of_now(convert: Callable[[float], Any]) -> Callable[..., Any]:
        return lambda seconds=None: convert(time.time() if seconds is None else seconds)

    strftime, asctime = time.strftime, time.asctime
    vars(time).update(
        {name: of_now(getattr(time, name)) for name in ("ctime", "gmtime", "localtime")},
        strftime=lambda form, moment=None: strftime(form, moment or time.localtime()),
        asctime=lambda moment=None: asctime(moment or time.localtime()),
    )

    def now(cls: Any, tz: datetime.tzinfo | None = None) -> Any:
        return cls.fromtimestamp(time.time(), tz)

    amend(datetime.date, today=lambda cls: cls.fromtimestamp(time.time()))
    amend(datetime.datetime, now=now, utcnow=lambda cls: cls.utcfromtimestamp(time.time()))


def amend(builtin: type, **methods: Callable[..., Any]) -> None:
    """In place, since compiled packages such as pandas would not take a subclass for the type."""
    [attributes] = gc.get_referents(vars(builtin))
    attributes.update({name: classmethod(method) for name, method in methods.items()})
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(builtin))


def replace_chance(world: Any) -> None:
    """`uuid`, `secrets` and numpy's generators all draw on these."""
    seed = random.Random.seed

    def seed_from_world(self: random.Random, a: Any = None, version: int = 2) -> None:
        seed(self, os.urandom(16) if a is None else a, version)

    vars(os).update(urandom=world.random_bytes)
    random.Random.seed = seed_from_world  # type: ignore[method-assign]
    vars(random).update(_urandom=world.random_bytes, seed=vars(random)["_inst"].seed)
