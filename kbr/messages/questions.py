"""What kbr asks where an input can be read in several ways."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from kbr.messages.errors import InputError

Keywords = Mapping[str, str | bool | Sequence[str]]  # options, as the API takes them

# A keyword of the API may take at once what its flag takes one at a time.
SINGULAR_FLAGS = {"columns": "column"}


class Choice(NamedTuple):
    """One way to read an input. Its options settle the question by themselves."""

    meaning: str
    options: Keywords

    @property
    def arguments(self) -> list[str]:
        """The options as the words of a command."""
        return _arguments(self.options)

    def __str__(self) -> str:
        return f"{format_options(self.options)}  # {self.meaning}"


class AmbiguityError(InputError):
    """An input can be read in several ways. The likeliest of the `choices` comes first."""

    def __init__(self, finding: str, choices: Iterable[Choice]) -> None:
        self.finding, self.choices = finding, tuple(choices)
        super().__init__(finding, self.choices)

    def __str__(self) -> str:
        request = "Say one of:" if self.choices[1:] else "To go on, say:"
        return "\n  ".join([f"{self.finding} {request}", *map(str, self.choices)])


def format_options(options: Keywords) -> str:
    """As they are typed in a shell."""
    return shlex.join(_arguments(options))


def _arguments(options: Keywords) -> list[str]:
    words = []
    for name, given in options.items():
        flag = "--" + SINGULAR_FLAGS.get(name, name).replace("_", "-")
        if isinstance(given, bool):
            words.append(flag)
        else:
            words += [
                word for value in ([given] if isinstance(given, str) else given) for word in (flag, value)
            ]
    return words
