"""What the model is shown of a conversation. It is a view: the conversation itself stays whole."""

from collections.abc import Sequence

from msgspec import structs

from thinkact.core.errors import Overflow
from thinkact.core.messages import Assistant, Message, Observation, User
from thinkact.models.base import Model
from thinkact.runtime import sizes
from thinkact.runtime.run import Run
from thinkact.runtime.summary import summarise

PAGER = "read_result"
USABLE = 0.85  # of a context window; the rest is for the reply and for errors in our estimate
AFTER_SHRINKING = 0.6  # of the room: shrink rarely, since each time spoils the provider's cache
STUB_BYTES = 200
MOST_SHRINKS = 6
LEAST_ROOM = 600  # tokens; with less, every step would need a summary
SURELY_FITS = 24_000  # tokens; a smaller window is stated, or learned from the first overflow


class Window:
    """Caps each result. When short of room it shrinks old results first, and then summarises."""

    def __init__(self, run: Run, task: User, history: Sequence[Message]) -> None:
        self.messages: list[Message] = list(history)
        """The history and then the turns, without the task."""
        self.withheld = False
        """Whether the model needs the pager to see all of some result."""
        self._run, self._key, self._task = run, f"summary{run.effects}", task
        self.first_turn = len(history)
        self._view: list[Message] = []
        self._tokens = 0
        self._summary, self._summarised = "", 0
        self._model: Model | None = None
        self._fixed = self._shrinks = 0
        self._ceiling: float | None = None

    async def fit(self, model: Model, fixed: int) -> tuple[list[Message], list[Message]]:
        """The history and the turns to show, beside `fixed` tokens that cannot be left out."""
        if model is not self._model:
            self._start_over(model)
        self._fixed = fixed + sizes.message_tokens(self._task)
        if len(self._view) < len(self.messages):
            self._shrinks = 0
        for place in range(len(self._view), len(self.messages)):
            self._view.append(self._shown(place, model))
            self._tokens += sizes.message_tokens(self._view[-1])
        if self._ceiling or model.stated_window or self._tokens + self._fixed > SURELY_FITS:
            room = min(model.window * USABLE - self._fixed, self._ceiling or model.window)
            room = max(room, 1 if self._shrinks else LEAST_ROOM)
            if self._tokens > room:
                await self._make_room(model, room)
        summary = [User(f"Notes on the work so far:\n{self._summary}")] if self._summary else []
        start, first_turn = self._summarised, self.first_turn
        if start <= first_turn:
            return [*summary, *self._view[start:first_turn]], self._view[first_turn:]
        return [], [*summary, *self._view[start:]]

    def shrink(self, overflow: Overflow) -> bool:
        """The server knows better than our estimate. Says whether another try is worth it."""
        if self._model and overflow.window:
            self._model.learned.window = overflow.window
        if self._shrinks >= MOST_SHRINKS or len(self._view) == self._summarised:
            return False
        self._shrinks += 1
        self._ceiling = max(self._tokens * 0.8, 1)
        return True

    @property
    def tokens(self) -> int:
        return self._tokens + self._fixed

    def _start_over(self, model: Model) -> None:
        notes = self._run.notes(self._key)
        self._summary, self._summarised = notes[-1] if notes else ("", 0)
        self._model, self._ceiling = model, None
        self._view, self._tokens = self.messages[: self._summarised], 0

    async def _make_room(self, model: Model, room: float) -> None:
        """From the least loss to the most, and no further than is needed."""
        goal, end = room * AFTER_SHRINKING, len(self._view)
        replies = (n for n in reversed(range(end)) if isinstance(self._view[n], Assistant))
        latest = max(next(replies, 0), self.first_turn, self._summarised)  # the last round
        for place in range(self._summarised, latest):
            if self._tokens > goal:
                self._cut(place, model, STUB_BYTES)
        size = sizes.result_bytes(model)
        while self._tokens > room and size > STUB_BYTES and self._tokens_from(latest) > goal:
            size = max(size // 2, STUB_BYTES)
            for place in range(latest, end):
                self._cut(place, model, size)
        if self._tokens > room:
            await self._summarise(model, self._cut_point(latest, goal / 2))
        if self._tokens > max(room, LEAST_ROOM) or self._shrinks > MOST_SHRINKS / 2:
            await self._summarise(model, end)

    def _tokens_from(self, place: int) -> int:
        return sum(map(sizes.message_tokens, self._view[place:]))

    def _cut_point(self, latest: int, keep: float) -> int:
        """The earliest start of a round from which on the view is within `keep` tokens."""
        point, tokens = latest, 0
        for place in reversed(range(self._summarised + 1, len(self._view))):
            tokens += sizes.message_tokens(self._view[place])
            if tokens > keep:
                break
            if isinstance(self._view[place], Assistant if place >= self.first_turn else User):
                point = min(point, place)
        return point

    async def _summarise(self, model: Model, end: int) -> None:
        run = self._run
        portion = int(min(model.window, max(self._ceiling or model.window, LEAST_ROOM)) * 0.4)
        while (start := self._summarised) < end:
            stop, tokens = start, 0
            while stop < end and (tokens < portion or isinstance(self._view[stop], Observation)):
                tokens += sizes.message_tokens(self._view[stop])
                stop += 1
            branch = run.branch("summary", key=f"{self._key}-{stop}")
            summary = await summarise(
                branch, self._task, self._summary, self._view[start:stop], portion
            )
            self._summary, self._summarised = summary, stop
            self._tokens = self._tokens_from(stop)
            run.note(self._key, [summary, stop])

    def _cut(self, place: int, model: Model, size: int) -> None:
        before = self._view[place]
        if isinstance(before, Observation) and (len(before.content) > size * 2 or before.images):
            self._view[place] = after = self._shown(place, model, size)
            self._tokens += sizes.message_tokens(after) - sizes.message_tokens(before)

    def _shown(self, place: int, model: Model, size: int | None = None) -> Message:
        message = self.messages[place]
        if not isinstance(message, Observation):
            return message
        text, images = message.content, () if size == STUB_BYTES else message.images
        if size or sizes.byte_length(text) > sizes.ALWAYS_FITS:
            text = page(text, place, 0, size or sizes.result_bytes(model))
            self.withheld |= text is not message.content
        if message.remark:
            text = f"{text}\n\n{message.remark}"
        if text is message.content and images is message.images:
            return message
        return structs.replace(message, content=text, images=images, remark="", structured=False)


def page(text: str, id: int, start: int, size: int) -> str:
    """At most `size` bytes of a result, and how to read on."""
    part = sizes.head(text[start : start + size], size)
    if start + len(part) >= len(text):
        return text[start:]
    end = start + len(part := sizes.head(part, max(size - STUB_BYTES, size // 2)))
    return (
        f"{part}\n[Cut at character {end} of {len(text)}. "
        f"To read on, call {PAGER}(id={id}, start={end}).]"
    )
