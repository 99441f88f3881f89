"""Objects from a user's own files, given as FILE.py:NAME."""

import contextlib
import functools
import importlib.util
import sys
import traceback
from pathlib import Path
from typing import Any

from thinkact.agent import Agent
from thinkact.core.errors import ThinkactError, UsageError


def absolute(reference: str) -> str:
    return str(Path(reference).expanduser().absolute())


@functools.cache
def load_agent(reference: str) -> Agent[Any]:
    found = load(reference, default_name="agent")
    if not isinstance(found, Agent):
        raise UsageError(f"{reference} is a {type(found).__name__}, not an Agent.")
    return found


def load(reference: str, default_name: str) -> Any:
    """The object that FILE.py:NAME refers to."""
    file, name = (reference, "") if reference.endswith(".py") else reference.rpartition(":")[::2]
    path, name = Path(file).expanduser(), name or default_name
    if not path.is_file():
        raise UsageError(f"There is no file {file or reference!r}. Give it as FILE.py:NAME.")
    sys.path.insert(0, str(path.resolve().parent))  # as Python does for a script
    specification = importlib.util.spec_from_file_location(f"_thinkact_{path.stem}", path)
    if not (specification and specification.loader):
        raise UsageError(f"{path} is not a Python file. Give it as FILE.py:NAME.")
    module = sys.modules[specification.name] = importlib.util.module_from_spec(specification)
    try:
        with contextlib.redirect_stdout(sys.stderr):  # stdout is for the answer alone
            specification.loader.exec_module(module)
    except ThinkactError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == module.__file__]
        raise UsageError(f"{path}{''.join(lines[-1:])}: {type(error).__name__}: {error}") from error
    if not hasattr(module, name):
        agents = [key for key, value in vars(module).items() if isinstance(value, Agent)]
        raise UsageError(f"{path} defines no {name!r}. Its agents: {', '.join(agents) or 'none'}.")
    return getattr(module, name)
