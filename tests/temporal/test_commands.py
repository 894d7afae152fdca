"""Each command on an event log."""

import hashlib
import json
import re
from pathlib import Path

import pytest

import kbr
from benchmarks.logs import frame_of
from kbr.core.gaps import NO_GAP_LIMIT
from kbr.io.sequences.readers import read_sequences
from kbr.knowledge.sequence_text import format_law
from kbr.options.reading import ReadOptions
from kbr.temporal.suggesting import laws_that_hold

INPUTS = Path(__file__).parent / "inputs"
LAWS = "each [order] -> later [pay] within 2h\neach [pay] -> later [ship]\neach [ship] -> earlier [order]\n"
USUAL = [(0, "order"), (1, "pay"), (5, "ship")]
SLOW = [(0, "order"), (3.5, "pay"), (5, "ship")]
UNPAID = [(0, "order"), (5, "ship"), (6, "refund")]


@pytest.fixture
def shop(run_kbr, tmp_path):
    """Runs commands in a folder with `log.csv`, `next.csv` in which many pay late, and `laws.kbr`."""
    frame_of([USUAL] * 57 + [SLOW] * 2 + [UNPAID]).to_csv(tmp_path / "log.csv", index=False)
    frame_of([USUAL] * 30 + [SLOW] * 30).to_csv(tmp_path / "next.csv", index=False)
    (tmp_path / "laws.kbr").write_text(LAWS)
    return run_kbr


def records(result):
    return list(map(json.loads, result.stdout.splitlines()))


def test_rows_names_the_cases_with_the_events_and_the_time_that_passed(shop):
    result = shop("rows", "-k", "laws.kbr", "--data", "log.csv", "--format", "jsonl")
    found = [
        (each["case"], each["event"], each["nearest"], each["passed_seconds"]) for each in records(result)
    ]
    assert found == [
        ("c57", "[order]", "[pay]", 12600),
        ("c58", "[order]", "[pay]", 12600),
        ("c59", "[order]", None, None),
    ]
    assert "3 of 60 cases break a statement" in result.stderr
    statuses = [
        shop("rows", "-k", "laws.kbr", "--data", "log.csv", "--fail-above", most).exit_code for most in "23"
    ]
    assert statuses == [1, 0]


def test_a_renamed_activity_fails_the_check(shop, tmp_path):
    (tmp_path / "log.csv").write_text((tmp_path / "log.csv").read_text().replace("order", "ordered"))
    (tmp_path / "laws.kbr").write_text("each [order] -> later [ship]")
    result = shop("rows", "-k", "laws.kbr", "--data", "log.csv", "--fail-above", "50%")
    assert result.exit_code == 1
    assert "[ordered]" in result.stderr


@pytest.mark.parametrize("limit", [{}, {"max_gap": 0}, {"max_gap": 1, "within": "4h"}])
@pytest.mark.parametrize("rules", [{}, {"confidence": 0.5}])
def test_rows_takes_all_that_is_printed(shop, limit, rules):
    found = kbr.mine_sequences("log.csv", min_count=1, **limit, **rules)
    several = [each for each in found if ";" in str(each) or rules]
    assert several
    for each in several:
        assert len(kbr.rows(str(each), "log.csv")) == each.count
    if rules:
        assert (
            len(kbr.rows(found[0], "log.csv", broken=True))
            == round(found[0].count / found[0].confidence) - found[0].count
        )


@pytest.mark.parametrize("format", ["csv", "tsv", "jsonl", "parquet", "xlsx"])
def test_saved_rules_are_retested_and_pruned_under_their_own_limit(shop, format):
    name = f"rules.{format}"
    assert shop("sequences", "log.csv", "--within", "2h", "--confidence", "0.5", "-o", name).exit_code == 0
    (retested,) = records(shop("retest", name, "--data", "next.csv", "--format", "jsonl"))
    assert (retested["rule"], retested["change"]) == ("[order] -> later [pay] within 2h", "weaker")
    assert (retested["old_count"], retested["old_cases"], retested["count"]) == (57, 60, 30)
    assert "1 rule read, 1 redundant, 0 kept" in shop("prune", name, "-k", "laws.kbr").stderr
    assert len(kbr.prune(name, "laws.kbr", data="log.csv").pruned) == 1


def test_retest_compares_laws_and_patterns_between_two_periods(shop):
    assert kbr.retest("laws.kbr", "next.csv", old="log.csv").changes == ["weaker", "held", "held"]
    assert kbr.retest("laws.kbr", "log.csv", old="log.csv").changes[1:] == ["held", "held"]
    patterns = kbr.mine_sequences("log.csv", min_count=1)
    changes = dict(zip(map(str, patterns), kbr.retest(patterns, "next.csv").changes, strict=True))
    assert changes == {
        "[order]; [pay]; [ship]": "held",
        "[order]; [ship]": "held",
        "[order]; [ship]; [refund]": "unmeasured",
    }


