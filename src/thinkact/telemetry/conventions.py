"""Names and values as OpenTelemetry's conventions for generative AI have them."""

from thinkact.core.codec import Json, as_text, well_formed
from thinkact.core.messages import Assistant, Message, Observation
from thinkact.core.usage import Charge


def operation(kind: str, subject: str, known: Json) -> tuple[str, Json]:
    known = known | {"operation.name": kind}
    return f"{kind} {subject}", {f"gen_ai.{name}": value for name, value in known.items()}


def usage(charge: Charge) -> dict[str, int]:
    return {
        "gen_ai.usage.input_tokens": charge.tokens.input,
        "gen_ai.usage.output_tokens": charge.tokens.output,
        "gen_ai.usage.cache_read.input_tokens": charge.tokens.cached,
        "gen_ai.usage.cache_write.input_tokens": charge.tokens.cache_written,
    }


def message_json(message: Message, *, is_output: bool) -> Json:
    parts: list[Json] = [{"type": "text", "content": message.content}] if message.content else []
    if isinstance(message, Observation):
        parts = [{"type": "tool_call_response", "id": message.call_id, "response": message.content}]
    elif isinstance(message, Assistant):
        if message.reasoning:
            parts.insert(0, {"type": "reasoning", "content": message.reasoning})
        parts += [
            {"type": "tool_call", "id": call.id, "name": call.name, "arguments": call.args}
            for call in message.calls
        ]
        if is_output:
            return {"role": "assistant", "parts": parts, "finish_reason": finish_reason(message)}
    return {"role": message.role, "parts": parts}


def finish_reason(message: Assistant) -> str:
    return "error" if message.problem else "tool_call" if message.calls else "stop"


def attribute_text(value: object) -> str:
    return well_formed(as_text(value))
