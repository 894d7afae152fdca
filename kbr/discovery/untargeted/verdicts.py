"""What a search concludes about one rule, and the tests on which that rests."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from kbr.discovery.features import Feature
from kbr.discovery.records import Status
from kbr.discovery.untargeted.candidates import Candidate
from kbr.discovery.untargeted.factors import Factor
from kbr.discovery.untargeted.interactions import RegressionTest
from kbr.discovery.untargeted.pairs import Pair
from kbr.discovery.untargeted.settings import Setting
from kbr.discovery.untargeted.strata import Term
from kbr.discovery.untargeted.tester import Strata

# Where a link comes from: the index of a statement, a pair that is a finding, or a longer finding.
Origin = int | Pair | Candidate

Cause = Literal[
    "chance",
    "setting",  # The size of the basket, a `given` column, or a statement on the same columns explains it.
    "thin",  # The `given` columns leave too few like rows to tell.
    "weak",
    "neighbours",
    "units",  # Too few customers or patients stand behind its rows.
    "parts",  # The separate effects of its conditions explain it.
    "range",  # Its conditions go together only because its conclusion is a wide range of a number.
]


class Neighbour(NamedTuple):
    """Something that is linked to one side of a rule, and so might explain the rule."""

    term: Term | Factor
    origin: Origin  # Of that link.
    rests_on: tuple[Pair, ...] = ()  # The pairs by which it reaches the two sides.
    feature: Feature | None = None
    is_known_or_stronger: bool = True  # Said of those pairs, beside the rule's own.
    is_companion: bool = False  # Whether it has no tie to the other side, and only helps another neighbour.
    is_known: bool = False  # Whether a statement links it to either side.
    # Those of its pairs that the rule's own pair has helped to explain. With any, it is a *rival*.
    contested: tuple[Pair, ...] = ()
    is_linked_to_both: bool = False  # Only then can it be a consequence of the two sides.


class RuleTrial(NamedTuple):
    """One test of a rule: its setting, with none, one or two neighbours."""

    neighbours: tuple[Neighbour, ...]
    strata: Strata

    @property
    def is_known_or_stronger(self) -> bool:
        """Whether it allows only for what is known, or stronger than the rule."""
        return all(neighbour.is_known_or_stronger for neighbour in self.neighbours)


@dataclass(frozen=True, eq=False)
class Verdict:
    """The fate of a rule. What is known has only its `statement`."""

    rule: Candidate
    status: Status
    cause: Cause | None = None  # Why it is explained.
    setting: Setting = Setting()  # noqa: RUF009 (A named tuple is immutable.)
    # The one that it failed, or else all that it passed. The first is shown.
    trials: tuple[RuleTrial, ...] = ()
    statement: int | None = None
    # For a longer rule, the one condition and the conclusion in those trials.
    tested: Candidate | None = None
    evidence: float = 0.0  # In the first trial, after the design effect.
    design_effect: float = 1.0
    turned_by: tuple[Origin, ...] = ()  # What makes the effect point the other way.
    regression: RegressionTest | None = None
    is_tuned: bool = False  # Whether its cuts have been moved to where they suit it.
    displaced_by: tuple[Neighbour, ...] = ()  # What explains a stronger rule on the same two features.

    @property
    def stands(self) -> bool:
        return self.status in ("finding", "variant")

    @property
    def neighbours(self) -> tuple[Neighbour, ...]:
        """Those of the trial that decided it."""
        return self.trials[0].neighbours if self.trials else ()
