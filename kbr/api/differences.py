"""How two bodies of knowledge differ, in logic and on data."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from textwrap import indent
from typing import Any, TypeVar

from kbr.api.arguments import KnowledgeLike, as_knowledge, run_for
from kbr.api.keywords import takes_options
from kbr.api.rules import Rules
from kbr.core.items import format_items
from kbr.engines.differences import StatementChange, changes_between
from kbr.knowledge.statements import Knowledge
from kbr.messages.errors import OptionError
from kbr.messages.text import counted, listed, printable
from kbr.options.run import PRUNING, RunOptions
from kbr.render.summary import change_lines
from kbr.run import Run

# How much the text shows, unless all of it is asked for.
_MOST_STATEMENTS_SHOWN = 10
_MOST_PARTS_SHOWN = 3
_MOST_ITEMS_SHOWN = 8
_MOST_PROOF_LINES_SHOWN = 12
_MOST_RULES_SHOWN = 30

T = TypeVar("T")


@takes_options(*PRUNING)
def diff(old: KnowledgeLike, new: KnowledgeLike, *, data: object = None, **options: Any) -> "Difference":
    """Find what each of two versions of some knowledge implies that the other does not, as `kbr diff` does.

    Args:
        old: The knowledge before an edit: a `Knowledge`, the path of a knowledge file, or several paths.
        new: The knowledge after it, in any of those forms.
        data: Data to mine, or saved rules. The result then also says which rules go and which come back.

    Returns:
        The statements that were `removed` and `added`, and whether the two are `equivalent`. With `data`,
        it also has the rules that are `newly_pruned` and `newly_kept`.

    Example:
        >>> old = kbr.parse_knowledge("[a] -> [b], [c]")
        >>> kbr.diff(old, kbr.parse_knowledge("[a] -> [b]")).summary
        'Not equivalent: the new knowledge says less than the old.'
    """
    parsed = RunOptions.parse(options, *PRUNING)
    encoding = parsed.reading.encoding
    return difference(as_knowledge(old, encoding), as_knowledge(new, encoding), data, parsed)


def difference(old: Knowledge, new: Knowledge, data: object, options: RunOptions) -> "Difference":
    run = None if data is None else run_for(data, None, options)
    runs = (run.knowing(old), run.knowing(new)) if run else None
    return Difference(*changes_between(old, new), runs)


@dataclass(frozen=True, repr=False)
class Difference:
    removed: list[StatementChange]  # the statements that only the old knowledge has
    added: list[StatementChange]  # and only the new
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
        return self.format()

    def format(self, full: bool = False) -> str:
        """The text of `kbr diff`. Long lists and proofs are summarised, unless `full` is set."""
        writer = _ChangeWriter(full)
        sides = ("old", "new", self.removed), ("new", "old", self.added)
        paragraphs = [self.summary]
        for ours, theirs, changes in sides:
            if not_implied := [change for change in changes if not change.is_implied]:
                paragraphs.append(writer.section(f"Only the {ours} knowledge says:", not_implied, theirs))
        for ours, theirs, changes in sides:
            if implied := [change for change in changes if change.is_implied]:
                title = f"Written only in the {ours} knowledge, but implied by the {theirs}:"
                paragraphs.append(writer.section(title, implied, theirs))
        if writer.has_shortened:
            paragraphs.append("This is a summary. --full prints every statement and proof.")
        if self.runs:
            before, after = self.runs
            paragraphs.append("\n".join(change_lines(before.pruning, after.pruning, _MOST_RULES_SHOWN)))
        return printable("\n\n".join(paragraphs))

    def _runs(self) -> tuple[Run, Run]:
        if self.runs is None:
            raise OptionError("Pass data=... to see which rules go and which come back.")
        return self.runs


class _ChangeWriter:
    """Writes statements with their gaps or proofs, and remembers whether it has left anything out."""

    def __init__(self, full: bool) -> None:
        self._full = full
        self.has_shortened = False

    def section(self, title: str, changes: list[StatementChange], other: str) -> str:
        """`other` names the knowledge that the statements were judged by: "old" or "new"."""
        shown, has_more = self._first(changes, _MOST_STATEMENTS_SHOWN)
        lines = []
        for change in shown:
            lines.append(f"{change.statement.label}  {change.statement}")
            details = self._proofs(change) if change.is_implied else self._gaps(change, other)
            lines += (indent(detail, "  ") for detail in details)
        if has_more:
            lines.append(f"... and {counted(len(changes) - len(shown), 'more statement')}.")
        return title + "\n" + indent("\n".join(lines), "  ")

    def _gaps(self, change: StatementChange, other: str) -> Iterator[str]:
        gaps, has_more = self._first(change.gaps(), _MOST_PARTS_SHOWN)
        for claim, reached, uncovered in gaps:
            part = "" if str(claim) == str(change.statement) else f"{claim}: "
            if uncovered:
                yield f"{part}the {other} knowledge does not derive it for {uncovered}"
                continue
            given = format_items(claim.antecedent) or "no items"
            items, _ = self._first(reached, _MOST_ITEMS_SHOWN)
            derived = f"only {listed(list(map(str, reached)), len(items))}" if reached else "nothing"
            yield f"{part}from {given} the {other} knowledge derives {derived}"
        if has_more:
            yield "... and more of its parts."

    def _proofs(self, change: StatementChange) -> Iterator[str]:
        proofs, has_more = self._first(change.proofs(), _MOST_PARTS_SHOWN)
        for proof in proofs:
            _, is_long = self._first(proof.lines, _MOST_PROOF_LINES_SHOWN)
            if is_long:
                labels = listed(proof.grounds)
                yield f"{proof.conclusion} follows in {counted(len(proof.lines), 'step')}, by {labels}"
            else:
                yield str(proof)
        if has_more:
            yield "... and likewise for its other parts."

    def _first(self, values: Iterable[T], most: int) -> tuple[list[T], bool]:
        """The values to show, and whether there are more."""
        if self._full:
            return list(values), False
        first = list(islice(values, most + 1))
        has_more = len(first) > most
        self.has_shortened |= has_more
        return first[:most], has_more
