"""Steers a small model after it has guessed an id. Left alone, it gives up or guesses again.

Nothing is done until a call has come to nothing, so a run that goes well is never touched.
"""

import re
from collections.abc import Iterable

from thinkact.core.codec import to_text
from thinkact.core.messages import Call, Message, Observation

GUESSED = "{value} is not a real {name}. First get the {name} with another tool."

_IDENTIFIER = re.compile(r"(?:^|_)(?:id|code|sku|ref|reference)$|[a-z]Id$")
_NOTHING = "", "[]", "{}", "null"


def guessed_identifier(call: Call, result: Observation, earlier: Iterable[Message]) -> str:
    """A hint, if the call came to nothing with an id that is made up or is really a name."""
    if result.outcome != "error" and result.content not in _NOTHING:
        return ""
    sources = (m for m in earlier if m.role != "assistant" and getattr(m, "ok", True))
    known = " ".join(message.content for message in sources)
    for name, value in call.args.items():
        if _IDENTIFIER.search(name) and isinstance(value, str | int):
            given = re.search(rf"(?<!\w){re.escape(str(value))}(?!\w)", known, re.IGNORECASE)
            if not given or " " in str(value):
                return GUESSED.format(value=to_text(value), name=name)
    return ""
