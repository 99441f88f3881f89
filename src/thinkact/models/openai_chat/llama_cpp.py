"""What a llama.cpp server's /models says of the model that it serves."""

import msgspec
from msgspec import Struct

SERVER = "llama.cpp"  # in the Server header of each of its responses
NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}


class Meta(Struct, frozen=True):
    n_params: int = 0
    n_ctx: int = 0


class _Entry(Struct, frozen=True):
    id: str = ""
    aliases: tuple[str, ...] = ()
    meta: Meta | None = None


class _Listing(Struct, frozen=True):
    data: tuple[_Entry, ...] = ()


def read_meta(listing: bytes, name: str) -> Meta:
    """A server with one model answers to any name. Empty if the listing does not say."""
    try:
        entries = msgspec.json.decode(listing, type=_Listing).data
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return Meta()
    named = (entry for entry in entries if len(entries) == 1 or name in (entry.id, *entry.aliases))
    return next(named, _Entry()).meta or Meta()
