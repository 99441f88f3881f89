"""Lists the documents under a folder, without leaving it."""

import os
import stat
from collections.abc import Iterator
from typing import NamedTuple

from thinkact.core.codec import well_formed
from thinkact.tools.library.formats import READERS

_HIDDEN = ".", "~$"  # Word keeps a "~$" file beside each open document
_UNSUPPORTED = ".doc", ".epub", ".odt", ".ppt", ".pptx", ".rtf", ".xls", ".xlsx"


class Entry(NamedTuple):
    path: str
    stamp: str
    """Changes whenever the file does."""
    problem: str = ""


def scan(root: os.PathLike[str]) -> dict[str, Entry]:
    """The entries by relative path. Paths are strings here, as this runs before every call."""
    return {well_formed(name): entry for name, entry in _walk(os.fspath(root))}


def _walk(root: str) -> Iterator[tuple[str, Entry]]:
    pending = [("", root)]
    while pending:
        name, path = pending.pop()
        problem = ""
        try:
            status = os.lstat(path)
            is_folder = stat.S_ISDIR(status.st_mode)
            # A Windows junction passes for a folder.
            if stat.S_ISLNK(status.st_mode) or (is_folder and os.path.realpath(path) != path):
                problem = "links are not followed"
            elif is_folder:
                prefix = name and f"{name}/"
                with os.scandir(path) as children:
                    shown = (child for child in children if not child.name.startswith(_HIDDEN))
                    pending += ((prefix + child.name, child.path) for child in shown)
            elif path.lower().endswith(_UNSUPPORTED):
                problem = "this format is not supported"
            elif stat.S_ISREG(status.st_mode) and path.lower().endswith(tuple(READERS)):
                stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
                yield name or path.rpartition(os.sep)[2], Entry(path, stamp)
        except OSError as error:
            if not name:
                raise
            problem = error.strerror or "it cannot be opened"
        if problem:
            yield name, Entry(path, problem, problem)
