"""Keeps the password of a PostgreSQL URL out of messages."""

import re

_PASSWORD = re.compile(r"(://[^:/]*:)(.+)(?=@)|(password=)([^&]+)")


def masked_url(url: str) -> str:
    return _PASSWORD.sub(r"\1\3***", url)


def masked(message: str, url: str) -> str:
    """A password that lacks its percent-encoding comes back in pieces, as a host or a port."""
    for match in _PASSWORD.finditer(url):
        for piece in filter(None, re.split(r"[@/:?&=,]", match[2] or match[4])):
            message = re.sub(rf"(?<!\w){re.escape(piece)}(?!\w)", "***", message)
    return message
