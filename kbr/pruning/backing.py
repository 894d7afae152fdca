"""Which redundant items of some rules the data back.

An item z of a set is *backed* if the knowledge implies a rule P → z within the set that reaches the run's
confidence. `implied_rules.py` finds those rules, and this module looks them up for the rules being pruned.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kbr.core.itemsets import ItemSets
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.engines.native.engine import NativeEngine
from kbr.engines.native.lookup import Derivables
from kbr.engines.native.premises import Questions, Relevance
from kbr.knowledge.theory import NO_STATEMENT
from kbr.options.pruning import Criterion
from kbr.pruning.implied_rules import ImpliedRules, find_implied_rules, is_denied
from kbr.runtime.arrays import Counts, Flags, Ids
from kbr.runtime.threads import batches


@dataclass(frozen=True, eq=False)
class Backing:
    """The implied rules behind the redundant items of a table of rules, or of any part of that table.

    Each redundant item of each item set raises a *question*: which parts of the set give the item? So does
    each negative rule that the knowledge denies. Many raise the same question, which is answered once.
    """

    engine: NativeEngine
    sets: ItemSets  # of the table's rules
    implied: ImpliedRules
    _question_of_entry: Ids  # for each item of each set; -1 unless it follows from the rest of the set
    _denied_keys: Counts  # the sort keys of the denied rules, in the order of their questions

    @classmethod
    def of(cls, rules: RuleTable, engine: NativeEngine, threshold: float) -> "Backing":
        """Measure, in the data of `rules`, all that the knowledge implies about them."""
        assert rules.data
        denied = rules.take(slice(0) if rules.negated is None else is_denied(rules, engine))
        denied_keys, first = np.unique(denied.sort_keys(), return_index=True)
        questions, question_of_entry = _item_questions(rules, engine)
        question_of_entry[question_of_entry >= 0] += len(denied_keys)
        implied = find_implied_rules(denied.take(first), questions, engine, rules.data, threshold)
        return cls(engine, rules.sets, implied, question_of_entry, denied_keys)

    @property
    def all_backed(self) -> bool:
        return self.implied.backed_count == len(self.implied.rules)

    @cached_property
    def backed_items(self) -> Derivables:
        """The engine's table of the items that follow from the rest of their set, less the unbacked ones."""
        table = self.engine.derivables(self.sets)
        return table.narrowed_to(self._has_backed_answer[self._question_of_entry])

    def implying_conclusions(self, rules: RuleTable) -> Ragged:
        """For each rule, the backed implied rules from a part of its X to its Y, as places in `implied`.

        A positive rule must have one conclusion.
        """
        conclusions = _first_items(rules.sets, rules.consequent)
        return self._backed_answers.take(self._questions(rules, rules.union, conclusions, rules.is_negated))

    def most_confident(self, rules: RuleTable, items: Ragged, criterion: Criterion) -> Ids:
        """For each of the redundant `items` of each rule, the place of its best implied rule, or -1."""
        rule_of_item = rules.take(items.owners)
        is_condition = places_in(rules.sets.take(rules.antecedent), items.owners, items.values) >= 0
        # Only `algorithm1` lets a condition of a positive rule follow from the conclusion.
        is_within_x = is_condition & (rule_of_item.is_negated | (criterion != "algorithm1"))
        set_of_item = np.where(is_within_x, rule_of_item.antecedent, rule_of_item.union)
        is_ruled_out = rule_of_item.is_negated & ~is_condition
        return self._best_answer[self._questions(rule_of_item, set_of_item, items.values, is_ruled_out)]

    def backing_statements(self, rules: RuleTable, criterion: Criterion) -> Ragged:
        """For each rule, the statements behind the best implied rule of each of its backed items."""
        entries = self.backed_items.witnesses(rules, criterion == "algorithm1")
        best_rules = Ragged(entries.offsets, self._best_answer[self._question_of_entry[entries.values]])
        return best_rules.united(self._statements_of_implied)

    def core_conditions(self, antecedents: Ids) -> Ragged:
        """Each of these antecedents, less its backed items."""
        questions = Ragged(self.sets.members.offsets, self._question_of_entry).take(antecedents)
        return self._less_backed_items(self.sets.take(antecedents), questions.values)

    def core_conclusions(self, rules: RuleTable) -> Ragged:
        """The consequent Y of each rule X → Y, without the items that the knowledge already explains.

        An item goes if it is backed: the knowledge implies it from other items of the rule, and the data bear
        that out at the run's confidence. Those items may be any of X, redundant ones too, because a chain of
        statements that starts from fewer of them may fall below that confidence.
        """
        consequents, negated = rules.sets.take(rules.consequent), rules.is_negated
        of_positive_rules = consequents.where(~negated[consequents.owners])
        entries = self.sets.entries(rules.union[of_positive_rules.owners], of_positive_rules.values)
        unbacked = self._less_backed_items(of_positive_rules, self._question_of_entry[entries])
        if not negated.any():
            return unbacked
        # The Y of a negative rule is denied as a whole, so all of it stays or none.
        is_unknown_absence = negated & (self.implying_conclusions(rules).lengths == 0)
        return unbacked.union(consequents.where(is_unknown_absence[consequents.owners]))

    def _less_backed_items(self, sides: Ragged, questions: Ids) -> Ragged:
        """Strike items from each side, the last first, while what is left still backs them.

        `questions` has the question that each item of each side raises, or -1.
        """
        owners = sides.owners
        is_struck = self._has_backed_answer[questions]
        candidates = np.flatnonzero(is_struck)
        implied = self._backed_answers.take(questions[candidates])
        # A premise that sorts after the item has its turn first, and may be gone by then.
        premises = self._premises_after_conclusion.take(implied.values)
        side_of_premise = owners[candidates][implied.owners][premises.owners]
        premise_entries = places_in(sides, side_of_premise, premises.values)
        # An item depends only on later ones, so each round settles at least one more.
        while True:
            has_lost_a_premise = premises.any(is_struck[premise_entries] & (premise_entries >= 0))
            is_still_backed = implied.any(~has_lost_a_premise)
            if np.array_equal(is_still_backed, is_struck[candidates]):
                return sides.where(~is_struck)
            is_struck[candidates] = is_still_backed

    def _questions(self, rules: RuleTable, sets: Ids, items: Ids, is_denial: Flags) -> Ids:
        """The question about each item in the set beside it or, where `is_denial`, about the rule; or -1."""
        questions = self._question_of_entry[rules.sets.entries(sets, items)]
        questions[is_denial] = places_among(self._denied_keys, rules.take(is_denial).sort_keys())
        return questions

    @cached_property
    def _answers(self) -> Ragged:
        """The implied rules of each question, and then an empty row, which the question -1 selects."""
        return Ragged.stacked([self.implied.by_question, Ragged.of([[]])])

    @cached_property
    def _backed_answers(self) -> Ragged:
        return self._answers.where(self._answers.values < self.implied.backed_count)

    @cached_property
    def _has_backed_answer(self) -> Flags:
        return self._backed_answers.lengths > 0

    @cached_property
    def _best_answer(self) -> Ids:
        """For each question, the place of its most confident implied rule, or -1."""
        best = np.full(self._answers.size, -1, np.int32)
        is_answered = self._answers.lengths > 0
        best[is_answered] = self._answers.values[self._answers.offsets[:-1][is_answered]]
        return best

    @cached_property
    def _premises_after_conclusion(self) -> Ragged:
        """For each implied rule, its premises that sort after its conclusion."""
        rules = self.implied.rules
        premises = rules.sets.take(rules.antecedent)
        return premises.where(premises.values > _first_items(rules.sets, rules.consequent)[premises.owners])

    @cached_property
    def _statements_of_implied(self) -> Ragged:
        """For each implied rule, the statements that lead from its premises to its conclusion."""
        engine = NativeEngine(replace(self.engine.theory, pairings=()))
        statements = list(engine.because(self.implied.rules, "closure").rows())
        for place, derivation in self.implied.derivations.items():
            statements[place] = [each.statement for each in derivation if each.statement != NO_STATEMENT]
        return Ragged.of(statements)


