from io import StringIO

import numpy as np
import pandas as pd
import pytest

import kbr


def baskets(**sizes):
    return [list(items) for items, size in sizes.items() for _ in range(size)]


@pytest.mark.parametrize(
    ("new", "change"),
    [
        (baskets(ab=118, a=82, b=100, c=700), "held"),
        (baskets(ab=190, a=10, b=100, c=700), "stronger"),
        (baskets(ab=70, a=130, b=100, c=700), "weaker"),
        (baskets(ab=25, a=175, b=100, c=700), "gone"),
        (baskets(ab=120, a=80, b=480, c=320), "gone"),  # as confident as before, but so is everyone
        (baskets(a=200, c=700), "gone"),
        (baskets(b=100, c=700), "unseen"),
        (baskets(a=2, b=100, c=700), "held"),  # too few rows to tell
    ],
)
@pytest.mark.parametrize("format", [None, "csv", "parquet"])
def test_what_becomes_of_a_rule(new, change, format, tmp_path):
    rules = kbr.mine(baskets(ab=120, a=80, b=100, c=700), confidence=0.5, target="b")
    if format:
        rules.write(rules := tmp_path / f"rules.{format}")
    (row,) = kbr.retest(rules, new).to_frame().to_dict("records")
    assert (row["change"], row["old_count"], row["old_confidence"]) == (change, 120, 0.6)
    assert row["count"] == new.count(["a", "b"])


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_bins_are_ranges_of_raw_numbers(format, tmp_path):
    def table(ages):
        return pd.DataFrame({"age": ages, "old": ["yes" if age > 40 else "no" for age in ages]})

    kbr.mine(table([10, 20, 50, 60] * 3), cut="age=40", target="[old].[no]").write(
        path := tmp_path / f"r.{format}"
    )
    (rule,) = kbr.retest(path, table([5, 15, 15, 30, 55, 55])).rules
    assert rule.count == {"csv": 2, "parquet": 4}[format]  # only a saved run knows that the edge was 40


def test_halves_of_one_data_set_rarely_differ(data):
    frame, alarms = pd.read_csv(data / "tables" / "telco.csv"), 0
    for seed in range(20):
        first = np.random.default_rng(seed).random(len(frame)) < 0.5
        result = kbr.retest(kbr.mine(frame[first], max_length=3), frame[~first])
        assert "unseen" not in result.changes
        alarms += set(result.changes) != {"held"}
    assert alarms <= 1


def test_findings_are_held_to_their_expectation(examples, tmp_path):
    found = kbr.discover(examples / "members.csv", examples / "members.kbr", target="[left].[yes]")
    found.rules().write(tmp_path / "found.csv")
    for findings in found, tmp_path / "found.csv":
        frame = kbr.retest(findings, examples / "members-next.csv").to_frame()
        changes = dict(zip(frame.antecedent, frame.change, strict=True))
        assert changes["[club].[Harbour], [time].[evening]"] == "gone"
        assert changes["[referred].[no]"] == "held"


def test_knowledge_is_held_to_its_claims():
    known = kbr.parse_knowledge(
        "[a] -> [b]\n[a] -> [c]\n[a] ~ [c]\n[a] ~ [d]\n[e] -> [b]\n[b | c] -> not [d]"
    )
    with pytest.warns(kbr.KbrWarning, match=r"\[e\]"):
        result = kbr.retest(known, baskets(abc=120, ab=80, d=700, c=20))
    assert result.changes == ["held", "weaker", "held", "gone", "unseen", "held"]
    assert result.to_frame().confidence[1] == 0.6


def test_knowledge_against_the_old_data(run_kbr, examples):
    new, old = examples / "members-next.csv", examples / "members.csv"
    result = run_kbr("retest", examples / "members.kbr", "--data", new, "--old", old, "--format", "jsonl")
    frame = pd.read_json(StringIO(result.stdout), lines=True).set_index("rule")
    assert frame.loc["[club].[*] -> [pool].[*]"][["count", "old_count", "change"]].tolist() == [
        3000,
        3000,
        "held",
    ]


def test_the_summary_leads_with_the_greatest_change(run_kbr, tmp_path):
    kbr.mine(baskets(ab=200, cd=200, e=600)).write("rules.csv")
    (tmp_path / "new.txt").write_text("\n".join(map(",".join, baskets(ab=150, a=50, cd=40, c=160, e=600))))
    result = run_kbr("retest", "rules.csv", "--data", "new.txt", "--layout", "baskets")
    assert result.stdout.splitlines()[1].split() == [
        "weaker",
        "100.0%",
        "20.0%",
        "4.0%",
        "200",
        "[c]",
        "->",
        "[d]",
    ]
    assert (
        "Changed most: [c] -> [d] is weaker, from 100.0% to 20.0%.\n4 rules retested: 2 weaker, 2 held"
        in result.stderr
    )


