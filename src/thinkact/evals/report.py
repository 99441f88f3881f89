"""What an evaluation gives back."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

from rich.cells import cell_len

from thinkact.core.codec import Json
from thinkact.core.narration import printable
from thinkact.evals.outcomes import Outcome, Summary
from thinkact.evals.page import page
from thinkact.evals.table import table


@dataclass(frozen=True)
class Report:
    variants: Sequence[Summary]
    outcomes: Sequence[Outcome] = field(repr=False)
    """Variant by variant, in the order of the cases."""

    def __str__(self) -> str:
        rows = [list(map(printable, row)) for row in table(self.variants)]
        widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
        lines = []
        for row in rows:
            pads = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
            lines.append("  ".join([row[0] + pads[0], *map(str.__add__, pads[1:], row[1:])]))
        return "\n".join(lines)

    def to_dict(self) -> Json:
        return {
            "variants": list(map(asdict, self.variants)),
            "outcomes": [each.to_dict() for each in self.outcomes],
        }

    def to_html(self) -> str:
        """One page with the table, a plot, and the trace of each miss."""
        return page(self.variants, self.outcomes)
