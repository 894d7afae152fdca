"""What the knowledge concludes about some rules, measured in their data.

The *grounds* of a redundant item z are the minimal sets P, within the set under test, from which z
follows. Each gives a *step* P → z, which is *backed* unless the data hold it below the run's confidence.
A negative rule that the knowledge denies has steps P → not Y likewise.
"""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from kbr.core.itemsets import ItemSets
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.engines.native.engine import NativeEngine
from kbr.engines.native.lookup import Derivables
from kbr.engines.native.premises import Questions, Relevance, derives, minimal_premises
from kbr.options.pruning import Criterion
from kbr.runtime.arrays import Counts, Flags, Ids
from kbr.runtime.threads import batches


@dataclass(frozen=True, eq=False)
class Grounds:
    """It answers for the rules that it was made of, or any part of them."""

    engine: NativeEngine
    sets: ItemSets  # of those rules
    steps: RuleTable  # the backed ones first, and the more confident first
    backed_count: int
    _answers: Ragged  # for each question its steps, ascending; the last question has none
    _question_of_entry: Ids  # for each entry of the rules' sets; -1 unless its item follows from the rest
    _denied_keys: Counts  # the sort keys of the denied rules, whose questions come first

    @classmethod
    def of(cls, rules: RuleTable, engine: NativeEngine, threshold: float) -> "Grounds":
        assert rules.data
        denied = rules.take(slice(0) if rules.negated is None else _is_denied(rules, engine))
        keys, first = np.unique(denied.sort_keys(), return_index=True)
        absences, of_denials = _denial_steps(denied.take(first), engine)
        questions, question_of_entry = _item_questions(rules, engine)
        question_of_entry[question_of_entry >= 0] += len(keys)
        presences, of_items = minimal_premises(questions, partial(derives, engine.program))

        negated = np.arange(len(absences.goals) + len(presences.goals)) < len(absences.goals)
        left = Ragged.stacked([absences.premises, presences.premises])
        right = Ragged.stacked([rules.sets.take(absences.goals), Ragged.singles(presences.goals)])
        steps = RuleTable.from_sides(rules.vocabulary, left, right, negated=negated).counted_in(rules.data)
        confidence = np.nan_to_num(steps.measure("confidence"), nan=threshold)  # unmeasured: used as written
        order = np.argsort(-confidence, kind="stable")
        ranks = np.argsort(order).astype(np.int32)
        answers = [of_denials.mapped(ranks), of_items.mapped(ranks[len(absences.goals) :]), Ragged.of([[]])]
        backed_count = int(np.count_nonzero(confidence >= threshold))
        return cls(
            engine,
            rules.sets,
            steps.take(order),
            backed_count,
            Ragged.stacked(answers).as_sets(),
            question_of_entry,
            keys,
        )

    @property
    def all_backed(self) -> bool:
        return self.backed_count == len(self.steps)

    @cached_property
    def backed_items(self) -> Derivables:
        """The table of D(S) for the rules' sets, less the items that have no backed grounds there."""
        table = self.engine.derivables(self.sets)
        return table.narrowed_to((self._backed_answers.lengths > 0)[self._question_of_entry])

    def of_conclusions(self, rules: RuleTable) -> Ragged:
        """The backed steps from X to Y of each rule. A positive rule must have one conclusion."""
        members = rules.sets.members
        items = members.values[members.offsets[rules.consequent]]
        return self._backed_answers.take(self._questions(rules, rules.union, items, rules.is_negated))

    def best_steps(self, rules: RuleTable, items: Ragged, criterion: Criterion) -> Ids:
        """The most confident step for each of the redundant `items` of each rule, or -1."""
        each, conditions = rules.take(items.owners), rules.sets.take(rules.antecedent)
        is_condition = places_in(conditions, items.owners, items.values) >= 0
        by_conditions = is_condition & (each.is_negated | (criterion != "algorithm1"))
        under_test = np.where(by_conditions, each.antecedent, each.union)
        questions = self._questions(each, under_test, items.values, each.is_negated & ~is_condition)
        firsts = np.append(self._answers.values, np.int32(-1))[self._answers.offsets[:-1]]
        return np.where(self._answers.lengths > 0, firsts, -1)[questions]

    def struck_conditions(self, antecedents: Ids) -> Ragged:
        """Each X less its backed items."""
        return self._strike(self.sets.take(antecedents), antecedents)

    def struck_conclusions(self, rules: RuleTable) -> Ragged:
        """Each Y less its backed items. All of X counts, since a weak chain may not reach from its core."""
        right, negated = rules.sets.take(rules.consequent), rules.is_negated
        if not negated.any():
            return self._strike(right, rules.union)
        # Y is denied as a whole, so it is wholly known or wholly not.
        unknown = negated & (self.of_conclusions(rules).lengths == 0)
        positive = self._strike(right.where(~negated[right.owners]), rules.union)
        return positive.union(right.where(unknown[right.owners]))

    def _strike(self, sides: Ragged, under_test: Ids) -> Ragged:
        """Last first, an item goes if all of one of its backed grounds are still there."""
        owners = sides.owners
        questions = self._question_of_entry[self.sets.entries(under_test[owners], sides.values)]
        goes = (self._backed_answers.lengths > 0)[questions]
        backed = np.flatnonzero(goes)
        steps = self._backed_answers.take(questions[backed])
        needed = self._later_premises.take(steps.values)
        places = places_in(sides, owners[backed][steps.owners][needed.owners], needed.values)
        # An item depends only on later ones, so each round settles one more at the least.
        while True:
            usable = steps.any(~needed.any(goes[places] & (places >= 0)))
            if np.array_equal(usable, goes[backed]):
                return sides.where(~goes)
            goes[backed] = usable

    def _questions(self, rules: RuleTable, under_test: Ids, items: Ids, of_denial: Flags) -> Ids:
        questions = self._question_of_entry[rules.sets.entries(under_test, items)]
        questions[of_denial] = places_among(self._denied_keys, rules.take(of_denial).sort_keys())
        return questions

    @cached_property
    def _backed_answers(self) -> Ragged:
        return self._answers.where(self._answers.values < self.backed_count)

    @cached_property
    def _later_premises(self) -> Ragged:
        """Of each step, those that are tested for striking before its conclusion is."""
        members, premises = self.steps.sets.members, self.steps.sets.take(self.steps.antecedent)
        concluded = members.values[members.offsets[self.steps.consequent]]
        return premises.where(premises.values > concluded[premises.owners])


