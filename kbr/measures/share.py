"""A confidence with the counts behind it."""

from typing import NamedTuple

from kbr.messages.text import percent


class Share(NamedTuple):
    """The `hits` among some `rows`. It prints as `44.7% (6,692 of 14,976)`."""

    hits: int
    rows: int

    @property
    def confidence(self) -> float:
        return self.hits / self.rows

    def __str__(self) -> str:
        return f"{percent(self.confidence)} ({self.hits:,} of {self.rows:,})"
