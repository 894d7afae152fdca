"""Negated conditions and comparisons as a user meets them, on data."""

import json
import re
from pathlib import Path

import pytest

import kbr
from kbr.core.items import Item

BIRDS = "class,kind,flies\n" + "bird,sparrow,yes\n" * 20 + "bird,crow,yes\n" * 20 + "bird,penguin,no\n" * 15
BIRDS += "fish,cod,no\n" * 30 + "bird,,yes\n" * 4 + "bird,,no\n"
UNLESS = "[class].[bird], not [kind].[penguin] -> [flies].[yes]"
LOOSE = {"min_count": 2, "confidence": 0.8, "layout": "table"}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "birds.csv").write_text(BIRDS)
    orders = [
        f"2024-03-{1 + n % 20:02},2024-03-{1 + n * 7 % 20:02},{n % 30},{n * 11 % 30},x{n % 2}"
        for n in range(120)
    ]
    lines = ["promised,delivered,paid,price,shop", *orders, ",2024-03-05,,3,x0"]
    (tmp_path / "orders.csv").write_text("\n".join(lines))


def known(text):
    return kbr.parse_knowledge(text, "k.kbr")


def test_nothing_is_concluded_from_silence():
    assert kbr.closure("[class].[bird]", known(UNLESS)).items == (Item("class", "bird"),)
    assert Item("flies", "yes") in kbr.closure("[class].[bird], not [kind].[penguin]", known(UNLESS)).items


def test_a_closure_lists_and_proves_what_it_rules_out():
    knowledge = known(f"{UNLESS}\n[flies].[yes] -> not [heavy]\n[fish] -> [flies].[no]")
    result = kbr.closure("[class].[bird], [kind].[crow]", knowledge)
    assert list(map(str, result.ruled_out)) == ["[fish]", "[heavy]", "[flies].[no]", "[kind].[penguin]"]
    assert "Ruled out:" in str(result)
    for engine in "native", "clingo":
        assert "taking a row to have one value of [kind]" in str(result.proof("[flies].[yes]", engine))
        assert str(result.proof("not [heavy]", engine).conclusion).endswith("-> not [heavy]")
        assert result.proof("not [flies].[no]", engine).one_valued_columns == ("kind", "flies")


@pytest.mark.parametrize(
    ("statements", "ruled_out"),
    [
        ("[p] -> [c].[x]\n[q] -> [c].[y]\n[r] -> [q]\n[s] -> [c].[x]", ["[q]", "[r]", "[c].[y]"]),
        ("[q] -> not [p]", ["[q]"]),
        ("[p] -> [a]\n[p] -> not [a], [q]", ["[q]"]),
        ("[p] -> not [q], [r]", []),
        ("[p] ~ not [q]\n[q] -> [r]", []),
    ],
)
def test_a_closure_rules_out_what_would_lead_to_a_contradiction(statements, ruled_out):
    result = kbr.closure("[p]", known(statements))
    assert list(map(str, result.ruled_out)) == ruled_out
    for item in ruled_out:
        assert f"\n  {item} " in str(result)
        for engine in "native", "clingo":
            assert str(result.proof(f"not {item}", engine).conclusion) == f"[p] -> not {item}"


def test_why_measures_a_rule_with_a_negated_condition():
    answer = kbr.why(UNLESS, known(UNLESS), "birds.csv", **LOOSE)
    assert (answer.redundant, answer.rule.count, answer.rule.confidence) == (True, 44, 44 / 45)
    assert "a condition with `not`" in str(answer)
    set_aside = "[class].[bird], not [kind].[crow] -> [flies].[yes]"
    assert "do not bear out" in str(kbr.why(set_aside, known(set_aside), "birds.csv", **LOOSE))
    with pytest.raises(kbr.InputError, match=r"Did you mean \[kind\].\[penguin\]"):
        kbr.why(UNLESS.replace("penguin", "pengiun"), known(UNLESS), "birds.csv", **LOOSE)
    with pytest.raises(kbr.OptionError, match="define an item"):
        kbr.why(UNLESS, None, "birds.csv", discover=True, layout="table")


