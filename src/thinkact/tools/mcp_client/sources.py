"""Where the servers are: reads a command, a URL or an `mcpServers` file."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import msgspec

from thinkact.core.errors import UsageError
from thinkact.core.extras import require

Source = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | Mapping[str, Any]
MAX_FILE_BYTES = 5_000_000
_VARIABLE = re.compile(r"\$\{(?:env:|input:)?([\w.-]+)(?::-([^${}]*))?\}")
_SHAPE = '{"mcpServers": {"NAME": {"command": "...", "args": [...]}}}'


class Program(msgspec.Struct, frozen=True):
    name: str
    command: list[str]
    env: dict[str, str]
    cwd: str | None = None


class Remote(msgspec.Struct, frozen=True):
    name: str
    url: str
    headers: dict[str, str]


class _Entry(msgspec.Struct, rename="camel"):
    type: str | None = None
    command: str | None = None
    args: list[str | int | float] | None = None
    env: dict[str, str | int | float | bool] | None = None
    env_file: str | None = None
    cwd: str | None = None
    url: str | None = None
    server_url: str | None = None
    http_url: str | None = None
    headers: dict[str, str] | None = None


def read_source(
    source: Source, env: dict[str, str], headers: dict[str, str]
) -> list[Program | Remote]:
    if isinstance(source, str) and source.lower().startswith(("http://", "https://")):
        if env:
            raise UsageError("env is for a command. Give a URL its keys with headers=.")
        return [Remote(urlsplit(source).netloc.rpartition("@")[2], source, headers)]
    if headers:
        raise UsageError('headers is for a URL. In a file, give each server its own "headers".')
    if isinstance(source, Mapping):
        return _servers(source, env, Path.cwd(), "The MCP configuration")
    if isinstance(source, os.PathLike) or (isinstance(source, str) and _is_file(source)):
        path = Path(source).expanduser().absolute()
        folder = path.parents[1] if path.parent.name in (".vscode", ".cursor") else path.parent
        return _servers(_parse(path), env, folder, str(path))
    command = _words(source) if isinstance(source, str) else [str(word) for word in source]
    if not command:
        raise UsageError("mcp needs a command, a URL or the path of an mcpServers file.")
    # Errors show the name, so it leaves out the arguments that may hold a secret.
    script = [word for word in command[1:3] if not word.startswith("-") and "://" not in word]
    return [Program(" ".join(Path(word).name for word in [command[0], *script[:1]]), command, env)]


def _is_file(text: str) -> bool:
    return text.lower().endswith((".json", ".jsonc")) and not shutil.which(text.split()[0])


def _words(command: str) -> list[str]:
    if shutil.which(command):  # a path with spaces
        return [command]
    try:
        return shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
    except ValueError as error:
        raise UsageError(f"The MCP command cannot be split ({error}). Pass a list.") from None


def _parse(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise ValueError(f"it is over {MAX_FILE_BYTES:,} bytes")
        text = data.decode(json.detect_encoding(data))
        return require("jsonc", "mcp").loads(text + "\n")  # a comment needs its line's end
    except (OSError, ValueError, RecursionError) as error:
        raise UsageError(f"{path} cannot be read ({error}). It should be UTF-8: {_SHAPE}") from None


def _servers(config: Any, env: dict[str, str], folder: Path, origin: str) -> list[Program | Remote]:
    match config:
        case {"mcpServers": {**entries}} | {"servers": {**entries}}:
            pass
        case {"mcp": {"servers": {**entries}}}:  # VS Code's settings
            pass
        case _:
            raise UsageError(f"{origin} lists no servers. It should look like {_SHAPE}")
    places = {"workspaceFolder": str(folder), "userHome": str(Path.home())}
    servers = []
    for name, entry in entries.items():
        match entry:
            case {"disabled": True} | {"enabled": False}:
                continue
        try:
            checked = msgspec.convert(entry, _Entry)
            servers.append(_server(str(name), checked, {**places, **os.environ, **env}))
        except (OSError, ValueError) as error:
            raise UsageError(f"{origin}, server {name!r}: {error}") from None
    return servers


def _server(name: str, entry: _Entry, variables: dict[str, str]) -> Program | Remote:
    def value_of(found: re.Match[str]) -> str:
        variable, default = found.groups()
        if default is None and variable not in variables:
            raise ValueError(f"{found[0]} has no value. Set {variable}, or pass it in env=.")
        return variables.get(variable) or default or ""

    def filled(value: str | float) -> str:
        return _VARIABLE.sub(value_of, value) if isinstance(value, str) else json.dumps(value)

    if entry.type == "sse":
        raise ValueError("the old SSE transport is not supported. Use its streamable HTTP URL.")
    if url := entry.url or entry.server_url or entry.http_url:
        return Remote(name, filled(url), {k: filled(v) for k, v in (entry.headers or {}).items()})
    if not (program := filled(entry.command or "").strip()):
        raise ValueError('it needs a "command" or a "url".')
    command = [program, *map(filled, entry.args)] if entry.args else _words(program)
    env = _read_env_file(filled(entry.env_file)) if entry.env_file else {}
    env |= {key: filled(value) for key, value in (entry.env or {}).items()}
    return Program(name, command, env, filled(entry.cwd) if entry.cwd else None)


def _read_env_file(path: str) -> dict[str, str]:
    from dotenv import dotenv_values

    with Path(path).open(encoding="utf-8-sig") as file:
        return {key: value or "" for key, value in dotenv_values(stream=file).items()}
