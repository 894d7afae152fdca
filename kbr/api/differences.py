"""How two bodies of knowledge differ, in logic and on data."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from textwrap import indent
from typing import Any

from kbr.api.arguments import KnowledgeLike, as_knowledge, run_for
from kbr.api.keywords import takes_options
from kbr.api.rules import Rules
from kbr.core.items import format_items
from kbr.engines.differences import Change, changes_between
from kbr.knowledge.statements import Knowledge
from kbr.messages.errors import OptionError
from kbr.messages.text import printable
from kbr.options.run import PRUNING, RunOptions
from kbr.render.summary import change_lines
from kbr.run import Run

_MOST_PARTS_SHOWN = 3
_MOST_RULES_SHOWN = 30


@takes_options(*PRUNING)
def diff(old: KnowledgeLike, new: KnowledgeLike, *, data: object = None, **options: Any) -> "Difference":
    """What each knowledge implies that the other does not. It prints as `kbr diff` does.

    With `data` to mine, or saved rules, it also says which rules go and which come back under `options`.
    """
    parsed = RunOptions.parse(options, *PRUNING)
    return difference(as_knowledge(old), as_knowledge(new), data, parsed)


def difference(old: Knowledge, new: Knowledge, data: object, options: RunOptions) -> "Difference":
    run = None if data is None else run_for(data, None, options)
    runs = (run.knowing(old), run.knowing(new)) if run else None
    return Difference(*changes_between(old, new), runs)


@dataclass(frozen=True, repr=False)
class Difference:
    removed: list[Change]  # the statements that only the old knowledge has
    added: list[Change]  # and only the new
    runs: tuple[Run, Run] | None

    @property
    def equivalent(self) -> bool:
        return all(change.is_implied for change in self.removed + self.added)

    @property
    def newly_pruned(self) -> Rules:
        before, after = self._runs()
        return Rules(before.pruning.kept_unlike(after.pruning))

    @property
    def newly_kept(self) -> Rules:
        before, after = self._runs()
        return Rules(after.pruning.kept_unlike(before.pruning))

    @property
    def summary(self) -> str:
        loses, gains = (not all(each.is_implied for each in side) for side in (self.removed, self.added))
        if loses and gains:
            return "Not equivalent: each says something that the other does not."
        if loses or gains:
            return f"Not equivalent: the new knowledge says {'more' if gains else 'less'} than the old."
        return "Equivalent: each implies all that the other says."

    def __repr__(self) -> str:
        return f"<Difference: {self.summary}>"

    def __str__(self) -> str:
        sides = ("old", "new", self.removed), ("new", "old", self.added)
        paragraphs = [self.summary]
        for ours, theirs, changes in sides:
            lines = [line for change in changes if not change.is_implied for line in _gaps(change, theirs)]
            paragraphs += [_section(f"Only the {ours} knowledge says:", lines)] * bool(lines)
        for ours, theirs, changes in sides:
            lines = [line for change in changes if change.is_implied for line in _proofs(change)]
            title = f"Written only in the {ours} knowledge, but implied by the {theirs}:"
            paragraphs += [_section(title, lines)] * bool(lines)
        if self.runs:
            before, after = self.runs
            paragraphs.append("\n".join(change_lines(before.pruning, after.pruning, _MOST_RULES_SHOWN)))
        return printable("\n\n".join(paragraphs))

    def _runs(self) -> tuple[Run, Run]:
        if self.runs is None:
            raise OptionError("Pass data=... to see which rules go and which come back.")
        return self.runs


def _gaps(change: Change, other: str) -> Iterator[str]:
    yield f"{change.statement.label}  {change.statement}"
    gaps = change.gaps()
    for claim, reached in islice(gaps, _MOST_PARTS_SHOWN):
        given = format_items(claim.antecedent) or "no items"
        derived = f"only {format_items(reached)}" if reached else "nothing"
        part = "" if str(claim) == str(change.statement) else f"{claim}: "
        yield f"  {part}from {given} the {other} knowledge derives {derived}"
    yield from ["  ... and more of its parts."] * any(gaps)


def _proofs(change: Change) -> Iterator[str]:
    yield f"{change.statement.label}  {change.statement}"
    proofs = change.proofs()
    yield from (indent(str(proof), "  ") for proof in islice(proofs, _MOST_PARTS_SHOWN))
    yield from ["  ... and likewise for its other parts."] * any(proofs)


def _section(title: str, lines: list[str]) -> str:
    return title + "\n" + indent("\n".join(lines), "  ")