def test_a_claim_counts_the_rows_that_lack_the_item_blanks_included():
    (effect,) = kbr.check(known(UNLESS), data="birds.csv", **LOOSE).effects
    assert [(part.hits, part.coverage) for part in effect.parts] == [(44, 45)]
    assert len(kbr.rows(None, "birds.csv", knowledge=known(UNLESS), layout="table")) == 1


def test_a_dependency_holds_among_the_rows_that_lack_the_item():
    knowledge = known("[class].[*], not [kind].[penguin] -> [flies].[*]")
    (effect,) = kbr.check(knowledge, data="birds.csv", **LOOSE).effects
    assert [(part.hits, part.coverage) for part in effect.parts] == [(74, 75)]


def test_pruning_needs_another_value_and_its_audit_replays(run_kbr, tmp_path):
    (tmp_path / "k.kbr").write_text(UNLESS + "\n[kind].[cod] -> [class].[fish]\n")
    options = "-k", "k.kbr", "--min-count", 2, "--confidence", 0.8, "--layout", "table", "--negative"
    assert run_kbr("prune", "birds.csv", *options, "--audit", "a.jsonl", "-o", "kept.csv").exit_code == 0
    assert (
        run_kbr("verify", "a.jsonl", "--data", "birds.csv", "-k", "k.kbr", "--kept", "kept.csv").exit_code
        == 0
    )
    assert run_kbr("verify", "birds.csv", *options).exit_code == 0
    pruned = set(map(str, kbr.prune("birds.csv", "k.kbr", negative=True, **LOOSE).pruned))
    assert "[class].[bird], [kind].[crow] -> [flies].[yes]" in pruned
    assert "[kind].[cod] -> not [class].[bird]" in pruned
    assert "[kind].[crow] -> [flies].[yes]" not in pruned


def test_a_list_and_a_linking_attribute_have_no_rivals():
    baskets = [["likes=tea", "cup"], ["likes=jam", "spoon"]] * 10 + [["likes=tea", "likes=jam"]]
    baskets = [[label if "=" in label else f"has={label}" for label in basket] for basket in baskets]
    knowledge = known("[has].[cup] -> [likes].[tea], [k].[1]\n[has].[spoon] -> [k].[2]\n[k].[*] -> [k].[3]")
    rules = kbr.mine(baskets, min_count=2, negative=True, max_length=2)
    assert "[has].[cup] -> not [likes].[jam]" in map(str, rules)
    with pytest.warns(UserWarning, match=r"\[k\]"):
        assert not any(rule.negated for rule in kbr.prune(rules, knowledge).pruned)


def test_a_definition_may_negate_and_gives_the_absence_back():
    knowledge = known("[flier] := [class].[bird], not [kind].[penguin | crow]\n[unnamed] := not [kind].[*]")
    result = kbr.prune("birds.csv", knowledge, negative=True, **LOOSE)
    assert "Defined [flier] in 25 rows, [unnamed] in 5 rows." in str(result.rules.table.reading.notes)
    assert "[flier] -> not [kind].[crow]" in map(str, result.pruned)
    assert str(kbr.why("[flier] -> not [kind].[crow]", knowledge)).count("statement k.kbr:1") == 1


def test_a_template_may_negate():
    rules = kbr.mine("birds.csv", max_consequent=1, **LOOSE)
    chosen = rules.only("not [kind].[*] -> [flies].[no]")
    assert list(map(str, chosen)) == ["[class].[fish] -> [flies].[no]"]


