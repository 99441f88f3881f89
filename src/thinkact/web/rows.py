"""A journal's rows as the page reads them."""

import msgspec

from thinkact.core.codec import Json
from thinkact.core.events import ModelReplied, ModelRetried, Row


def as_json(row: Row) -> Json:
    """The row's JSON, with the `cost` of its charge: the page has no price list."""
    plain: Json = msgspec.to_builtins(row)
    if isinstance(row, ModelReplied | ModelRetried) and row.charge:
        plain["cost"] = row.charge.cost(row.at)
    return plain
