"""The clingo engine. It writes facts and reads atoms; the reasoning is in `encodings/`."""

from collections.abc import Iterator, Sequence
from threading import Semaphore

import numpy as np

from kbr.core.itemsets import EMPTY, ItemSets
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.engines.asp.expansion import expand
from kbr.engines.asp.facts import facts, lone_rule_facts, query_facts, rule_facts
from kbr.engines.asp.solver import CRITERIA, REFERENCES, AnswerSet, Solver, answer_in_child, program
from kbr.engines.protocol import Addition, Condition, Sides, Verdicts
from kbr.knowledge.theory import Theory
from kbr.options.pruning import Criterion
from kbr.runtime.arrays import Counts, Flags, Indices
from kbr.runtime.threads import batches, run_tasks, stop_signal

_MOST_RULES_IN_A_BATCH = 50_000
_MOST_RULES_IN_PROCESS = 150_000  # More are judged in child processes, which give their memory back.
_RULES_A_SET_WORTH_A_TABLE = 2
_MOST_MEMBERS = 150_000  # A *member* is one item of one item set in a batch, and is one fact.
_ATOMS_IN_A_BATCH = 3_000_000
_SAMPLE_SHARE = 16  # A sample of rules takes about one part in so many of a batch that is sure to fit.
_BATCHES_IN_MEMORY = Semaphore(4)  # No more are grounded at once, however many cores there are.


