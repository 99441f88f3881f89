"""What a run gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, Literal, TypeVar

import msgspec

from thinkact.core.codec import Json, to_text
from thinkact.core.errors import ThinkactError
from thinkact.core.events import (
    Event,
    ModelCalled,
    ModelReplied,
    ModelRetried,
    Row,
    Status,
    ToolCalled,
    ToolFinished,
)
from thinkact.core.messages import Call, Message, Observation
from thinkact.core.usage import Usage

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Pending:
    """A call that waits for a person: for approval, or because a crash hid its outcome."""

    id: str
    tool: str
    args: Json
    reason: Literal["approval", "interrupted"] = "approval"


@dataclass(frozen=True)
class Completed:
    """The decision that a pending call did happen, with this result."""

    result: Any


Decisions = Mapping[str, bool | str | Json | Completed]


@dataclass
class Step:
    """One model call, and the tool calls that followed from it."""

    path: str
    thought: str
    text: str
    problem: str
    usage: Usage
    seconds: float
    calls: list[Call] = field(default_factory=list)
    observations: list[Observation] = field(default_factory=list)


@dataclass(frozen=True)
class Result(Generic[Answer]):
    id: str
    status: Status | Literal["running"]
    answer: Answer
    """With status `limit`, a best effort. `None` where the run has not even that."""
    reason: str = ""
    """Which limit was reached, or why the run failed."""
    pending: Sequence[Pending] = ()
    messages: Sequence[Message] = field(default=(), repr=False)
    events: Sequence[Row] = field(default=(), repr=False, compare=False)

    @cached_property
    def usage(self) -> Usage:
        calls = (row for row in self.events if isinstance(row, ModelReplied | ModelRetried))
        return Usage((row.charge, row.at) for row in calls if row.charge)

    @cached_property
    def steps(self) -> list[Step]:
        steps = {row.path: _step(row) for row in self.events if isinstance(row, ModelReplied)}
        latest: dict[str, Step] = {}  # by branch
        owners: dict[str, Step] = {}  # by the path of a call
        for row in self.events:
            branch = row.path.rpartition(".")[0]
            if isinstance(row, ModelCalled) and row.path in steps:
                latest[branch] = steps[row.path]
            elif isinstance(row, ToolCalled):
                while branch and branch not in latest:
                    branch = branch.rpartition(".")[0]
                if step := latest.get(branch) or next(reversed(latest.values()), None):
                    owners[row.path] = step
                    step.calls.append(row.call)
            elif isinstance(row, ToolFinished) and row.path in owners:
                owners[row.path].observations.append(row.message)
        for step in steps.values():  # parallel calls finish in any order
            order = {call.id: position for position, call in enumerate(step.calls)}
            step.observations.sort(key=lambda observation: order.get(observation.call_id, 0))
        return list(steps.values())

    def to_dict(self) -> Json:
        """Plain JSON values. The `messages` in it are still good as `history`."""
        names = "id", "status", "answer", "reason", "pending", "usage", "steps", "messages"
        plain: Json = msgspec.to_builtins({n: getattr(self, n) for n in names}, enc_hook=_plain)
        return plain

    def _repr_html_(self) -> str:
        """In a notebook a result displays as its trace."""
        from thinkact.core.notebook import trace_html

        reason = f" ({self.reason})" if self.reason else ""
        status = f"{self.status}{reason}. {self.usage.total_tokens} tokens. Run {self.id}."
        if self.answer is None or isinstance(self.answer, str):
            return trace_html(self.events, status, self.answer)
        plain = msgspec.to_builtins(self.answer, enc_hook=_plain)
        return trace_html(self.events, status, to_text(plain))


class Finished(Event):
    """The last event of a stream."""

    result: Result[Any]


class RunFailed(ThinkactError):
    """The run ended with no answer. `result` has the work so far."""

    def __init__(self, result: Result[Any]) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        return self.result.reason


def _step(row: ModelReplied) -> Step:
    reply, usage = row.message, Usage([(row.charge, row.at)])
    text = reply.written or reply.content
    return Step(row.path, reply.thought, text, reply.problem, usage, row.seconds)


def _plain(value: object) -> object:
    from pydantic_core import to_jsonable_python

    return value.to_dict() if isinstance(value, Usage) else to_jsonable_python(value, fallback=str)
