"""The clingo engine. It writes facts and reads atoms; the reasoning is in `encodings/`."""

from collections import deque
from collections.abc import Iterator, Sequence
from threading import Semaphore

import numpy as np

from kbr.core.itemsets import EMPTY, ItemSets
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.engines.asp.expansion import expand
from kbr.engines.asp.facts import facts, lone_rule_facts, query_facts, rule_facts
from kbr.engines.asp.solver import CRITERIA, REFERENCES, AnswerSet, Solver, answer_apart, program
from kbr.engines.protocol import Addition, Condition, Sides, Verdicts
from kbr.knowledge.theory import Theory
from kbr.options.pruning import Criterion
from kbr.runtime.arrays import Counts, Flags, Indices
from kbr.runtime.threads import batches, run_tasks, stop_signal

_MOST_RULES_IN_A_BATCH = 50_000
_MOST_RULES_IN_PROCESS = 150_000
_RULES_A_SET_WORTH_A_TABLE = 2
_MOST_MEMBERS = 150_000
_ATOMS_IN_A_BATCH = 3_000_000
_BATCHES_IN_MEMORY = Semaphore(4)  # however many cores there are


class ClingoEngine:
    """An `Engine`, which can also say which statements a verdict cannot do without."""

    encodings = CRITERIA

    def __init__(self, theory: Theory) -> None:
        self.theory, self.knowledge_facts = expand(theory)
        self._table: tuple[ItemSets, Ragged] | None = None

    def redundant(self, rules: RuleTable, criterion: Criterion) -> Flags:
        """Whether each rule is redundant."""
        if self._is_worth_a_table(rules, criterion):
            parts = (self._looked_up(rules.take(part), criterion) for part in batches(len(rules)))
            return np.concatenate([part.redundant for part in parts])
        return self._judged(rules, criterion, with_items=False).redundant

    def verdicts(self, rules: RuleTable, criterion: Criterion) -> Verdicts:
        """Whether each rule is redundant, and which of its items are."""
        if self._is_worth_a_table(rules, criterion):
            return self._looked_up(rules, criterion)
        return self._judged(rules, criterion)

    def closure(self, start: Sequence[int], under_test: Sequence[int]) -> list[Addition]:
        """What cl(start) adds to `start`, in the order in which the implications fired."""
        rows = self._trace(start, under_test, [], "addition/3").rows("addition", 3).tolist()
        rows.sort(key=lambda row: (row[0], not self.theory.item(row[1]).is_wildcard))
        return [Addition(atom, implication) for _, atom, implication in rows]

    def derive(
        self, start: Sequence[int], under_test: Sequence[int], goals: Sequence[int]
    ) -> list[int] | None:
        """The implications that lead from `start` to all `goals`, in the order they fire, or None."""
        answer = self._trace(start, under_test, goals, "step/2", "unreached/1")
        return None if len(answer.column("unreached")) else answer.rows("step", 2)[:, 1].tolist()

    def conditions(self, antecedent: Sequence[int], consequent: Sequence[int]) -> list[Condition]:
        """Every way in which Definition 4 holds of a positive rule, sorted."""
        question = lone_rule_facts(Sides(antecedent, consequent)) + "cite."
        text = self._program(CRITERIA["definition4"], question, "condition/5")
        return sorted(
            Condition(number, (first, second) if number == 2 else (first,), item)
            for _, number, first, second, item in Solver(text).answer().rows("condition", 5).tolist()
        )

    def fewest_statements(self, rule: Sides, criterion: Criterion) -> tuple[int, ...] | None:
        """A smallest set of statements that makes the rule redundant, or None if it is not redundant."""
        best = deque(self._statement_sets(rule, criterion, "--opt-strategy=usc"), maxlen=1)
        return best[0] if best else None

    def minimal_statement_sets(self, rule: Sides, criterion: Criterion) -> Iterator[tuple[int, ...]]:
        """Each set of statements that makes the rule redundant and has none to spare, as it is found."""
        options = ("--opt-mode=ignore", "--heuristic=Domain", "--enum-mode=domRec", "--models=0")
        return self._statement_sets(rule, criterion, *options)

    def batches(self, rules: RuleTable, criterion: Criterion) -> list[Indices]:
        """The numbers of the rules that are grounded together, so that each batch takes bounded memory.

        At worst every implication fires for every item of every set. Where that bound would take several
        batches, a sample that is safe even then is grounded, to see what this knowledge really costs.
        """
        safe = min(_MOST_MEMBERS, _ATOMS_IN_A_BATCH // (1 + len(self.theory.implications)))
        members = int(rules.sets.lengths[rules.sets.used_by(rules.antecedent, rules.union)].sum())
        if safe == _MOST_MEMBERS or members <= safe:
            return list(_batches_within(rules, safe))
        lengths = rules.sets.lengths[rules.union]
        count = int(np.clip(safe // (16 * lengths.mean()), 1, len(rules)))
        sample = np.linspace(0, len(rules) - 1, count).astype(np.int32)
        atoms = Solver(self._program(CRITERIA[criterion], rule_facts(rules, sample))).size
        atoms -= Solver(self._program(CRITERIA[criterion], "")).size
        affordable = _ATOMS_IN_A_BATCH * 2 * int(lengths[sample].sum()) // atoms
        return list(_batches_within(rules, min(_MOST_MEMBERS, affordable)))

    def _is_worth_a_table(self, rules: RuleTable, criterion: Criterion) -> bool:
        """Whether the rules are so many for their item sets that clingo should judge the sets instead.

        Reading and printing the rules would then take most of its time.
        """
        is_dense = len(rules) > max(_MOST_RULES_IN_PROCESS, len(rules.sets) * _RULES_A_SET_WORTH_A_TABLE)
        return is_dense and criterion != "definition4"

    def _looked_up(self, rules: RuleTable, criterion: Criterion) -> Verdicts:
        """The verdicts from a table, in which clingo has derived once which items of each set are redundant.

        A set S is put to it as the rule with no condition and the conclusion S.
        """
        if self._table is None or self._table[0] is not rules.sets:
            every = np.arange(len(rules.sets), dtype=np.int32)
            unconditional = RuleTable(rules.vocabulary, rules.sets, np.full_like(every, EMPTY), every, every)
            self._table = rules.sets, self.verdicts(unconditional, "closure").items
        determined = self._table[1]
        items = determined.take(rules.union)
        if criterion == "closure":
            concluded = items.difference(rules.sets.take(rules.antecedent))
            items = concluded.union(determined.take(rules.antecedent))
        special = rules.is_negated | (rules.sets.lengths[rules.union] <= 2)  # `not`, and perhaps a link
        if special.any():
            judged = self._judged(rules.take(special), criterion).items
            items = items.where(~special[items.owners]).union(judged.spread(special))
        return Verdicts(items.lengths > 0, items)

    def _judged(self, rules: RuleTable, criterion: Criterion, with_items: bool = True) -> Verdicts:
        """The verdicts from clingo itself, which is given the rules in batches, on all cores."""
        shown = ("redundant/1", "redundant_item/2") if with_items else ("redundant/1",)
        redundant = np.zeros(len(rules), np.bool_)

        def judge(batch: Indices) -> Counts:
            with _BATCHES_IN_MEMORY:
                text = self._program(self.encodings[criterion], rule_facts(rules, batch), *shown)
                answer = answer_apart(text) if len(rules) > _MOST_RULES_IN_PROCESS else Solver(text).answer()
                redundant[answer.column("redundant")] = True
                return answer.rows("redundant_item", 2)

        pairs = run_tasks(judge, self.batches(rules, criterion), "Judging with clingo", stop_signal())
        owners, items = np.concatenate([np.empty((0, 2), np.int64), *pairs]).T
        return Verdicts(redundant, Ragged.grouped(owners, items, len(rules)))

    def _trace(
        self, start: Sequence[int], under_test: Sequence[int], goals: Sequence[int], *shown: str
    ) -> AnswerSet:
        """Derive cl(start), and then ground `derivation.lp` on the order in which the implications fired."""
        encodings = ("statements", "armstrong", "derivation")
        solver = Solver(self._program(encodings, query_facts(start, under_test) + "#show."))
        fired = [implication.number for _, implication in solver.derived("fires", 2)]
        order = facts("fired", fired, range(len(fired))) + facts("goal", goals)
        solver.ground("derivation", order + "".join(f"#show {name}." for name in shown))
        return solver.answer()

    def _statement_sets(self, rule: Sides, criterion: Criterion, *options: str) -> Iterator[tuple[int, ...]]:
        """The statements of each answer set of `minimal.lp`, under these options of clingo's."""
        text = self._program((*CRITERIA[criterion], "minimal"), lone_rule_facts(rule), "used/1")
        solver = Solver(text, *options)
        return (tuple(answer.column("used").tolist()) for answer in solver.search())

    def _program(self, encodings: Sequence[str], question: str, *shown: str) -> str:
        """The text of some encodings, with the knowledge and the facts of a question."""
        return program(encodings, self.knowledge_facts + question, *shown)


class ReferenceEngine(ClingoEngine):
    """A `ClingoEngine` that takes its verdicts from the plain encodings, which read like the paper."""

    encodings = REFERENCES

    def batches(self, rules: RuleTable, criterion: Criterion) -> list[Indices]:
        """Smaller batches, since the plain encodings match every implication against every item."""
        return list(_batches_within(rules, _ATOMS_IN_A_BATCH // (10 + 10 * len(self.theory.implications))))


def _batches_within(rules: RuleTable, most_members: int) -> Iterator[Indices]:
    """The numbers of the rules in each batch, whose item sets hold at most `most_members` items in all.

    A rule that is over the limit by itself is a batch. Rules with the same X ∪ Y stay together: their
    sides are subsets of it, so they share most of their sets, and each set is judged once a batch.
    """
    order = np.argsort(rules.union, kind="stable").astype(np.int32)
    while len(order):
        ahead = order[:_MOST_RULES_IN_A_BATCH]
        sets = np.column_stack([rules.antecedent[ahead], rules.consequent[ahead], rules.union[ahead]])
        distinct, first_use = np.unique(sets, return_index=True)
        members = np.bincount(first_use // 3, rules.sets.lengths[distinct], len(ahead)).cumsum()
        size = max(1, int(np.searchsorted(members, most_members, "right")))
        yield np.sort(order[:size])
        order = order[size:]
