"""A pruning as data for the page's scripts. A rule is its place in the list, and -1 stands for none."""

from dataclasses import replace

import numpy as np

from kbr.core.items import Item, format_items
from kbr.core.itemsets import ItemSets
from kbr.core.ragged import Ragged
from kbr.engines.proving import sides_of
from kbr.knowledge.statements import Knowledge
from kbr.knowledge.templates import select
from kbr.measures.interest import USUAL_MEASURES
from kbr.messages.text import printable
from kbr.proofs import Proof
from kbr.pruning.arguments import Arguments
from kbr.pruning.view import VerdictView
from kbr.render.report.marks import lines_for_rules
from kbr.render.report.names import name_checksums
from kbr.render.report.packing import (
    Json,
    Numbering,
    packed_items,
    packed_measures,
    packed_outcome,
    packed_statements,
)
from kbr.render.report.wording import AXIOM_MEANINGS, PRUNING_OUTCOMES, REDUCTION_REASONS
from kbr.run import Run
from kbr.runtime.arrays import Counts, Flags, Ids

_NONE = -1
_Columns = dict[str, Counts | Flags]


class PruningPayload:
    """Packs the `listed` rules of a run's pruning. Each item, proof and argument goes in once, by number.

    `knowledge` is that of the run, under the file names that the page shows.
    """

    def __init__(self, run: Run, listed: Counts, knowledge: Knowledge) -> None:
        self._run, self._knowledge = run, knowledge
        self._verdicts = VerdictView(run.pruning, listed)
        self._arguer = Arguments(run.pruning)
        # The place in the list of each rule of the pruning. The extra last entry lets -1 map to itself.
        self._places = np.full(len(run.pruning.rules) + 1, _NONE, np.int32)
        self._places[listed] = np.arange(len(listed))
        self._items = Numbering[Item]()
        self._proofs = Numbering[Proof]()
        self._arguments = Numbering[tuple[str, int]]()  # Each is a sentence, and the number of its proof.

    def without_proofs(self) -> Json:
        """Enough for the tables. The workbench asks for the proofs one rule at a time."""
        data, _ = self._packed({}, Ragged.of([]))
        return data

    def with_proofs(self, disputed: Flags) -> Json:
        """The payload with the core of each redundant rule, and its proofs unless it is disputed."""
        verdicts, selection = self._verdicts, self._run.options.selection
        cores = verdicts.cores.rules
        is_shown = select(cores, selection.only, selection.exclude, self._run.knowledge)
        core_sides = [cores.sets.take(side[is_shown]) for side in (cores.antecedent, cores.consequent)]
        argument_lists, list_of_rule = self._number_arguments(verdicts.redundant & ~disputed)
        columns: _Columns = {"core": verdicts.core_of, "reasons": list_of_rule, "disputed": disputed}
        data, core_sets = self._packed(columns, Ragged.stacked(core_sides))

        # A core is packed as the sets on its left and its right, and its own place in the list.
        packed_cores = np.full((len(cores), 3), _NONE)
        packed_cores[is_shown, :2] = np.reshape(core_sets, (2, -1)).T
        packed_cores[:, 2] = self._places[self._run.pruning.rules.places_of(cores)]
        return data | {"cores": packed_cores.tolist(), "reasonSets": argument_lists}

    def _packed(self, more_columns: _Columns, more_sets: Ragged) -> tuple[Json, Ids]:
        """The payload with more columns and sets of items, and the number that each of those sets got."""
        verdicts, rules = self._verdicts, self._verdicts.rules
        sides = (rules.sets.take(side) for side in (rules.antecedent, rules.consequent))
        sets, (left, right, more_numbers) = ItemSets.intern(*sides, more_sets)
        statement_sets, (because,) = ItemSets.intern(verdicts.because.as_sets())
        columns = {
            "x": left,
            "y": right,
            "negated": rules.is_negated,
            "outcome": verdicts.outcomes,
            "because": because,
            "surprise": verdicts.surprises,
            "against": self._number_surprise_arguments(verdicts.surprises),
            "added": verdicts.added,
            "saved": verdicts.saved_by_setting_aside,
        } | more_columns
        data = {
            "kind": "rules",
            "rules": {name: np.asarray(column, int).tolist() for name, column in columns.items()},
            "measures": packed_measures(rules.measures(USUAL_MEASURES)),
            "outcomes": [
                packed_outcome(outcome.name.lower(), outcome.status, outcome.status != "pruned", words)
                for outcome, words in sorted(PRUNING_OUTCOMES.items())
            ],
            "sets": self._packed_sets(sets.members),
            "statementSets": list(statement_sets.members.rows()),
            "statements": packed_statements(self._knowledge),
            "markLines": self._mark_lines(),
            "nameChecksums": name_checksums(self._run, self._run.pruning.rules.min_count or 0),
            "exceptions": self._packed_exceptions(),
            **self._packed_reductions(),
        }
        # The order matters: packing the proofs numbers more items.
        data["arguments"] = list(self._arguments)
        data["proofs"] = [self._packed_steps(proof) for proof in self._proofs]
        data["items"] = packed_items(self._items)
        return data, more_numbers

    def _mark_lines(self) -> list[str]:
        """The line that a mark writes for each rule that is kept, and an empty one for the others."""
        is_kept = self._run.pruning.kept[self._verdicts.indices]
        lines = np.full(len(is_kept), "", object)
        lines[is_kept] = lines_for_rules(self._verdicts.rules.take(is_kept))
        return lines.tolist()

    def _number_arguments(self, chosen: Flags) -> tuple[list[tuple[int, ...]], Counts]:
        """Number the arguments of the chosen rules, which have one for each of their redundant items.

        Returns the distinct lists of those numbers, and which list each listed rule has.
        """
        rules = self._verdicts.rules.take(chosen)
        arguments_of_rules = self._arguer.every(self._verdicts.indices[chosen])
        arguments = [each._replace(proof=self._with_short_names(each.proof)) for each in self._arguer.found]
        proof_numbers = self._proofs.of(argument.proof for argument in arguments)

        # The sentence depends only on the argument and the rule's conclusion, so each pair is worded once.
        used, owners = arguments_of_rules.values, arguments_of_rules.owners
        pairs = used.astype(np.int64) * len(rules.sets) + rules.consequent[owners]
        _, first_uses, pair_of_use = np.unique(pairs, return_index=True, return_inverse=True)
        examples = zip(used[first_uses].tolist(), rules.take(owners[first_uses]).rules(), strict=True)
        pair_numbers = self._arguments.of(
            (printable(arguments[index].sentence(rule)), proof_numbers[index]) for index, rule in examples
        )

        numbers_of_rules = Ragged(arguments_of_rules.offsets, np.array(pair_numbers, np.int32)[pair_of_use])
        lists = Numbering[tuple[int, ...]]()
        list_numbers = lists.of(map(tuple, numbers_of_rules.rows()))
        return list(lists), _spread(list_numbers, chosen)

    def _number_surprise_arguments(self, is_surprise: Flags) -> Counts:
        """For each surprise, the number of the argument that says what the knowledge expects instead."""
        rules = self._verdicts.rules.take(is_surprise)
        expected = self._run.pruning.native.expected(rules).tolist()
        numbers = []
        for proof in map(self._arguer.prover.prove_surprise, sides_of(rules), expected):
            assert proof
            verb = "rules out" if proof.conclusion.negated else "expects"
            sentence = printable(f"The knowledge {verb} {format_items(proof.conclusion.right)} here.")
            numbers.append(self._arguments[sentence, self._proofs[self._with_short_names(proof)]])
        return _spread(numbers, is_surprise)

    def _packed_exceptions(self) -> dict[int, list[Json]]:
        """For each exception, its confidence with and without each condition that matters."""
        return {
            place: [
                {"item": self._items[shift.item], "with": deviation.share, "without": shift.without}
                for shift in deviation.conditions
            ]
            for place, deviation in self._verdicts.exceptions.items()
        }

    def _packed_reductions(self) -> Json:
        """Each reduced rule's reduction and the rules that stand for it, and what each reduction means."""
        reductions = self._verdicts.reductions
        return {
            "reductions": {
                place: {"name": name, "witnesses": self._places[witnesses].tolist()}
                for place, (name, witnesses) in reductions.items()
            },
            "reductionReasons": {each.name: REDUCTION_REASONS[each.name] for each in reductions.values()},
        }

    def _packed_steps(self, proof: Proof) -> list[Json]:
        """The lines of a proof. One that follows by an axiom also says what the axiom means."""
        steps = []
        for line in proof.lines:
            reason = printable(proof.reason(line))
            if line.by in AXIOM_MEANINGS:
                reason += f": {AXIOM_MEANINGS[line.by]}"
            sides = {"left": self._items.of(line.left), "right": self._items.of(line.right)}
            statement = line.cites[0] - 1 if line.cites_statement else _NONE
            steps.append(sides | {"negated": line.negated, "statement": statement, "reason": reason})
        return steps

    def _with_short_names(self, proof: Proof) -> Proof:
        """The same proof, citing its statements under the file names that the page shows."""
        return replace(proof, knowledge=self._knowledge)

    def _packed_sets(self, sets: Ragged) -> list[list[int]]:
        """Sets of the vocabulary's ids as sets of the page's numbers, so that it holds only items in use."""
        used_ids, place_among_used = np.unique(sets.values, return_inverse=True)
        numbers = np.array(self._items.of(self._verdicts.rules.vocabulary.items(used_ids.tolist())), np.int32)
        return list(Ragged(sets.offsets, numbers[place_among_used]).rows())


def _spread(values: list[int], chosen: Flags) -> Counts:
    """A column that has these values in the chosen places, and -1 in the others."""
    column = np.full(len(chosen), _NONE)
    column[chosen] = values
    return column
