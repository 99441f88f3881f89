"""Sorts a text-protocol reply into thought and answer while it is being written."""

import re
from typing import Literal

from thinkact.models.base import Listener

_LABEL = re.compile(r"[\s*#`]*(thought|action|(?:final )?answer) ?\d*\**[:：]\**\s*", re.IGNORECASE)
_LONGEST_LABEL = 24


class LabelSorter:
    """Only a preview: what counts is the reading of the whole reply."""

    def __init__(self, hear: Listener) -> None:
        self._hear = hear
        self._section = "thought"
        self._line_start: str | None = ""  # held back until it is clear whether it is a label

    def __call__(self, kind: Literal["text", "thought"], text: str) -> None:
        if kind == "thought":
            self._hear(kind, text)
            return
        for piece in text.splitlines(keepends=True):
            self._take(piece)

    def _take(self, piece: str) -> None:
        if self._line_start is not None:
            piece = self._line_start = self._line_start + piece
            label = _LABEL.match(piece)
            undecided = label.end() == len(piece) if label else len(piece) < _LONGEST_LABEL
            if undecided and (label or not piece.endswith("\n")):
                return
            if label:
                self._section, piece = label[1].lower(), piece[label.end() :]
            self._line_start = None
        if self._section == "thought":
            self._hear("thought", piece)
            self._line_start = "" if piece.endswith("\n") else None
        elif self._section != "action":
            self._hear("text", piece)
