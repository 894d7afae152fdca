"""What `kbr prune` does with one rule. The whole run is made only where other rules bear on that."""

from dataclasses import dataclass, replace

import numpy as np

from kbr.core.dataset import Evidence
from kbr.core.rules import RuleTable
from kbr.explain.why.facts import Fate
from kbr.explain.why.thresholds import missed_thresholds
from kbr.messages.text import percent
from kbr.options.mining import MineOptions
from kbr.options.pruning import PruneOptions
from kbr.pruning.premises import Premises
from kbr.pruning.safeguards.exception_rules import fisher_p
from kbr.pruning.verdicts import Outcome, Pruning, prune_rules
from kbr.run import Run


@dataclass(frozen=True, eq=False)
class Hearing:
    """A run as far as one rule needs it."""

    run: Run
    premises: Premises  # without an input, they are bound to the rule's own items

    @property
    def source(self) -> Evidence | RuleTable | None:
        return None if self.run.source is None else self.run.input

    @property
    def mining(self) -> MineOptions:
        return self.run.options.mining

    @property
    def options(self) -> PruneOptions:
        return self.run.options.pruning

    def fate_of(self, rule: RuleTable) -> Fate:
        """`rule` is a table of one."""
        data = self.run.data
        rule = replace(rule.counted_in(data) if data else rule, complete=True)
        alone = _fate_in(prune_rules(rule, self.premises, replace(self.options, reduce=(), rewrite=False)), 0)
        if self.source is None:
            return alone
        if isinstance(self.source, RuleTable):
            return self._among_all(rule) or alone._replace(absences=("it is not among the rules read",))
        alone = alone._replace(absences=tuple(missed_thresholds(rule, self.mining)))
        if not self._rests_on_others(alone):
            return alone
        absences = alone.absences or (f"it is not in --basis {self.mining.basis}",)
        return self._among_all(rule) or alone._replace(absences=absences)

    def _rests_on_others(self, alone: Fate) -> bool:
        if alone.absences:
            return self.options.rewrite and alone.status == "kept"  # it may be the core of another
        return bool(self.mining.basis or (self.options.reduce and alone.status != "pruned"))

    def _among_all(self, rule: RuleTable) -> Fate | None:
        left, right = rule.sets.take(rule.antecedent), rule.sets.take(rule.consequent)
        (index,) = self.run.pruning.rules.find(left, right, rule.is_negated).tolist()
        return _fate_in(self.run.pruning, index) if index >= 0 else None


def _fate_in(pruning: Pruning, index: int) -> Fate:
    (rule,) = pruning.rules.take(np.array([index])).rules()
    outcome = Outcome(pruning.outcomes[index])
    fate = Fate(rule, outcome.status, added=index >= pruning.given)
    match outcome:
        case Outcome.EXCEPTION:
            return fate._replace(safeguard="exception", grounds=_exception(pruning, index))
        case Outcome.STRANDED:
            grounds = (
                "Its core is not among the rules, so nothing else would say it. --rewrite adds the core."
            )
            return fate._replace(safeguard="stranded", grounds=grounds)
        case Outcome.REDUCED:
            place = int(np.searchsorted(pruning.reduced.rules, index))
            witnesses = pruning.rules.take(np.array(pruning.reduced.witnesses.row(place), int)).rules()
            name = pruning.options.reduce[pruning.reduced.by[place]]
            return fate._replace(reduction=name, witnesses=tuple(witnesses))
        case Outcome.KEPT if not rule.antecedent:
            return fate._replace(grounds="A rule with no condition is a base rate, which pruning lets pass.")
    return fate


def _exception(pruning: Pruning, index: int) -> str:
    found = pruning.exceptions.take(pruning.exceptions.rules == index)
    hits, rows, hits_without, rows_without = found.tables[0]
    return (
        f"The condition {pruning.rules.vocabulary[found.items[0]]} still matters in the data: it lifts the "
        f"confidence\nfrom {_share(hits_without, rows_without)} to {_share(hits, rows)}, "
        f"with p = {fisher_p(found.tables)[0]:.2g} by Fisher's one-sided test."
    )


def _share(hits: float, rows: float) -> str:
    return f"{percent(hits / rows)} ({hits:,.0f} of {rows:,.0f})"
