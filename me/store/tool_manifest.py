"""`tool_manifest.json`"""

from pathlib import Path

from me.store.document import Document, Schema


class ToolManifest(Schema):
    programs: dict[str, str] = {}
    """Installed programs, each with what it is good for."""


def manifest_of(agent: Path) -> Document[ToolManifest]:
    return Document(agent / "tool_manifest.json", ToolManifest)
