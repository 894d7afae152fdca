"""The proof checker. It searches for nothing: it compares sets, and items with the text of statements."""

from collections.abc import Collection, Sequence
from itertools import product
from typing import NamedTuple

from kbr.core.items import Item
from kbr.knowledge.statements import Knowledge
from kbr.options.pruning import Criterion
from kbr.proofs.cases import Cases, InnerGroups
from kbr.proofs.record import Line, Proof

Items = frozenset[Item]


class ProofError(ValueError):
    """A proof does not hold."""


class Lemma(NamedTuple):
    """What a sound proof has shown: `left -> right`, wherever the set under test holds `taken`."""

    left: Items
    right: Items
    negated: bool
    taken: Items  # the values that wildcards on the right stood for
    direct_steps: int  # 1 or 2 if it is just so many statements end to end, as Definition 4 asks; else 0
    is_link: bool = False  # the two sides only go together, so nothing follows about any other rule

    def strikes(self, item: Item, x: Items, y: Items, negated: bool, criterion: Criterion) -> bool:
        """Whether this lemma makes `item` redundant in the rule X → Y or, if `negated`, in X → not Y."""
        if item not in self.right:
            return False
        if self.is_link:
            return (self.left, self.right, self.negated) == (x, y, negated)
        if self.negated:
            return negated and self.right <= y and self.left <= x and self.taken <= x | y
        # A condition must follow from the other conditions alone, except under `algorithm1`.
        must_follow_from_x = negated or (item in x and criterion != "algorithm1")
        under_test = x if must_follow_from_x else x | y
        items_used = self.left | self.taken | {item}
        if item in self.left or not items_used <= under_test:
            return False
        if criterion != "definition4":
            return True
        if self.direct_steps == 2:  # This is condition 2. The other three take one statement.
            return item in y and self.left <= x and y <= self.right
        return self.direct_steps == 1 and (self.left <= x or self.left <= y)


class Checker:
    """Checks proofs against knowledge as it was written.

    `cased` lists the items that differ from another only in case, so that the spelling decides.
    `inner_groups` says which groups lie inside which, where the knowledge has only some of their members.
    """

    def __init__(
        self, knowledge: Knowledge, cased: Collection[Item] = (), inner_groups: InnerGroups | None = None
    ) -> None:
        self._cases = Cases(knowledge, cased, inner_groups)

    def check(self, proof: Proof) -> Lemma:
        """What `proof` shows. Raises ProofError at the first line that does not follow."""
        if not proof.lines:
            raise ProofError("it has no lines")
        last = proof.conclusion
        left, right = frozenset(last.left), frozenset(last.right)
        if last.by == "link" and len(proof.lines) == 1 and self._cases.is_link(last):
            return Lemma(left, right, last.negated, taken=frozenset(), direct_steps=0, is_link=True)
        taken: set[Item] = set()
        for number in range(1, len(proof.lines) + 1):
            taken |= self._check_line(proof.lines, number)
        return Lemma(left, right, last.negated, frozenset(taken), self._direct_steps(proof.lines))

    def _check_line(self, lines: Sequence[Line], number: int) -> set[Item]:
        """Check the line with this number, and return the values that it takes for wildcards on the right."""
        line = lines[number - 1]
        if line.by == "statement":
            values = self._values_taken(line)
            if values is None:
                raise ProofError(f"step {number}, {line}, is no case of the statement that it cites")
            return values
        if line.by == "one-value":
            if not any(map(self._cases.is_rivalry, line.readings)):
                raise ProofError(f"step {number}, {line}, does not name two values of one column")
            return set()
        cites_earlier_lines = all(0 < cited < number for cited in line.cites)
        if not (cites_earlier_lines and _follows_in_some_reading(line, [lines[n - 1] for n in line.cites])):
            raise ProofError(f"step {number}, {line}, does not follow by {line.by}")
        return set()

    def _values_taken(self, line: Line, direct: bool = False) -> set[Item] | None:
        """As `Cases.values_taken`, for the first reading of the line that is a case of its statement."""
        found = (self._cases.values_taken(reading, direct) for reading in line.readings)
        return next((values for values in found if values is not None), None)

    def _direct_steps(self, lines: Sequence[Line]) -> int:
        """1 or 2 if the proof is just so many implications end to end, as Definition 4 asks, and else 0."""
        shape = ["statement" if line.by == "one-value" else line.by for line in lines]
        if shape not in (["statement"], ["statement", "statement", "transitivity"]):
            return 0
        cited = [line for line in lines[:2] if line.by == "statement"]
        is_direct = all(self._values_taken(line, direct=True) is not None for line in cited)
        return len(lines[:2]) if is_direct else 0


def _follows_in_some_reading(line: Line, premises: Sequence[Line]) -> bool:
    """Whether a step follows, with each `not [x]` read as a denial or as an absence, whichever fits."""
    if len(premises) > 2:  # no rule of inference has more
        return False
    readings = product(line.readings, *(premise.readings for premise in premises))
    return any(_follows(step, cited) for step, *cited in readings)


def _follows(line: Line, premises: Sequence[Line]) -> bool:
    """Whether `line` follows from `premises` by the rule of inference that it names.

    The first three are the axioms of Armstrong, "Dependency Structures of Data Base Relationships" (1974):

        reflexivity      A → B, if B ⊆ A
        augmentation     A ∪ C → B ∪ C, from A → B
        transitivity     A → C, from A → B and B → C; likewise A → not C
        contraposition   A → not B, if A ∪ B leads to all the items of a negated line, which never meet
    """
    left, right = set(line.left), set(line.right)
    match line.by, premises:
        case "reflexivity", []:
            return right <= left and not line.negated
        case "augmentation", [premise]:
            added = left & right
            has_both_sides = left == added.union(premise.left) and right == added.union(premise.right)
            return has_both_sides and not (line.negated or premise.negated)
        case "transitivity", [first, second]:
            lines_meet = not first.negated and set(first.right) == set(second.left)
            has_their_ends = left == set(first.left) and right == set(second.right)
            return lines_meet and has_their_ends and line.negated == second.negated
        case "contraposition", [*steps, denial] if len(steps) <= 1:
            held = left | right
            for step in steps:
                if not step.negated and held.issuperset(step.left):
                    held.update(step.right)
            return line.negated and denial.negated and held.issuperset(denial.left + denial.right)
    return False
