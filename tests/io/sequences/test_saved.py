"""Saved sequential rules, as they come back from a spreadsheet or an editor."""

from pathlib import Path

import pytest

import kbr
from kbr.io.sequences.saved import saved_sequences
from kbr.messages.errors import InputError
from kbr.options.reading import ReadOptions

SAVED = """\
earlier,later,count,support,confidence,lift,max_gap,status
[order],[pay],30,0.75,0.75,1,3,kept
[order]; [pay],[ship],20,0.5,0.8,2,3,kept
"[order], [gift]; [pay]",[thank],10,0.25,0.5,4,3,kept
"""


@pytest.fixture
def read(tmp_path):
    def save_and_read(text):
        (tmp_path / "rules.csv").write_text(text)
        return saved_sequences(tmp_path / "rules.csv", ReadOptions())

    return save_and_read


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (SAVED, ""),
        (SAVED.replace("max_gap", "Max Gap"), ""),
        (SAVED.replace(",3,kept", ", 3.0, kept"), ""),
        (f"sep=,\n{SAVED}", ""),
        (f"```csv\n{SAVED}```\n", ""),
        (f"Rules of March\n\n{SAVED}", ""),
        (f"{SAVED}  \n", "Skipped 1 blank line."),
        (f"{SAVED}Total,,60,,,,,\n", "Skipped 1 line under the table: 'Total, 60'."),
    ],
)
def test_a_file_that_was_saved_again_has_the_same_rules(read, text, note):
    saved = read(text)
    assert [[len(step) for step in steps] for steps in saved.steps] == [[1, 1], [1, 1, 1], [2, 1, 1]]
    assert saved.measures["count"].tolist() == [30, 20, 10]
    assert (saved.limit.steps, saved.statuses) == (4, ["kept"] * 3)
    assert note in " ".join(saved.reading.notes)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("lift", "gain", "lacks the column lift"),
        ("[ship]", "ship", r"rules\.csv: row 2 has .*'ship', where it needs steps"),
        ("earlier", "before", "lacks the column earlier"),
        ("2,3,kept", "2,3,kept,more", r"rules\.csv:3: the line does not fit"),
        (",3,", ",2.5,", "max_gap is '2.5', not a whole number"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(read, old, new, message):
    with pytest.raises(InputError, match=message):
        read(SAVED.replace(old, new))


def test_a_log_is_not_taken_for_saved_rules(read):
    assert read("case,pattern,count\n1,stripes,2\n") is None


@pytest.mark.parametrize("header", ["", "@CONVERTED_FROM_TEXT\n@ITEM=1=tea\n@ITEM=2=jam\n"])
def test_patterns_in_the_format_of_spmf_are_not_taken_for_data(tmp_path, header):
    (path := tmp_path / "patterns.spmf").write_text(f"{header}1 -1 #SUP: 3\n1 -1 1 2 -1 #SUP: 2\n")
    for read in (kbr.mine, kbr.mine_sequences):
        with pytest.raises(kbr.InputError, match="holds sequential patterns in SPMF's format"):
            read(path)


@pytest.mark.parametrize(
    ("name", "size", "last"), [("patterns.parquet", 9, "[tea]; [7]"), ("rules.csv", 4, "[tea] -> later [7]")]
)
def test_what_an_earlier_release_saved_opens_whole(name, size, last):
    saved = saved_sequences(Path(__file__).parent / "stored" / name, ReadOptions())
    assert (len(saved), saved.case_count) == (size, 40)
    assert (str(saved[size - 1]), saved.measures["count"][-1]) == (last, 16)
