"""What a reader skipped, merged or assumed. Notes are records until they are shown, so that parts add up."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from kbr.messages.text import counted

MOST_EXAMPLES = 5


@dataclass(frozen=True)
class Note:
    """One remark on how an input was read, which may count something and give examples of it.

    `Note("Skipped {count} with no {subject}.", 3, subject="id")` prints as `Skipped 3 rows with no id.`
    """

    kind: str  # its wording; with a count, it may hold {count}, {subject} and {examples}
    count: int | None = None
    noun: str = "row"
    subject: str = ""  # the user's own text, such as a column's name
    examples: tuple[str, ...] = ()  # the first few of what is counted
    example_noun: str = ""  # as in `lines 3, 7`

    def __str__(self) -> str:
        if self.count is None:
            return self.kind
        shown = self.examples[:MOST_EXAMPLES]
        examples = ", ".join(shown)
        if self.count > len(shown):
            examples += f" and {self.count - len(shown):,} more"
        if self.example_noun:
            noun = self.example_noun if self.count <= 1 else f"{self.example_noun}s"
            examples = f"{noun} {examples}"
        return self.kind.format(count=counted(self.count, self.noun), subject=self.subject, examples=examples)


def merged(notes: Iterable[Note]) -> tuple[Note, ...]:
    """Add up the notes of each kind and subject, in the order first met. One that counts 0 is dropped."""
    totals: dict[Note, Note] = {}
    for note in notes:
        key = replace(note, count=None, examples=())
        if (earlier := totals.get(key)) and note.count is not None:
            examples = (*earlier.examples, *note.examples)[:MOST_EXAMPLES]
            note = replace(note, count=(earlier.count or 0) + note.count, examples=examples)
        totals[key] = note
    return tuple(note for note in totals.values() if note.count != 0)


def spelled(notes: Iterable[Note]) -> tuple[str, ...]:
    """The notes as sentences, after those of one kind have been added up."""
    return tuple(map(str, merged(notes)))