@pytest.mark.parametrize(
    ("comparison", "rows"),
    [
        ("[delivered].[*] > [promised].[*]", sum(n * 7 % 20 > n % 20 for n in range(120))),
        ("[delivered].[*] = [promised].[*]", sum(n * 7 % 20 == n % 20 for n in range(120))),
        ("[paid].[*] ≤ [price].[*]", sum(n % 30 <= n * 11 % 30 for n in range(120))),
        ("[paid].[*] != [price].[*]", sum(n % 30 != n * 11 % 30 for n in range(120))),
    ],
)
def test_a_comparison_goes_by_the_raw_cells_and_a_blank_meets_none(comparison, rows):
    knowledge = known(f"[d] := {comparison}\n-> not [d]")
    review = kbr.check(knowledge, data="orders.csv", max_length=3, layout="table")
    assert [found.code for found in review.diagnostics if found.code != "set-aside"] in (
        [],
        ["removes-nothing"],
    )
    assert [part.coverage - part.hits for part in review.effects[1].parts] == [rows]
    assert all(part.hits == part.coverage for part in review.effects[0].parts)
    assert len(kbr.rows(None, "orders.csv", knowledge=knowledge, layout="table")) == rows


@pytest.mark.parametrize(
    ("comparison", "code"),
    [
        ("[paid].[*] > [promised].[*]", "not-comparable"),
        ("[paid].[*] > [shop].[*]", "not-comparable"),
        ("[paid].[*] > [prise].[*]", "unknown-attribute"),
    ],
)
def test_columns_that_cannot_be_compared_are_refused(comparison, code):
    review = kbr.check(known(f"[d] := {comparison}"), data="orders.csv", layout="table")
    assert [(found.severity, found.code) for found in review.diagnostics] == [("error", code)]


def test_an_emptied_column_is_not_taken_for_a_mistyped_one(run_kbr, tmp_path):
    (tmp_path / "tonight.csv").write_text("paid,price,shop\n,3,a\n,4,b\n,5,a\n")
    (tmp_path / "k.kbr").write_text("[short] := [paid].[*] < [price].[*]\n-> not [short]")
    run = run_kbr("rows", "-k", "k.kbr", "--data", "tonight.csv", "--layout", "table", "--fail-above", 0)
    assert run.exit_code == 2
    assert "the column [paid] has nothing to compare: it is empty" in run.stderr


@pytest.mark.parametrize(
    ("old", "new", "equivalent"),
    [
        ("[p] -> [c].[x]\n[q] -> [c].[y]", "[p] -> not [q]", True),
        ("[p] -> [x]\n[q] -> [y]", "[p] -> not [q]", False),
        ("not [c].[x] -> [z]", "[c].[y] -> [z]", True),
        ("[c].[y] -> [z]", "not [c].[x] -> [z]", False),
        ("[q] -> [x]", "not [x] -> not [q]", True),
        ("[d] := [a].[*] > [b].[*]", "[d] := [b].[*] < [a].[*]", True),
        ("[d] := [a].[*] > [b].[*]", "[d] := [b].[*] > [a].[*]", False),
        ("[d] := [a].[*] > [b].[*]", "[a].[5..9], [b].[..4] -> [d]", True),
    ],
)
def test_what_diff_finds_implied(old, new, equivalent):
    result = kbr.diff(known(old), known(new))
    assert all(change.is_implied for change in result.added) == equivalent
    assert str(result)


def test_a_negation_inside_the_brackets_gets_a_hint():
    knowledge = known("[kind].[not penguin] -> [flies].[yes]")
    for review in kbr.check(knowledge), kbr.check(knowledge, data="birds.csv", **LOOSE):
        assert "not [kind].[penguin]" in review.diagnostics[0].help[0]


