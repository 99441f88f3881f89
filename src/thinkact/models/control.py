"""Keeps a model's control tokens, such as `<|im_end|>`, from acting where a message quotes them."""

import re
from collections.abc import Iterable

from thinkact.core.codec import dumps

ZERO_WIDTH_SPACE = "\u200b".encode()


class ControlTokens:
    def __init__(self, tokens: Iterable[str]) -> None:
        tails = (dumps(one[1:])[1:-1] for one in tokens if re.match(r"[<\[].*[A-Za-z]", one))
        self._opening = re.compile(rb"[<\[](?=%b)" % (b"|".join(map(re.escape, tails)) or b"(?!)"))

    def broken_up(self, json: bytes) -> bytes:
        """The same JSON, with a zero-width space after the bracket that opens each token."""
        return self._opening.sub(rb"\g<0>" + ZERO_WIDTH_SPACE, json)
