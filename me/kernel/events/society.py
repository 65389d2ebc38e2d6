"""What an agent tells of its children."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ChildrenChanged:
    names: tuple[str, ...]


SocietyEvent = ChildrenChanged
