"""The line that a mark writes, and the earlier marks that a report carries on."""

import kbr
from kbr.render.report.marks import DOWNLOAD_HEADER
from tests.render.report.reading import payload_in

ROWS = [["a", "b", "c"]] * 3 + [["a", "b"]] * 2 + [["b"]] * 4 + [["d"]] * 3


def payload_of(result, tmp_path):
    result.to_html(tmp_path / "report.html")
    return payload_in(tmp_path / "report.html")


def test_a_weak_pair_is_a_tendency_and_any_other_rule_a_law(tmp_path):
    lines = payload_of(kbr.prune(ROWS, confidence=0.5, negative=True), tmp_path)["markLines"]
    assert {
        "[a] -> [b]  # confidence 100.0%",
        "[b] ~ [a]  # confidence 55.6%",
        "[a], [b] -> [c]  # confidence 60.0%",
        "[d] -> not [b]  # confidence 100.0%",
    } <= set(lines)


def test_each_marked_rule_is_pruned_next_time(tmp_path):
    lines = payload_of(kbr.prune(ROWS, confidence=0.5), tmp_path)["markLines"]
    assert len(lines) == 10
    for line in lines:
        rule = line.partition("  #")[0].replace("~", "->")
        assert rule in map(str, kbr.prune(ROWS, kbr.parse_knowledge(line), confidence=0.5).pruned)


def test_downloads_are_known_under_any_name_and_each_line_is_kept_once(tmp_path):
    files = {
        "from-ann.kbr": f"{DOWNLOAD_HEADER}\n# Monday\n[a] -> [b]  # confidence 100.0%\n",
        "again.kbr": f"{DOWNLOAD_HEADER}\n# Monday\n[a]->[b]\n[c] ~ [a]\n",
        "known (2).kbr": "[c] ~ [a]\n[d] ~ [a]\n",
        "by-hand.kbr": "[c] -> [b]\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    result = kbr.prune(ROWS, [tmp_path / name for name in files])
    assert payload_of(result, tmp_path)["marks"]["earlier"] == [
        ["# Monday", None],
        ["[a] -> [b]  # confidence 100.0%", "[a] -> [b]"],
        ["[c] ~ [a]", "[c] ~ [a]"],
        ["[d] ~ [a]", "[d] ~ [a]"],
    ]
