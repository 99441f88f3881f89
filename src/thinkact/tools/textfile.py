"""A text file that is written back in the form in which it was found."""

import codecs
import os
import re
import secrets
import shutil
import stat
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from thinkact.core.errors import ToolError
from thinkact.tools.encoding import encoding_of

MAX_BYTES = 20_000_000
NEWLINE = re.compile(r"\r\n|\r|\n")
_BIG_ENDIAN = {codecs.BOM_UTF16_BE: "utf-16-be"}  # Python's "utf-16" writes the machine's order


@dataclass(frozen=True)
class TextFile:
    path: Path
    text: str = ""
    encoding: str = "utf-8"

    @classmethod
    def load(cls, path: Path) -> Self:
        status = path.lstat()
        if not stat.S_ISREG(status.st_mode):  # a pipe would block, and a device may never end
            raise ToolError(f"{path.name} is a folder or a special file, not a regular file.")
        if status.st_size > MAX_BYTES:
            raise ToolError(f"{path.name} is too large: over {MAX_BYTES:,} bytes.")
        data = path.read_bytes()
        found = encoding_of(data)
        if found is None:
            raise ToolError(f"{path.name} is not a text file.")
        plain = data.isascii() and b"\0" not in data  # what is added to ASCII should be UTF-8
        encoding = "utf-8" if plain else _BIG_ENDIAN.get(data[:2], found)
        try:
            return cls(path, data.decode(encoding), encoding)
        except UnicodeError:
            raise ToolError(f"{path.name} is not valid text in {encoding}.") from None

    @property
    def lines(self) -> list[str]:
        lines = NEWLINE.split(self.text.removeprefix("\ufeff"))
        return lines if lines[-1] else lines[:-1]

    def with_own_newlines(self, text: str) -> str:
        own = NEWLINE.search(self.text)
        return NEWLINE.sub(own[0], text) if own else text

    def save(self, text: str) -> None:
        """A reader, or a crash, finds either all of the old text or all of the new."""
        mark = "\ufeff" if self.text.startswith("\ufeff") else ""
        try:
            data = (mark + text.removeprefix(mark)).encode(self.encoding)
        except UnicodeEncodeError as error:
            raise ToolError(
                f"The file's encoding, {self.encoding}, has no {error.object[error.start]!r}. "
                "Nothing was changed. Use another character, or write a new file."
            ) from None
        exists = self.path.exists()
        if exists and not os.access(self.path, os.W_OK):
            raise ToolError(f"{self.path.name} is read-only.")
        draft = self.path.with_name(f".thinkact-{secrets.token_hex(8)}")
        try:
            with draft.open("xb") as file:
                if exists:
                    shutil.copymode(self.path, draft)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self.path)
        finally:
            draft.unlink(missing_ok=True)
