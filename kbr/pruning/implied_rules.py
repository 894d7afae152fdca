"""The rules that the knowledge implies within some item sets, counted in the data.

If an item z follows from the other items of a set, then the knowledge implies a rule P → z for each minimal
part P of the set that gives z. If it rules out Y given X, it implies P → not Y for each minimal part P of X.
Such a rule is *backed* unless the data hold it below the run's confidence.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from kbr.core.dataset import Dataset
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.engines.native.engine import NativeEngine
from kbr.engines.native.premises import Questions, derives, minimal_premises
from kbr.knowledge.theory import Implication, Theory
from kbr.pruning.backward_chaining import BackwardChainer
from kbr.runtime.arrays import Flags, Ratios


@dataclass(frozen=True, eq=False)
class ImpliedRules:
    """The implied rules that answer some questions, each of which asks what gives one conclusion."""

    rules: RuleTable  # the more confident first, so the backed ones come before the rest
    backed_count: int
    by_question: Ragged  # for each question, the places in `rules` of its answers, ascending
    derivations: dict[int, tuple[Implication, ...]]  # of the rules whose premises are not minimal, by place


class _Question(NamedTuple):
    """Which parts of `premises` give the `conclusion`, or rule it out?"""

    premises: list[int]
    conclusion: tuple[int, ...]
    negated: bool


class _LongerRule(NamedTuple):
    """An implied rule whose premises are minimal under some of the statements, but not under all."""

    premises: frozenset[int]
    conclusion: tuple[int, ...]
    negated: bool
    derivation: tuple[Implication, ...]
    questions: set[int]  # those that it answers


def find_implied_rules(
    denied: RuleTable, item_questions: Questions, engine: NativeEngine, data: Dataset, threshold: float
) -> ImpliedRules:
    """Answer a question for each of the `denied` negative rules, and after those the `item_questions`.

    Where a minimal premise set is unbacked, a larger one with an argument of its own may still be backed.
    Those are added, so that a further statement never takes an item's backing away.
    """
    absences, by_denial = _minimal_denials(denied, engine)
    presences, by_item = minimal_premises(item_questions, partial(derives, engine.program))
    absence_count = len(absences.goals)
    rules = RuleTable.from_sides(
        engine.theory.vocabulary,
        Ragged.stacked([absences.premises, presences.premises]),
        Ragged.stacked([denied.sets.take(absences.goals), Ragged.singles(presences.goals)]),
        negated=np.arange(absence_count + len(presences.goals)) < absence_count,
    ).counted_in(data)
    by_question = Ragged.stacked([by_denial, Ragged(by_item.offsets, by_item.values + absence_count)])

    is_backed = _confidence(rules, threshold) >= threshold
    doubtful = np.flatnonzero(by_question.any(~is_backed[by_question.values])).tolist()
    questions = {number: _question(number, denied, item_questions) for number in doubtful}
    backed_answers = by_question.where(is_backed[by_question.values])
    backed_premises = {
        number: [frozenset(rules.sides(place)[0]) for place in backed_answers.row(number)]
        for number in doubtful
    }
    longer = _least_backed(list(_longer_rules(questions, engine.theory)), backed_premises, data, threshold)

    derivations = {len(rules) + place: rule.derivation for place, rule in enumerate(longer)}
    if longer:
        answered = Ragged.of(rule.questions for rule in longer)
        more_answers = Ragged.grouped(answered.values, answered.owners + len(rules), by_question.size)
        rules, by_question = rules.with_rules(_as_table(longer, data)), by_question.union(more_answers)

    confidence = _confidence(rules, threshold)
    order = np.argsort(-confidence, kind="stable")
    new_places = np.argsort(order).astype(np.int32)
    return ImpliedRules(
        rules.take(order),
        backed_count=int(np.count_nonzero(confidence >= threshold)),
        by_question=by_question.mapped(new_places).as_sets(),
        derivations={int(new_places[place]): derivation for place, derivation in derivations.items()},
    )


def is_denied(rules: RuleTable, engine: NativeEngine) -> Flags:
    """Whether each rule is a negative one, X → not Y, whose Y the knowledge rules out given X."""
    return engine.denials(rules, rules.is_negated).lengths > 0


def _minimal_denials(denied: RuleTable, engine: NativeEngine) -> tuple[Questions, Ragged]:
    """The minimal parts of each X that rule out its Y, as `minimal_premises` gives them. A goal is Y's id."""

    def rule_out_their_goals(asked: Questions) -> Flags:
        absent = denied.sets.take(asked.goals)
        negated = np.ones(len(asked.goals), np.bool_)
        return is_denied(
            RuleTable.from_sides(denied.vocabulary, asked.premises, absent, negated=negated), engine
        )

    questions = Questions(denied.sets.take(denied.antecedent), denied.consequent)
    if not len(denied):
        return questions, Ragged.of([])
    return minimal_premises(questions, rule_out_their_goals)


