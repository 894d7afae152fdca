"""The role of each column: what kbr guesses, what the user says, and what a saved run keeps."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kbr
from kbr.core.encoding import Binning
from kbr.explain.audit.former_reading import as_formerly_read
from kbr.io.data import weights
from kbr.io.inputs import read_input
from kbr.messages.errors import InputError, LimitError, OptionError
from kbr.messages.questions import AmbiguityError
from kbr.options.reading import ReadOptions
from kbr.run import Run
from tests.io.data.reading import breaches, choices_for, counts_of, notes_of, read, rows_of

STORED = Path(__file__).parent.parent / "stored"
SIZE = 120
ROWS = range(SIZE)
WORDS = ["the", "quick", "brown", "fox", "jumps", "over", "a", "lazy", "dog", "again"]
TICKS = ["tea", "tea;jam", "jam;fig", "tea;jam;fig", "fig", "jam"]
# For each name, the role that it should get and its cells.
COLUMNS = {
    "plan": ("category", ["basic", "pro"] * 60),
    "left": ("category", [0, 1, 1] * 40),
    "age": ("number", [20 + n % 50 for n in ROWS]),
    "cases": ("number", [n % 60 for n in ROWS]),
    "price": ("number", [f"${n % 30}.50" for n in ROWS]),
    "zip": ("category", [10_000 + n % 30 for n in ROWS]),
    "branch code": ("category", [f"{n % 30:03}" for n in ROWS]),
    "store_id": ("category", [n % 30 for n in ROWS]),
    "joined": ("date", [f"{1 + n % 28} March 2024" for n in ROWS]),
    "likes": ("list", TICKS * 20),
    "town": ("category", ["Paris, Texas", "Austin, Texas", "Paris, France"] * 40),
    "income": ("category", ["$0 to $9,999", "$10,000 to $24,999", "$25,000 and up"] * 40),
    "remark": ("text", [" ".join(WORDS[n % 5 :]) + f" {n}" for n in ROWS]),
    "RespondentID": ("id", [500 + n for n in ROWS]),
    "email": ("id", [f"u{n}@example.org" for n in ROWS]),
    "patient": ("unit", [n * 7 % 60 for n in ROWS]),
}
TABLE = pd.DataFrame({name: cells for name, (_, cells) in COLUMNS.items()})
VISITS = TABLE[["plan", "left", "age", "patient"]]


def roles_of(source, knowledge=None, **options):
    known = knowledge and kbr.parse_knowledge(knowledge)
    return {column.name: column.role for column in kbr.columns(source, known, **options)}


def choices_in(data):
    with pytest.raises(AmbiguityError) as question:
        data.reading.require_answers()
    return [choice.options for choice in question.value.choices]


def test_each_kind_of_column_gets_its_role(tmp_path):
    TABLE.to_csv(path := tmp_path / "table.csv", index=False)
    expected = {name: role for name, (role, _) in COLUMNS.items()}
    assert roles_of(TABLE, layout="table") == roles_of(path, layout="table") == expected
    assert {column.name for column in read(TABLE, layout="table").typed_columns} == {
        name for name, role in expected.items() if role in ("category", "number", "date", "list")
    }


def test_the_command_shows_roles_and_one_option_changes_them(run_kbr, tmp_path):
    pd.DataFrame({"Police_Force": [1 + n % 40 for n in ROWS], "area": COLUMNS["plan"][1]}).to_csv(
        "a.csv", index=False
    )
    assert run_kbr("columns", "a.csv").stdout.splitlines()[1].split() == (
        ["Police_Force", "number", "4", "40", "0", "1..40", "its", "values", "are", "numbers"]
    )
    changed = run_kbr("columns", "a.csv", "--column", "police_force=category").stdout
    assert changed.splitlines()[1].split()[:3] == ["Police_Force", "category", "40"]
    (tmp_path / "kbr.toml").write_text('[columns]\nPolice_Force = "category"\n')
    assert run_kbr("columns", "a.csv").stdout == changed


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"age": "catgory"}, "Did you mean category"),
        ("age", "takes NAME=ROLE"),
        ({"agee": "id"}, "Did you mean age"),
        ({"plan": "number"}, "not a column of numbers"),
        ({"plan": "date"}, "holds no dates"),
        ({"age": "weight", "left": "weight"}, "Only one column"),
        ({"age": "unit", "left": "unit"}, "several units"),
    ],
)
def test_roles_that_make_no_sense(columns, message):
    with pytest.raises(OptionError, match=message):
        read(VISITS, columns=columns)


def test_roles_stand_for_the_older_options():
    lines = pd.DataFrame({"a": [1, 1, 2], "b": ["tea", "jam", "bun"], "c": [1, 1, -1], "d": [2, 2, 1]})
    data = read(lines, columns={"a": "id", "b": "item", "c": "quantity", "d": "weight"})
    assert rows_of(data) == [{"tea", "jam"}] * 2


@pytest.mark.parametrize("spell", [";".join, ", ".join, "|".join, str, list])
def test_tick_boxes_in_one_cell(spell):
    ticks = [cell.replace("fig", "fruit (fig, date)").split(";") for cell in TICKS] * 20
    data = read(VISITS.assign(likes=list(map(spell, ticks))), layout="table")
    assert counts_of(data, "likes") == {"tea": 60, "jam": 80, "fruit (fig, date)": 60}
    assert not data.vocabulary.has_one_value("likes")
    assert data.typed_column("likes").codes.lengths.tolist() == list(map(len, ticks))


def test_what_the_user_names_is_never_left_out():
    for name in "RespondentID", "remark", "patient":
        assert roles_of(TABLE, f"[{name}].[*] ~ [left].[1]", layout="table")[name] in ("category", "number")
    assert kbr.mine(VISITS, target="patient", min_count=2, confidence=0.01, max_length=2)


def test_a_named_column_settles_the_layout(read_text, tmp_path):
    (path := tmp_path / "a.csv").write_text("student,default\n" + "yes,yes\nno,\nyes,no\nno,yes\n" * 5)
    with pytest.raises(AmbiguityError):
        read(path)
    assert len(kbr.mine(path, target="default=yes", confidence=0.1)) == 2
    ones = pd.DataFrame({"smokes": [0, 1, 1], "ill": [0, 1, 1]})
    assert list(map(str, kbr.mine(ones, target="[ill].[0]"))) == ["[smokes].[0] -> [ill].[0]"]
    assert list(map(str, kbr.mine(ones, target="ill"))) == ["[smokes] -> [ill]"]
    repeated = VISITS[["patient", "plan"]].sort_values("patient")
    assert kbr.mine(repeated, target="plan").table.data.reading.layout == "table"


def test_the_left_of_a_dependency_is_not_binned():
    places = pd.DataFrame({"area": [n % 40 for n in ROWS], "city": [f"c{n % 40 % 3}" for n in ROWS]})
    assert not breaches("[area].[*] -> [city].[*]", places)


def test_the_clean_and_the_dirty_hospitals_read_alike(data):
    clean, dirty = (roles_of(data / f"tables/{name}.csv") for name in ("hospital-clean", "hospital"))
    assert clean == dirty
    assert not breaches("[ZipCode].[*] -> [City].[*]", data / "tables/hospital-clean.csv")


@pytest.mark.parametrize(
    ("spelling", "strays"),
    [
        ("{}%", [f"{digit}x%" for digit in range(9)]),
        ("{} patients", [f"5 {letter}atients" for letter in "bcdfgh"] + ["3x patients"]),
        ("{} kg", ["500 g"]),
        ("${}", ["€5"]),
    ],
)
def test_a_few_typing_errors_do_not_spoil_amounts(spelling, strays):
    table = pd.DataFrame({"x": [spelling.format(n % 40) for n in ROWS] + strays})
    data = read(table, layout="table", bins=2)
    assert counts_of(data, "x") == {"0..19": 60, "20..39": 60} | dict.fromkeys(strays, 1)
    assert "kept outside the bins" in notes_of(data)
    former = as_formerly_read(Run(table).using(ReadOptions(layout="table")))
    assert len(former.data.vocabulary) == 40 + len(strays)


@pytest.mark.parametrize(
    "cells",
    [
        [f"{n % 40}.1" for n in ROWS] + [f"V{n}" for n in range(9)],
        [f"{n % 40} kg" for n in ROWS] + ["500 g"] * 20,
        [f"{n % 30} kg" for n in ROWS] * 3 + [f"{n} g" for n in range(20)],
    ],
)
def test_codes_and_several_units_stay_a_category(cells):
    assert roles_of(pd.DataFrame({"x": cells}), layout="table") == {"x": "category"}


@pytest.mark.parametrize("filler", ["NA", "n/a", "NaN", "NULL", "#N/A", "."])
def test_a_filler_among_numbers_is_a_blank(filler):
    for numbers in [21.5, 30, 25], [0, 1, 1], list(range(30)):
        data = read(pd.DataFrame({"BMI": [*numbers, filler]}), layout="table")
        assert (rows_of(data)[-1], bool(data.typed_column("BMI").is_blank[-1])) == (set(), True)
    assert filler in counts_of(read(pd.DataFrame({"region": ["EU", "EU", filler]})), "region")


def test_a_filler_that_a_statement_names_stays_an_item():
    table = pd.DataFrame({"BMI": [20, 25, "NA"] * 2, "plan": list("aabaab")})
    assert breaches("[BMI].[NA] -> [plan].[a]", table) == 2


@pytest.mark.parametrize("sentinels", [[999], [-999], [-99.9, 9999]])
def test_a_sentinel_stands_apart(sentinels):
    ages = list(range(20, 60))
    data = read(pd.DataFrame({"age": ages + sentinels}))
    bins = counts_of(read(pd.DataFrame({"age": ages})), "age")
    assert counts_of(data, "age") == bins | dict.fromkeys(map(str, sentinels), 1)
    assert all(f"say --missing {value}." in notes_of(data) for value in sentinels)
    assert not notes_of(read(pd.DataFrame({"age": [*ages, 99]})))


def test_the_unit_is_an_identifier_that_repeats():
    data = read(VISITS, layout="table")
    assert (data.reading.unit, data.typed_column("patient")) == ("patient", None)
    assert [data.units.labels[code] for code in data.units.codes] == list(map(str, VISITS.patient))
    assert read(VISITS.assign(patient=VISITS.patient % 49), layout="table").units is None
    assert read(VISITS, layout="table", unit="none").units is None
    assert read(VISITS.assign(age=["NA", *VISITS.age[1:]]), layout="table", unit="age").units.codes[0] == -1


def test_a_law_about_the_unit_leaves_it_the_unit():
    rows = [
        {"customer_id": f"c{n % 60}", "town": f"t{n % 60 % 3}", "paid": "ab"[n % 7 > 2]} for n in range(300)
    ]
    law = kbr.parse_knowledge("[customer_id].[*] -> [town].[*]")
    assert kbr.discover(pd.DataFrame(rows), law).discovery.data.reading.unit == "customer_id"
    assert kbr.discover(pd.DataFrame(rows), law, unit="none").discovery.data.reading.unit is None


def test_several_units_are_asked_about_only_where_evidence_counts():
    table = VISITS.assign(store_id=[n // 2 for n in ROWS])
    choices = choices_in(read(table, layout="table"))
    assert choices == [{"unit": "patient"}, {"unit": "store_id"}, {"unit": "none"}]
    for choice, unit in zip(choices, ["patient", "store_id", None], strict=True):
        reading = read(table, layout="table", **choice).reading
        assert (reading.unit, reading.open_questions) == (unit, ())


def order_lines():
    lines = [(order, item) for order in ROWS for item in (["tea", "jam"] if order % 2 else ["bun", "egg"])]
    frame = pd.DataFrame(lines, columns=["order_id", "item"])
    order = frame.order_id
    return frame.assign(
        household_id=order // 2, store=np.where(order % 2, "north", "south"), price=frame.index
    )


LONG = {"id_column": "order_id", "item_column": "item"}


def test_the_unit_of_baskets_is_a_column_that_groups_them():
    lines = order_lines().assign(
        receipt_id=lambda frame: frame.order_id + 7, clerk_id=lambda frame: frame.index % 55
    )
    data = read(lines, **LONG)
    assert (data.reading.unit, data.units.codes.tolist()) == ("household_id", [n // 2 for n in ROWS])
    by_visit = read(
        lines, id_column=["household_id", "store"], item_column="item", ignore=["order_id", "receipt_id"]
    )
    assert (by_visit.size, by_visit.reading.unit) == (SIZE, "household_id")
    with pytest.raises(InputError, match="differ in 'clerk_id'"):
        read(lines, unit="clerk_id", **LONG)


def test_a_column_that_describes_the_baskets_is_there_when_it_is_named():
    lines = order_lines()
    assert rows_of(read(lines, **LONG))[1] == {"tea", "jam"}
    assert rows_of(read(lines, columns={"store": "category"}, **LONG))[1] == {"tea", "jam", "store=north"}
    assert "[tea] -> [store].[north]" in map(str, kbr.mine(lines, target="store", **LONG))
    with pytest.raises(AmbiguityError, match="may list one item"):
        kbr.mine(lines, target="store")
    columns = kbr.columns(lines, kbr.parse_knowledge("given [price].[*]"), **LONG)
    assert columns["price"].reason == "it differs between the lines of a basket"


@pytest.mark.parametrize("place", [0, 1, 50])
def test_a_filler_among_the_ids_changes_no_column(place):
    lines = order_lines().set_axis(list("abcde"), axis=1)[["a", "b", "e"]].astype({"a": object})
    spoiled = lines.copy()
    spoiled.loc[place, "a"] = "n/a"
    assert choices_for(read, spoiled) == choices_for(read, lines)
    data = read(spoiled, **choices_for(read, spoiled)[0])
    assert (data.size, "Skipped 1 row with no a." in data.reading.notes) == (SIZE, True)


@pytest.mark.parametrize("name", ["weight", "n"])
def test_weights_that_are_plainly_no_counts_are_asked_about(name):
    table = VISITS[["plan", "left"]].assign(**{name: [50 + n for n in ROWS]})
    as_sampling, as_count = choices_in(read(table, weight_column=name))
    sampled = read(table, weight_column=name, **as_sampling)
    assert (sampled.size, sampled.sampling_weights.tolist()) == (SIZE, table[name].tolist())
    counted = read(table, weight_column=name, **as_count)
    assert (counted.size, counted.reading.open_questions) == (table[name].sum(), ())


def test_a_table_of_counts_is_not_asked_about():
    counts = VISITS.groupby(["plan", "left"]).size().reset_index(name="Freq")
    assert not read(counts, weight_column="Freq").reading.open_questions
    with pytest.raises(InputError, match="--column Freq=sampling-weight"):
        read(counts.assign(Freq=0.5), weight_column="Freq")


def test_rows_are_not_repeated_past_the_memory_limit(monkeypatch):
    monkeypatch.setattr(weights, "memory_budget", lambda: 200 * 10**6)
    with pytest.raises(LimitError, match=r"38,400,000 rows.*kbr may use 200 MB"):
        read(VISITS[:24].assign(n=1_600_000), weight_column="n")


def test_a_saved_run_keeps_its_roles(tmp_path):
    table = TABLE[["plan", "age", "likes", "joined", "patient"]].assign(
        joined=["13/01/2024", "01/02/2024"] * 60
    )
    options = {"layout": "table", "columns": {"age": "category"}, "min_count": 2, "max_length": 2}
    kbr.mine(table, **options).write(path := tmp_path / "rules.parquet")
    tonight = table[:4].assign(joined="01/02/2024", likes="tea;jam")
    data = kbr.read_rules(path, data=tonight).table.data
    assert data.reading.encoding.roles == ("category", "category", "list", "date", "unit")
    assert rows_of(data)[0] == {"plan=basic", "age=20", "likes=tea", "likes=jam", "joined=2024-02-01"}
    assert kbr.read_rules(path, data=table, unit="none").table.data.units is None


def test_rules_that_were_saved_with_the_former_roles_are_measured_as_they_were():
    saved = kbr.read_rules(STORED / "roles-format-2.parquet")
    again = kbr.read_rules(STORED / "roles-format-2.parquet", data=STORED / "roles.csv")
    assert {str(rule): rule.count for rule in again} == {str(rule): rule.count for rule in saved}
    assert "[likes].[tea;jam] -> [day].[13/01/2024]" in map(str, again)


@pytest.mark.parametrize(("strays", "items"), [([], 4), (["1x005"], 31), (["01005"], 31)])
def test_codes_were_formerly_binned_only_if_all_were_plain_numbers(strays, items):
    run = Run(pd.DataFrame({"ZipCode": [str(10_000 + n % 30) for n in ROWS] + strays}))
    assert len(as_formerly_read(run).data.vocabulary) == items


def test_an_audit_that_was_made_with_the_former_roles_holds_against_its_data():
    replay = kbr.replay_audit(STORED / "roles-audit-format-2.jsonl", data=STORED / "roles-audited.csv")
    assert replay.agrees
    assert "Checked that the data are those of the run" in str(replay)


def test_an_audit_that_binned_a_sentinel_with_the_rest_holds_against_its_data():
    replay = kbr.replay_audit(STORED / "sentinel-audit-format-2.jsonl", data=STORED / "sentinel.csv")
    assert replay.agrees
    assert "rules" in replay.checked


def test_an_audit_that_read_one_of_two_header_lines_is_not_called_false():
    replay = kbr.replay_audit(STORED / "two-headers-audit-format-2.jsonl", data=STORED / "two-headers.csv")
    assert replay.agrees
    assert "hashes" in replay.checked
    assert "rules" in replay.not_checked
    assert "the header of the data has two lines" in str(replay)


def test_rules_that_took_na_for_a_value_of_a_binary_table_are_measured_as_they_were():
    saved = kbr.read_rules(STORED / "binary-format-2.parquet")
    again = kbr.read_rules(STORED / "binary-format-2.parquet", data=STORED / "binary.csv")
    assert {str(rule): rule.count for rule in again} == {str(rule): rule.count for rule in saved}
    assert any("[d].[NA]" in str(rule) for rule in again)


def test_the_first_line_stays_short():
    wide = pd.DataFrame({f"a long name for measurement {n}": range(30) for n in range(9)})
    assert read(wide).reading.summary == "a table of 30 rows, 36 items; binned: 9 columns (see `kbr columns`)"


def test_a_question_about_roles_can_be_pasted(run_kbr, tmp_path):
    (tmp_path / "a.csv").write_text("app version,result\n3.1,ok\n3.1,ok\n3.10,crash\n3.10,crash\n")
    apart, merged = (
        shlex.split(line, comments=True) for line in run_kbr("mine", "a.csv").stderr.splitlines()[1:]
    )
    assert "4 items" in run_kbr("mine", "a.csv", *apart).stderr
    assert "3 items" in run_kbr("mine", "a.csv", *merged).stderr


def test_reading_again_under_other_names_equals_reading_once():
    knowledge = kbr.parse_knowledge("given [store].[*]")
    run = kbr.prune(order_lines(), kbr.parse_knowledge("[tea] -> [jam]"), **LONG).run.knowing(knowledge)
    once = read_input(order_lines(), ReadOptions(**LONG), Binning(names=frozenset([kbr.Item("store", "")])))
    assert rows_of(run.input) == rows_of(once)
