"""From a server's answer to what the model is shown."""

import base64
import json
from collections.abc import Iterable

import mcp_types as types

from me.kernel.actions import Image, Result
from me.limbs.reading import as_image
from me.text import counted

LONGEST = 1 << 20
WRAPPING = 100
"""Characters that the keys around a text may add to it."""


def of_call(answer: types.CallToolResult) -> Result:
    """The text mostly repeats the structured content. Where it is far shorter, it is only a caption."""
    parts = [it.resource if isinstance(it, types.EmbeddedResource) else it for it in answer.content]
    if answer.structured_content is not None:
        data = json.dumps(answer.structured_content, ensure_ascii=False)
        shown = sum(len(it.model_dump_json(exclude_none=True)) for it in parts)
        has_text = any(isinstance(it, types.TextContent) for it in parts)
        if len(data) > 2 * shown + WRAPPING or not has_text:
            parts.append(types.TextContent(type="text", text=data))
    return of_parts(parts, failed=answer.is_error)


def of_parts(parts: Iterable[object], *, failed: bool) -> Result:
    lines, shown = [], None
    for part in parts:
        match part:
            case types.TextContent(text=text) | types.TextResourceContents(text=text):
                lines.append(text)
            case types.ResourceLink(uri=uri, name=name):
                lines.append(f"[{name}: read_mcp_resource reads {uri}]")
            case types.ImageContent(data=data) | types.AudioContent(data=data) | types.BlobResourceContents(blob=data):
                if not shown and (shown := _image(data)):
                    lines.append("[the image below]")
                else:
                    lines.append(
                        f"[{part.mime_type or 'binary data'}, {len(data) * 3 // 4:,} bytes, which cannot be shown]"
                    )
    text = "\n".join(lines)
    if len(text) > LONGEST:
        text = f"{text[:LONGEST].rpartition(' ')[0]}\n[… it goes on past 1 MB]"
    return Result(
        text, failed, "failed" if failed else "image" if shown else counted(len(text.splitlines()), "line"), image=shown
    )


def _image(encoded: str) -> Image | None:
    try:
        return as_image(base64.b64decode(encoded))
    except ValueError:
        return None
