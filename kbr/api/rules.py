"""A set of rules, as Python users see it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from html import escape
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from kbr.analysis.ranking import best_rules, by_measure
from kbr.formats.columns import rule_frame
from kbr.language.reading import parse_rule
from kbr.language.templates import select
from kbr.model.arrays import Ratios
from kbr.model.files import PathLike
from kbr.model.options import MineOptions, reject_unknown
from kbr.model.ragged import Ragged
from kbr.model.rules import Rule, RuleTable
from kbr.model.text import counted, printable
from kbr.model.threads import batches

if TYPE_CHECKING:
    import pandas as pd

_SHOWN = 10


class Rules:
    """Rules in order. They iterate as `Rule` objects, and slice, filter and sort into `Rules`."""

    def __init__(self, table: RuleTable) -> None:
        self.table = table

    def __len__(self) -> int:
        return len(self.table)

    def __iter__(self) -> Iterator[Rule]:
        for part in batches(len(self), 4096):
            yield from self.table.take(part).rules()

    @overload
    def __getitem__(self, which: int) -> Rule: ...

    @overload
    def __getitem__(
        self, which: slice | Sequence[int] | Sequence[bool] | np.ndarray[Any, Any]
    ) -> "Rules": ...

    def __getitem__(self, which: Any) -> "Rule | Rules":
        """One rule by its place, or some by a slice, places, or a flag for each rule."""
        if isinstance(which, int | np.integer):
            return self.table.take(np.array([which])).rules()[0]
        chosen = np.arange(len(self))[which if isinstance(which, slice) or len(which) else slice(0)]
        # What is left out may be the core of what is not.
        return Rules(
            replace(self.table.take(chosen), complete=self.table.complete and len(chosen) == len(self))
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
        """What was skipped or merged in reading, and why there are no rules if there are none."""
        return self.table.reading.notes if self.table.reading else ()

    def measure(self, name: str) -> Ratios:
        """A measure of each rule; NaN where it is not known."""
        return self.table.measure(name)

    def filter(self, **thresholds: Any) -> "Rules":
        """The rules that meet thresholds of mining, such as `confidence=0.9` or `max_length=3`."""
        from kbr.api.inputs import rules_of

        reject_unknown(thresholds, MineOptions)
        return Rules(rules_of(self.table, MineOptions(**thresholds)))

    def only(self, *templates: str) -> "Rules":
        """The rules that match any of the templates, such as `"-> [loan].[*]"`."""
        return self[select(self.table, templates, ())]

    def exclude(self, *templates: str) -> "Rules":
        """The rules that match none of the templates."""
        return self[select(self.table, (), templates)]

    def sort(self, by: str = "lift", descending: bool = True) -> "Rules":
        return self[by_measure(self.table, by, descending)]

    def best(self, count: int = 30) -> "Rules":
        """The strongest rules, one for each finding before any variant of them."""
        return self[best_rules(self.table, count)]

    def to_frame(self, measures: Sequence[str] = ()) -> "pd.DataFrame":
        """A row for each rule, with further `measures` if asked."""
        frame = rule_frame(self.table)
        return frame.assign(**{name: self.measure(name) for name in measures}) if measures else frame

    def to_mlxtend(self) -> "pd.DataFrame":
        """The frame of mlxtend's `association_rules`. Rules that came from one give its own rows back."""
        from kbr.formats.mlxtend import to_mlxtend

        return to_mlxtend(self.table)

    def write(self, path: PathLike, format: str | None = None) -> None:
        """Save the rules in the format that the extension names."""
        from kbr.formats.output import write_rules

        write_rules(self.table, path, format)

    def __repr__(self) -> str:
        lines = [f"  {rule}" for rule in self[:_SHOWN]] + ["  ..."] * (len(self) > _SHOWN)
        return printable("\n".join([counted(len(self), "rule"), *(lines or self.notes)]))

    def _repr_html_(self) -> str:
        caption = counted(len(self), "rule") + (f", the first {_SHOWN} shown" if len(self) > _SHOWN else "")
        table = self[:_SHOWN].to_frame().to_html(index=False, float_format="{:.3f}".format, na_rep="")
        return f"<p>{escape(' '.join([caption, *(() if len(self) else self.notes)]))}</p>{table}"
