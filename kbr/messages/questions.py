"""What kbr asks where an input can be read in several ways."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from kbr.messages.errors import InputError


class Choice(NamedTuple):
    """One way to read an input. Its options settle the question by themselves."""

    meaning: str
    options: Mapping[str, str | bool | Sequence[str]]  # as keywords of the API

    @property
    def arguments(self) -> list[str]:
        """The options as the words of a command."""
        words = []
        for name, given in self.options.items():
            flag = "--" + name.replace("_", "-")
            if isinstance(given, bool):
                words.append(flag)
            else:
                words += [
                    w for value in ([given] if isinstance(given, str) else given) for w in (flag, value)
                ]
        return words

    def __str__(self) -> str:
        return f"{shlex.join(self.arguments)}  # {self.meaning}"


class AmbiguityError(InputError):
    """An input can be read in several ways. The likeliest of the `choices` comes first."""

    def __init__(self, finding: str, choices: Iterable[Choice]) -> None:
        self.finding, self.choices = finding, tuple(choices)
        super().__init__(finding, self.choices)

    def __str__(self) -> str:
        return "\n  ".join([f"{self.finding} Say one of:", *map(str, self.choices)])
