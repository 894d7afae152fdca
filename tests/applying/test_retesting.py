from io import StringIO
from pathlib import Path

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
        (baskets(a=200, c=700), "unmeasured"),
        (baskets(b=100, c=700), "unmeasured"),
        (baskets(a=2, b=100, c=700), "unclear"),  # too few rows to tell
    ],
)
@pytest.mark.parametrize("format", [None, "csv", "parquet"])
def test_what_becomes_of_a_rule(new, change, format, tmp_path):
    rules = kbr.mine(baskets(ab=120, a=80, b=100, c=700), confidence=0.5, target="b")
    if format:
        rules.write(rules := tmp_path / f"rules.{format}")
    (row,) = kbr.retest(rules, new).to_frame().to_dict("records")
    assert (row["change"], row["old_count"], row["old_confidence"]) == (change, 120, 0.6)
    assert pd.isna(row["count"]) if change == "unmeasured" else row["count"] == new.count(["a", "b"])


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
        alarms += not set(result.changes) <= {"held", "unclear"}
    assert alarms <= 1


def test_findings_are_held_to_their_expectation(examples, tmp_path):
    found = kbr.discover(examples / "members.csv", examples / "members.kbr", target="[left].[yes]")
    found.rules().write(tmp_path / "found.csv")
    for findings in found, tmp_path / "found.csv":
        frame = kbr.retest(findings, examples / "members-next.csv").to_frame()
        changes = dict(zip(frame.antecedent, frame.change, strict=True))
        assert changes["[club].[Harbour], [time].[evening]"] == "gone"
        assert changes["[referred].[yes]"] == "held"


def test_knowledge_is_held_to_its_claims():
    known = kbr.parse_knowledge(
        "[a] -> [b]\n[a] -> [c]\n[a] ~ [c]\n[a] ~ [d]\n[e] -> [b]\n[b | c] -> not [d]"
    )
    with pytest.warns(kbr.KbrWarning, match=r"\[e\]"):
        result = kbr.retest(known, baskets(abc=120, ab=80, d=700, c=20))
    assert result.changes == ["held", "weaker", "held", "gone", "unmeasured", "held"]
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
        "Changed most: [c] -> [d] is weaker, from 100.0% to 20.0%.\n4 rules retested: 3 weaker, 1 held"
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


def test_a_rule_without_lift_claims_only_its_confidence():
    rules = kbr.mine(baskets(ab=900, a=100, bc=900, c=100), target="b").only("[a] ->")
    assert kbr.retest(rules, baskets(ab=890, a=110, bc=900, c=100)).changes == ["held"]
    assert kbr.retest(rules, baskets(ab=8, a=2, bc=900, c=100)).changes == ["unclear"]
    assert kbr.retest(rules, baskets(ab=600, a=400, bc=600, c=400)).changes == ["weaker"]


def test_the_headline_says_that_nothing_changed_only_if_all_held():
    rules = kbr.mine(baskets(ab=9, a=1, b=3, c=30), target="b")
    assert kbr.retest(rules, baskets(ab=9, a=1, b=3, c=30)).summary.startswith("Nothing changed")
    assert "cannot confirm 1 of 1" in kbr.retest(rules, baskets(ab=1, a=1, b=3, c=10)).summary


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


FORMAT_2 = Path(__file__).parent / "format2"
LEFT = "[left].[yes]"


@pytest.fixture(scope="module")
def members(examples):
    return pd.read_csv(examples / "members.csv")


def test_rules_of_parquet_format_2_are_retested(members, examples):
    assert set(kbr.retest(FORMAT_2 / "member-rules.parquet", members).changes) == {"held"}
    frame = kbr.retest(FORMAT_2 / "member-rules.parquet", examples / "members-next.csv").to_frame()
    assert frame.set_index("antecedent").change["[club].[Harbour], [time].[evening]"] == "gone"


def test_findings_of_parquet_format_2_are_retested(members, examples):
    findings = FORMAT_2 / "member-findings.parquet"
    same = kbr.retest(findings, members).to_frame()
    assert same.change.tolist() == ["held", "held"]
    assert same.odds_ratio.tolist() == pytest.approx([6.65, 3.19], rel=0.03)
    assert kbr.retest(findings, examples / "members-next.csv").changes == ["gone", "held"]
    assert kbr.retest(FORMAT_2 / "basket-findings.parquet", examples / "baskets.csv").changes == ["held"] * 3


def test_an_item_that_is_no_longer_sold_is_named(examples):
    lines = (examples / "baskets.csv").read_text().splitlines()
    without_tonic = [[item for item in line.split(",") if item != "tonic"] for line in lines]
    result = kbr.retest(FORMAT_2 / "basket-findings.parquet", without_tonic)
    assert result.changes == ["unmeasured", "held", "held"]
    assert result.summary.startswith("1 could not be measured. No row has [tonic].")
    assert "[tonic]" in result.to_frame().cause[0]


