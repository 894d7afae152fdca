"""A pruning as data for the page's script. A rule is its place in the list, and -1 stands for none."""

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
from kbr.pruning.verdicts import Outcome
from kbr.pruning.view import VerdictView
from kbr.render.report.packing import Json, Numbering, packed_items, packed_measures, packed_statements
from kbr.run import Run
from kbr.runtime.arrays import Counts, Flags


class Payload:
    """`knowledge` is that of the run, under the file names that the page shows."""

    def __init__(self, run: Run, listed: Counts, knowledge: Knowledge) -> None:
        self._run, self._knowledge = run, knowledge
        self._view = VerdictView(run.pruning, listed)
        self._arguer = Arguments(run.pruning)
        self._places = np.full(len(run.pruning.rules) + 1, -1, np.int32)  # the last is for -1
        self._places[listed] = np.arange(len(listed))
        self._items = Numbering[Item]()
        self._proofs = Numbering[Proof]()
        self._arguments = Numbering[tuple[str, int]]()  # a sentence and its proof

    def of_lists(self) -> Json:
        """Enough for the tables. The workbench asks for the rest one rule at a time."""
        return self._packed({}, Ragged.of([]))

    def with_proofs(self, disputed: Flags) -> Json:
        view, selection = self._view, self._run.options.selection
        cores = view.cores.rules
        is_shown = select(cores, selection.only, selection.exclude, self._run.knowledge)
        sides = Ragged.stacked(
            [cores.sets.take(ids[is_shown]) for ids in (cores.antecedent, cores.consequent)]
        )
        reason_sets, reasons = self._reasons(view.redundant & ~disputed)
        data = self._packed({"core": view.core_of, "reasons": reasons, "disputed": disputed}, sides)
        rows = np.full((len(cores), 3), -1)
        rows[is_shown, :2] = np.reshape(data.pop("moreSets"), (2, -1)).T
        rows[:, 2] = self._places[self._run.pruning.rules.places_of(cores)]
        return data | {"cores": rows.tolist(), "reasonSets": reason_sets}

    def _packed(self, more_columns: dict[str, Counts | Flags], more_sets: Ragged) -> Json:
        view, rules = self._view, self._view.rules
        sides = (rules.sets.take(ids) for ids in (rules.antecedent, rules.consequent))
        sets, (x, y, more) = ItemSets.intern(*sides, more_sets)
        statement_sets, (because,) = ItemSets.intern(view.because.as_sets())
        columns = {
            "x": x,
            "y": y,
            "negated": rules.is_negated,
            "outcome": view.outcomes,
            "because": because,
            "surprise": view.surprises,
            "against": self._surprises(view.surprises),
            "added": view.added,
            "saved": view.saved_by_setting_aside,
        } | more_columns
        # In this order: each of the last three lists what those before it have numbered.
        return {
            "kind": "rules",
            "rules": {name: np.asarray(column, int).tolist() for name, column in columns.items()},
            "measures": packed_measures(rules.measures(USUAL_MEASURES)),
            "outcomes": [outcome.name.lower() for outcome in Outcome],
            "statuses": [outcome.status for outcome in Outcome],
            "sets": self._renumbered(sets.members),
            "moreSets": more.tolist(),
            "statementSets": list(statement_sets.members.rows()),
            "statements": packed_statements(self._knowledge),
            "exceptions": self._exceptions(),
            "reductions": self._reductions(),
            "arguments": list(self._arguments),
            "proofs": list(map(self._steps, self._proofs)),
            "items": packed_items(self._items),
        }

    def _reasons(self, chosen: Flags) -> tuple[list[tuple[int, ...]], Counts]:
        """The distinct lists of arguments, one for each redundant item, and which list each rule has."""
        rules, found = self._view.rules.take(chosen), self._arguer.found
        every = self._arguer.every(self._view.indices[chosen])
        # An argument's wording depends on nothing in its rule but Y.
        keys = every.values.astype(np.int64) * len(rules.sets) + rules.consequent[every.owners]
        _, first, group = np.unique(keys, return_index=True, return_inverse=True)
        renamed = [argument._replace(proof=self._renamed(argument.proof)) for argument in found]
        proofs = self._proofs.of(argument.proof for argument in renamed)
        examples = zip(every.values[first].tolist(), rules.take(every.owners[first]).rules(), strict=True)
        numbers = self._arguments.of(
            (printable(renamed[n].sentence(rule)), proofs[n]) for n, rule in examples
        )
        lists = Numbering[tuple[int, ...]]()
        which = lists.of(map(tuple, Ragged(every.offsets, np.array(numbers, np.int32)[group]).rows()))
        return list(lists), _spread(which, chosen)

    def _surprises(self, chosen: Flags) -> Counts:
        """What the knowledge says against each rule."""
        rules, arguments = self._view.rules.take(chosen), []
        expected = self._run.pruning.native.expected(rules).tolist()
        for proof in map(self._arguer.prover.prove_surprise, sides_of(rules), expected):
            assert proof
            shown = proof.conclusion
            verb = "rules out" if shown.negated else "expects"
            sentence = printable(f"The knowledge {verb} {format_items(shown.right)} here.")
            arguments.append(self._arguments[sentence, self._proofs[self._renamed(proof)]])
        return _spread(arguments, chosen)

    def _exceptions(self) -> dict[int, list[Json]]:
        return {
            place: [
                {"item": self._items[shift.item], "with": deviation.share, "without": shift.without}
                for shift in deviation.conditions
            ]
            for place, deviation in self._view.exceptions.items()
        }

    def _reductions(self) -> dict[int, Json]:
        return {
            place: {"name": name, "witnesses": self._places[witnesses].tolist()}
            for place, (name, witnesses) in self._view.reductions.items()
        }

    def _steps(self, proof: Proof) -> list[Json]:
        return [
            {
                "left": self._items.of(line.left),
                "right": self._items.of(line.right),
                "negated": line.negated,
                "by": line.by,
                "statement": line.cites[0] - 1 if line.cites_statement else -1,
                "reason": printable(proof.reason(line)),
            }
            for line in proof.lines
        ]

    def _renamed(self, proof: Proof) -> Proof:
        return replace(proof, knowledge=self._knowledge)

    def _renumbered(self, sets: Ragged) -> list[list[int]]:
        """Only the items in use go into the page."""
        used, which = np.unique(sets.values, return_inverse=True)
        numbers = np.array(self._items.of(self._view.rules.vocabulary.items(used.tolist())), np.int32)
        return list(Ragged(sets.offsets, numbers[which]).rows())


def _spread(values: list[int], chosen: Flags) -> Counts:
    column = np.full(len(chosen), -1)
    column[chosen] = values
    return column
