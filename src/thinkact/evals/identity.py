"""Digests that tell whether a stored run was made by the same agent, in any process."""

import dataclasses
import hashlib
import inspect
import tempfile
from collections.abc import Iterator, Mapping
from enum import Enum
from functools import cache, partial
from pathlib import Path, PurePath
from types import CellType, CodeType, FunctionType, MethodType

from msgspec import Struct, structs

from thinkact.core.tool import Tool, Toolset
from thinkact.models.base import Model
from thinkact.models.http import HttpModel
from thinkact.protocols.output import Output

_PLAIN = str, bytes, int, float, type(None), PurePath, Enum, type
_MUTABLE = list, dict, set
_DEEPEST = 60
_SCRATCH = str(Path(tempfile.gettempdir(), "thinkact-"))  # named anew in each process
_NO_PART_IN_A_RUN = "cli", "evals", "fleet", "server", "web"


def digest(*things: object) -> str:
    """Of settings and code. What a tool keeps in a list, a file or a service is not seen."""
    return _digest((_own_code(), things), {}, 0)


@cache
def _own_code() -> str:
    """Another thinkact has other prompts."""
    root, hashed = Path(__file__).parents[1], hashlib.sha256()
    for file in sorted(root.rglob("*.py")):
        if file.relative_to(root).parts[0] not in _NO_PART_IN_A_RUN:
            hashed.update(file.read_bytes())
    return hashed.hexdigest()


def _digest(thing: object, met: dict[int, tuple[object, str]], depth: int) -> str:
    """`met` holds on to each object, so that no other can take its id."""
    if isinstance(thing, PurePath) and str(thing).startswith(_SCRATCH):
        return "scratch"
    if isinstance(thing, _PLAIN):
        return repr(thing)
    if isinstance(thing, set | frozenset):  # their order differs between processes
        return repr(sorted(repr(each) for each in thing if isinstance(each, _PLAIN)))
    if id(thing) not in met:
        met[id(thing)] = thing, "itself"
        members = _members(thing) if depth < _DEEPEST else ()
        parts = type(thing).__qualname__, [_digest(each, met, depth + 1) for each in members]
        met[id(thing)] = thing, hashlib.sha256(ascii(parts).encode()).hexdigest()[:24]
    return met[id(thing)][1]


def _members(thing: object) -> list[object]:
    match thing:
        case list() | tuple():
            return list(thing)
        case Mapping():
            return list(thing.items())
        case Struct():
            return list(structs.astuple(thing))
        case Tool():
            return [thing.summary, thing.schema, *_fields(thing)]
        case Toolset():  # known by the tools that it gives
            return []
        case Output():
            return [thing.instruction]
        case HttpModel():  # a new key is no change, nor is the local engine's port
            return [str(thing), thing.options, thing.provider == "local" or thing.base_url]
        case Model():
            return [str(thing), thing.options, getattr(thing, "replies", None)]
        case partial():
            return [thing.func, thing.args, thing.keywords]
        case MethodType():
            return [thing.__func__, thing.__self__]
        case FunctionType():
            return [thing.__code__, thing.__defaults__, thing.__kwdefaults__, *_used_by(thing)]
        case CodeType():
            return [thing.co_code, thing.co_names, thing.co_consts]
    code = inspect.getattr_static(type(thing), "__call__", None)
    if dataclasses.is_dataclass(thing):
        return [code, *_fields(thing)]
    if inspect.ismodule(thing) or inspect.isbuiltin(thing):
        return [thing.__name__]
    settings = getattr(thing, "__dict__", {}).values()
    return [code, *(each for each in settings if not isinstance(each, _MUTABLE))]


def _fields(thing: object) -> list[object]:
    assert dataclasses.is_dataclass(thing)
    return [getattr(thing, field.name) for field in dataclasses.fields(thing) if field.init]


def _used_by(function: FunctionType) -> list[object]:
    """What it closes over, and the constants and functions of its own module that it names."""
    used = [cell.cell_contents for cell in function.__closure__ or () if cell != CellType()]
    if not str(function.__module__).startswith("thinkact."):
        for value in map(function.__globals__.get, _names(function.__code__)):
            beside = getattr(value, "__globals__", None) is function.__globals__
            used += [value] if beside or isinstance(value, (*_PLAIN, tuple)) else []
    return [each for each in used if not isinstance(each, _MUTABLE)]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        yield from _names(inner) if isinstance(inner, CodeType) else ()
