"""OpenTelemetry spans for every run, by the conventions for generative AI."""

from thinkact.core.extras import require

require("opentelemetry.trace", "otel")

from thinkact.telemetry.switch import disable, enable, otlp_provider  # noqa: E402

__all__ = ["disable", "enable", "otlp_provider"]