def _item_questions(rules: RuleTable, engine: NativeEngine) -> tuple[Questions, Ids]:
    """The distinct questions that the derivable entries of the rules' sets raise, and each entry's."""
    members, table, relevance = rules.sets.members, engine.derivables(rules.sets), Relevance(engine.theory)
    table.learn_rules(rules)
    entries, parts, total = np.flatnonzero(table.derivable), [], 0
    owners, question_of_entry = members.owners[entries], np.full(len(members.values), -1, np.int32)
    for part in batches(len(entries)):
        questions = relevance.narrowed(members.take(owners[part]), members.values[entries[part]])
        questions, which = questions.distinct()
        question_of_entry[entries[part]] = total + which
        total += len(questions.goals)
        parts.append(questions)
    return Questions.stacked(parts), question_of_entry


def _is_denied(rules: RuleTable, engine: NativeEngine) -> Flags:
    return engine.denials(rules, rules.is_negated).lengths > 0


def _denial_steps(denied: RuleTable, engine: NativeEngine) -> tuple[Questions, Ragged]:
    """As `minimal_premises`, where a goal is the id of the set Y."""

    def follows(asked: Questions) -> Flags:
        sides, negated = (asked.premises, denied.sets.take(asked.goals)), np.ones(len(asked.goals), np.bool_)
        return _is_denied(RuleTable.from_sides(denied.vocabulary, *sides, negated=negated), engine)

    questions = Questions(denied.sets.take(denied.antecedent), denied.consequent)
    return minimal_premises(questions, follows) if len(denied) else (questions, Ragged.of([]))


def places_in(sets: Ragged, rows: Ids, items: Ids) -> Counts:
    """The entry at which each of these rows holds the item beside it, or -1."""
    return places_among(sets.owners.astype(np.int64) << 32 | sets.values, rows.astype(np.int64) << 32 | items)


def places_among(ascending: Counts, wanted: Counts) -> Counts:
    """The place of each number wanted, or -1."""
    places = np.searchsorted(ascending, wanted)
    return np.where(np.append(ascending, -1)[places] == wanted, places, -1)