def test_a_missing_column_is_one_message(loans):
    with pytest.raises(kbr.InputError, match="lacks the column sex"):
        kbr.retest(kbr.mine(loans), pd.read_csv(loans).drop(columns="sex"))


def test_findings_keep_their_expectation_when_the_old_data_are_named(examples):
    old, new = examples / "members.csv", examples / "members-next.csv"
    found = kbr.discover(old, examples / "members.kbr", target="[left].[yes]")
    pd.testing.assert_frame_equal(
        kbr.retest(found, new, old=old).to_frame(), kbr.retest(found, new).to_frame()
    )


@pytest.mark.parametrize(
    ("selection", "lines"),
    [
        (["--only", "-> [loan].[*]"], ["k.kbr:1", "k.kbr:3"]),
        (["--exclude", "[sex].[*]"], ["k.kbr:1"]),
        (["--only", "-> not [loan].[no]"], ["k.kbr:2"]),
    ],
)
def test_templates_choose_among_statements(run_kbr, loans, tmp_path, selection, lines):
    (tmp_path / "k.kbr").write_text(
        "[income].[high] -> [loan].[yes]\n[sex].[male] -> not [loan].[no]\n[sex].[*] ~ [loan].[*]"
    )
    result = run_kbr("retest", "k.kbr", "--data", loans, "--format", "csv", *selection)
    assert pd.read_csv(StringIO(result.stdout)).statement.tolist() == lines


def test_rules_in_memory_remember_their_definitions():
    table = pd.DataFrame({"age": [20, 25, 50, 60] * 40, "left": ["yes", "yes", "no", "no"] * 40})
    known = kbr.parse_knowledge("[young] := [age].[..30]")
    pruned = kbr.prune(table, known, support=0.4, target="[left].[yes]")
    for rules in pruned, pruned.kept, kbr.discover(table, known, target="[left].[yes]"):
        assert set(kbr.retest(rules, table).changes) == {"held"}
    assert len(pruned.kept.only("[young] ->").recommend(table[["age"]])) == 80


def test_data_about_something_else_are_refused():
    with pytest.raises(kbr.InputError, match="none of the items"):
        kbr.retest(kbr.mine(baskets(ab=5, c=5)), baskets(xy=5, z=5))


def test_only_a_rule_that_had_lift_can_lose_it():
    without, with_lift = (kbr.mine(baskets(ab=9, a=1, b=b, c=1), target="b") for b in (30, 3))
    assert "lift" not in kbr.retest(without, baskets(ab=8, a=2, b=30, c=1)).summary
    assert "1 lost their lift" in kbr.retest(with_lift, baskets(ab=8, a=2, b=30, c=1)).summary


def test_templates_that_leave_no_statement_are_named_as_the_cause(run_kbr, loans, examples):
    result = run_kbr("retest", examples / "loans.kbr", "--data", loans, "--only", "-> [sex].[*]")
    assert "passes --only and --exclude" in result.stderr


def test_a_finding_needs_the_columns_that_it_allowed_for():
    random = np.random.default_rng(0)
    a = random.random(4000) < 0.5
    b = random.random(4000) < 0.3 + 0.4 * a
    y = random.random(4000) < 0.1 + 0.4 * a + 0.3 * b
    table = pd.DataFrame({"a": a, "b": b, "y": y}).map({True: "high", False: "low"}.get)
    found = kbr.discover(table, target="[y].[high]").rules().only("[b].[*] ->").exclude("[a].[*]")
    assert kbr.retest(found, table).changes == ["held"]
    with pytest.raises(kbr.InputError, match="lacks the column a"):
        kbr.retest(found, table.drop(columns="a"))


def test_the_summary_says_what_stands_in_for_old_figures(loans, loan_knowledge):
    assert "held to --confidence 0.8" in kbr.retest(loan_knowledge, loans).summary
    assert "held to" not in kbr.retest(loan_knowledge, loans, old=loans).summary


def test_an_attribute_that_knowledge_defines_is_no_missing_column():
    table = pd.DataFrame({"age": [20, 25, 50, 60] * 40, "left": ["yes", "yes", "no", "no"] * 40})
    known = kbr.parse_knowledge("[stage].[young] := [age].[..30]")
    rules = kbr.mine(table, knowledge=known, support=0.4, target="[left].[yes]")
    assert kbr.retest(rules, table).changes == ["held"]
    assert kbr.retest(rules, table.assign(age=table.age + 20)).changes == ["unseen"]
    assert len(rules.recommend(table[["age"]])) == 80


def test_a_tendency_may_have_very_many_terms():
    frame = pd.DataFrame({f"c{n}": "x" for n in range(70)} | {"a": list("pq") * 20, "b": list("uv") * 20})
    constants = ", ".join(f"[c{n}].[x]" for n in range(70))
    (rule,) = kbr.retest(kbr.parse_knowledge(f"{constants}, [a].[*] ~ [b].[*]"), frame).to_frame().rule
    assert rule.endswith("[a].[p] -> [b].[u]")
