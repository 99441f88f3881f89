"""A matplotlib backend for which `show` puts the open figures in the cell's result."""

from matplotlib.backends.backend_agg import FigureCanvasAgg as FigureCanvas
from pictures import album  # type: ignore[import-not-found]

__all__ = ["FigureCanvas", "show"]


def show(*, block: bool | None = None) -> None:
    album.add_figures()
