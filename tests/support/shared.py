"""Other people's recordings and data sets, read from beside the checkout and never copied in."""

from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"


def shared(relative):
    if not (SHARED / relative).exists():
        pytest.skip(f"needs ../shared/{relative}, which is not part of this repository")
    return SHARED / relative
