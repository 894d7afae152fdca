"""Findings in public data that a true-enough belief would hide, if logic alone decided."""

import pytest

import kbr

pytestmark = pytest.mark.filterwarnings("ignore::kbr.KbrWarning")

CLASS = "[Class].[compensated_hypothyroid]"
MARKERS = "[FTI].[65..155], [TSH].[6.1..530]"
DIAGNOSIS = f"{MARKERS}, [on thyroxine].[f] -> {CLASS}"
THYROID = {"cut": ["TSH=0.4,6", "FTI=64,155"], "target": CLASS, "support": 0.03}
LOOSE = {**THYROID, "confidence": 0.6, "max_length": 4}
GROCERIES = (
    "baskets/groceries.csv",
    {"min_count": 20, "confidence": 0.1},
    "-> [whole milk]\n[whole milk] -> [whipped/sour cream]",
)

CASES = [
    ("tables/thyroid.csv", LOOSE, "-> [on thyroxine].[f]", DIAGNOSIS, "exception", (177, 192), "of 243)"),
    (
        "tables/thyroid.csv",
        LOOSE,
        f"[TSH].[6.1..], [FTI].[65..155] -> {CLASS}",
        DIAGNOSIS,
        "exception",
        (177, 192),
        "holds for 72.8% (177 of 243)",
    ),
    (
        "tables/thyroid.csv",
        LOOSE,
        "[TSH].[*] -> [Class].[*]",
        DIAGNOSIS,
        "unbacked",
        (177, 192),
        "holds for 53.",
    ),
    (
        "tables/thyroid.csv",
        {**THYROID, "confidence": 0.95, "max_length": 5},
        "-> [thyroid surgery].[f]",
        f"{MARKERS}, [on thyroxine].[f], [thyroid surgery].[f] -> {CLASS}",
        "stranded",
        (177, 186),
        "never mined: its confidence, 0.9219",
    ),
    (
        "tables/mushroom.csv",
        {"min_count": 30, "max_length": 3, "max_consequent": 1},
        "[odor].[*] -> [type].[*]",
        "[habitat].[m], [odor].[n] -> [type].[p]",
        "unbacked",
        (36, 36),
        "holds for 3.4% (120 of 3,528)",
    ),
    (
        "tables/mushroom.csv",
        {"support": 0.01, "max_length": 3},
        "[stalk_surface_above_ring].[f] -> [ring_number].[o]\n[ring_number].[o] -> [gill_spacing].[c]",
        "[bruises].[t], [stalk_surface_above_ring].[f] -> [gill_spacing].[c]",
        "unbacked",
        (144, 144),
        "holds for 26.1% (144 of 552)",
    ),
    (*GROCERIES, "[berries] -> [whipped/sour cream]", "unbacked", (89, 327), "holds for 7.2% (705 of 9,835)"),
    (*GROCERIES, "[cereals] -> [whole milk]", "exception", (36, 56), "from 25.6% (2,513 of 9,835) to 64.3%"),
]


@pytest.mark.parametrize(("file", "options", "text", "rule", "safeguard", "counts", "figure"), CASES)
def test_the_finding_stays(data, file, options, text, rule, safeguard, counts, figure):
    knowledge, (hits, rows) = kbr.parse_knowledge(text), counts
    answer = kbr.why(rule, knowledge, data / file, **options)
    assert (answer.status, answer.to_dict()["safeguard"]) == ("spared", safeguard)
    assert figure in str(answer)
    kept = kbr.prune(data / file, knowledge, **options).kept
    ((_, row),) = kept[[each == answer.rule for each in kept]].to_frame().iterrows()
    assert (row.safeguard, row["count"], row.confidence) == (safeguard, hits, hits / rows)
    assert len(kbr.mine(data / file, knowledge=knowledge, **options)) == len(kept)


def test_the_census_keeps_about_a_hundred_rules_under_either_engine(data, examples):
    native, clingo = (
        kbr.prune(data / "tables/adult.csv", examples / "census.kbr", engine=engine)
        for engine in ("native", "clingo")
    )
    frame = native.kept.to_frame()
    assert frame.safeguard.value_counts().to_dict() == {
        "stranded": 14,
        "exception": 15,
        "unbacked": 0,
        "set aside": 0,
    }
    assert len(frame) == 77 + 14 + 15
    assert "[income].[>50K] -> [race].[White]" in native.spared
    assert list(clingo.kept) == list(native.kept)
    assert list(native.kept.best(106).to_frame().safeguard[-14:]) == ["stranded"] * 14


def test_the_census_belief_is_set_aside_and_offered_as_a_tendency(data):
    knowledge = kbr.parse_knowledge("[marital-status].[married-civ-spouse] -> [income].[>50K]")
    result = kbr.prune(data / "tables/adult.csv", knowledge, confidence=0.6, max_length=3)
    assert [round(claim.confidence, 2) for claim in result.set_aside] == [0.45]
    assert "with a lift of 1.86 it is a tendency: write `~`" in str(result)


def test_a_further_true_statement_brings_no_census_rule_back_as_unbacked(data, examples):
    rules, knowledge = kbr.mine(data / "tables/adult.csv"), kbr.read_knowledge(examples / "census.kbr")
    further = kbr.parse_knowledge("[capital-gain].[0], [capital-loss].[0] -> [income].[<=50K]")
    before, after = kbr.prune(rules, knowledge), kbr.prune(rules, knowledge + further)
    unbacked = after.kept[(after.kept.to_frame().safeguard == "unbacked").tolist()]
    assert set(unbacked) <= set(before.kept)
    answer = kbr.why(
        "[age].[17..28], [sex].[Male] -> [income].[<=50K]", knowledge + further, data / "tables/adult.csv"
    )
    assert (answer.status, [each.label for each in answer.because]) == ("pruned", ["young"])
