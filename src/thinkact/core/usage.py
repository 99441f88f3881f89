"""Tokens, and what they cost."""

from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cache, cached_property
from typing import Any

from msgspec import Struct


class Tokens(Struct, frozen=True, omit_defaults=True, gc=False):
    input: int = 0
    """All that was read, from the cache too."""
    output: int = 0
    """All that was written, reasoning too."""
    cached: int = 0
    cache_written: int = 0


class Price(Struct, frozen=True, omit_defaults=True):
    """US dollars for a million tokens, for a model that the price library does not list."""

    input: float
    output: float
    cached: float | None = None


class Charge(Struct, frozen=True, omit_defaults=True, gc=False):
    """What one model call used. It is priced on demand: the price list is slow to load."""

    provider: str
    model: str
    tokens: Tokens
    price: Price | None = None

    def cost(self, at: float) -> float | None:
        tokens = self.tokens
        if price := self.price:
            saved = 0 if price.cached is None else (price.input - price.cached) * tokens.cached
            return (price.input * tokens.input - saved + price.output * tokens.output) / 1e6
        if listing(self.provider, self.model) is None:
            return None
        return float(_calculate(self.provider, self.model, tokens, at).total_price)


class Usage:
    """What a run or a step used. `cost` is in US dollars, or `None` if a price is unknown."""

    def __init__(self, charges: Iterable[tuple[Charge, float]]) -> None:
        self._charges = list(charges)
        self.requests = len(self._charges)
        self.input_tokens = sum(charge.tokens.input for charge, _ in self._charges)
        self.output_tokens = sum(charge.tokens.output for charge, _ in self._charges)
        self.cached_tokens = sum(charge.tokens.cached for charge, _ in self._charges)
        self.total_tokens = self.input_tokens + self.output_tokens

    @cached_property
    def cost(self) -> float | None:
        costs = [charge.cost(at) for charge, at in self._charges]
        return None if None in costs else sum(filter(None, costs), 0.0)

    def to_dict(self) -> dict[str, Any]:
        counts = "requests", "input_tokens", "output_tokens", "cached_tokens", "total_tokens"
        return {name: getattr(self, name) for name in (*counts, "cost")}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Usage) and self.to_dict() == other.to_dict()

    def __repr__(self) -> str:
        return f"Usage({', '.join(f'{name}={value}' for name, value in self.to_dict().items())})"


@cache
def listing(provider: str, model: str) -> Any:
    """The price library's entry for a model, which also has its context window, or `None`."""
    try:
        return _calculate(provider, model, Tokens(), None).model
    except LookupError:
        return None


def _calculate(provider: str, model: str, tokens: Tokens, at: float | None) -> Any:
    import genai_prices

    usage = genai_prices.Usage(
        input_tokens=max(tokens.input, tokens.cached + tokens.cache_written),
        output_tokens=tokens.output,
        cache_read_tokens=tokens.cached,
        cache_write_tokens=tokens.cache_written,
    )
    when = datetime.fromtimestamp(at, UTC) if at else None
    try:
        return genai_prices.calc_price(
            usage, model, provider_id=provider, genai_request_timestamp=when
        )
    except LookupError:  # one provider's format is spoken by many; the name may tell whose it is
        return genai_prices.calc_price(usage, model, genai_request_timestamp=when)
