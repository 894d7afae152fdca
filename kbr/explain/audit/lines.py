"""The lines of an audit between its header and its closing line: one for each proof and each listed rule."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kbr.core.rules import RuleTable
from kbr.options.pruning import EngineName
from kbr.proofs.record import measures_to_json, rule_to_json
from kbr.pruning.arguments import Arguments
from kbr.pruning.premises import engine_named
from kbr.pruning.verdicts import Outcome, Pruning
from kbr.pruning.view import SAFEGUARDS, Deviation, VerdictView
from kbr.run import Run
from kbr.runtime.arrays import Counts, Flags, Ids

Texts = NDArray[Any]  # an array of Python strings

to_json = partial(json.dumps, ensure_ascii=False, default=str)


def listed_rules(run: Run) -> Counts:
    """The indices of the rules that get a line: all that were not simply kept, and pass the selection."""
    pruning = run.pruning
    is_listed = (pruning.outcomes != Outcome.KEPT) | pruning.surprises | pruning.saved_by_setting_aside
    is_listed[pruning.given :] = True
    if pruning.reduced and pruning.rules.origin == "read":
        # A rule that was saved twice may be removed in favour of its copy, which must be seen to stay.
        keys, witnesses = pruning.rules.sort_keys(), pruning.reduced.witnesses
        is_copy = keys[witnesses.values] == keys[witnesses.owners]
        is_listed[witnesses.values[is_copy]] = True
    return np.flatnonzero(is_listed & run.selected)


class AuditLines:
    """Makes the lines for the rules of a pruning, a batch at a time.

    An audit can have millions of lines, so the JSON text is made once for each item set, proof and core, and
    a rule's line only joins those texts.
    """

    def __init__(self, pruning: Pruning, selected: Flags, engine: EngineName) -> None:
        self._pruning, self._selected = pruning, selected
        prover = pruning.native if engine == "native" else engine_named(engine, pruning.theory)
        self.arguments = Arguments(pruning, prover)
        self._citations: dict[
            int, str
        ] = {}  # for each argument whose proof is written, the text that cites it
        self._item_texts = list(map(to_json, pruning.rules.vocabulary.spellings))

    def of(self, indices: Counts, arguments: Ids) -> Iterator[str]:
        """The line of each of these rules, after that of its proof if no earlier rule cited it.

        `arguments` has each rule's place in `self.arguments.found`, or -1.
        """
        view = VerdictView(self._pruning, indices)
        antecedents = self._side_texts(view.rules, view.rules.antecedent)
        consequents = self._side_texts(view.rules, view.rules.consequent)
        columns = (antecedents, consequents, self._verdict_texts(view), arguments, self._core_texts(view))
        for x, y, verdict, argument, core in zip(*(column.tolist() for column in columns), strict=True):
            if argument >= 0 and argument not in self._citations:
                yield self._proof_line(argument)
            citation = self._citations.get(argument, "")
            yield f'{{"antecedent": {x}, "consequent": {y}{verdict}{citation}{core}}}\n'

    def _proof_line(self, argument: int) -> str:
        """Give an argument's proof the next number, and return its line."""
        item, proof, share = self.arguments.found[argument]
        number = len(self._citations) + 1
        self._citations[argument] = _more_fields(item=str(item), proof=number)
        record: dict[str, object] = {"proof": number, "steps": proof.to_json()}
        if share:
            record["holds"] = share
        return to_json(record) + "\n"

    def _side_texts(self, rules: RuleTable, set_ids: Ids) -> Texts:
        """Each of these item sets of `rules` as a JSON list."""
        distinct, which = np.unique(set_ids, return_inverse=True)
        spell = self._item_texts.__getitem__
        lists = [f"[{', '.join(map(spell, items))}]" for items in rules.sets.take(distinct).rows()]
        return np.array(lists, object)[which]

    def _core_texts(self, view: VerdictView) -> Texts:
        """The field `core` of each rule, which is empty unless the rule is redundant."""
        cores = view.cores.rules
        left, right = self._side_texts(cores, cores.antecedent), self._side_texts(cores, cores.consequent)
        texts = ', "core": {"antecedent": ' + left + ', "consequent": ' + right + "}"
        return np.append(texts, "")[view.core_of]

    def _verdict_texts(self, view: VerdictView) -> Texts:
        """The fields of each rule that say what became of it, and why."""
        texts = np.array([_more_fields(status=outcome.status) for outcome in Outcome], object)[view.outcomes]
        negated = np.flatnonzero(view.rules.is_negated)
        texts[negated] = _more_fields(negated=True) + texts[negated]
        texts[view.surprises] += _more_fields(surprise=True)
        texts[view.outcomes == Outcome.UNPROVED] += _more_fields(unproved=True)
        texts[view.added] += _more_fields(added=True)
        safeguard_texts = [*(_more_fields(safeguard=name) for name in SAFEGUARDS), ""]
        texts += np.array(safeguard_texts, object)[view.safeguards]
        for place, deviation in view.exceptions.items():
            texts[place] += _more_fields(exception=_exception_to_json(deviation))
        if view.reductions:
            texts[list(view.reductions)] += np.array(list(self._reduction_texts(view)), object)
        return texts

    def _reduction_texts(self, view: VerdictView) -> Iterator[str]:
        """The measures and witnesses of each reduced rule. Witnesses are null if the selection hides one."""
        distinct = sorted({index for each in view.reductions.values() for index in each.witnesses})
        witness_rules = self._pruning.rules.take(np.array(distinct, int)).rules()
        text_of_witness = {
            index: to_json(rule_to_json(rule)) for index, rule in zip(distinct, witness_rules, strict=True)
        }
        reduced_rules = view.rules.take(view.outcomes == Outcome.REDUCED).rules()
        for rule, (name, witnesses) in zip(reduced_rules, view.reductions.values(), strict=True):
            listed = "null"
            if self._selected[witnesses].all():
                listed = f"[{', '.join(text_of_witness[index] for index in witnesses)}]"
            yield f'{_more_fields(**measures_to_json(rule), reduced_by=name)}, "witnesses": {listed}'


def _exception_to_json(exception: Deviation) -> dict[str, object]:
    """The figures of an exception. The first condition also stands by itself, as it did in format 1."""
    conditions = [
        {"item": str(item), "without": without, "p": p_value}
        for item, without, p_value in exception.conditions
    ]
    first = {"item": conditions[0]["item"], "with": exception.share, "without": conditions[0]["without"]}
    return first | {"conditions": conditions, "level": exception.level}


def _more_fields(**values: object) -> str:
    """Further fields for a JSON object that has some already, as text that starts with a comma."""
    return ", " + to_json(values)[1:-1]
