"""Makes an observation of a server's result."""

import json
from typing import Any

from mcp import types

from thinkact.core.codec import to_text
from thinkact.core.messages import Image, Observation

_PICTURES = "image/png", "image/jpeg", "image/gif", "image/webp"  # what providers take


def observation(result: types.CallToolResult) -> Observation:
    parts = [_part(block) for block in result.content]
    images = tuple(part for part in parts if isinstance(part, Image))
    text = "\n".join(part for part in parts if isinstance(part, str))
    data = result.structured_content
    if result.is_error:
        reason = text or ("The tool gave no reason." if data is None else to_text(data))
        return Observation(
            f"Error: {reason.removeprefix('Error: ')}", outcome="error", images=images
        )
    match data:
        case None:
            return Observation(text, images=images)
        case {"content": list()} if any(block.type != "text" for block in result.content):
            return Observation(text, images=images)  # the same blocks again, base64 and all
        case dict() if list(data.values()) == [text]:
            return Observation(text, images=images)
        case {"result": value} if len(data) == 1 and not _spells(text, data):
            data = value  # how the SDK's servers wrap what is not an object
        case _ if text and not _spells(text, data):
            return Observation(f"{text}\n{to_text(data)}", images=images)
    return Observation(to_text(data), structured=not isinstance(data, str), images=images)


def _spells(text: str, data: Any) -> bool:
    try:
        return bool(json.loads(text) == data)
    except (ValueError, RecursionError):
        return False


def _part(block: types.ContentBlock) -> str | Image:
    item = block.resource if isinstance(block, types.EmbeddedResource) else block
    if isinstance(item, types.TextContent | types.TextResourceContents):
        return item.text
    if isinstance(item, types.ResourceLink):
        return f"[{item.name}]({item.uri}) {item.description or ''}".rstrip()
    if item.mime_type in _PICTURES:
        data = item.blob if isinstance(item, types.BlobResourceContents) else item.data
        return Image(f"data:{item.mime_type};base64,{data}")
    return f"[{item.mime_type or 'Binary'} data, which cannot be shown]"
