"""Reads a message at a terminal, with line editing and a history."""

import sys
from collections.abc import Callable

from platformdirs import user_data_path
from prompt_toolkit import PromptSession
from prompt_toolkit.filters import has_focus
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.output import create_output

from thinkact.cli.report import complain
from thinkact.core.codec import well_formed


class _History(FileHistory):
    def store_string(self, string: str) -> None:
        super().store_string(well_formed(string))


def editor() -> Callable[[], str]:
    keys = KeyBindings()

    @keys.add("escape", "enter")
    def new_line(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n")

    session = PromptSession[str](
        [("bold", "> ")],
        multiline=True,
        prompt_continuation="  ",
        key_bindings=keys,
        history=_history(),
        output=create_output(sys.stderr),
    )

    @keys.add("enter", filter=has_focus(session.default_buffer))
    def send(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if buffer.document.text_before_cursor.endswith("\\"):
            buffer.delete_before_cursor()
            buffer.insert_text("\n")
        else:
            buffer.validate_and_handle()

    return session.prompt


def _history() -> History:
    try:
        path = user_data_path("thinkact", ensure_exists=True) / "chat-history"
        path.touch(mode=0o600)
    except OSError as error:
        complain(f"What you type is not kept for the next chat: {error}")
        return InMemoryHistory()
    return _History(path)
