from pathlib import Path

import pytest

import kbr

UNTIDY, TIDY = "[a]->[b]#why", "[a] -> [b]  #why\n"


def test_files_are_rewritten_but_for_one_with_errors(run_kbr):
    Path("bad.kbr").write_text("[a]->[b]\n[a] => [b]")
    Path("good.kbr").write_text(UNTIDY)
    result = run_kbr("fmt", "bad.kbr", "good.kbr")
    assert result.exit_code == 2
    assert "bad.kbr:2:5: error[wrong-arrow]" in result.stderr
    assert (Path("bad.kbr").read_text(), Path("good.kbr").read_text()) == ("[a]->[b]\n[a] => [b]", TIDY)
    assert run_kbr("fmt", "--check", "good.kbr").exit_code == 0


def test_check_and_diff_change_nothing(run_kbr):
    Path("k.kbr").write_text(UNTIDY)
    checked, compared = run_kbr("fmt", "--check", "k.kbr"), run_kbr("fmt", "--diff", "k.kbr")
    assert (checked.exit_code, checked.stdout, compared.exit_code) == (1, "", 1)
    assert compared.stdout.endswith(f"-{UNTIDY}\n\\ No newline at end of file\n+{TIDY}")
    assert Path("k.kbr").read_text() == UNTIDY


def test_a_file_from_windows_that_is_tidy_stays_as_it_is(run_kbr):
    Path("k.kbr").write_bytes(content := "\ufeff[é] -> [b]\r\n".encode())
    assert run_kbr("fmt", "k.kbr").stderr == "1 file already formatted\n"
    assert Path("k.kbr").read_bytes() == content


def test_stdin(run_kbr):
    assert run_kbr("fmt", "-", input=UNTIDY).stdout == TIDY
    assert run_kbr("fmt", "-", "--minimize", input="[a] -> [a], [b]").stdout == "[a] -> [b]\n"


@pytest.mark.parametrize(
    ("text", "cover"),
    [
        ("[a] -> [b]\nx: [a], [b] -> [c], [b]  # why\n[a] -> [c]", "[a] -> [b]\nx: [a] -> [c]  # why\n"),
        ("[a] <-> [b], [c]", "[a] <-> [b], [c]\n"),
        ("[b] -> [a]\n[a] <-> [b]", "[b] -> [a]\n[a] -> [b]\n"),
        (
            "[n].[..9] -> [x]\n[n].[..5], [y] -> [x]\n[n].[..10] -> [z]",
            "[n].[..9] -> [x]\n[n].[..10] -> [z]\n",
        ),
        ("[a] -> [c]\n[a | b] -> [c]", "[a | b] -> [c]\n"),
        ("[a] -> [b]\n[a], [b] -> not [c]", "[a] -> [b]\n[a] -> not [c]\n"),
    ],
)
def test_minimal_covers(text, cover):
    assert kbr.format_knowledge(text, minimize=True) == cover