def test_check_measures_each_law_and_finds_those_that_follow(shop, tmp_path):
    (tmp_path / "laws.kbr").write_text(LAWS + "each [order] -> later [ship]\neach [ship] -> next [refund]\n")
    review = kbr.check("laws.kbr", data="log.csv")
    assert [law.share for law in review.laws] == [(57, 60), (59, 59), (60, 60), (60, 60), (1, 60)]
    assert [(each.code, each.span.line) for each in review.diagnostics] == [
        ("implied", 4),
        ("weak-statement", 5),
    ]
    assert [each.code for each in kbr.check("laws.kbr").diagnostics] == ["implied"]


def test_suggest_proposes_what_holds_and_follows_from_nothing_else(shop):
    assert list(map(str, kbr.suggest("log.csv"))) == [
        "each [order] -> next [pay]  # 59 of 60 cases; typically 1h, and 95% within about 1h",
        "each [pay] -> next [ship]  # 59 of 59 cases; typically 4h, and 95% within about 4h",
        "each [pay] -> earlier [order]  # 59 of 59 cases; typically 1h, and 95% within about 1h",
        "each [ship] -> earlier [pay]  # 59 of 60 cases; typically 4h, and 95% within about 4h",
    ]
    assert len(kbr.suggest("log.csv", kbr.suggest("log.csv").knowledge)) == 0


def test_why_gives_the_proof_or_the_law_that_was_set_aside(shop):
    answer = kbr.why("[order] -> later [ship]", "laws.kbr", "log.csv")
    assert (answer.redundant, answer.status) == (True, "pruned")
    assert [law["statement"] for law in answer.to_dict()["strikes"][0]["by"]] == ["laws.kbr:1", "laws.kbr:2"]
    assert not kbr.why("[order] -> later [ship] within 9h", "laws.kbr").redundant
    assert kbr.why("each [order] -> later [ship]", "laws.kbr").redundant
    assert (
        "had these not been set aside"
        in shop("why", "[order]; [pay]", "-k", "laws.kbr", "--data", "next.csv").stdout
    )


def test_the_report_draws_each_law_and_keeps_names_as_text(run_kbr, tmp_path):
    frame_of([[(0, "<b>a</b>"), (1, "z")]] * 9 + [[(0, "<b>a</b>")]]).to_csv(
        tmp_path / "log.csv", index=False
    )
    (tmp_path / "laws.kbr").write_text("each [<b>a</b>] -> later [z]\neach [z] -> not later [<b>a</b>]\n")
    assert run_kbr("sequences", "log.csv", "-k", "laws.kbr", "--report", "log.html").exit_code == 0
    page = (tmp_path / "log.html").read_text()
    assert page.count('<path class="arc') == 2
    assert "[z]1 10.0%" in re.sub(r"<[^>]*>", "", page)
    assert "<b>" not in page


def test_within_limits_the_time_between_steps():
    (rule,) = kbr.mine_sequences(INPUTS / "printers.csv", within="30d", confidence=0.5)
    assert (str(rule), rule.count, rule.confidence) == ("[printer] -> later [ink] within 30d", 2, 2 / 3)
    with pytest.raises(kbr.InputError, match="no times"):
        kbr.mine_sequences([["a", "b"]], within="30d")


@pytest.fixture(scope="module")
def sepsis(data):
    return read_sequences(data / "sequences" / "sepsis.csv.gz", ReadOptions())


def test_the_laws_of_the_sepsis_log(sepsis):
    expected = {
        "each [ER Sepsis Triage] -> later [IV Antibiotics]": (1049, 227),
        "each [ER Sepsis Triage] -> later [IV Antibiotics] within 1h": (1049, 708),
        "each [ER Sepsis Triage] -> later [LacticAcid] within 3h": (1049, 338),
        "each [ER Registration] -> next [ER Triage]": (1050, 79),
        "each [ER Triage] -> earlier [ER Registration]": (1050, 6),
        "each [Return ER] -> earlier [Admission NC]": (294, 0),
        "each [Release A] -> not later [CRP]": (671, 4),
    }
    review = kbr.check(kbr.parse_knowledge("\n".join(expected)), data=sepsis)
    assert {
        str(law.statement): (law.share.rows, law.share.rows - law.share.hits) for law in review.laws
    } == expected


