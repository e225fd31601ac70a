"""What the editor has to tell or ask."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from workbench.changes import Diff
from workbench.render.marks import Tone


@dataclass(frozen=True)
class Notice:
    tone: Tone
    text: str
    error: BaseException | None = None


@dataclass(frozen=True)
class Question:
    text: str
    answers: Sequence[tuple[str, Callable[[], None]]]
    """Besides these, it can always be dismissed."""
    changes: Sequence[tuple[str, Diff]] = ()
