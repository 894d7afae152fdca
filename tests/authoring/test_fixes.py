"""What `check` says of tendencies and groups, and the fixes that it offers against data."""

import pandas as pd
import pytest

import kbr

PEOPLE = pd.DataFrame(
    {
        "age": range(10, 90),
        "height": [1.5 + row % 4 / 100 for row in range(80)],
        "degree": ["Masters", "Doctorate", "None of these", "None of these"] * 20,
        "smoker": ["yes"] * 30 + ["no"] * 50,
        "ill": ["yes"] * 15 + ["no"] * 15 + ["yes"] * 2 + ["no"] * 48,
        "zip": range(100, 180),
        "town": ["north", "south"] * 40,
    }
)


def problems(text, data=PEOPLE, **options):
    found = kbr.check(kbr.parse_knowledge(text), data=data, support=0.3, **options).diagnostics
    return [each for each in found if each.code != "removes-nothing"]


def mended(text):
    for found in reversed(problems(text)):
        if fix := found.fix:
            text = text[: fix.span.column - 1] + fix.text + text[fix.span.end_column - 1 :]
    return text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[degree] -> [town]", "[degree].[*] -> [town].[*]"),
        ("[age].[<18] ~ [ill].[*]", "[age].[..17] ~ [ill].[*]"),
        ("[age].[..9 | 65+] ~ [ill].[*]", "[age].[..9 | 65..] ~ [ill].[*]"),
        ("[age].[1-20] ~ [ill].[*]", "[age].[1..20] ~ [ill].[*]"),
        ("[age].[>= 65] ~ [height].[>1.5]", "[age].[65..] ~ [height].[1.51..]"),
        ("[degree].[Masters, Doctorate] -> [x]", "[degree].[Masters | Doctorate] -> [x]"),
        ("[Masters or Doctorate] ~ [ill].[*]", "[degree].[Masters | Doctorate] ~ [ill].[*]"),
        ("[ill].[*] -> [degree].[Masters, Doctorate]", "[ill].[*] -> [degree].[Masters, Doctorate]"),
        (
            "s: {[smoker].[yes]} → [ill].[yes]  # so -> true",
            "s: {[smoker].[yes]} ~ [ill].[yes]  # so -> true",
        ),
        ("[smoker].[yes] -> [town].[north]", "[smoker].[yes] -> [town].[north]"),
    ],
)
def test_fixes(text, expected):
    assert mended(text) == expected


def test_a_dependency_on_bins_is_offered_the_option_that_keeps_the_values():
    (found,) = problems("[zip].[*] -> [town].[*]", cut="zip")
    assert "--no-cut zip" in found.help[-1]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[smoker].[yes] ~ [ill].[yes]\n[smoker].[*] ~ [ill].[*]", []),
        ("[smoker].[no] ~ [ill].[yes]", [("surprise", "warning")]),
        ("[town].[south] ~ [ill].[yes]", [("surprise", "note")]),
        ("together [degree].[Masters | Doctorate]", []),
        ("together [degree].[Masters]", [("no-members", "warning")]),
        ("given [twon].[*]", [("unknown-attribute", "warning")]),
    ],
)
def test_tendencies(text, expected):
    assert [(each.code, each.severity) for each in problems(text)] == expected


@pytest.mark.parametrize(
    ("table", "text", "expected"),
    [
        ("item,kind\ntea,hot\ncocoa,hot\njam,sweet", "together [kind].[*]", ["surprise"]),
        ("item,kind\ntea,hot\ncocoa,hot", "[kind].[hot] ~ [jam]", ["ungrouped"]),
        ("kind,item\nhot,tea\nhot,cocoa\njam,jam", "", ["unmatched-groups", "ungrouped"]),
        ("item,kind\ntea,hot\ncocoa,hot\njam,sweet", "[jam] -> [kind].[hot]", ["group-not-mined"]),
        ("item,kind\ntea,hot\ncocoa,hot\njam,sweet", "[kind].[hott] ~ [jam]", ["unknown-value"]),
    ],
)
def test_groups(tmp_path, table, text, expected):
    (tmp_path / "g.csv").write_text(table)
    baskets = [["tea", "jam"], ["cocoa", "jam"]] * 20
    assert [each.code for each in problems(f'groups "{tmp_path / "g.csv"}"\n{text}', baskets)] == expected
