"""The skills, to search and pick from."""

from collections.abc import Sequence

from rich.text import Text

from me.app.screens.picker import Picker
from me.society.skills.shelf import Skill
from me.text import one_line, visible


class SkillPicker(Picker[Skill]):
    def __init__(self, skills: list[Skill]) -> None:
        super().__init__("skills", "picks", "Search the names and descriptions")
        self._skills = skills

    def matching(self, words: list[str]) -> list[Skill]:
        found = [it for it in self._skills if all(word in f"{it.name} {it.description}".lower() for word in words)]
        return sorted(found, key=lambda it: " ".join(words) not in it.name)

    def rows(self, listed: Sequence[Skill], words: list[str]) -> list[Text]:
        return [Text(visible(f"{it.name:40}  {it.source}")) for it in listed]

    def about(self, chosen: Skill | None, searching: bool) -> str:
        none = "None matches. A folder with a SKILL.md in ~/.agents/skills adds one."
        return one_line(chosen.description, 200) if chosen else none
