"""The program inside the WebAssembly sandbox: runs cells in one namespace, as a notebook does.

componentize-py imports this module once and snapshots the memory. The sandbox has no files, so
whatever a cell may import has to be loaded by then.
"""

import ast
import contextlib
import importlib
import importlib.resources
import io
import json
import linecache
import pkgutil
import random
import sys
import traceback
import types
import zoneinfo

MAX_OUTPUT = 1_000_000
NOISY_OR_HUGE = {"antigravity", "this", "idlelib", "turtledemo", "pydoc_data", "ensurepip", "test"}
PACKAGES = ("encodings", "collections", "email", "html", "json", "logging", "urllib", "xml")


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


class Output(io.StringIO):
    """Captured prints, of bounded size so that a runaway loop cannot fill the memory."""

    def write(self, text: str) -> int:
        room = MAX_OUTPUT - self.tell()
        if room >= 0:
            super().write(text if len(text) <= room else f"{text[:room]}\n[output cut here]")
        return len(text)


def execute(code: str, filename: str) -> None:
    linecache.cache[filename] = (len(code), None, code.splitlines(keepends=True), filename)
    tree = ast.parse(code, filename)
    last = tree.body[-1] if tree.body else None
    if isinstance(last, ast.Expr):
        tree.body.pop()
    exec(compile(tree, filename, "exec"), vars(main))
    if isinstance(last, ast.Expr):
        value = eval(compile(ast.Expression(last.value), filename, "eval"), vars(main))
        if value is not None:
            print(value)


def describe(error: BaseException) -> str:
    """The traceback, with only the frames of the model's own code."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if frame.filename.startswith("<cell")]
    return "".join(report.format(chain=False))


class WitWorld:
    def run(self, cell: str) -> str:
        request = json.loads(cell)
        if request["number"] == 1:
            random.seed()  # the snapshot froze the generator's state
        output, failure = Output(), ""
        with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
            try:
                execute(request["code"], f"<cell {request['number']}>")
            except SystemExit as leaving:
                failure = f"SystemExit: {leaving.code}" if leaving.code else ""
            except BaseException as error:
                failure = describe(error)
        return json.dumps({"output": output.getvalue(), "error": failure})


preload_standard_library()
preload_time_zones()
sys.set_int_max_str_digits(100_000)
# dataclasses and pickle look a class's module up by name
main = sys.modules["__main__"] = types.ModuleType("__main__")
