"""Investigations. A child has none, or each part of one could start another."""

from collections.abc import Iterable

from me.anatomy.core import Core
from me.kernel.faculty import Faculty
from me.kernel.kits import Kit
from me.kernel.tools import Tool
from me.society.children.faculty import Children


def build(core: Core) -> list[Faculty]:
    def load() -> Iterable[Tool]:
        from me.toolkits.investigate.investigator import Investigator

        return Investigator(core.faculty(Children), core.roster, core.home).tools()

    return [] if core.options.in_child else [Kit("investigate", "a broad question, with checked evidence", load)]