def _confidence(rules: RuleTable, threshold: float) -> Ratios:
    """The confidence of each rule. One that cannot be measured is taken on trust, and just passes."""
    return np.nan_to_num(rules.measure("confidence"), nan=threshold)


def _question(number: int, denied: RuleTable, item_questions: Questions) -> _Question:
    """The question with this number, where those about the `denied` rules are numbered first."""
    if number < len(denied):
        antecedent, consequent = denied.sides(number)
        return _Question(antecedent, tuple(consequent), negated=True)
    place = number - len(denied)
    return _Question(item_questions.premises.row(place), (int(item_questions.goals[place]),), negated=False)


def _longer_rules(questions: dict[int, _Question], theory: Theory) -> Iterator[_LongerRule]:
    """A rule for each premise set within the `questions` from which some argument reaches the conclusion."""
    by_conclusion: dict[tuple[tuple[int, ...], bool], dict[int, _Question]] = defaultdict(dict)
    for number, question in questions.items():
        by_conclusion[question.conclusion, question.negated][number] = question
    if not by_conclusion:
        return
    chainer = BackwardChainer(theory)
    for (conclusion, negated), alike in by_conclusion.items():
        yield from _longer_rules_to(conclusion, negated, alike, chainer)


def _longer_rules_to(
    conclusion: tuple[int, ...], negated: bool, questions: dict[int, _Question], chainer: BackwardChainer
) -> list[_LongerRule]:
    """`_longer_rules` for `questions` that all ask about one conclusion, whose chains are then found once."""
    questions_meeting: dict[int, set[int]] = defaultdict(set)  # by atom
    for number, question in questions.items():
        for atom in chainer.atoms_met_by(question.premises):
            questions_meeting[atom].add(number)

    found: dict[frozenset[int], _LongerRule] = {}
    chains = chainer.chains_against(conclusion) if negated else chainer.chains_to(conclusion[0])
    for chain in chains:
        if not chain.needed:
            continue  # The empty set is minimal, so it is among the answers already.
        for number in set.intersection(*(questions_meeting[atom] for atom in chain.needed)):
            for premises in chainer.premise_sets(chain, questions[number].premises):
                if premises not in found:
                    found[premises] = _LongerRule(premises, conclusion, negated, chain.implications, set())
                found[premises].questions.add(number)
    return list(found.values())


def _least_backed(
    candidates: list[_LongerRule],
    backed_premises: dict[int, list[frozenset[int]]],
    data: Dataset,
    threshold: float,
) -> list[_LongerRule]:
    """The `candidates` that are backed, and whose premises hold those of no other backed rule.

    `backed_premises` has the backed premise sets of each question, and gains those that are chosen.
    """
    if not candidates:
        return []
    candidates = sorted(candidates, key=lambda rule: (len(rule.premises), sorted(rule.premises)))
    is_backed = _confidence(_as_table(candidates, data), threshold) >= threshold
    chosen = []
    for place in np.flatnonzero(is_backed).tolist():
        rule = candidates[place]
        # Any one of its questions holds every rule with fewer premises.
        if not any(other <= rule.premises for other in backed_premises[min(rule.questions)]):
            chosen.append(rule)
            for number in rule.questions:
                backed_premises[number].append(rule.premises)
    return chosen


def _as_table(rules: list[_LongerRule], data: Dataset) -> RuleTable:
    return RuleTable.from_sides(
        data.vocabulary,
        Ragged.of(sorted(rule.premises) for rule in rules),
        Ragged.of(rule.conclusion for rule in rules),
        negated=np.array([rule.negated for rule in rules]),
    ).counted_in(data)
