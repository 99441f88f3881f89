"""Whether an answer comes too soon, and what to offer the model then."""

import re

from thinkact.core.messages import Assistant
from thinkact.protocols.aids import invented
from thinkact.protocols.aids.ledger import Ledger, blank, choices
from thinkact.protocols.aids.links import Links
from thinkact.protocols.base import Choices

NO_SUCH_DATE = "Answer from the results above. If they do not hold the answer, say so."

_GIVING_UP = re.compile(
    r"\bnot? (?:\w+ ){0,3}available|\b(?:cannot|can't|unable to)\b|no other tool", re.IGNORECASE
)
_QUANTITY = re.compile(r"\b(?:for|of|at|buy|with) (\d{1,6}) [a-z]")


def instead_of(answer: Assistant, task: str, known: Ledger, links: Links) -> Choices | None:
    if not known.results:
        return None
    from_memory = invented.year(answer.content, known.shown)
    if links.only_searches:  # one search tells of a person, and the model fills in the year
        return choices(map(blank, links.text_searches)) if from_memory else None
    if _GIVING_UP.search(answer.content):
        return choices(known.untried())
    if from_memory and known.ids:
        return Choices(NO_SUCH_DATE, (), may_answer=True)
    if links.calculators and any(_is_unused(n, answer, known) for n in _QUANTITY.findall(task)):
        return choices([*known.untried(), *map(blank, links.calculators)])
    return None


def _is_unused(quantity: str, answer: Assistant, known: Ledger) -> bool:
    """Asked what something costs for 4 days, the model gives the price of one."""
    used = " ".join([answer.thought, *(value for _, value in known.tried)])
    return not re.search(rf"(?<![\d.]){quantity}(?!\d)", used)
