"""The errors that bad input raises. Anything else that escapes is a fault in kbr."""

from collections.abc import Iterable
from difflib import get_close_matches

from kbr.messages.diagnostics import Diagnostic


class KbrError(Exception):
    """Bad input, bad usage or a refusal. The message names the cause and, if it can, the remedy."""


class KbrWarning(UserWarning):
    """The work was done, but perhaps not as the user meant."""


class InputError(KbrError):
    """A file or object cannot be read as it stands."""


class OptionError(KbrError, ValueError):
    """An option has a value that makes no sense, alone or with the others."""


class OutputError(KbrError):
    """A result cannot be written."""


class LimitError(KbrError):
    """The request is past a stated limit, or would not fit in memory."""


class KnowledgeError(InputError):
    """Text in the rule language has mistakes."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.diagnostics))


def nearest(name: str, names: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The one of `names` that `name` most likely misspells, or None if none is as similar as `cutoff`.

    Names that begin with it go first, so `married` is short for `married-civ`, not a typo for `unmarried`.
    """
    name = name.casefold()
    spellings = {candidate.casefold(): candidate for candidate in names}
    begun = [spelling for spelling in spellings if spelling.startswith(name)]
    matches = get_close_matches(name, begun or spellings, n=1, cutoff=cutoff)
    return spellings[matches[0]] if matches else None


def did_you_mean(name: str, names: Iterable[str]) -> str:
    """A sentence to append to a message about an unknown name; empty if nothing is near."""
    match = nearest(name, names)
    return f" Did you mean {match}?" if match else ""
