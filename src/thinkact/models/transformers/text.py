"""A reply that grows piece by piece, up to a stop string."""

from collections.abc import Callable, Sequence


class StoppedText:
    def __init__(self, stops: Sequence[str], tell: Callable[[str], object]) -> None:
        self.stopped = False
        self._stops = [stop for stop in stops if stop]
        self._tell = tell
        self._told: list[str] = []
        self._held = ""  # it may turn out to be the start of a stop string

    def add(self, piece: str) -> None:
        text = self._held + piece
        if found := [text.index(stop) for stop in self._stops if stop in text]:
            self.stopped, text = True, text[: min(found)]
        starts = (at for at in range(len(text)) if not self.stopped and self._may_stop(text[at:]))
        certain = next(starts, len(text))
        self._held = text[certain:]
        self._release(text[:certain])

    def finish(self) -> str:
        self._release(self._held)
        return "".join(self._told)

    def _may_stop(self, tail: str) -> bool:
        return any(stop.startswith(tail) for stop in self._stops)

    def _release(self, text: str) -> None:
        if text:
            self._told.append(text)
            self._tell(text)
