"""A typed name means the item that it names, or is refused. It never means a similar one."""

import pytest

from kbr.core.items import Item
from kbr.messages.errors import InputError
from kbr.run import Run
from kbr.server.names import DataNames, UnclearNameError, name_of, spell_question

SHOP = [["beef", "canned beer"], ["bottled beer", "nuts, salted"]]
PEOPLE = [
    ["sex=Male", "income=<=50K", "left=yes", "paid=yes", "age=30"],
    ["sex=Female", "income=>50K", "left=no", "paid=no", "age=70"],
]


@pytest.mark.parametrize(
    ("typed", "spelled"),
    [
        ("sex = Male", "[sex].[Male]"),
        ("male", "[sex].[Male]"),
        ("[SEX].[male]", "[sex].[Male]"),
        ("income<=50K", "[income].[<=50K]"),
        ("income = >50K", "[income].[>50K]"),
        ("sex", "[sex].[*]"),
        ("age >= 65", "[age].[65..]"),
        ("[age].[30..40]", "[age].[30..40]"),
    ],
)
def test_a_name_in_any_spelling(typed, spelled):
    assert str(DataNames(Run(PEOPLE)).resolve(typed)) == spelled


@pytest.mark.parametrize(
    ("rows", "typed", "choices"),
    [
        (SHOP, "beer", ["bottled beer", "canned beer"]),
        (SHOP, "[beer]", ["bottled beer", "canned beer"]),
        (SHOP, "beeef", ["beef"]),
        (SHOP, "xyz", []),
        (PEOPLE, "yes", ["left = yes", "paid = yes"]),
        (PEOPLE, "sex = M", ["sex = Male"]),
        (PEOPLE, "sex = other", ["sex = Female", "sex = Male"]),
        (PEOPLE[1:], "sex = Male", ["sex = Female"]),
    ],
)
def test_an_unclear_name_is_refused_with_choices(rows, typed, choices):
    with pytest.raises(UnclearNameError) as refusal:
        DataNames(Run(rows)).resolve(typed)
    assert refusal.value.choices == choices


@pytest.mark.parametrize("rows", [SHOP, PEOPLE, [["[odd]", "a -> b", "a|b"], ["[odd] one", "*"]]])
def test_every_name_that_is_offered_means_itself(rows):
    names = DataNames(Run(rows))
    for name in names.offered():
        assert list(map(name_of, names.resolve_all(name))) == [name]


@pytest.mark.parametrize("typed", ["[sex].[Male], not [paid].[no]", "[sex].[Male | Female]"])
def test_a_field_does_not_drop_a_negation_or_join_alternatives(typed):
    with pytest.raises(InputError, match="plain names"):
        DataNames(Run(PEOPLE)).resolve_all(typed)


def test_a_question_is_spelled_from_either_field():
    names, rule = DataNames(Run(PEOPLE)), "[sex].[Male], [paid].[no] -> [left].[yes]"
    assert spell_question("sex = Male, paid = no", "left = yes", names, []) == rule
    assert spell_question("male, paid no -> left yes", "", names, []) == rule
    assert (
        spell_question("[sex].[male] -> not [left].[yes]", "", names, [])
        == "[sex].[Male] -> not [left].[yes]"
    )
    assert spell_question("male", "age", names, [Item.wildcard("age")]) == "[sex].[Male] -> [age].[*]"
    assert spell_question("male, paid no", "", names, [Item("left", "yes")]) == rule
    with pytest.raises(UnclearNameError, match="is a column"):
        spell_question("male", "left", names, [])