def test_a_contradiction_names_the_fewest_statements():
    """The first derivation of [s].[m] takes lines 1 to 3, which the clash does not need."""
    lines = ["[a] -> [b]", "[a] -> [c]", "[b], [c] -> [s].[m]", "[a] -> [d]", "[d] -> [e]", "[e] -> [g], [h]"]
    lines += ["[g] -> [s].[m]", "[h] -> [s].[f]"]
    (found,) = (
        each for each in kbr.check(known("\n".join(lines))).diagnostics if each.code == "contradiction"
    )
    assert found.message == "from [e], the knowledge gives both [s].[m] and [s].[f]"
    assert found.help[0] == "by k.kbr:6, k.kbr:7, k.kbr:8"


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("[a], not [a] -> [b]", ["never-applies"]),
        ("not [a] -> [b]\n[b] -> [a]", ["contradiction"]),
        ("[a] -> not [b]\n[b] -> not [a]\nnot [a] -> [c]\nnot [b] -> [c]", []),
        ("[bad] := [a], not [b]\n-> not [bad]", []),
        ("not [c].[x] -> [z]\n[c].[y] -> [z]", ["implied"]),
        ("[dairy] := [butter | curd]\n[dairy] ~ [dairy]", ["both-sides"]),
    ],
)
def test_what_check_says_without_data(text, codes):
    assert [found.code for found in kbr.check(known(text)).diagnostics] == codes


def test_the_new_forms_are_laid_out():
    text = "{not[a|b],[c]}->not[d]\n[e]:=not[a],[b]\n[f]:=[a].[*]≥[b].[*]\n"
    expected = "not [a | b], [c] -> not [d]\n[e] := not [a], [b]\n[f] := [a].[*] >= [b].[*]\n"
    assert kbr.format_knowledge(text) == kbr.format_knowledge(expected, minimize=True) == expected


def test_check_measures_tendencies(run_kbr, tmp_path):
    lines = [
        "[class].[bird] ~ [flies].[yes]",
        "[kind].[penguin] ~ not [flies].[yes]",
        "[class].[*] ~ [kind].[*]",
    ]
    (tmp_path / "k.kbr").write_text(
        "\n".join([*lines, "[class].[bird] ~ [unknown]", "[unknown] ~ [class].[*]"])
    )
    review = kbr.check("k.kbr", data="birds.csv", **LOOSE)
    assert [(each.case, tuple(each.inside), tuple(each.elsewhere)) for each in review.tendencies[:3]] == [
        (lines[0], (44, 60), (0, 30)),
        (lines[1], (15, 15), (31, 75)),
        ("[class].[fish] ~ [kind].[cod]", (30, 30), (0, 60)),
    ]
    options = "k.kbr", "--data", "birds.csv", "--layout", "table"
    assert re.search(r"0\.733 +0\.000 +\[class\]\.\[bird\] ~", run_kbr("check", *options).stdout)
    record = json.loads(run_kbr("check", *options, "--format", "json").stdout)["statements"][1]
    assert record["tendencies"][0]["elsewhere"] == 31 / 75


def test_a_negated_target_is_the_absence_as_a_defined_item(run_kbr, tmp_path):
    rules = kbr.mine("birds.csv", target="not [kind].[penguin | cod]", **LOOSE)
    counts = {str(rule): rule.count for rule in rules}
    assert counts["[flies].[yes] -> [not kind=penguin or cod]"] == 44
    (tmp_path / "k.kbr").write_text("[kind].[cod] -> [class].[fish]\n")
    options = "-k", "k.kbr", "--target", "not [flies].[yes]", "--layout", "table"
    assert run_kbr("prune", "birds.csv", *options, "--audit", "a.jsonl", "--report", "r.html").exit_code == 0
    assert run_kbr("verify", "a.jsonl", "--data", "birds.csv", "-k", "k.kbr").exit_code == 0


def test_rules_about_a_negated_target_are_retested_from_any_format(tmp_path):
    kbr.mine("birds.csv", target="not [flies].[yes]", **LOOSE).write(saved := tmp_path / "rules.csv")
    assert set(kbr.retest(saved, "birds.csv", layout="table").changes) <= {"held", "unclear"}


def test_an_audit_from_before_rivals_were_known_still_holds(examples):
    """It keeps negative rules that two values of one column now rule out."""
    audit = Path(__file__).parents[1] / "explain" / "audit" / "format2" / "rivals.jsonl"
    replay = kbr.replay_audit(audit, data=examples / "loans.csv", knowledge=examples / "loans.kbr")
    assert "holds" in str(replay).splitlines()[0]