def test_the_sepsis_log_without_its_normal_process(sepsis):
    laws = [
        format_law(sepsis.vocabulary[law.left], sepsis.vocabulary[law.right], law.looks_back, NO_GAP_LIMIT)
        for law, _ in laws_that_hold(sepsis, 0.95, 50)
    ]
    assert len(laws) == 46
    pruning = kbr.prune_sequences(sepsis, kbr.parse_knowledge("\n".join(laws)), trust=True).pruning
    assert (pruning.judged, pruning.cores.is_redundant.sum()) == (37_755, 27_812)
    cores = pruning.cores.kept.take(pruning.cores.is_redundant)
    assert len(set(map(tuple, cores.rows()))) == 14_402


def test_both_engines_agree_on_a_log(shop):
    result = shop("verify", "log.csv", "-k", "laws.kbr", "--confidence", "0.5")
    assert (result.exit_code, result.stdout) == (
        0,
        "native and clingo agree on 4 sequential rules: 4 redundant.\n",
    )
    assert kbr.verify("log.csv", "laws.kbr", within="2h").agrees


def altered(value):
    """Every copy of some JSON with one leaf changed or one element of a list left out."""
    if isinstance(value, dict):
        return [value | {key: other} for key in value for other in altered(value[key])]
    if isinstance(value, list):
        changed = [
            [*value[:at], other, *value[at + 1 :]] for at, each in enumerate(value) for other in altered(each)
        ]
        return [*changed, value[1:]] if value else []
    return [
        not value if isinstance(value, bool) else value + 1 if isinstance(value, int | float) else "[refund]"
    ]


def test_an_audit_holds_and_no_alteration_of_it_does(shop, tmp_path):
    shop(
        "sequences",
        "log.csv",
        "-k",
        "laws.kbr",
        "--min-count",
        "2",
        "--audit",
        "audit.jsonl",
        "-o",
        "kept.csv",
    )
    log, laws = read_sequences("log.csv", ReadOptions()), kbr.read_knowledge("laws.kbr")
    assert "no line is missing" in shop("verify", "audit.jsonl").stdout
    whole = shop("verify", "audit.jsonl", "--data", "log.csv", "-k", "laws.kbr", "--kept", "kept.csv")
    assert (whole.exit_code, whole.stdout.split("\n")[0]) == (0, "audit.jsonl holds.")

    *lines, _ = map(json.loads, (tmp_path / "audit.jsonl").read_text().splitlines())
    for forgery in altered(lines):
        text = "".join(json.dumps(line) + "\n" for line in forgery)
        end = {"end": True, "sha256": hashlib.sha256(text.encode()).hexdigest()}
        (tmp_path / "forged.jsonl").write_text(text + json.dumps(end) + "\n")
        try:
            replay = kbr.replay_audit("forged.jsonl", data=log, knowledge=laws)
        except kbr.InputError:  # It is no longer known for an audit.
            continue
        # A count of 3 mines the same patterns as one of 2, so that audit is true too.
        assert not replay.agrees or forgery[0]["options"] == {"min_count": 3}, forgery

    kept = (tmp_path / "kept.csv").read_text()
    for forged in kept.replace('"kept"', '"spared"'), kept.replace(",60,", ",59,"), kept.split("\n")[0]:
        (tmp_path / "kept.csv").write_text(forged)
        assert not kbr.replay_audit("audit.jsonl", data=log, kept="kept.csv").agrees


def test_a_law_that_the_log_sets_aside_implies_nothing():
    """Few cases have b. Without the two laws that seem to follow by way of it, nothing would be known."""
    log = [[["a", "x"], "c"]] * 18 + [[["a", "x"], ["b", "x"], "c"]] * 2
    weak = "each [a] -> later [b]\neach [b] -> later [c]\n"
    knowledge = kbr.parse_knowledge(f"{weak}each [a] -> later [c]\n[a] -> [b]\n[b] -> [x]\n[a] -> [x]")
    assert [each.span.line for each in kbr.check(knowledge).diagnostics if each.code == "implied"] == [3, 6]
    on_log = kbr.check(knowledge, data=log).diagnostics
    assert [(each.code, each.span.line) for each in on_log] == [("weak-statement", 1), ("weak-statement", 4)]


def test_a_law_that_the_log_sets_aside_hides_no_suggestion(examples):
    log, weak = (
        examples / "shop-log.csv",
        "each [remind] -> earlier [cancel]\neach [cancel] -> earlier [order]",
    )
    assert "each [remind] -> earlier [order]" in str(kbr.suggest(log, kbr.parse_knowledge(weak)))


def test_a_pattern_of_one_step_has_no_limit_and_can_be_asked_about(run_kbr, examples):
    log = examples / "shop-log.csv"
    printed = run_kbr("sequences", log, "--within", "2d", "--support", "0.5").stdout
    assert "  [order]; [pay] within 2d\n" in printed
    assert "  [order]\n" in printed
    assert len(kbr.rows("[remind]", log)) == 122
    assert "[remind] is not redundant" in str(kbr.why("[remind]", examples / "shop-log.kbr"))
