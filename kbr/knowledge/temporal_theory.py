"""Knowledge about sequences in integers, with its alternatives written out. Both engines are given this."""

from dataclasses import dataclass
from typing import NamedTuple

from kbr.core.gaps import GapLimit
from kbr.core.items import Item
from kbr.core.vocabulary import Vocabulary
from kbr.knowledge.grounding import Atoms, ground
from kbr.knowledge.statements import Knowledge, Law, SequentialStatement, TemporalLaw, TemporalStatement

Step = tuple[int, ...]  # ascending item ids
Pattern = tuple[Step, ...]  # As a rule, it leads from its earlier steps to its last.


class StepLaw(NamedTuple):
    """A part of a plain law: each step that holds all of `left` holds `right` too."""

    left: Step
    right: int
    statement: int  # its index in the knowledge


class OrderLaw(NamedTuple):
    """A part of a temporal law: each step with `left` has one with `right` after it, or before it."""

    left: int
    right: int
    looks_back: bool
    limit: GapLimit
    statement: int


class StatedRule(NamedTuple):
    """A statement without `each`, which makes known only the rule that it states."""

    steps: Pattern
    limit: GapLimit
    statement: int


GroundLaw = StepLaw | OrderLaw | StatedRule


@dataclass(frozen=True, eq=False)
class TemporalTheory:
    """The laws that can make a sequential pattern or rule redundant, when it is mined under `limit`."""

    knowledge: Knowledge
    vocabulary: Vocabulary
    limit: GapLimit
    laws: tuple[GroundLaw, ...]


def items_about_order(knowledge: Knowledge) -> list[Item]:
    """The items that laws and temporal statements name. A chain may pass through one that a log lacks."""
    statements = (each for each in knowledge if isinstance(each, Law | TemporalStatement))
    terms = (term for statement in statements for term in statement.terms)
    return [term.items[place] for term in terms for place in range(len(term.values))]


def ground_temporal(knowledge: Knowledge, vocabulary: Vocabulary, limit: GapLimit) -> TemporalTheory:
    """Write out the laws over a vocabulary that has all the `items_about_order` of the knowledge.

    A law with `not`, or with a choice on its right, promises no one item, and so is left out.
    """
    laws: list[GroundLaw] = []
    for left, right, index, negated in ground(knowledge, vocabulary).implications:
        is_about_items = all(atom < len(vocabulary) for atom in left + right)
        if is_about_items and not negated and isinstance(knowledge[index], Law):
            laws += (StepLaw(tuple(sorted(left)), item, index) for item in right if item not in left)

    atoms = Atoms(vocabulary, knowledge)
    for index, law in knowledge.numbered(TemporalLaw):
        if not law.negated and knowledge.is_plain(law.right[0]):
            promised = atoms.of(law.right[0].items[0])
            triggers = atoms.matching(law.left[0])
            laws += (OrderLaw(item, promised, law.looks_back, law.limit, index) for item in triggers)
    for index, rule in knowledge.numbered(SequentialStatement):
        steps = tuple(atoms.matching(*step) for step in (*rule.earlier_steps, rule.right))
        laws.append(StatedRule(steps, rule.limit, index))
    return TemporalTheory(knowledge, vocabulary, limit, tuple(laws))
