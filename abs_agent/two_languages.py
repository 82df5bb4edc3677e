"""What a search may ask of a task that can be solved in two programming languages."""

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any

from abs_agent.task import State, Step, Task


class TwoLanguageTask(Task[State]):
    """A model makes different mistakes in each language, so the same answer from both is good evidence."""

    @abstractmethod
    def in_other_language(
        self, paths: Sequence[Sequence[Step]]
    ) -> AbstractAsyncContextManager[Task[Any] | None]:
        """The same problem, not yet entered, in the language that `paths` did not use. Else None."""

    @abstractmethod
    def same_across_languages(self, answer: object, other: object) -> bool | None:
        """Asks less than `same_answer`, as containers differ. None if `other` holds `answer` and more."""
