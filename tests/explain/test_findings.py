import json

import pandas as pd
import pytest

import kbr


@pytest.fixture(scope="module")
def members(examples):
    return kbr.discover(examples / "members.csv", examples / "members.kbr")


@pytest.mark.parametrize(
    ("rule", "status", "words"),
    [
        ("[club].[Harbour], [time].[evening] -> [left].[yes]", "finding", "is finding 1."),
        ("[referred].[no] -> [left].[yes]", "finding", "is finding 2, turned round."),
        ("[referred].[yes] -> [left].[no]", "variant", "is a variant of finding 2."),
        ("[billing].[monthly] -> [left].[yes]", "known", "known from [billing].[monthly] ~ [left].[yes]"),
        (
            "[payment].[invoice] -> [left].[no]",
            "explained",
            "explained by [billing].[monthly] ~ [left].[yes]",
        ),
        ("[club].[Harbour] -> [left].[yes]", "explained", "explained by [club].[Harbour], [time].[evening]"),
        ("[referred].[no], [waiver].[yes] -> [left].[yes]", "padded", "[waiver].[yes] is padding"),
        ("[time].[evening] -> [waiver].[yes]", "chance", "no finding"),
        ("[referred].[yes] -> [left].[yes]", "chance", "no commoner there"),
        ("[billing].[yearly] -> [payment].[card]", "rare", "0 rows, fewer than 5 (--min-count)"),
        ("[club].[Harbour], [time].[evening], [referred].[no] -> [left].[yes]", "long", "--max-length"),
    ],
)
def test_every_kind_of_answer(members, rule, status, words):
    answer = members.why(rule)
    assert answer.status == json.loads(answer.to_json())["status"] == status
    assert words in str(answer).splitlines()[0]


def test_the_table_behind_an_explanation_is_counted_in_the_data(members, examples):
    answer = members.why("[payment].[invoice] -> [left].[no]").to_dict()
    rows = pd.read_csv(examples / "members.csv").query("billing == 'yearly'")
    assert answer["tested"] == "[payment].[invoice] -> [left].[no]"
    (stratum,) = answer["strata"]
    assert stratum["stratum"] == "[billing].[yearly]"
    assert (stratum["hits"], stratum["rows"]) == ((rows.left == "no").sum(), len(rows))
    assert answer["expected"] == pytest.approx(answer["confidence"], abs=1e-3)


@pytest.mark.parametrize("name", ["members", "baskets"])
def test_it_agrees_with_the_list_on_every_rule(examples, name):
    result = kbr.discover(examples / f"{name}.csv", examples / f"{name}.kbr")
    for record in result.discovery.listed("all"):
        answer = result.why(record)
        assert (answer.status, answer.because) == (record.status, record.because)
        assert str(answer).startswith(str(record))


def test_kbr_why_takes_the_options_of_discover(examples):
    answer = kbr.why("[sugar] -> [flour]", data=examples / "baskets.csv", discover=True, target="bread")
    assert answer.status == "off-target"


@pytest.mark.parametrize("rule", ["[jam] -> [bread], [tea]", "-> [tea]"])
def test_a_rule_that_no_finding_could_be_is_refused(examples, rule):
    with pytest.raises(kbr.OptionError, match="A finding has"):
        kbr.why(rule, data=examples / "baskets.csv", discover=True)