class ClingoEngine:
    """An `Engine`, which can also say which statements a verdict cannot do without."""

    encodings = CRITERIA

    def __init__(self, theory: Theory) -> None:
        self.theory, self.knowledge_facts = expand(theory)
        self._table: tuple[ItemSets, Ragged] | None = None

    def redundant(self, rules: RuleTable, criterion: Criterion) -> Flags:
        """Whether each rule is redundant."""
        if self._is_worth_a_table(rules, criterion):
            parts = (self._verdicts_by_sets(rules.take(part), criterion) for part in batches(len(rules)))
            return np.concatenate([part.redundant for part in parts])
        return self._verdicts_by_rules(rules, criterion, with_items=False).redundant

    def verdicts(self, rules: RuleTable, criterion: Criterion) -> Verdicts:
        """Whether each rule is redundant, and which of its items are."""
        if self._is_worth_a_table(rules, criterion):
            return self._verdicts_by_sets(rules, criterion)
        return self._verdicts_by_rules(rules, criterion)

    def closure(self, start: Sequence[int], under_test: Sequence[int]) -> list[Addition]:
        """What cl(start) adds to `start`, in the order in which the implications fired."""
        rows = self._trace(start, under_test, [], "addition/3").rows("addition", 3).tolist()

        def by_time_with_wildcards_first(row: list[int]) -> tuple[int, bool]:
            time, atom, _ = row
            return time, not self.theory.item(atom).is_wildcard

        rows.sort(key=by_time_with_wildcards_first)
        return [Addition(atom, implication) for _, atom, implication in rows]

    def derive(
        self, start: Sequence[int], under_test: Sequence[int], goals: Sequence[int]
    ) -> list[int] | None:
        """The implications that lead from `start` to all `goals`, in the order they fire, or None."""
        answer = self._trace(start, under_test, goals, "step/2", "unreached/1")
        if len(answer.column("unreached")):
            return None
        return [implication for _, implication in answer.rows("step", 2).tolist()]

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
        ever_smaller = list(self._statement_sets(rule, criterion, "--opt-strategy=usc"))
        return ever_smaller[-1] if ever_smaller else None

    def minimal_statement_sets(self, rule: Sides, criterion: Criterion) -> Iterator[tuple[int, ...]]:
        """Each set of statements that makes the rule redundant and has none to spare, as it is found."""
        # With these options, clingo's domain heuristic lists the answer sets that are minimal by inclusion.
        options = ("--opt-mode=ignore", "--heuristic=Domain", "--enum-mode=domRec", "--models=0")
        return self._statement_sets(rule, criterion, *options)

    def batches(self, rules: RuleTable, criterion: Criterion) -> list[Indices]:
        """The numbers of the rules that are grounded together, so that each batch takes bounded memory.

        At worst every implication fires for every item of every set. Where that bound would take several
        batches, a sample that is safe even then is grounded, to see what this knowledge really costs.
        """
        safe_members = min(_MOST_MEMBERS, _ATOMS_IN_A_BATCH // (1 + len(self.theory.implications)))
        all_members = int(rules.sets.lengths[rules.sets.used_by(rules.antecedent, rules.union)].sum())
        if safe_members == _MOST_MEMBERS or all_members <= safe_members:
            return list(_batches_within(rules, safe_members))
        affordable = self._members_that_fit(rules, criterion, safe_members)
        return list(_batches_within(rules, min(_MOST_MEMBERS, affordable)))

    def _members_that_fit(self, rules: RuleTable, criterion: Criterion, safe_members: int) -> int:
        """How many members a batch can have, to judge by the ground atoms of an even sample of rules."""
        lengths = rules.sets.lengths[rules.union]
        sample_size = int(np.clip(safe_members // (_SAMPLE_SHARE * lengths.mean()), 1, len(rules)))
        sample = np.linspace(0, len(rules) - 1, sample_size).astype(np.int32)
        sample_members = 2 * int(lengths[sample].sum())  # X and Y together have as many as X ∪ Y.
        atoms_with_sample = Solver(self._program(CRITERIA[criterion], rule_facts(rules, sample))).size
        atoms_without = Solver(self._program(CRITERIA[criterion], "")).size
        return _ATOMS_IN_A_BATCH * sample_members // (atoms_with_sample - atoms_without)

    def _is_worth_a_table(self, rules: RuleTable, criterion: Criterion) -> bool:
        """Whether the rules are so many for their item sets that clingo should judge the sets instead.

        Reading and printing the rules would then take most of its time.
        """
        is_dense = len(rules) > max(_MOST_RULES_IN_PROCESS, len(rules.sets) * _RULES_A_SET_WORTH_A_TABLE)
        return is_dense and criterion != "definition4"

    def _verdicts_by_sets(self, rules: RuleTable, criterion: Criterion) -> Verdicts:
        """The verdicts from a table of the items that follow from the rest of each item set."""
        derivable = self._derivable_items(rules)
        items = derivable.take(rules.union)
        if criterion == "closure":  # A condition must follow from the other conditions alone.
            conclusions = items.difference(rules.sets.take(rules.antecedent))
            items = conclusions.union(derivable.take(rules.antecedent))

        # The table knows nothing of negation, or of links between two items, so clingo judges those rules.
        is_special = rules.is_negated | (rules.sets.lengths[rules.union] <= 2)
        if is_special.any():
            special_items = self._verdicts_by_rules(rules.take(is_special), criterion).items
            items = items.where(~is_special[items.owners]).union(special_items.spread(is_special))
        return Verdicts(items.lengths > 0, items)

    def _derivable_items(self, rules: RuleTable) -> Ragged:
        """For each of `rules.sets`, the items that follow from the rest of it. The latest table is kept.

        They are the redundant items of the rule that has no condition, and the set as its conclusion.
        """
        if self._table is None or self._table[0] is not rules.sets:
            every_set = np.arange(len(rules.sets), dtype=np.int32)
            no_conditions = np.full_like(every_set, EMPTY)
            unconditional = RuleTable(rules.vocabulary, rules.sets, no_conditions, every_set, every_set)
            self._table = rules.sets, self.verdicts(unconditional, "closure").items
        return self._table[1]

    def _verdicts_by_rules(self, rules: RuleTable, criterion: Criterion, with_items: bool = True) -> Verdicts:
        """The verdicts of clingo on each rule. It is given the rules in batches, on every core."""
        shown = ("redundant/1", "redundant_item/2") if with_items else ("redundant/1",)
        redundant = np.zeros(len(rules), np.bool_)
        needs_children = len(rules) > _MOST_RULES_IN_PROCESS

        def judge(batch: Indices) -> Counts:
            """Flag the batch's redundant rules, and return each pair of a rule and a redundant item."""
            with _BATCHES_IN_MEMORY:
                text = self._program(self.encodings[criterion], rule_facts(rules, batch), *shown)
                answer = answer_in_child(text) if needs_children else Solver(text).answer()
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
        atoms_a_member = 10 * (1 + len(self.theory.implications))
        return list(_batches_within(rules, _ATOMS_IN_A_BATCH // atoms_a_member))


def _batches_within(rules: RuleTable, most_members: int) -> Iterator[Indices]:
    """The numbers of the rules in each batch, whose item sets hold at most `most_members` items in all.

    A rule that is over the limit by itself is a batch. Rules with the same X ∪ Y stay together: their
    sides are subsets of it, so they share most of their sets, and each set is judged once a batch.
    """
    waiting = np.argsort(rules.union, kind="stable").astype(np.int32)
    while len(waiting):
        candidates = waiting[:_MOST_RULES_IN_A_BATCH]
        sets = np.column_stack(
            [side[candidates] for side in (rules.antecedent, rules.consequent, rules.union)]
        )
        # The members of a set are charged to the first rule that uses it.
        distinct, first_places = np.unique(sets, return_index=True)
        first_users = first_places // sets.shape[1]
        new_members = np.bincount(first_users, rules.sets.lengths[distinct], len(candidates))
        size = max(1, int(np.searchsorted(new_members.cumsum(), most_members, "right")))
        yield np.sort(waiting[:size])
        waiting = waiting[size:]
