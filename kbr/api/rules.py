"""A set of rules, as Python users see it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from kbr.api.keywords import takes_options
from kbr.api.results import ResultSequence
from kbr.core.ragged import Ragged
from kbr.core.ranking import best_rules, by_measure
from kbr.core.rules import Rule, RuleTable
from kbr.io.columns import rule_frame
from kbr.knowledge.reading import parse_rule
from kbr.knowledge.statements import Knowledge
from kbr.knowledge.templates import select
from kbr.messages.text import counted, printable
from kbr.options.applying import RecommendOptions
from kbr.options.base import reject_unknown
from kbr.options.mining import MineOptions
from kbr.options.reading import ReadOptions
from kbr.options.run import RunOptions
from kbr.render.tables import rule_columns, table_lines
from kbr.run import Run
from kbr.runtime.arrays import Counts, Ratios
from kbr.runtime.files import PathLike

if TYPE_CHECKING:
    import pandas as pd

    from kbr.api.recommendations import Recommendations

_PRINTED = 30


@dataclass(frozen=True, eq=False, repr=False)
class Rules(ResultSequence[Rule, RuleTable]):
    """Association rules in order. They iterate as `Rule` objects, and slice, filter and sort into `Rules`.

    Example:
        >>> rules = kbr.mine("examples/loans.csv", support=0.15, confidence=0.75)
        >>> print(rules.only("-> [loan].[yes]").filter(confidence=1).sort("support")[0])
        [income].[high] -> [loan].[yes]
    """

    NOUN = "rule"

    # The options that mined exactly these rules, which an audit of them records.
    options: RunOptions = field(default_factory=RunOptions)
    # The knowledge that defines some of their items, and whose groups a template may name.
    knowledge: Knowledge | None = None

    def _objects(self) -> Iterator[Rule]:
        return iter(self.table.rules())

    def _take(self, places: Counts) -> "Rules":
        # A part of the rules is not complete, since a rule that is left out may be the core of another.
        is_whole = len(places) >= len(self) and bool(np.bincount(places, minlength=len(self)).all())
        return Rules(
            replace(self.table.take(places), complete=self.table.complete and is_whole),
            knowledge=self.knowledge,
        )

    def __contains__(self, rule: object) -> bool:
        """Whether a `Rule`, or a rule written in the language, is among these."""
        if isinstance(rule, str):
            rule = parse_rule(rule)
        if not isinstance(rule, Rule):
            return False
        sides = []
        for side in (rule.antecedent, rule.consequent):
            ids = [found for item in side if (found := self.table.vocabulary.find(item)) is not None]
            if len(ids) < len(side):
                return False
            sides.append(Ragged.of([sorted(ids)]))
        left, right = sides
        return bool(self.table.find(left, right, np.array([rule.negated]))[0] >= 0)

    @property
    def notes(self) -> tuple[str, ...]:
        return self.table.reading.notes if self.table.reading else ()

    def __str__(self) -> str:
        """The best rules with their measures, as `kbr mine` shows them."""
        if not len(self):
            return repr(self)
        best = self.best(_PRINTED)
        lines = list(table_lines(rule_columns(best.table)))
        if rest := len(self) - len(best):
            lines.append(f"... and {counted(rest, 'more rule')}")
        return printable("\n".join(lines))

    def measure(self, name: str) -> Ratios:
        """One measure of each rule, such as `"leverage"`, as an array. It is NaN where it is not known."""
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
        """Sort by a measure. By default the best come first: the highest, or the lowest p-value."""
        return self[by_measure(self.table, by, descending)]

    def best(self, count: int = 30) -> "Rules":
        """The `count` strongest rules, as `kbr mine` lists them. Variants of a stronger rule come last."""
        return self[best_rules(self.table, count)]

    def to_frame(self, measures: Sequence[str] = ()) -> "pd.DataFrame":
        """A DataFrame with a row for each rule. `measures` names columns to add to the usual ones."""
        frame = rule_frame(self.table)
        return frame.assign(**{name: self.measure(name) for name in measures}) if measures else frame

    @takes_options(RecommendOptions, ReadOptions)
    def recommend(self, baskets: object, **options: Any) -> "Recommendations":
        """For each basket or row, up to `n` items that it lacks, with the best rule behind each.

        Args:
            baskets: A path, a table or a list of baskets. `kbr.recommend` also takes other knowledge.
        """
        from kbr.api.recommendations import Recommendations

        parsed = RunOptions.parse(options, RecommendOptions, ReadOptions)
        return Recommendations(self.table, Run(baskets, self.knowledge or Knowledge(), parsed))

    def to_mlxtend(self) -> "pd.DataFrame":
        """The frame of mlxtend's `association_rules`. Rules that came from one give its own rows back."""
        from kbr.io.rules.mlxtend import to_mlxtend

        return to_mlxtend(self.table)

    def write(self, path: PathLike, format: str | None = None) -> None:
        """Save the rules as csv, tsv, jsonl, parquet, xlsx, kbr, spmf or pmml.

        The extension of `path` chooses the format, unless `format` names one.
        """
        from kbr.io.output import write_rules

        write_rules(self.table, path, format)