@pytest.mark.parametrize(
    ("yes", "no", "guess"),
    [("no", "no", None), ("Y", "N", "Y"), (True, False, "True"), ("yess", "no", "yess")],
)
def test_a_value_that_is_missing_is_named_with_its_likely_spelling(members, yes, no, guess):
    new = members.assign(left=members.left.map({"yes": yes, "no": no}))
    result = kbr.retest(FORMAT_2 / "member-findings.parquet", new)
    assert result.changes == ["unmeasured"] * 2
    cause = f"No row has {LEFT}." + (f" It may now be spelled [left].[{guess}]." if guess else "")
    assert result.summary.splitlines()[0].lower() == f"2 could not be measured. {cause}".lower()


def test_a_fall_of_the_base_rate_is_the_headline(members):
    stays = np.random.default_rng(0).random(len(members)) < 0.9
    result = kbr.retest(
        FORMAT_2 / "member-findings.parquet", members.assign(left=members.left.mask(stays, "no"))
    )
    assert result.summary.startswith(f"The base rate of {LEFT} fell from 20.6% to 2.")
    assert "gone" not in result.changes


def half_blank(members, seed=0):
    return members.assign(left=members.left.mask(np.random.default_rng(seed).random(len(members)) < 0.5))


@pytest.mark.parametrize("saved", ["member-rules.parquet", "member-findings.parquet"])
def test_rows_whose_outcome_is_blank_are_left_out(members, saved):
    new = half_blank(members)
    result = kbr.retest(FORMAT_2 / saved, new)
    assert set(result.changes) == {"held"}
    assert result.summary.startswith("Nothing changed")
    assert f"blank: left in {new.left.isna().sum():,} rows" in result.summary
    evenings = new[(new.club == "Harbour") & (new.time == "evening")].left.dropna()
    confidence = result.to_frame().set_index("antecedent").confidence["[club].[Harbour], [time].[evening]"]
    assert confidence == pytest.approx((evenings == "yes").mean())


@pytest.mark.parametrize(("format", "new_has_blanks"), [(None, False), ("parquet", False), ("csv", True)])
def test_blanks_in_the_old_data_raise_no_alarm(members, tmp_path, format, new_has_blanks):
    old = half_blank(members)[["club", "time", "left"]]
    rules = kbr.mine(old, support=0.01, confidence=0.15, target=LEFT)
    if format:
        rules.write(rules := tmp_path / f"rules.{format}")
    result = kbr.retest(rules, half_blank(members, 1) if new_has_blanks else members)
    assert result.summary.startswith("Nothing changed")


def test_a_blank_is_no_hit_of_a_negative_rule_or_statement():
    old = pd.DataFrame({"plan": ["a"] * 200 + ["b"] * 200, "left": ["no"] * 300 + ["yes"] * 100})
    new = old.assign(left=old.left.mask(old.index % 2 == 0))
    rules = kbr.mine(old, negative=True, confidence=0.9)
    law = kbr.parse_knowledge("[plan].[a] -> not [left].[yes]")
    (rule,) = kbr.retest(rules.only(str(law).strip()), new).to_frame().to_dict("records")
    (claim,) = kbr.retest(law, new).to_frame().to_dict("records")
    for figures in rule, claim:
        assert (figures["count"], figures["confidence"], figures["change"]) == (100, 1, "held")


def test_parquet_keeps_the_definitions_that_its_rules_need(tmp_path):
    table = pd.DataFrame({"age": [20, 25, 50, 60] * 40, "left": ["yes", "yes", "no", "no"] * 40})
    known = kbr.parse_knowledge("[young] := [junior]\n[junior] := [age].[..30]\n[secret] := [age].[55..]")
    rules = kbr.mine(table, knowledge=known, support=0.4, target=LEFT).only("[young] ->")[:1]
    rules.write(tmp_path / "rules.parquet")
    assert b"secret" not in (tmp_path / "rules.parquet").read_bytes()
    assert kbr.retest(tmp_path / "rules.parquet", table).changes == ["held"]
    assert len(kbr.recommend(tmp_path / "rules.parquet", table[["age"]])) == 80

    rules.write(tmp_path / "rules.csv")
    result = kbr.retest(tmp_path / "rules.csv", table)
    assert result.changes == ["unmeasured"]
    assert "add -k" in result.summary
    assert kbr.retest(tmp_path / "rules.csv", table, knowledge=known).changes == ["held"]


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_an_odds_ratio_that_falls_to_one_is_gone_in_both_directions(run_kbr, tmp_path, format):
    (tmp_path / "week.csv").write_text("tea,jam\n" * 40 + "tea,bun\negg,jam\n" * 10 + "egg,bun\n" * 40)
    (tmp_path / "weekend.csv").write_text("tea,jam\negg,jam\n" * 40 + "tea,bun\negg,bun\n" * 10)
    run_kbr("mine", "week.csv", "--layout", "baskets", "--confidence", 0.7, "-o", f"rules.{format}")
    assert "4 rules retested: 4 gone" in run_kbr("retest", f"rules.{format}", "--data", "weekend.csv").stderr


def test_the_rows_without_the_condition_count_too():
    rules = kbr.mine(baskets(ab=1125, a=3375, bc=40, c=460), confidence=0.2, target="b")
    assert kbr.retest(rules, baskets(ab=1125, a=3375, bc=125, c=375)).changes == ["gone"]


def test_conditions_that_no_row_holds_together_are_unseen():
    rules = kbr.mine(baskets(abc=50, a=50, b=50), target="c")
    assert kbr.retest(rules, baskets(ac=50, b=50)).changes == ["unseen"]
