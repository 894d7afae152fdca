"""The laws that pruning may use: those of the knowledge that the log bears out."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from kbr.core.gaps import GapLimit
from kbr.core.sequences import SequenceData
from kbr.knowledge.statements import Knowledge
from kbr.knowledge.temporal_theory import GroundLaw, TemporalTheory, ground_temporal
from kbr.measures.share import Share
from kbr.temporal.conformance import LogChecker


class WeakLaw(NamedTuple):
    law: GroundLaw
    share: Share  # of the cases to which it applies, those that keep it


@dataclass(frozen=True, eq=False)
class TemporalPremises:
    theory: TemporalTheory  # without the laws that are set aside
    set_aside: list[WeakLaw]
    threshold: float  # the share of cases that a law, or a step of reasoning, must reach
    trust: bool  # whether the safeguards are off

    @classmethod
    def of(
        cls, knowledge: Knowledge, log: SequenceData, limit: GapLimit, threshold: float, trust: bool
    ) -> "TemporalPremises":
        """Measure each part of each law by itself. One that applies to no case is used as it is written."""
        theory = ground_temporal(knowledge, log.vocabulary, limit)
        if trust or not log.has_events:
            return cls(theory, [], threshold, trust)
        checker = LogChecker(log, knowledge)
        sound, weak = [], []
        for law in theory.laws:
            share = checker.check_ground(law).share
            if share.rows and share.confidence < threshold:
                weak.append(WeakLaw(law, share))
            else:
                sound.append(law)
        return cls(replace(theory, laws=tuple(sound)), weak, threshold, trust)
