"""The order of proposals: first the dependencies between columns, then the laws that remove most rules."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from kbr.authoring.candidates import ShortLaw
from kbr.authoring.column_laws import ColumnLawFinder
from kbr.authoring.suggestions import Suggester, Suggestion
from kbr.core.dataset import LocalDataset
from kbr.core.rules import RuleTable
from kbr.io.knowledge import parse_knowledge
from kbr.knowledge.statements import Knowledge
from kbr.messages.errors import LimitError, OptionError
from kbr.messages.text import counted
from kbr.options.suggesting import SuggestOptions
from kbr.run import Run

_USUAL_CONFIDENCE = 0.95
_USUAL_DEPENDENCIES = 20
_USUAL_LAWS, _LAWS_FOR_A_FLOOD = 10, 30
_LONGEST_RULE_IN_A_FLOOD = 3


class Remark(NamedTuple):
    """A sentence before or after some proposals. It prints as a comment of a knowledge file."""

    text: str

    def __str__(self) -> str:
        return f"# {self.text}"


class Proposer:
    """Iterate over it for proposals and remarks. Call `accept` after each proposal that is to count."""

    def __init__(self, run: Run, options: SuggestOptions) -> None:
        self._run, self._options = run, options
        self.accepted = 0
        self._is_accepted = False
        most_error = None if options.min_confidence is None else 1 - options.min_confidence
        self._finder = ColumnLawFinder(run.data, most_error) if isinstance(run.data, LocalDataset) else None

    def accept(self) -> None:
        """Take the last proposal as known."""
        self.accepted += 1
        self._is_accepted = True

    def __iter__(self) -> Iterator[Suggestion | Remark]:
        yield from self._dependencies()
        if self.accepted != self._options.n:
            yield from self._laws_that_remove_rules()

    def _dependencies(self) -> Iterator[Suggestion | Remark]:
        laws = self._finder.laws(self._sound_knowledge()) if self._finder else []
        if laws:
            yield Remark("Dependencies between columns. Keep those that are meant to hold.")
        for law in islice(laws, None if self._options.n else _USUAL_DEPENDENCIES):
            knowledge = self._run.knowledge + parse_knowledge(str(law), "<suggestion>")
            self._is_accepted = False
            yield Suggestion(knowledge[-1], 1 - law.exceptions / law.rows, exceptions=law.exceptions)
            if self._is_accepted:
                self._run = self._run.knowing(knowledge)
            if self.accepted == self._options.n:
                return
        if self._options.n is None and len(laws) > _USUAL_DEPENDENCIES:
            yield Remark(f"There are {len(laws):,} dependencies in all. -n shows more.")

    def _sound_knowledge(self) -> Knowledge:
        """The statements that the data bear out. One that is set aside must not hide what it would imply."""
        weak = {claim.statement.span for claim in self._run.premises.set_aside}
        return Knowledge(tuple(each for each in self._run.knowledge if each.span not in weak))

    def _laws_that_remove_rules(self) -> Iterator[Suggestion | Remark]:
        is_flooded = _has_too_many_rules(self._run)
        if is_flooded:
            self._run = self._run.using(
                replace(self._run.options.mining, max_length=_LONGEST_RULE_IN_A_FLOOD)
            )
        suggester = self._suggester()
        kept = int(suggester.pruning.kept.sum())
        if not kept:
            yield Remark(
                f"No rule is kept, so there is nothing {'more ' if self.accepted else ''}to propose."
            )
            return
        yield Remark(f"Proposals for the {counted(kept, 'rule')} still kept. Keep those that you knew.")
        if is_flooded:
            longest = _LONGEST_RULE_IN_A_FLOOD
            yield Remark(
                f"There are too many rules to list, so only those of up to {longest} items are counted."
            )

        most = self._options.n or self.accepted + (_LAWS_FOR_A_FLOOD if is_flooded else _USUAL_LAWS)
        has_proposed = False
        while self.accepted < most and (suggestion := suggester.propose()):
            has_proposed, self._is_accepted = True, False
            yield suggestion
            if self._is_accepted:
                suggester.accept()
        if not has_proposed:
            yield Remark("No short statement removes any. A lower --min-confidence may find some.")

    def _suggester(self) -> Suggester:
        pruning = self._run.constrained_pruning
        rules = pruning.rules
        if rules.data is None and len(rules) and not (rules.measure("confidence") >= 0).any():
            raise OptionError("These rules have no confidence to choose statements by. Add --data.")
        confidence = self._options.min_confidence
        return Suggester(pruning, _USUAL_CONFIDENCE if confidence is None else confidence, self._is_overruled)

    def _is_overruled(self, law: ShortLaw) -> bool:
        """Whether a dependency shows that the exceptions to a law are no mistakes."""
        data = self._run.data
        if self._finder is None or not isinstance(data, LocalDataset):
            return False
        directions = (
            [(law.left, law.right), ((law.right,), law.left[0])] if law.both_ways else [(law.left, law.right)]
        )
        for conditions, conclusion in directions:
            is_covered, column = data.holding(conditions), data.vocabulary.attributes[conclusion]
            if self._finder.overrules(column, is_covered, is_covered & ~data.holding([conclusion])):
                return True
        return False


def _has_too_many_rules(run: Run) -> bool:
    """Whether mining the run's data passes a limit. If it does not, the run keeps the result."""
    try:
        _ = run.constrained_pruning
    except LimitError:
        return not isinstance(run.input, RuleTable)
    return False