def _item_questions(rules: RuleTable, engine: NativeEngine) -> tuple[Questions, Ids]:
    """The questions that the redundant items of the rules' sets raise, and each item's question or -1."""
    members = rules.sets.members
    table = engine.derivables(rules.sets)
    table.compute_for(rules)
    entries = np.flatnonzero(table.derivable)
    set_of_entry = members.owners[entries]
    question_of_entry = np.full(len(members.values), -1, np.int32)
    relevance = Relevance(engine.theory)
    parts, question_count = [], 0
    for batch in batches(len(entries)):
        raised = relevance.narrowed(members.take(set_of_entry[batch]), members.values[entries[batch]])
        distinct, which = raised.distinct()
        question_of_entry[entries[batch]] = question_count + which
        question_count += len(distinct.goals)
        parts.append(distinct)
    return Questions.stacked(parts), question_of_entry


def _first_items(sets: ItemSets, ids: Ids) -> Ids:
    """The first item of each of these sets, none of which may be empty."""
    return sets.members.values[sets.members.offsets[ids]]


def places_in(sets: Ragged, rows: Ids, items: Ids) -> Counts:
    """Where in `sets.values` each of these rows holds the item beside it, or -1 if it lacks the item."""
    held_pairs = sets.owners.astype(np.int64) << 32 | sets.values
    wanted_pairs = rows.astype(np.int64) << 32 | items
    return places_among(held_pairs, wanted_pairs)


def places_among(ascending: Counts, wanted: Counts) -> Counts:
    """The place in `ascending` of each number that is `wanted`, or -1 if it is not there."""
    places = np.searchsorted(ascending, wanted)
    return np.where(np.append(ascending, -1)[places] == wanted, places, -1)
