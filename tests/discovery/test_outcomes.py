"""Findings about an outcome, in data whose truth is known."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import kbr
from kbr.core.items import Item
from kbr.discovery.fitted import FittedModel
from kbr.discovery.glm import logistic
from kbr.discovery.reestimation import reestimate

ROWS = 4000


@pytest.fixture
def random():
    return np.random.default_rng(7)


@pytest.fixture
def chance(random):
    return lambda rate: random.random(ROWS) < rate


def table(**columns):
    return pd.DataFrame(
        {name: np.where(v, "yes", "no") if v.dtype == bool else v for name, v in columns.items()}
    )


def discover(data, knowledge="", target="y=yes", **options):
    return kbr.discover(data, kbr.parse_knowledge(knowledge) if knowledge else None, target=target, **options)


def rules(result):
    return list(map(str, result.findings))


def test_a_threshold_is_found_with_its_cut():
    ages = np.repeat([20, 39, 40, 55, 61, 70, 75, 80], 20)
    result = discover(table(age=ages, y=ages >= 40))
    (finding,) = result.findings
    assert (str(finding), finding.count, finding.coverage) == ("[age].[40..] -> [y].[yes]", 120, 120)
    assert (finding.gives_away, finding.expected, finding.share, finding.excess) == (True, 0, 1, 120)


def test_a_tail_and_a_window_get_their_own_cuts(random, chance):
    x, z = random.integers(1000, size=ROWS), random.integers(18, 80, ROWS)
    result = discover(table(x=x, z=z, y=chance(np.where((x >= 980) | ((z >= 41) & (z <= 44)), 0.95, 0.1))))
    assert rules(result) == ["[z].[41..44] -> [y].[yes]", "[x].[980..] -> [y].[yes]"]
    window, tail = result.findings
    in_window, in_tail = (z >= 41) & (z <= 44), x >= 980
    truth = 0.1 + 0.85 * in_tail[in_window].mean(), 0.1 + 0.85 * in_window[in_tail].mean()
    assert (window.expected, tail.expected) == pytest.approx(truth, abs=0.02)
    assert [band.label for band in window.profile.bands if band.is_inside] in (
        ["41..44"],
        ["41..42", "43..44"],
    )
    assert sum(band.rows for band in window.profile.bands) == ROWS
    (summary,) = result.outcomes
    assert summary.covered_rows == window.coverage + tail.coverage - tail.overlaps[0]


def test_cut_fixes_the_edges(random, chance):
    x = random.integers(100, size=ROWS)
    data = table(x=x, y=chance(np.where(x >= 73, 0.8, 0.1)))
    assert rules(discover(data, cut="x=49,69")) == ["[x].[70..] -> [y].[yes]"]


def test_what_is_expected_is_what_like_rows_without_the_finding_show(chance):
    a, b = chance(0.7), chance(0.7)
    result = discover(table(a=a, b=b, y=chance(np.where(a & b, 0.4, 0.1))))
    assert rules(result) == ["[a].[yes], [b].[yes] -> [y].[yes]"]
    assert (result.findings[0].confidence, result.findings[0].expected) == pytest.approx((0.4, 0.1), abs=0.02)
    assert result.findings[0].among.without == pytest.approx(0.1, abs=0.03)
    assert result.combined == result.findings


def test_separate_effects_are_separate_findings(chance):
    a, b = chance(0.6), chance(0.4)
    result = discover(table(a=a, b=b, y=chance(logistic(-2 + 0.7 * a + 0.7 * b))))
    assert sorted(len(finding.antecedent) for finding in result.findings) == [1, 1]


def test_what_protects_is_a_negative_finding_told_in_the_outcomes_own_rate(chance):
    shot = chance(0.3)
    result = discover(table(shot=shot, y=chance(np.where(shot, 0.05, 0.3))))
    (finding,) = result.findings
    assert (str(finding), finding.count + finding.cases) == ("[shot].[yes] -> not [y].[yes]", shot.sum())
    assert (finding.confidence, finding.observed, finding.baseline) == pytest.approx(
        (0.95, 0.05, 0.3), abs=0.02
    )
    assert f"Where shot is yes, y is yes in {finding.cases} of {shot.sum():,} rows (" in str(result)


def test_a_number_is_an_outcome(random, chance):
    pro, age = chance(0.3), random.integers(20, 70, ROWS)
    cost = 100 + 40 * pro + 60 * (pro & (age >= 50)) + random.normal(0, 20, ROWS)
    result = discover(table(pro=pro, age=age, cost=cost), target="cost")
    assert rules(result) == ["[pro].[yes] -> [cost].[*]", "[age].[50..], [pro].[yes] -> [cost].[*]"]
    figures = [figure for finding in result.findings for figure in (finding.mean, finding.expected)]
    assert figures == pytest.approx([164, 100, 200, 140], abs=3)


def test_a_range_and_a_definition_are_one_question_each(random, chance):
    smoker = chance(0.2)
    data = table(smoker=smoker, charges=np.round(random.gamma(4, np.where(smoker, 6000, 1500))))
    (ranged,) = discover(data, target="[charges].[10000..]").findings
    (defined,) = discover(data, "[costly] := [charges].[10000..]", "[costly]").findings
    assert ranged.antecedent == defined.antecedent == (Item("smoker", "yes"),)
    assert ranged.count == defined.count == (smoker & (data.charges >= 10000)).sum()


def test_a_column_of_categories_is_an_outcome_for_each_value(random, chance):
    a = chance(0.3)
    kind = np.where(a & chance(0.5), "red", random.choice(["red", "green", "blue"], ROWS))
    result = discover(table(a=a, kind=kind), target="kind")
    assert [summary.outcome.value for summary in result.outcomes] == ["blue", "green", "red"]
    assert [finding.negated for finding in result.findings] == [True, True, False]


def test_a_blank_is_a_condition(random, chance):
    blank = chance(0.05)
    income = np.where(blank, np.nan, random.integers(10, 200, ROWS))
    data = table(income=income, y=chance(np.where(blank, 0.6, 0.1)))
    assert rules(discover(data)) == ["[income].[?] -> [y].[yes]"]


def test_a_blank_outcome_is_no_no(chance):
    web = chance(0.5)
    is_blank = chance(np.where(web, 0.05, 0.5))
    result = discover(table(web=web, y=np.where(is_blank, None, np.where(chance(0.3), "yes", "no"))))
    assert not result.findings
    assert f"Left out {is_blank.sum():,} rows in which y is blank." in str(result)


def test_a_date_offers_ranges_and_its_calendar(random, chance):
    days = pd.Timestamp("2022-01-01") + pd.to_timedelta(random.integers(1096, size=ROWS), "D")
    rate = 0.03 + 0.9 * (days.month.isin([6, 7, 8]) | (days >= "2024-11-10"))
    data = table(day=days.strftime("%Y-%m-%d").to_numpy(), y=chance(rate))
    assert rules(discover(data)) == [
        "[day (month)].[Jun..Aug] -> [y].[yes]",
        "[day].[2024-11-10..] -> [y].[yes]",
    ]


def test_a_giveaway_comes_first_and_explains_nothing(chance):
    a, b = chance(0.3), chance(0.3)
    y = chance(logistic(-2.5 + 1.4 * a + 1.1 * b))
    data = table(a=a, b=b, survey=y & chance(0.98), y=y)
    plain = ["[a].[yes] -> [y].[yes]", "[b].[yes] -> [y].[yes]"]
    result = discover(data)
    assert rules(result) == ["[survey].[yes] -> [y].[yes]", *plain]
    assert [finding.gives_away for finding in result.findings] == [True, False, False]
    assert rules(discover(data, "[survey].[yes] ~ [y].[yes]")) == plain


def test_what_comes_after_the_outcome_is_no_condition_and_no_control(chance):
    a = chance(0.3)
    y = chance(np.where(a, 0.4, 0.2))
    result = discover(table(a=a, call=chance(np.where(y, 0.8, 0.1)), y=y), "[call].[*] after [y].[*]")
    assert (rules(result), result.findings[0].adjusted_for) == (["[a].[yes] -> [y].[yes]"], "")
    assert result.why("[call].[yes] -> [y].[yes]").status == "excluded"


def test_why_gives_the_rates_of_the_outcome_itself_for_a_group_that_lowers_it():
    a, b, tenth = np.indices((2, 2, 500)).reshape(3, -1) % 10
    result = discover(table(a=a > 0, b=b > 0, y=tenth < np.where(a & b, 1, 7)))
    answer = str(result.why("[a].[yes], [b].[yes] -> not [y].[yes]"))
    assert re.search(r"among \[.\].\[yes\]: 10% with \[.\].\[yes\], 70% without", answer)


def test_a_value_without_an_effect_is_no_variant_of_the_finding_on_its_column():
    plan, tenth = np.indices((4, 500)).reshape(2, -1) % 10
    extra = table(plan=np.array(["e"] * 20), y=np.arange(20) < 8)
    data = table(plan=np.array(list("abcd"))[plan], y=tenth < np.where(plan == 0, 7, 3))
    result = discover(pd.concat([data, extra], ignore_index=True))
    assert rules(result) == ["[plan].[a] -> [y].[yes]"]
    assert result.why("[plan].[e] -> [y].[yes]").status == "chance"


def test_a_negated_target_reads_plainly_and_can_be_asked_about_as_it_was_written(chance):
    a = chance(0.5)
    result = discover(table(a=a, y=chance(np.where(a, 0.2, 0.6))), target="not [y].[yes]")
    assert "In all, y is not yes in " in str(result)
    assert "is finding 1" in str(result.why("[a].[yes] -> not [y].[yes]"))
    assert "goes against finding 1" in str(result.why("[a].[yes] -> [y].[yes]"))


def test_findings_about_an_absence_conclude_the_item_itself(chance, tmp_path):
    a, b = chance(0.3), chance(0.3)
    frame = table(a=a, b=b, y=chance(0.5 - 0.3 * a + 0.3 * b))
    frame.loc[:99, "y"] = None
    result, answered = discover(frame, target="not [y].[yes]"), frame[100:]
    raising, lowering = sorted(result.findings, key=str)
    assert (str(raising), str(lowering)) == ("[a].[yes] -> not [y].[yes]", "[b].[yes] -> [y].[yes]")
    for finding, column in ((raising, "a"), (lowering, "b")):
        cases = (answered.y[answered[column] == "yes"] == "no").sum()
        assert f"Where {column} is yes, y is not yes in {cases:,} of {finding.coverage:,} rows" in str(result)
    assert result.combined == (raising,)

    for name in ("findings.csv", "findings.parquet"):
        result.rules().write(tmp_path / name)
        assert kbr.retest(tmp_path / name, frame, layout="table").changes == ["held", "held"]
        verified = kbr.verify(tmp_path / name, None, data=frame, layout="table")
        assert verified.agrees
        assert "with 0 statements and --target not [y].[yes]" in str(verified)
    scores = kbr.score(tmp_path / name, answered, layout="table")
    assert scores.to_frame().score.mean() == pytest.approx((answered.y == "no").mean(), abs=1e-3)
    assert scores.quality["not [y].[yes]"].auc > 0.6
    assert "[b].[yes] (lower)" not in repr(scores)

    result.to_html(tmp_path / "report.html")
    assert "rows with a = yes have y other than yes" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    "statement", ["[a].[*] ~ [y].[*]", "[a].[yes] ~ not [y].[yes]", "[a].[yes] ~ [y].[no]"]
)
def test_what_is_known_of_an_item_is_known_of_its_absence(chance, statement):
    a = chance(0.5)
    frame = table(a=a, y=chance(np.where(a, 0.2, 0.6)))
    assert not kbr.discover(
        frame, kbr.parse_knowledge(statement), target="not [y].[yes]", layout="table"
    ).findings


@pytest.mark.parametrize(
    ("target", "advice"), [("not [y].[yes | no]", ":= "), ("not [y].[*]", r"\[y\].\[\?\]")]
)
def test_an_absence_is_that_of_one_item(chance, target, advice):
    with pytest.raises(kbr.OptionError, match=advice):
        discover(table(a=chance(0.5), y=chance(0.5)), target=target)


def test_an_absent_item_is_told_by_two_findings_or_by_a_definition(chance):
    tea, milk = chance(0.3), chance(0.4)
    holds = {"tea": tea, "milk": milk, "lemon": chance(np.where(tea & ~milk, 0.6, 0.1)), "bag": chance(1.0)}
    baskets = [[item for item in holds if holds[item][row]] for row in range(len(tea))]
    found = kbr.discover(baskets, target="lemon").findings
    assert set(map(str, found)) == {"[tea] -> [lemon]", "[milk], [tea] -> not [lemon]"}
    found = kbr.discover(baskets, kbr.parse_knowledge("[no milk] := not [milk]"), target="lemon").findings
    assert list(map(str, found)) == ["[no milk], [tea] -> [lemon]"]


def test_a_reversal_names_the_control_that_turns_it(chance):
    severe = chance(0.5)
    treated = chance(0.2 + 0.6 * severe)
    data = table(severe=severe, treated=treated, y=chance(0.65 - 0.5 * severe + 0.2 * treated))
    result = discover(data, "given [severe].[*]")
    assert rules(result) == ["[treated].[yes] -> [y].[yes]"]
    assert [reason.text for reason in result.findings[0].reversed_by] == ["given [severe].[*]"]
    assert "points the other way" in str(result)


def test_a_known_number_is_a_smooth_control(random, chance):
    age = np.clip(random.normal(50, 17, ROWS), 18, 99).round()
    rate = logistic(2 * (age - 50) / 17 - 2)
    data = pd.DataFrame({"age": age, "aid": chance(rate) * 1, "ill": chance(rate) * 1})
    result = discover(data, "[age].[*] ~ [ill].[1]", "ill")
    assert not result.findings
    assert [[r.text for r in each.because] for each in result.explained] == [["[age].[*] ~ [ill].[1]"]]
    assert [each.antecedent[0].attribute for each in result.known] == ["age"]


@pytest.mark.parametrize(
    "statement",
    [
        "[drug].[yes] -> not [y].[yes]",
        "[drug].[yes] ~ not [y].[yes]",
        "[drug].[yes] ~ [y].[no]",
        "[drug].[no] ~ [y].[yes]",
    ],
)
@pytest.mark.filterwarnings("ignore::kbr.KbrWarning")
def test_a_finding_goes_against_the_statement_that_it_reverses(chance, statement):
    drug = chance(0.4)
    (finding,) = discover(table(drug=drug, y=chance(np.where(drug, 0.7, 0.2))), statement).findings
    assert [reason.text for reason in finding.against] == [statement]


def test_a_finding_on_another_value_goes_against_nothing(random, chance):
    job = random.choice(["miner", "pilot", "clerk", "cook"], ROWS)
    data = table(job=job, y=chance(np.where(job == "pilot", 0.7, 0.2)))
    (finding,) = discover(data, "[job].[miner] ~ [y].[yes]").findings
    assert (str(finding), finding.against) == ("[job].[pilot] -> [y].[yes]", ())


def test_big_baskets_explain_nothing_but_themselves(random):
    appetite = random.gamma(3, 1 / 3, ROWS)
    held = random.random((ROWS, 20)) < appetite[:, None] * 0.15
    held[:, 0] |= held[:, 1] & (random.random(ROWS) < 0.4)
    baskets = [[f"i{j}" for j in np.flatnonzero(row)] for row in held if row.any()]
    (finding,) = discover(baskets, target="i0").findings
    assert (str(finding), finding.adjusted_for) == ("[i1] -> [i0]", "size")
    assert not discover(baskets, "together [i0 | i1 | i2]", "i0").findings


def test_evidence_is_counted_in_units(random):
    traits = {f"t{i}": random.choice(list("abc"), 400) for i in range(6)}
    customers = table(
        **traits, y=random.random(400) < 0.3, customer_id=np.char.add("C", np.arange(400).astype(str))
    )
    data = customers.loc[np.repeat(range(400), 10)].assign(day=random.choice(["Mon", "Tue"], ROWS))
    assert discover(data, unit="none", ignore="customer_id").findings
    result = discover(data)
    assert not result.findings
    assert "Evidence is counted in 400 customers, and not in rows. If rows were counted, " in str(result)
    (finding,) = discover(data.assign(y=np.where(data.t0 == "a", data.y, "no"))).findings
    assert finding.units * 10 == finding.coverage


def test_sampling_weights_weigh_rates_and_add_no_evidence(random, chance):
    a, noise = chance(0.4), {f"n{i}": chance(0.5) for i in range(8)}
    y = chance(np.where(a, 0.5, 0.2))
    weight = random.integers(50, 400, ROWS) * np.where(y, 2, 1)
    data = table(a=a, y=y, weight=weight, **noise)
    (finding,) = discover(data, columns={"weight": "sampling-weight"}).findings
    assert finding.count == (a & y).sum()
    assert finding.confidence == pytest.approx(weight[a & y].sum() / weight[a].sum())
    with pytest.raises(kbr.KbrError, match="sampling-weight"):
        discover(data[:400], weight_column="weight")


def test_copied_rows_are_noted_unless_chance_makes_them(random, chance):
    data = table(x=random.integers(1000, size=ROWS), z=random.integers(10**5, size=ROWS), y=chance(0.3))
    assert "500 rows are exact copies" in str(discover(pd.concat([data, data[:500]])))
    assert "copies" not in str(discover(table(a=chance(0.5), b=chance(0.5), y=chance(0.3))))


def test_no_findings_say_what_was_tried_and_what_could_be_missed(random, chance):
    text = str(discover(table(a=chance(0.5), x=random.integers(5, size=ROWS), y=chance(0.2))))
    assert "Tried 10 conditions on 2 columns, alone and up to 4 at a time." in text
    # In half of the rows, --min-odds is the limit: 1.5 times the odds of 19.5% are those of 26.7%.
    assert "A rate under 27% in half of the rows, or under 27% in a tenth of them, could" in text


def test_a_shuffled_rare_outcome_shows_nothing(random):
    numbers = {f"x{i}": random.normal(size=600).round(2) for i in range(8)}
    runs = (discover(table(**numbers, y=random.permutation(600) < 12)) for _ in range(10))
    assert not any(result.findings for result in runs)


@pytest.fixture
def mixed(random, chance):
    """A result with a curve, a factor, a blank and a group in its model."""
    age, town = random.uniform(20, 70, ROWS).round(), random.choice(list("abcdefghijklmn"), ROWS)
    debt, plan = (
        np.where(chance(0.1), np.nan, random.integers(100, size=ROWS)),
        random.choice(list("pqr"), ROWS),
    )
    linear = (age - 60) / 20 + (town == "c") + 2 * ((debt > 60) & (plan == "p")) - 1.5 * np.isnan(debt)
    data = table(age=age, town=town, debt=debt, plan=plan, y=chance(logistic(linear)))
    return discover(data, "[age].[*] ~ [y].[yes]\ngiven [town].[*]")


def test_the_saved_model_gives_the_fitted_rates(mixed):
    (saved,) = json.loads(json.dumps(mixed.rules().table.model))["outcomes"]
    (search,) = mixed.discovery.searches
    scores = FittedModel.from_json(saved).predict(mixed.run.feature_table)
    np.testing.assert_allclose(scores, search.fit.expected, atol=1e-9)


def test_a_formula_gives_its_finding_again(mixed):
    assert len(mixed.findings) == 2
    for each in mixed.findings:
        again = reestimate(mixed.run.feature_table, each.antecedent, each.consequent[0], each.adjusted_for)
        assert (again.expected, again.effect.coefficient) == pytest.approx(
            (each.baseline, each.effect), abs=0.01
        )


@pytest.mark.parametrize(
    ("rule", "status"),
    [
        ("[debt].[?] -> not [y].[yes]", "finding"),
        ("[debt].[?] -> [y].[no]", "finding"),
        ("[debt].[55..], [plan].[p] -> [y].[yes]", "variant"),
        ("[age].[50..] -> [y].[yes]", "known"),
        ("[plan].[p] -> [y].[yes]", "explained"),
        ("[debt].[61..], [plan].[p], [age].[23..] -> [y].[yes]", "padded"),
        ("[plan].[q], [town].[a] -> [y].[yes]", "chance"),
        ("[age].[30], [debt].[?], [town].[a] -> [y].[yes]", "rare"),
        ("[age].[50..] -> [plan].[p]", "off-target"),
    ],
)
def test_why(mixed, rule, status):
    answer = mixed.why(rule)
    assert answer.status == json.loads(answer.to_json())["status"] == status
    assert "goes against" not in str(answer)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "parquet", "xlsx", "kbr"])
def test_findings_about_a_number_are_saved_and_loaded(random, chance, tmp_path, suffix):
    age, cheap = random.integers(20, 70, ROWS), chance(0.2)
    data = table(age=age, cheap=cheap, cost=30 * (age >= 57) - 20 * cheap + random.normal(size=ROWS) * 9)
    result, path = discover(data, target="cost"), tmp_path / f"found.{suffix}"
    result.rules().write(path)
    loaded = kbr.read_rules(path)
    assert (
        list(map(str, loaded))
        == rules(result)
        == ["[age].[57..] -> [cost].[*]", "[cheap].[yes] -> not [cost].[*]"]
    )
    if suffix == "kbr":
        assert "[cheap].[yes] ~ not [cost].[*]" in path.read_text()
        assert not kbr.discover(data, path, target="cost").findings
    with pytest.raises(kbr.InputError, match="cannot be pruned"):
        kbr.prune(loaded, kbr.parse_knowledge("[age].[57..] -> [cheap].[yes]"))


def test_matched_pairs_give_no_false_finding_and_a_warning_with_a_true_one(random):
    pairs = np.char.add("p", np.repeat(np.arange(300), 2).astype(str))
    y, options = np.tile([True, False], 300), {"columns": {"pair": "category"}, "unit": "none"}
    for _ in range(5):
        noise = {f"n{i}": random.random(600) < 0.5 for i in range(12)}
        assert not discover(table(pair=pairs, y=y, **noise), "given [pair].[*]", **options).findings
    exposed = random.random(600) < np.where(y, 0.6, 0.3)
    result = discover(table(pair=pairs, y=y, exposed=exposed), "given [pair].[*]", **options)
    assert rules(result) == ["[exposed].[yes] -> [y].[yes]"]
    assert "[pair].[*] has few rows for each value" in str(result)


def test_a_common_outcome_is_told_how_far_it_could_fall():
    row = np.arange(ROWS)
    assert "A rate over 96% in half" in str(discover(table(a=row % 2 == 0, y=row % 100 > 1)))


def test_an_outcome_may_be_a_comparison(random, chance):
    far, promised = chance(0.3), random.integers(2, 9, ROWS)
    data = table(far=far, promised=promised, took=promised + np.where(chance(np.where(far, 0.6, 0.1)), 2, -1))
    late = "[late] := [took].[*] > [promised].[*]"
    assert rules(discover(data, late, "[late]")) == ["[far].[yes] -> [late]"]


@pytest.mark.parametrize("target", ["[cost].[70..]", "not [cost].[70..]"])
def test_findings_that_conclude_a_range_serve_as_knowledge(random, chance, tmp_path, target):
    smokes = chance(0.3)
    data = table(smokes=smokes, cost=np.round(random.uniform(0, 80, ROWS) + 40 * smokes))
    found = discover(data, target=target)
    found.rules().write(saved := tmp_path / "findings.kbr")
    assert "] ~ " in saved.read_text()
    assert found.findings[0] not in kbr.discover(data, saved, target=target).findings
    assert kbr.retest(saved, data).changes == ["held"] * len(found.findings)
    assert list(kbr.read_rules(saved)) == list(found.rules())


@pytest.mark.parametrize("target", ["y=yes", "cost"])
def test_a_reversed_finding_is_not_gone_for_lack_of_its_controls(random, chance, tmp_path, target):
    severe = chance(0.5)
    treated = chance(np.where(severe, 0.85, 0.15))
    risk = 0.25 + 0.6 * severe - 0.2 * treated
    outcome = {"y": chance(risk)} if target == "y=yes" else {"cost": random.normal(10 + 10 * risk)}
    data = table(severe=severe, treated=treated, **outcome)
    discover(data, target=target).rules().write(saved := tmp_path / "findings.kbr")
    assert sorted(kbr.retest(saved, data).changes) == ["held", "unclear"]


def test_a_negated_label_gets_its_right_form(chance):
    with pytest.raises(kbr.OptionError, match=re.escape("Did you mean 'not [y].[yes]'?")):
        discover(table(a=chance(0.5), y=chance(0.5)), target="not y=yes")


def test_numbers_that_are_known_together_are_smooth_controls(random):
    age, dose = random.uniform(20, 80, (2, ROWS)).round()
    data = table(age=age, dose=dose, cost=random.normal(age + dose, 3))
    assert discover(data, "[age].[*], [dose].[*] ~ [cost].[*]", target="cost").findings == ()


def test_findings_without_figures_do_not_pass_for_verified(chance, tmp_path):
    smokes = chance(0.3)
    data = table(smokes=smokes, y=chance(0.1 + 0.4 * smokes))
    discover(data).rules().write(saved := tmp_path / "findings.kbr")
    with pytest.raises(kbr.InputError, match="nothing to verify"):
        kbr.verify(saved, kbr.parse_knowledge("-> [smokes].[no]"), data=data)
