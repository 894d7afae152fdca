"""A set of rules, as Python users see it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from kbr.api.keywords import takes_options
from kbr.api.results import Listing
from kbr.core.ragged import Ragged
from kbr.core.ranking import best_rules, by_measure
from kbr.core.rules import Rule, RuleTable
from kbr.io.columns import rule_frame
from kbr.knowledge.reading import parse_rule
from kbr.knowledge.statements import Knowledge
from kbr.knowledge.templates import select
from kbr.messages.text import counted, printable
from kbr.options.base import reject_unknown
from kbr.options.mining import MineOptions
from kbr.options.run import RunOptions
from kbr.render.tables import rule_columns, table_lines
from kbr.runtime.arrays import Counts, Ratios
from kbr.runtime.files import PathLike

if TYPE_CHECKING:
    import pandas as pd

    from kbr.api.applying import Recommendations


_PRINTED = 30


@dataclass(frozen=True, eq=False, repr=False)
class Rules(Listing[Rule, RuleTable]):
    """Rules in order. They iterate as `Rule` objects, and slice, filter and sort into `Rules`."""

    NOUN = "rule"

    options: RunOptions = field(default_factory=RunOptions)  # that gave just these, for an audit's record
    knowledge: Knowledge | None = None  # whose groups a template may name, and which defines items

    def _objects(self) -> Iterator[Rule]:
        return iter(self.table.rules())

    def _take(self, places: Counts) -> "Rules":
        # What is left out may be the core of what is not.
        is_whole = len(places) >= len(self) and bool(np.bincount(places, minlength=len(self)).all())
        return Rules(
            replace(self.table.take(places), complete=self.table.complete and is_whole),
            knowledge=self.knowledge,
        )

    def __contains__(self, rule: object) -> bool:
        """`rule` is a `Rule`, or one in the language."""
        rule = parse_rule(rule) if isinstance(rule, str) else rule
        if not isinstance(rule, Rule):
            return False
        sides = [
            [self.table.vocabulary.find(item) for item in side] for side in (rule.antecedent, rule.consequent)
        ]
        left, right = (Ragged.of([sorted(item for item in side if item is not None)]) for side in sides)
        known = None not in sides[0] + sides[1]
        return known and bool(self.table.find(left, right, np.array([rule.negated]))[0] >= 0)

    @property
    def notes(self) -> tuple[str, ...]:
        return self.table.reading.notes if self.table.reading else ()

    def __str__(self) -> str:
        """The best rules with their measures, as `kbr mine` shows them."""
        if not len(self):
            return repr(self)
        best = self.best(_PRINTED)
        rest = [f"... and {counted(len(self) - len(best), 'more rule')}"] * (len(self) > len(best))
        return printable("\n".join([*table_lines(rule_columns(best.table)), *rest]))

    def measure(self, name: str) -> Ratios:
        """A measure of each rule; NaN where it is not known."""
        return self.table.measure(name)

    @takes_options(MineOptions)
    def filter(self, **thresholds: Any) -> "Rules":
        """The rules that meet thresholds of mining, such as `confidence=0.9` or `max_length=3`."""
        from kbr.mining.rules import rules_of

        reject_unknown(thresholds, MineOptions)
        return Rules(rules_of(self.table, MineOptions.taken_from(thresholds)), knowledge=self.knowledge)

    def only(self, *templates: str) -> "Rules":
        """The rules that match any of the templates, such as `"-> [loan].[*]"`."""
        return self[select(self.table, templates, (), self.knowledge)]

    def exclude(self, *templates: str) -> "Rules":
        """The rules that match none of the templates."""
        return self[select(self.table, (), templates, self.knowledge)]

    def sort(self, by: str = "lift", descending: bool | None = None) -> "Rules":
        """By default the best first: the highest, or the lowest `p_value`."""
        return self[by_measure(self.table, by, descending)]

    def best(self, count: int = 30) -> "Rules":
        """The strongest rules, one for each finding before any variant of them."""
        return self[best_rules(self.table, count)]

    def to_frame(self, measures: Sequence[str] = ()) -> "pd.DataFrame":
        """A row for each rule, with further `measures` if asked."""
        frame = rule_frame(self.table)
        return frame.assign(**{name: self.measure(name) for name in measures}) if measures else frame

    def recommend(self, baskets: object, **options: Any) -> "Recommendations":
        """For each basket or row, up to `n` items that it lacks, with the best rule behind each."""
        from kbr.api.applying import recommend

        return recommend(self, baskets, **options)

    def to_mlxtend(self) -> "pd.DataFrame":
        """The frame of mlxtend's `association_rules`. Rules that came from one give its own rows back."""
        from kbr.io.rules.mlxtend import to_mlxtend

        return to_mlxtend(self.table)

    def write(self, path: PathLike, format: str | None = None) -> None:
        """Save the rules in the format that the extension names."""
        from kbr.io.output import write_rules

        write_rules(self.table, path, format)
