"""A run's events as a tree of spans."""

from collections.abc import Iterator
from typing import Any

from opentelemetry import trace

from thinkact.core import events
from thinkact.core.codec import Json
from thinkact.core.messages import Assistant
from thinkact.runtime.journal import Journal
from thinkact.telemetry.conventions import (
    attribute_text,
    finish_reason,
    message_json,
    operation,
    usage,
)


class Spans:
    """Reads one run, from its start or from a resume, until it stops."""

    def __init__(self, tracer: trace.Tracer, journal: Journal, content: bool) -> None:
        self._tracer, self._journal, self._content = tracer, journal, content
        # By path. A sub-agent's span comes after that of the tool call or branch at its path.
        self._spans: dict[str, list[trace.Span]] = {}
        self._open: dict[trace.Span, float] = {}  # with the time of the last event in each
        self._calls: set[trace.Span] = set()  # open, and with an event to come that ends them
        self._children: dict[trace.Span, list[trace.Span]] = {}
        start = journal.start
        at = next(
            row.at
            for row in reversed(journal.rows)
            if isinstance(row, events.RunStarted | events.RunResumed)
        )
        self.root = self._start_agent("", at, start.agent)
        self._set_content(self.root, "input.messages", [start.task])

    def __call__(self, event: events.Event) -> None:
        if isinstance(event, events.TextDelta | events.ThoughtDelta | events.Decided):
            return
        for path in _lineage(event.path):
            if path not in self._spans:  # it began before a resume
                for row in self._journal.past(path):
                    if isinstance(row, events.ToolCalled | events.BranchStarted):
                        self._read(row, event.at)
        self._read(event, event.at)
        for path in _lineage(event.path):
            self._open |= {s: event.at for s in self._spans.get(path, ()) if s in self._open}

    def close(self, error: str = "") -> None:
        self._end(self.root, self._open[self.root], error)

    def _read(self, event: events.Event, at: float) -> None:
        path = event.path
        span = next((s for s in self._spans.get(path, ()) if s in self._calls), None)
        match event:
            case events.BranchStarted(label=label, agent=True):
                self._start_agent(path, at, label)
            case events.BranchStarted(label=label):  # a label may quote the model
                named = {"thinkact.branch.label": label} if self._content else {}
                self._start(path, at, "branch", named)
            case events.ModelCalled():
                self._start_chat(event)
            case events.ModelRetried(charge=charge) if span:
                span.set_attributes(usage(charge) if charge else {})
                self._end(span, at, "ModelError")
            case events.ModelReplied(message=message, charge=charge) if span:
                span.set_attributes(usage(charge))
                span.set_attribute("gen_ai.response.finish_reasons", [finish_reason(message)])
                self._set_content(span, "output.messages", [message])
                self._end(span, at)
            case events.ToolCalled(call=call):
                known = {"tool.name": call.name, "tool.call.id": call.id, "tool.type": "function"}
                span = self._start(path, at, *operation("execute_tool", call.name, known))
                self._calls.add(span)
                self._set_content(span, "tool.call.arguments", call.args)
            case events.ToolStarted(args=dict() as args) if span:
                self._set_content(span, "tool.call.arguments", args)
            case events.ToolFinished(message=message) if span:
                self._set_content(span, "tool.call.result", message.content)
                for each in reversed(self._spans[path]):
                    self._end(each, at, "" if message.ok else f"tool_{message.outcome}")
            case events.ApprovalNeeded(reason=reason) if span:
                span.set_attribute("thinkact.waiting_for", reason)
            case events.LimitReached(limit=limit) if span:
                self._end(span, at, f"limit_{limit}")
            case events.RunEnded(status=status, answer=answer):
                self.root.set_attribute("thinkact.status", status)
                if status == "limit":
                    self.root.set_attribute("thinkact.limit", event.reason)
                if answer is not None:
                    self._set_content(
                        self.root, "output.messages", [Assistant(attribute_text(answer))]
                    )

    def _start_agent(self, path: str, at: float, name: str) -> trace.Span:
        return self._start(path, at, *operation("invoke_agent", name, {"agent.name": name}))

    def _start_chat(self, called: events.ModelCalled) -> None:
        provider, _, model = called.model.partition(":")
        known = {"provider.name": provider, "request.model": model}
        name, attributes = operation("chat", model, known)
        self._spans.pop(called.path, None)  # an earlier try is no parent
        span = self._start(called.path, called.at, name, attributes, trace.SpanKind.CLIENT)
        self._calls.add(span)
        if self._content and span.is_recording():
            messages, settings = self._journal.packer.request_at(len(self._journal.rows) - 1)
            self._set_content(span, "input.messages", messages)
            self._set_content(span, "tool.definitions", settings.get("tools") or None)

    def _start(
        self,
        path: str,
        at: float,
        name: str,
        attributes: Json,
        kind: trace.SpanKind = trace.SpanKind.INTERNAL,
    ) -> trace.Span:
        run = self._journal.start
        parents = [span for above in _lineage(path) for span in self._spans.get(above, ())]
        context = trace.set_span_in_context(parents[-1]) if parents else None
        attributes = attributes | {"thinkact.run.id": run.id, "thinkact.path": path}
        attributes["gen_ai.conversation.id"] = run.session or run.id
        span = self._tracer.start_span(name, context, kind, attributes, start_time=int(at * 1e9))
        self._spans.setdefault(path, []).append(span)
        self._open[span] = at
        if parents:
            self._children.setdefault(parents[-1], []).append(span)
        return span

    def _end(self, span: trace.Span, at: float, error: str = "") -> None:
        if self._open.pop(span, None) is None:
            return
        self._calls.discard(span)
        for child in self._children.pop(span, ()):
            if self._is_busy(child):
                self._end(child, at, error)
            elif child in self._open:  # no event says that a branch is over
                self._end(child, self._open[child])
        if error:  # only its kind, since its message may quote content
            span.set_attribute("error.type", error)
            span.set_status(trace.StatusCode.ERROR)
        span.end(int(at * 1e9))

    def _is_busy(self, span: trace.Span) -> bool:
        return span in self._calls or any(map(self._is_busy, self._children.get(span, ())))

    def _set_content(self, span: trace.Span, name: str, value: Any) -> None:
        if self._content and value is not None:
            if name.endswith(".messages"):
                value = [message_json(each, is_output=name.startswith("output")) for each in value]
            span.set_attribute(f"gen_ai.{name}", attribute_text(value))


def _lineage(path: str) -> Iterator[str]:
    """The root's path, each one below it, and last `path` itself."""
    parts = path.split(".") if path else []
    return (".".join(parts[:depth]) for depth in range(len(parts) + 1))
