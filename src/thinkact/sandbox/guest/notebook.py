"""Runs cells in one namespace, as a notebook does. Nothing here is particular to WebAssembly."""

import ast
import builtins
import contextlib
import dataclasses
import datetime
import decimal
import enum
import io
import json
import linecache
import numbers
import os
import sys
import traceback
import types
import uuid
from collections.abc import Callable, Iterable, Mapping
from typing import Any

MAX_OUTPUT = 1_000_000
MAX_ERROR = 20_000
MAX_GLIMPSE = 2_000


class ToolError(Exception):
    """A host function failed."""


class Output(io.TextIOBase):
    """Captured prints, of bounded size so that a runaway loop cannot fill the memory."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self.text = io.StringIO()

    def write(self, text: str) -> int:
        room = MAX_OUTPUT - self.text.tell()
        if room >= 0:
            self.text.write(text if len(text) <= room else f"{text[:room]}\n[output cut here]")
        return len(text)

    def take(self) -> str:
        text, self.text = self.text, io.StringIO()
        return text.getvalue()


class Notebook:
    def __init__(self, ask: Callable[[str], str], import_hint: str) -> None:
        self.ask = ask
        self.import_hint = import_hint
        self.cells = 0
        self.output = Output()  # one for all cells, since a logging handler holds on to it
        # dataclasses and pickle look a class's module up by name
        sys.modules["__main__"] = types.ModuleType("__main__")
        self.variables = vars(sys.modules["__main__"])
        vars(builtins).update(exit=sys.exit, quit=sys.exit)  # the usual ones close stdin

    def run(self, request: str) -> str:
        cell = json.loads(request)
        self.cells += 1
        self.variables.update({name: self.host_function(name) for name in cell["functions"]})
        failure, exhausted = "", False
        with contextlib.redirect_stdout(self.output), contextlib.redirect_stderr(self.output):
            try:
                self.execute(cell["code"], f"<cell {self.cells}>")
            except SystemExit as leaving:
                failure = f"SystemExit: {leaving.code}" if leaving.code else ""
            except ModuleNotFoundError as error:
                failure = describe(error) + self.import_hint
            except BaseException as error:
                failure, exhausted = describe(error), isinstance(error, MemoryError)
        if len(failure) > MAX_ERROR:
            failure = f"{failure[: MAX_ERROR // 2]}\n[...]\n{failure[-MAX_ERROR // 2 :]}"
        return json.dumps({"output": self.output.take(), "error": failure, "exhausted": exhausted})

    def execute(self, code: str, filename: str) -> None:
        linecache.cache[filename] = (len(code), None, code.splitlines(keepends=True), filename)
        tree = ast.parse(code, filename)
        last = tree.body[-1] if tree.body else None
        if isinstance(last, ast.Expr):
            tree.body.pop()
        exec(compile(tree, filename, "exec"), self.variables)
        if isinstance(last, ast.Expr):
            value = eval(compile(ast.Expression(last.value), filename, "eval"), self.variables)
            if value is not None:
                print(value)
        elif not self.output.text.tell():  # small models forget to print
            for name in assigned_names(last):
                with contextlib.suppress(Exception):  # nobody asked, so it must not fail the cell
                    print(f"{name} = {glimpse(self.variables[name])}")

    def host_function(self, name: str) -> Callable[..., Any]:
        def function(*args: Any, **kwargs: Any) -> Any:
            call = json.dumps(plain({"name": name, "args": args, "kwargs": kwargs}))
            answer = json.loads(self.ask(call))
            if "error" in answer:
                raise ToolError(answer["error"])
            return answer["value"]

        function.__name__ = function.__qualname__ = name
        return function


def plain(value: Any) -> Any:
    """The nearest thing that JSON can carry."""
    match value:
        case None | str() | int() | float():
            return value
        case enum.Enum():
            return plain(value.value)
        case datetime.date() | datetime.time():
            return value.isoformat()
        case datetime.timedelta():
            return value.total_seconds()
        case decimal.Decimal() | uuid.UUID() | os.PathLike():
            return str(value)  # a float would lose digits, and a parameter for a number reads text
        case bytes() | bytearray():
            return value.decode()
        case Mapping():
            return {plain_key(key): plain(item) for key, item in value.items()}
        case set() | frozenset():
            items = [plain(item) for item in value]
            return sorted(
                items, key=None if all(isinstance(i, int | float) for i in items) else str
            )
        case object(columns=_, to_dict=to_dict):  # a pandas table
            return plain(to_dict("records"))
        case object(dtype=object(kind="M"), astype=astype, flat=_):  # numpy's dates
            return astype(str).tolist()
        case object(tolist=tolist):  # numpy's arrays and scalars, and pandas' series
            return plain(tolist())
        case numbers.Real():
            return float(value)
        case Iterable():
            return [plain(item) for item in value]
    if dataclasses.is_dataclass(type(value)):
        return plain(dataclasses.asdict(value))
    raise TypeError(
        f"A {type(value).__name__} cannot be passed. Use text, numbers, lists or dicts."
    )


def plain_key(key: Any) -> Any:
    simple = plain(key)
    return json.dumps(simple) if isinstance(simple, list | dict) else simple


def sleeper(wait: Callable[[float], None]) -> Callable[[float], None]:
    """A `time.sleep` that leaves the waiting to whoever sets the clock."""

    def sleep(seconds: float) -> None:
        if not seconds >= 0:
            raise ValueError("sleep length must be non-negative")
        wait(float(seconds))

    return sleep


def assigned_names(statement: ast.stmt | None) -> list[str]:
    match statement:
        case ast.Assign(targets=[target, *_]):
            parts = target.elts if isinstance(target, ast.Tuple) else [target]
            return [part.id for part in parts if isinstance(part, ast.Name)]
        case ast.AugAssign(target=ast.Name(name)) | ast.AnnAssign(target=ast.Name(name)):
            return [name]
    return []


def glimpse(value: object) -> str:
    if sys.getsizeof(value) > MAX_OUTPUT:
        return f"<a large {type(value).__name__}>"
    text = repr(value)
    return text if len(text) <= MAX_GLIMPSE else f"{text[:MAX_GLIMPSE]}..."


def describe(error: BaseException) -> str:
    """The traceback, with only the frames of the model's own code."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if frame.filename.startswith("<cell")]
    return "".join(report.format(chain=False))
