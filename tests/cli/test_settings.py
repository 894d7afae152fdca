import pytest

from kbr.messages.errors import InputError
from kbr.options.settings import read_settings


def settings(folder, text):
    (folder / "kbr.toml").write_text(text)
    return read_settings(folder / "kbr.toml")


def test_a_table_of_cuts_keeps_its_edges(tmp_path):
    options = settings(tmp_path, "[cut]\nage = [17, 64]\nTSH = 0.4\nhours = []").run_options.reading.given()
    assert options == {"cut": ("age=17,64", "TSH=0.4", "hours")}


@pytest.mark.parametrize("text", ["[kbr]\nsupport = 0.1", "missing = {age = '0'}"])
def test_no_other_setting_is_a_table(tmp_path, text):
    with pytest.raises(InputError, match="cannot be a table"):
        settings(tmp_path, text)


def test_options_of_item_sets_and_sequences_are_settings(run_kbr, tmp_path):
    (tmp_path / "kbr.toml").write_text('kind = "frequent"\nmax_gap = 0\nmin_count = 2\n')
    (tmp_path / "s.txt").write_text("1 -1 2 -1 3 -1 -2\n" * 2)
    assert "6 frequent patterns" in run_kbr("sequences", "s.txt").stderr


def test_retest_and_recommend_take_their_settings(run_kbr, tmp_path):
    (tmp_path / "new.txt").write_text("a\na,b\nd\n" * 40)
    (tmp_path / "rules.kbr").write_text("[a] -> [b]\n[a] -> [c]\n[a] -> [d]")
    (tmp_path / "kbr.toml").write_text('data = "new.txt"\nexclude = "-> [c]"\nconfidence = 0\nn = 1')
    assert "2 claims retested: 2 held" in run_kbr("retest", "rules.kbr").stderr
    assert "80 recommendations for 80 of 120 rows" in run_kbr("recommend", "rules.kbr").stderr
