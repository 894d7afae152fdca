"""The native engine: the `Engine` protocol, and the bulk questions that only it is asked."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from kbr.core.intervals import extent
from kbr.core.items import Item
from kbr.core.itemsets import ItemSets
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.core.vocabulary import Vocabulary
from kbr.engines.native.closure import close_one
from kbr.engines.native.consequences import find_expected, strike_redundant
from kbr.engines.native.definition4 import Definition4
from kbr.engines.native.denials import DenialFinder
from kbr.engines.native.lookup import Derivables
from kbr.engines.native.pairings import PairingIndex
from kbr.engines.native.program import Program
from kbr.engines.protocol import Addition, Condition, Verdicts
from kbr.knowledge.theory import NO_STATEMENT, Theory
from kbr.options.pruning import Criterion
from kbr.runtime.arrays import Flags, Ids
from kbr.runtime.threads import batches, run_tasks, shares

_PAIRS_AT_ONCE = 1 << 16


class NativeEngine:
    """An `Engine` that computes closures in compiled kernels."""

    def __init__(self, theory: Theory) -> None:
        self.theory = theory.with_absence_steps()
        self.program = Program.of(self.theory)
        self._derivables: Derivables | None = None

    def redundant(self, rules: RuleTable, criterion: Criterion) -> Flags:
        """Whether each rule is redundant: by the criterion, by a pairing, or since its Y is ruled out."""
        if criterion == "definition4":

            def judge(part: slice) -> Flags:
                return self._definition4.conditions(rules.take(part), first_only=True).items.lengths > 0

            redundant = np.concatenate(run_tasks(judge, batches(len(rules)), "Judging rules"))
        else:
            redundant = self.derivables(rules.sets).redundant(rules, criterion == "algorithm1")
        if self.theory.pairings:
            redundant = redundant | (self.linked(rules) >= 0)
        if rules.negated is not None:
            redundant = redundant | (self.denials(rules, rules.negated).lengths > 0)
        return redundant

    def verdicts(self, rules: RuleTable, criterion: Criterion) -> Verdicts:
        """Whether each rule is redundant, and which of its items are."""
        if criterion == "definition4":
            items = self._definition4.conditions(rules).items.as_sets()
        else:
            witnesses = self.derivables(rules.sets).witnesses(rules, criterion == "algorithm1")
            items = witnesses.mapped(rules.sets.members.values)
        if rules.negated is not None:
            items = items.union(self._denial_finder.find(rules, rules.negated).items)
        if self.theory.pairings:
            is_linked = self.linked(rules) >= 0
            items = items.union(_only_rows(rules.sets.take(rules.consequent), is_linked))
        return Verdicts(items.lengths > 0, items)

    def linked(self, rules: RuleTable) -> Ids:
        """For each rule with one item a side, the first statement such as `~` that pairs the two, or -1."""
        statements = np.full(len(rules), -1, np.int32)
        if not self.theory.pairings:
            return statements
        members = rules.sets.members
        is_single = members.lengths == 1
        is_pair = is_single[rules.antecedent] & is_single[rules.consequent]
        for negated in (False, True):
            index = PairingIndex(self.theory, negated)
            pairs = np.flatnonzero(is_pair & (rules.is_negated == negated))
            for batch in batches(len(pairs), _PAIRS_AT_ONCE):
                part = pairs[batch]
                conditions = members.values[members.offsets[rules.antecedent[part]]]
                conclusions = members.values[members.offsets[rules.consequent[part]]]
                statements[part] = index.statements_pairing(conditions, conclusions)
        return statements

    def closure(self, start: Sequence[int], under_test: Sequence[int]) -> list[Addition]:
        """What cl(start) adds to `start`, each atom after those that it rests on."""
        facts, causes, _ = self._close(start, under_test, ())
        is_derived, is_denial = causes[facts] >= 0, facts >= self.program.first_denial
        added = facts[is_derived & ~is_denial]
        # The fact that an attribute is determined is reported as the attribute's wildcard.
        atoms = np.where(added < self.program.atom_count, added, added - self.program.atom_count)
        return list(map(Addition, atoms.tolist(), causes[added].tolist()))

    def derive(
        self, start: Sequence[int], under_test: Sequence[int], goals: Sequence[int]
    ) -> list[int] | None:
        """The implications that lead from `start` to all `goals`, in the order they fire, or None."""
        facts, _, fired = self._close(start, under_test, goals)
        if not set(goals) <= set(facts.tolist()):
            return None
        return list(dict.fromkeys(fired[::-1].tolist()))

    def conditions(self, antecedent: Sequence[int], consequent: Sequence[int]) -> list[Condition]:
        """Every way in which Definition 4 holds of a positive rule, sorted."""
        sides = Ragged.of([sorted(antecedent)]), Ragged.of([sorted(consequent)])
        matches = self._definition4.conditions(RuleTable.from_sides(self.theory.vocabulary, *sides))
        return sorted(
            Condition(number, (first, second) if number == 2 else (first,), item)
            for number, first, second, item in zip(*(field.row(0) for field in matches), strict=True)
        )

    def because(self, rules: RuleTable, criterion: Criterion) -> Ragged:
        """For each rule, the statements by which its redundant items were derived."""
        if criterion == "definition4":
            matches = self._definition4.conditions(rules)
            used = self._statements(matches.first).union(self._statements(matches.second))
        else:
            table = self.derivables(rules.sets)
            used = table.reasons(table.witnesses(rules, criterion == "algorithm1"), self._statement_of)
            used = used.where(used.values != NO_STATEMENT)
        if self.theory.pairings:
            linked = self.linked(rules)
            used = used.union(Ragged.singles(linked).where(linked >= 0))
        if rules.negated is None:
            return used
        return used.union(self._statements(self._denial_finder.implications_behind(rules, rules.negated)))

    def denials(self, rules: RuleTable, asked: Flags) -> Ragged:
        """For each rule `asked`, the items of Y that the knowledge rules out, given X and the rest of Y."""
        return self._denial_finder.find(rules, asked).items

    def denied_by_rivals(self, rules: RuleTable) -> Flags:
        """Whether each rule is a negative one whose Y is ruled out because two values of a column clash."""
        facts = self._denial_finder.find(rules, rules.is_negated).facts
        is_rival = facts.values < self.program.atom_count
        return facts.any(is_rival)

    def expected(self, rules: RuleTable) -> Ids:
        """For each rule, an atom of cl(X) that Y goes against, or -1.

        That is another value of a column of Y or, for X → not Y, an item of Y when all of Y follows from X.
        """
        steps = self.program.closure_steps(len(rules))
        find, members, attribute_of = find_expected.sized(steps), rules.sets.members, self._attribute_of
        x, y, negated = rules.antecedent, rules.consequent, rules.is_negated

        def search(part: slice) -> Ids:
            return find(self.program, attribute_of, members, x[part], y[part], negated[part])

        return np.concatenate(run_tasks(search, shares(len(rules), steps), "Looking for surprises"))

    def surprises(self, rules: RuleTable) -> Flags:
        """Whether each rule goes against the knowledge."""
        surprising = self.expected(rules) >= 0
        if self._denial_finder.has_negated_implications:
            denials = self._denial_finder.find(rules, ~rules.is_negated, by_rivals=False)
            surprising |= denials.items.lengths > 0
        return surprising

    def cores(self, rules: RuleTable) -> tuple[Ragged, Ragged]:
        """The two sides of each rule's core, which is what is left when its redundant items are struck."""
        antecedents, places = np.unique(rules.antecedent, return_inverse=True)
        nothing_fixed = Ragged.of([[]] * len(antecedents))
        left = self._strike(nothing_fixed, rules.sets.take(antecedents)).take(places)
        right = rules.sets.take(rules.consequent)
        if self.theory.pairings:
            right = _only_rows(right, self.linked(rules) < 0)
        if rules.negated is None:
            return left, self._strike(left, right)

        # A negative rule denies Y as a whole, so its core has all of Y or none of it.
        is_ruled_out = self.denials(rules, rules.negated).lengths > 0
        of_positive_rules = self._strike(left, _only_rows(right, ~rules.negated))
        of_negative_rules = _only_rows(right, rules.negated & ~is_ruled_out)
        return left, of_positive_rules.union(of_negative_rules)

    def derivables(self, sets: ItemSets) -> Derivables:
        """The table of the items that follow from the rest of their set. The latest one is kept."""
        table = self._derivables
        if table is None or table.sets is not sets:
            table = self._derivables = Derivables(self.program, sets)
        return table

    def _strike(self, fixed: Ragged, sets: Ragged) -> Ragged:
        """Each row of `sets` without the items that follow from the rest of it and that row of `fixed`."""
        strike = strike_redundant.sized(self.program.closure_steps(len(sets.values)))
        return sets.where(strike(self.program, fixed, sets))

    def _close(
        self, start: Sequence[int], under_test: Sequence[int], goals: Sequence[int]
    ) -> tuple[Ids, Ids, Ids]:
        """The facts of cl(start), the cause of each fact, and the implications behind `goals`."""
        arrays = (np.array(atoms, np.int32) for atoms in (sorted(start), under_test, goals))
        return close_one.sized(self.program.closure_steps(1) / 8)(self.program, *arrays)

    def _statements(self, implications: Ragged) -> Ragged:
        """The statements behind each row of implications."""
        statements = implications.mapped(self._statement_of)
        return statements.where(statements.values != NO_STATEMENT).as_sets()

    @cached_property
    def _definition4(self) -> Definition4:
        return Definition4(self.theory)

    @cached_property
    def _statement_of(self) -> Ids:
        """The index of each implication's statement, or NO_STATEMENT."""
        return np.array([implication.statement for implication in self.theory.implications], np.int32)

    @cached_property
    def _denial_finder(self) -> DenialFinder:
        return DenialFinder(self.theory, self.program)

    @cached_property
    def _attribute_of(self) -> Ids:
        """`Vocabulary.single_valued_attribute`, extended to the values that only the knowledge names."""
        vocabulary = self.theory.vocabulary
        of_extras = [_single_valued_attribute(item, vocabulary) for item in self.theory.extras]
        return np.append(vocabulary.single_valued_attribute, of_extras).astype(np.int32)


def _single_valued_attribute(item: Item, vocabulary: Vocabulary) -> int:
    """What `vocabulary.single_valued_attribute` would have for an item that is not in the vocabulary."""
    siblings = vocabulary.values_of(item.attribute)
    if not (item.value and siblings):
        return -1
    if number := extent(item.value):
        bins = map(extent, vocabulary.values[siblings.start : siblings.stop])
        if any(each and each.covers(number) for each in bins):
            return -1  # A number agrees with the bin that holds it, although they are different items.
    return int(vocabulary.single_valued_attribute[siblings.start])


def _only_rows(rows: Ragged, wanted: Flags) -> Ragged:
    """The same number of rows, of which all but the `wanted` ones are emptied."""
    return rows.where(wanted[rows.owners])
