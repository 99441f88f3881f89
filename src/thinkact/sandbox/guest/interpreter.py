"""The program inside the WebAssembly sandbox.

componentize-py imports this module once and snapshots the memory. The sandbox has no files, so
whatever a cell may import has to be loaded by then.
"""

import contextlib
import importlib
import importlib.resources
import io
import os
import pkgutil
import random
import sys
import time
import zoneinfo

import wit_world  # type: ignore[import-not-found]  # generated from world.wit
from notebook import Notebook, sleeper  # type: ignore[import-not-found]

NO_PACKAGES = "Only the standard library is here, and nothing can be installed."
NOISY_OR_HUGE = {"antigravity", "this", "idlelib", "turtledemo", "pydoc_data", "ensurepip", "test"}
PACKAGES = (
    *("collections", "concurrent", "email", "encodings", "html", "http", "importlib", "json"),
    *("logging", "string", "unittest", "urllib", "xml"),
)


def preload_standard_library() -> None:
    names = sorted(sys.stdlib_module_names - NOISY_OR_HUGE)
    for package in PACKAGES:
        path = importlib.import_module(package).__path__
        names += [module.name for module in pkgutil.walk_packages(path, f"{package}.")]
    for name in names:
        if not name.endswith("__main__"):
            with contextlib.suppress(Exception):  # not every module exists on WebAssembly
                importlib.import_module(name)


def preload_time_zones() -> None:
    root = importlib.resources.files("tzdata")
    names = (root / "zones").read_text().split()
    zones = {name: (root / "zoneinfo" / name).read_bytes() for name in names}

    def open_zone(name: str) -> io.BytesIO:
        if name not in zones:
            raise zoneinfo.ZoneInfoNotFoundError(f"No time zone found with key {name}")
        return io.BytesIO(zones[name])

    vars(sys.modules["zoneinfo._common"]).update(load_tzdata=open_zone)
    vars(zoneinfo).update(available_timezones=lambda: set(zones))


class WitWorld:
    def run(self, cell: str) -> str:
        if not notebook.cells:
            random.seed(os.urandom(16))  # the snapshot froze the generator's state
        return str(notebook.run(cell))


# The host sets the clock, so it has to do the sleeping too. WASI has no processor time.
vars(time).update(sleep=sleeper(wit_world.sleep))
vars(time).update(process_time=time.monotonic, process_time_ns=time.monotonic_ns)
preload_standard_library()
preload_time_zones()
os.environ.clear()
sys.path.clear()
sys.set_int_max_str_digits(100_000)
notebook = Notebook(wit_world.ask, NO_PACKAGES)
