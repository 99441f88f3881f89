"""Turns tracing on and off."""

import os
from dataclasses import dataclass
from functools import partial
from typing import Any

from opentelemetry import trace

from thinkact.agent import Agent
from thinkact.core.errors import UsageError
from thinkact.core.extras import require
from thinkact.core.results import Result, RunFailed
from thinkact.driver import Driver
from thinkact.runtime.journal import Journal
from thinkact.telemetry.spans import Spans

CONTENT_VARIABLE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"


def enable(provider: trace.TracerProvider | None = None, *, content: bool | None = None) -> None:
    """Traces every run from now on, to `provider` or else to the global one.

    `content` adds messages, arguments and results. Unset, the standard variable decides.
    """
    if content is None:
        asked = os.environ.get(CONTENT_VARIABLE, "").lower()
        content = asked in ("true", "span_only", "span_and_event")
    tracer = trace.get_tracer("thinkact", tracer_provider=provider)
    Agent.new_driver = partial(_TracedDriver, tracer=tracer, content=content)


def disable() -> None:
    Agent.new_driver = Driver


def otlp_provider() -> trace.TracerProvider:
    """Exports to where the OTEL_EXPORTER_OTLP_* variables say, and flushes at exit."""
    setting = os.environ.get
    protocol = setting("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", setting("OTEL_EXPORTER_OTLP_PROTOCOL"))
    if protocol and protocol != "http/protobuf":
        raise UsageError(
            f"Spans cannot be sent as {protocol!r}. Set OTEL_EXPORTER_OTLP_TRACES_PROTOCOL to "
            "http/protobuf, and use the collector's HTTP port (usually 4318)."
        )
    otlp = require("opentelemetry.exporter.otlp.proto.http.trace_exporter", "otel")
    from opentelemetry.sdk.resources import OTELResourceDetector, Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    resource = Resource.create({"service.name": "thinkact"}).merge(OTELResourceDetector().detect())
    provider = TracerProvider(resource=resource)
    provider.add_span_processor(BatchSpanProcessor(otlp.OTLPSpanExporter()))
    return provider


@dataclass(frozen=True, kw_only=True)
class _TracedDriver(Driver):
    tracer: trace.Tracer
    content: bool

    async def drive(self, journal: Journal, *, replaying: bool = False) -> Result[Any]:
        if replaying:  # nothing really happens
            return await super().drive(journal, replaying=True)
        spans = Spans(self.tracer, journal, self.content)
        if spans.root.is_recording():
            journal.readers = [*journal.readers, spans]
        try:
            with trace.use_span(spans.root, record_exception=False, set_status_on_exception=False):
                result = await super().drive(journal)
        except BaseException as error:
            spans.close(type(error.__cause__ if isinstance(error, RunFailed) else error).__name__)
            raise
        spans.close()
        return result
