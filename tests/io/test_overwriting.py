"""A slip on the command line costs no hand-written file, and no default fills the disk."""

import io
from xml.etree import ElementTree
from zipfile import ZipFile

import pytest

import kbr
from kbr.io import output_size

KNOWLEDGE = "# mine\n[income].[high] -> [loan].[yes]\n"
HAND_WRITTEN = {
    "known.kbr": KNOWLEDGE,
    "draft.kbr": "# Only a comment so far.\n",
    "known.txt": KNOWLEDGE,
    "known": "[income] -> -> a mistake\n" + KNOWLEDGE,
    "own.lp": "redundant(R) :- rule(R).\n",
    "other.toml": "support = 0.2\n",
}
OTHER_FILES = {
    "other.csv": "a,b\n1,2\n",
    "index.html": "<p>Mine</p>",
    "events.jsonl": '{"a": 1}\n',
    "logo.svg": "<svg></svg>",
    "notes": "Call the bank.\n",
}
DOCUMENTS = [("prune", "--report"), ("discover", "--report"), ("prune", "--audit"), ("compare", "--chart")]


@pytest.mark.parametrize(
    "statement",
    [
        *(
            "[a] -> [b]",
            "[a] → [b]",
            "[a] <-> [b]",
            "[a] ↔ [b]",
            "[a] ~ [b]",
            "[a] after [b]",
            "[c] := [a], [b]",
        ),
        *("[c] := [a].[*] < [b].[*]", 'groups "g.csv"', "together [a | b]", "name: given[a].[*]"),
        *("each [a] -> later [b]", "[a] -> later [b]"),
    ],
)
def test_one_statement_of_any_kind_marks_a_file_as_hand_written(loans, tmp_path, statement):
    (tmp_path / "notes.csv").write_text(f"{statement}\n", encoding="utf-8")
    with pytest.raises(kbr.OutputError, match="by hand"):
        kbr.mine(loans).write(tmp_path / "notes.csv")


@pytest.mark.parametrize("name", HAND_WRITTEN)
@pytest.mark.parametrize("command", ["discover", "mine", "itemsets"])
def test_results_never_replace_a_hand_written_file(run_kbr, loans, tmp_path, command, name):
    (tmp_path / name).write_text(HAND_WRITTEN[name])
    result = run_kbr(command, loans, "--format", "csv", "-o", name)
    assert result.exit_code == 2
    assert "by hand" in result.stderr
    assert "Read " not in result.stderr  # The refusal comes before the work.
    assert (tmp_path / name).read_text() == HAND_WRITTEN[name]


@pytest.mark.parametrize(("name", "text"), (HAND_WRITTEN | OTHER_FILES).items())
@pytest.mark.parametrize(("command", "option"), DOCUMENTS)
def test_a_document_replaces_nothing_else(run_kbr, loans, examples, tmp_path, command, option, name, text):
    (tmp_path / name).write_text(text)
    assert run_kbr(command, loans, "-k", examples / "loans.kbr", option, name).exit_code == 2
    assert (tmp_path / name).read_text() == text


def test_a_report_is_not_named_like_data(run_kbr, loans, tmp_path):
    assert "End the name in .html" in run_kbr("discover", loans, "--report", "new.csv").stderr
    assert not (tmp_path / "new.csv").exists()


@pytest.mark.parametrize(
    ("command", "option", "name"),
    [
        ("discover", "--report", "page.html"),
        ("prune", "--audit", "audit.jsonl"),
        ("compare", "--chart", "chart.svg"),
        ("prune", "-o", "kept.kbr"),
        ("prune", "-o", "kept.txt"),
        ("prune", "-o", "kept.csv"),
        ("discover", "-o", "none.kbr"),
    ],
)
def test_a_run_replaces_its_own_output(run_kbr, loans, examples, command, option, name):
    for _ in range(2):
        assert run_kbr(command, loans, "-k", examples / "loans.kbr", option, name).exit_code == 0


@pytest.mark.parametrize("edit", ["[a] -> [b]\n{}", "{}[a] -> [b]\n", "# checked\n{}"])
def test_saved_rules_that_were_edited_are_hand_written(loans, tmp_path, edit):
    rules, path = kbr.mine(loans), tmp_path / "saved.kbr"
    rules.write(path)
    assert len(kbr.read_rules(path)) == len(rules)
    edited = edit.format(path.read_text())
    path.write_text(edited)
    with pytest.raises(kbr.OutputError, match="by hand"):
        rules.write(path)
    assert path.read_text() == edited


def test_python_is_guarded_too(loans, loan_knowledge, tmp_path):
    path = tmp_path / "notes"
    path.write_text(KNOWLEDGE)
    result = kbr.prune(loans, loan_knowledge)
    writers = result.write_audit, kbr.discover(loans).to_html, kbr.compare(loans).to_svg
    for write in writers:
        with pytest.raises(kbr.OutputError, match="is no earlier"):
            write(path)
    assert path.read_text() == KNOWLEDGE


class Pipe(io.BytesIO):
    def seekable(self):
        return False


@pytest.fixture(scope="module")
def many_rules():
    return kbr.mine([list("abcdefghijk"), ["z"]])


@pytest.mark.parametrize("name", ["rules.csv", "rules.jsonl", "rules.kbr"])
def test_the_limit_on_a_file_is_judged_by_a_good_estimate(many_rules, tmp_path, monkeypatch, name):
    many_rules.write(path := tmp_path / name)
    size = path.stat().st_size
    path.unlink()
    monkeypatch.setattr(output_size, "MOST_BYTES", 0.8 * size)
    with pytest.raises(kbr.LimitError, match=r"173,052 rules .* Raise --support"):
        many_rules.write(path)
    assert list(tmp_path.iterdir()) == []
    many_rules.write(Pipe(), "kbr")
    monkeypatch.setattr(output_size, "MOST_BYTES", 1.2 * size)
    many_rules.write(path)
    assert path.stat().st_size == size


def test_pmml_is_refused_for_rules_without_measures(run_kbr, examples, tmp_path):
    (tmp_path / "plain.kbr").write_text("[a] -> [b]\n")
    result = run_kbr("prune", "plain.kbr", "-k", examples / "loans.kbr", "-o", "kept.pmml")
    assert result.exit_code == 2
    assert "PMML requires the support" in result.stderr
    assert not (tmp_path / "kept.pmml").exists()


def test_a_cell_that_looks_like_rich_text_stays_text(run_kbr, tmp_path):
    (tmp_path / "data.csv").write_text("kind,note\na,<r>a & b</r>\na,<r>a & b</r>\nb,x\n")
    result = run_kbr("rows", "-> [kind].[a]", "--data", "data.csv", "--layout", "table", "-o", "rows.xlsx")
    assert result.exit_code == 0
    sheet = ElementTree.fromstring(ZipFile(tmp_path / "rows.xlsx").read("xl/worksheets/sheet1.xml"))
    assert "<r>a & b</r>" in sheet.itertext()
