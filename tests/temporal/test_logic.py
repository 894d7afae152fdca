"""Both engines and the checker against a direct reading of the logic, and the logic against small logs."""

from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

import kbr
from kbr.core.gaps import NO_GAP_LIMIT, Duration, GapLimit
from kbr.engines.asp import solver
from kbr.engines.asp.temporal import redundant_by_clingo
from kbr.engines.native.temporal import TemporalEngine
from kbr.engines.temporal_proofs import SequenceProver
from kbr.knowledge.statements import Law, SequentialStatement, TemporalLaw
from kbr.knowledge.temporal_theory import ground_temporal
from kbr.proofs import ProofError
from kbr.proofs.temporal import Bounds, check_sequence_proof
from kbr.temporal.conformance import LogChecker
from tests.temporal import logs as naive
from tests.temporal.logs import LETTERS, data_of, edges_of, gap_limits, logs, patterns, patterns_of

VOCABULARY = data_of([]).vocabulary

letters = st.sampled_from(LETTERS)
terms = st.one_of(letters, letters, letters, st.tuples(letters, letters).map(" | ".join))
limits = st.just(NO_GAP_LIMIT) | gap_limits


def text_of(pattern):
    return "; ".join(", ".join(f"[{item}]" for item in step) for step in pattern)


temporal_laws = st.builds(
    lambda left, way, right, limit: limit.format(f"each [{left}] -> {way} [{right}]"),
    terms,
    st.sampled_from(["later", "later", "earlier", "earlier", "not later"]),
    terms,
    limits,
)
plain_laws = st.builds(lambda left, right: f"{text_of([left])} -> [{right}]", naive.steps, letters)
stated_rules = st.builds(
    lambda steps, last, limit: limit.format(f"{text_of(steps)} -> later [{last}]"), patterns, letters, limits
)
statements = st.one_of(temporal_laws, temporal_laws, temporal_laws, plain_laws, stated_rules)
knowledge_bases = st.lists(statements, max_size=8).map("\n".join).map(kbr.parse_knowledge)


def closure(items, knowledge):
    held = set(items)
    for law in knowledge.of_type(Law) * len(LETTERS):
        if all(term.values[0] in held for term in law.left):
            held.add(law.right[0].values[0])
    return held


def follows(step, looks_back, knowledge, limit, steps=0, time=0, moves=0):
    """Every chain of laws that is no longer than there are letters, with the sums of its bounds."""
    found = set()
    for law in knowledge.of_type(TemporalLaw) if moves < len(LETTERS) else ():
        if law.negated or law.looks_back != looks_back or len(law.right[0].values) > 1:
            continue
        most_steps, most_time = (float("inf") if bound is None else float(bound) for bound in law.limit.key)
        sums = steps + most_steps, time + most_time
        fits = all(most is None or total <= most for total, most in zip(sums, limit.key, strict=True))
        if fits and closure(step, knowledge) & set(law.left[0].values):
            found |= closure(law.right[0].values, knowledge)
            found |= follows(law.right[0].values, looks_back, knowledge, limit, *sums, moves + 1)
    return found


def is_redundant(pattern, is_rule, knowledge, limit):
    def gives(source, target, looks_back):
        return len(target) == 1 and target[0] in follows(source, looks_back, knowledge, limit)

    stated = [
        tuple(tuple(sorted({term.values[0] for term in step})) for step in (*each.earlier_steps, each.right))
        for each in knowledge.of_type(SequentialStatement)
        if each.limit == limit
    ]
    return (
        any(item in closure(set(step) - {item}, knowledge) for step in pattern for item in step)
        or (len(pattern) > 1 and gives(pattern[-2], pattern[-1], False))
        or (len(pattern) > 1 + is_rule and gives(pattern[1], pattern[0], True))
        or (is_rule and pattern in stated)
    )


def ids_of(pattern):
    return tuple(tuple(map(LETTERS.index, step)) for step in pattern)


def with_stated(wanted, knowledge, is_rule):
    stated = [
        tuple(tuple(sorted(term.values[0] for term in step)) for step in (*each.earlier_steps, each.right))
        for each in knowledge.of_type(SequentialStatement)
    ]
    return [pattern for pattern in wanted + stated if len(pattern) > is_rule]


@given(knowledge_bases, limits, st.lists(patterns, min_size=4, max_size=12), st.booleans())
def test_both_engines_and_the_proofs_follow_the_definition(knowledge, limit, wanted, is_rule):
    wanted = with_stated(wanted, knowledge, is_rule)
    theory = ground_temporal(knowledge, VOCABULARY, limit)
    engine = TemporalEngine(theory)
    cores, prover = engine.cores(edges_of(wanted), is_rule), SequenceProver(engine)
    expected = [is_redundant(pattern, is_rule, knowledge, limit) for pattern in wanted]
    assert cores.is_redundant.tolist() == expected
    assert redundant_by_clingo(theory, edges_of(wanted), is_rule).tolist() == expected
    for pattern, core, is_known, redundant in zip(
        wanted, patterns_of(cores.edges), cores.is_known, expected, strict=True
    ):
        proof = prover.prove(ids_of(pattern), is_rule)
        assert (proof is not None) == redundant
        if proof:
            assert proof.core == (None if is_known else tuple(tuple(f"[{z}]" for z in step) for step in core))


