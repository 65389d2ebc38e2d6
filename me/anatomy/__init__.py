"""Builds an agent's parts, and holds the one ordered list of its faculties."""

from me.anatomy import comprehension, extensions, guidance, history, orders, society, supervision, toolkits, unconscious
from me.anatomy.core import Core
from me.kernel.faculty import Faculty


def faculties(core: Core) -> list[Faculty]:
    return [
        *core.body,
        *society.heritage(core),
        *extensions.build(core),
        *society.build(core),
        *orders.build(core),
        *toolkits.build(core),
        *core.boundary,
        *core.memories,
        *comprehension.build(core),
        *guidance.build(core),
        *supervision.build(core),
        *unconscious.build(core),
        *core.senses,
        *history.build(core),
    ]
