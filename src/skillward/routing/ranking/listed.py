"""What the ranker needs of a skill in order to index it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from skillward.skills.skill import Skill


class Listed(Protocol):
    """A skill that can be ranked. The catalog's entries are of this kind."""

    @property
    def name(self) -> str: ...

    @property
    def stamp(self) -> object:
        """Differs whenever the skill may have changed."""

    def load(self) -> Skill: ...


class Outline:
    """A skill without its body, which takes a fifth of the time to index."""

    stamp = "outline"

    def __init__(self, skill: Listed) -> None:
        self.name, self._skill = skill.name, skill

    def load(self) -> Skill:
        whole = self._skill.load()
        return whole.of(whole.folder, whole.text.removesuffix(whole.body))