def laws_true_in(log, limit):
    """Every law between two letters that a log keeps, under the limit, a tighter one and none."""
    tight = GapLimit(1, Duration(Decimal(2), ""))
    texts = [
        each.format(f"each [{left}] -> {way} [{right}]")
        for left in LETTERS
        for right in LETTERS
        for way in ("later", "earlier")
        for each in dict.fromkeys([NO_GAP_LIMIT, limit, tight])
    ]
    laws = kbr.parse_knowledge("\n".join(texts))
    true = [str(law) for law in laws if not any(naive.breaches(case, law) for case in log)]
    steps = [items for case in log for _, items in case]
    pairs = [(left, right) for left in LETTERS for right in LETTERS if left != right]
    return true + [f"[{a}] -> [{b}]" for a, b in pairs if all(b in items for items in steps if a in items)]


@given(logs.map(lambda log: log[:2]), limits, st.randoms(use_true_random=False), st.booleans())
def test_in_a_log_that_keeps_the_laws_a_core_has_the_same_figures(log, limit, chance, is_rule):
    true = laws_true_in(log, limit)
    knowledge = kbr.parse_knowledge("\n".join(chance.sample(true, len(true) * 2 // 3)))
    wanted = [pattern for pattern in naive.frequent(log, 1, limit) if len(pattern) > is_rule]
    cores = TemporalEngine(ground_temporal(knowledge, VOCABULARY, limit)).cores(edges_of(wanted), is_rule)
    for pattern, core, is_known in zip(wanted, patterns_of(cores.edges), cores.is_known, strict=True):
        assert naive.count(log, pattern, limit) == naive.count(log, core, limit)
        if is_rule:
            conditions = pattern if is_known else core[:-1]
            assert naive.count(log, pattern[:-1], limit) == naive.count(log, conditions, limit)


@given(logs, temporal_laws)
def test_breaches_follow_the_definition(log, text):
    (law,) = knowledge = kbr.parse_knowledge(text)
    data = data_of(log)
    checked = LogChecker(data, knowledge).check(law)
    expected = [(number, at) for number, case in enumerate(log) for at in naive.breaches(case, law)]
    cases, steps = checked.cases[checked.is_broken], checked.steps[checked.is_broken]
    assert list(zip(cases.tolist(), (steps - data.starts[cases]).tolist(), strict=True)) == expected
    assert checked.share.rows - checked.share.hits == len({number for number, _ in expected})


CHAINED = """
[a] -> [b]
each [b] -> later [c] within 2 steps and 1h
each [c] -> next [d] within 30m
each [a] -> earlier [d] within 1 step and 1m
[c] -> later [b] within 3 steps and 90m
[d] -> later [c] within 3 steps
[c] -> later [a] within 2 steps and 90m
"""
LIMIT = GapLimit.parse(["3 steps", "90m"])


def judged(limit, texts, is_rule):
    wanted = [tuple(map(tuple, text.split())) for text in texts]
    theory = ground_temporal(kbr.parse_knowledge(CHAINED), VOCABULARY, limit)
    verdicts = redundant_by_clingo(theory, edges_of(wanted), is_rule)
    return [text for text, redundant in zip(texts, verdicts, strict=True) if redundant]


def test_each_rule_of_the_encoding_is_needed(monkeypatch):
    texts = ["ab", "a d", "a cd", "d a", "d a a", "c b", "d c", "c a", "b c"]

    def verdicts():
        runs = [(LIMIT, False), (LIMIT, True), (GapLimit.parse(["89m"]), False), (GapLimit(), True)]
        return [judged(limit, texts[is_rule:], is_rule) for limit, is_rule in runs]

    right, whole = verdicts(), solver.encoding("temporal")
    assert right == [
        ["ab", "a d", "d a", "d a a", "b c"],
        ["a d", "d a a", "c b", "b c"],
        ["ab", "d a", "d a a", "b c"],
        ["a d", "d a a", "b c"],
    ]
    for rule in [line for line in whole.splitlines() if ":-" in line and line.endswith(".")]:
        monkeypatch.setattr(solver, "encoding", lambda name, rule=rule: whole.replace(rule + "\n", ""))
        try:
            broken = verdicts()
        except solver.SolverError:
            continue
        assert broken != right, rule


@pytest.mark.parametrize(
    "forge",
    [
        lambda proof, strike: proof._replace(strikes=()),
        lambda proof, strike: proof._replace(core=(("[d]",),)),
        lambda proof, strike: proof._replace(core=None),
        lambda proof, strike: proof._replace(is_rule=True),
        lambda proof, strike: proof._replace(steps=(("[c]",), ("[d]",)), core=(("[c]",),)),
        lambda proof, strike: proof._replace(steps=(("[a]",), ("[c]", "[d]"))),
        lambda proof, strike: proof._replace(strikes=(strike._replace(premises=strike.premises[1:]),)),
        lambda proof, strike: proof._replace(strikes=(strike._replace(premises=strike.premises[:-1]),)),
        lambda proof, strike: proof._replace(strikes=(strike._replace(premises=(3,)),)),
        lambda proof, strike: proof._replace(strikes=(strike._replace(premises=(-1,)),)),
        lambda proof, strike: proof._replace(strikes=(strike._replace(kind="stated", premises=(4,)),)),
        lambda proof, strike: proof._replace(strikes=(strike._replace(step=0, item="[a]"),)),
    ],
)
def test_the_checker_refuses_a_forged_proof(forge):
    prover = SequenceProver(TemporalEngine(ground_temporal(kbr.parse_knowledge(CHAINED), VOCABULARY, LIMIT)))
    proof = prover.prove(ids_of(["a", "d"]), is_rule=False)
    with pytest.raises(ProofError):
        check_sequence_proof(forge(proof, proof.strikes[0]), prover.premises, prover.limit)
    for tighter in Bounds(2), Bounds(None, Decimal(5399), True), Bounds(None, Decimal(9999), False):
        with pytest.raises(ProofError, match="further away"):
            check_sequence_proof(proof, prover.premises, tighter)
