"""The tools that `files` gives: list, read, search, write and edit, within one folder."""

import contextlib
import errno
import itertools
import os
import re
import stat
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from thinkact.core.errors import ToolError, UsageError
from thinkact.core.tool import Tool
from thinkact.tools.prose import clip
from thinkact.tools.textfile import NEWLINE, TextFile

PAGE_LINES = 200
MAX_ENTRIES = 1000
MAX_MATCHES = 50
SEARCH_SECONDS = 10
_EXCERPT = 200
_UNSEARCHED = {".git", ".hg", ".venv", "__pycache__", "node_modules"}


def files(root: str | os.PathLike[str], read_only: bool = False) -> list[Tool]:
    """Tools for the text files under `root`. Those that change a file need approval."""
    folder = _Folder(existing_folder(root))
    reading = folder.list_files, folder.read_file, folder.search_files
    writing = () if read_only else (folder.write_file, folder.edit_file)
    return [
        *(Tool(method, method.__name__, read_only=True) for method in reading),
        *(Tool(method, method.__name__, approve=True) for method in writing),
    ]


def existing_folder(root: str | os.PathLike[str]) -> Path:
    path = Path(root).expanduser()
    if not (os.fspath(root) and path.is_dir()):
        raise UsageError(f"{os.fspath(root)!r} is not a folder. Give one that exists.")
    return path.resolve()


@dataclass(frozen=True)
class _Folder:
    root: Path

    def list_files(self, path: str = ".") -> str:
        """List the files in a folder."""
        with self._inside(path) as folder:
            entries = sorted(folder.iterdir())
            lines = [_describe(entry) for entry in entries[:MAX_ENTRIES]]
        if len(entries) > MAX_ENTRIES:
            lines.append(f"[{len(entries) - MAX_ENTRIES} more. Find them with search_files.]")
        return "\n".join(lines) or "The folder is empty."

    def read_file(self, path: str, start_line: int = 1) -> str:
        """Read a text file."""
        with self._inside(path) as file:
            lines = TextFile.load(file).lines
        if not lines:
            return "The file is empty."
        if start_line > len(lines):
            raise ToolError(f"The file has only {len(lines)} lines.")
        start = max(start_line, 1) - 1
        end = start + PAGE_LINES
        page = lines[start:end]
        if end < len(lines):
            page.append(f"[Lines {start + 1}-{end} of {len(lines)}. Next: start_line={end + 1}]")
        return "\n".join(page)

    def search_files(self, text: str, path: str = ".") -> str:
        """Find the lines and file names that contain some exact text. No wildcards."""
        if not text.strip():
            raise ToolError("The text is empty. Give a word to search for.")
        deadline = time.monotonic() + SEARCH_SECONDS
        found: list[str] = []
        with self._inside(path) as start:
            for file in _walk(start):
                found += itertools.islice(self._matches(file, text.casefold()), MAX_MATCHES + 1)
                if len(found) > MAX_MATCHES or time.monotonic() > deadline:
                    advice = "[The search stopped early. Give a longer text, or a path.]"
                    return "\n".join([*found[:MAX_MATCHES], advice])
        return "\n".join(found) or "Nothing contains that exact text. Try one plain word."

    def write_file(self, path: str, content: str) -> str:
        """Create a text file, or replace all of its content."""
        with self._inside(path) as target:
            file = TextFile.load(target) if os.path.lexists(target) else TextFile(target)
            target.parent.mkdir(parents=True, exist_ok=True)
            file.save(file.with_own_newlines(content))
        return f"Wrote {path}."

    def edit_file(self, path: str, old: str, new: str) -> str:
        """Replace the text `old` with `new` in a file. `old` must occur exactly once."""
        if not old:
            raise ToolError("`old` is empty. Give the text to replace, or use write_file.")
        pattern = re.compile(
            r"(?:\r\n|\r(?!\n)|(?<!\r)\n)".join(map(re.escape, NEWLINE.split(old)))
        )
        with self._inside(path) as target:
            file = TextFile.load(target)
            match = pattern.search(file.text)
            if not match:
                raise ToolError("`old` is not in the file. Read the file, and copy it exactly.")
            if pattern.search(file.text, match.start() + 1):
                raise ToolError("`old` occurs more than once. Include more of the text around it.")
            before, after = file.text[: match.start()], file.text[match.end() :]
            file.save(before + file.with_own_newlines(new) + after)
        return f"Edited {path}."

    @contextlib.contextmanager
    def _inside(self, path: str) -> Iterator[Path]:
        """The real path, with the system's errors about it put in the model's terms."""
        try:
            real = _real(self.root / path)
            if not real.is_relative_to(self.root):
                raise ToolError(f"{path!r} is outside the folder. Use a path from list_files.")
            yield real
        except OSError as error:
            raise ToolError(f"{path!r}: {error.strerror}. See list_files.") from None

    def _matches(self, file: Path, text: str) -> Iterator[str]:
        name = file.relative_to(self.root).as_posix()
        if text in file.name.casefold():
            yield name
        with contextlib.suppress(ToolError, OSError):  # links, and files that hold no text
            for number, line in enumerate(TextFile.load(file).lines, 1):
                if (column := line.casefold().find(text)) >= 0:
                    start = max(column - _EXCERPT // 2, 0)
                    yield f"{name}:{number}: {clip(line[start:], _EXCERPT)}"


def _real(path: Path) -> Path:
    real = Path(os.path.realpath(path))
    # At a loop of links realpath gives up, and leaves the links after it unresolved.
    if any(part.is_symlink() for part in (real, *real.parents)):
        raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))
    return real


def _walk(start: Path) -> Iterator[Path]:
    if not stat.S_ISDIR(start.stat().st_mode):
        yield start
    for folder, folders, names in os.walk(start):
        folders[:] = sorted(set(folders) - _UNSEARCHED)
        yield from (Path(folder, name) for name in sorted(names))


def _describe(entry: Path) -> str:
    if entry.is_symlink():
        return f"{entry.name} (link)"
    return f"{entry.name}/" if entry.is_dir() else f"{entry.name} ({entry.stat().st_size:,} bytes)"
