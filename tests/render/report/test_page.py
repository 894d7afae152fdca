"""What goes into the report, without a browser."""

import base64
import gzip
import html
import json
import re
import shlex
import shutil
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kbr
from kbr.core.items import Item
from kbr.knowledge.grounding import ground
from kbr.mining.rules import mine_rules
from kbr.options.mining import MineOptions
from kbr.options.pruning import PruneOptions
from kbr.pruning.premises import Premises
from kbr.pruning.verdicts import Outcome, prune_rules
from kbr.render.report import confirmation, listing
from kbr.render.report.page import write_report
from kbr.render.report.payload import payload_of
from kbr.render.report.provenance import short_names
from tests import naive, strategies

LOANS = {"support": 0.15, "confidence": 0.75}


def words_of(path):
    """The text of the page, and of the data packed into it."""
    page = path.read_text(encoding="utf-8")
    packed = re.search(r'id="data"[^>]*>([^<]*)<', page)[1]
    text = html.unescape(re.sub(r"<(script|style).*?</\1>|<[^>]*>", " ", page, flags=re.DOTALL))
    return " ".join(text.split()) + gzip.decompress(base64.b64decode(packed)).decode()


@settings(max_examples=settings.default.max_examples // 4)
@given(
    strategies.tables,
    strategies.knowledge_texts,
    strategies.criteria,
    st.sampled_from([(), ("minmax",), ("swapped", "split-consequent", "representative")]),
    st.sampled_from([10, 100_000]),
)
def test_the_payload_says_what_the_definitions_say(rows, text, criterion, reduce, room):
    mining = MineOptions(support=0.2, confidence=0.5, max_length=3, negative=True)
    rules = mine_rules(strategies.dataset(rows), mining)
    theory = ground(kbr.parse_knowledge(text), rules.vocabulary)
    premises = Premises(theory, theory, [], [], 0.0, [])  # as written, so that there are surprises
    pruning = prune_rules(rules, premises, PruneOptions(criterion=criterion, reduce=reduce))
    with patch.object(listing, "ROOM", room):
        listed = listing.listed_rules(pruning)
    assert len(set(listed)) == len(listed) >= min(room, len(rules))
    data = json.loads(json.dumps(payload_of(pruning, listed, np.zeros(len(listed), bool), pruning.knowledge)))
    implications, columns = naive.implications_of(pruning.theory), data["rules"]

    def items(numbers):
        return frozenset(Item(*data["items"][number][:2]) for number in numbers)

    def sides(place):
        return tuple(items(data["sets"][columns[side][place]]) for side in "xy")

    for place, rule in enumerate(pruning.rules.take(listed).rules()):
        x, y = sides(place)
        assert (x, y, columns["negated"][place]) == (set(rule.antecedent), set(rule.consequent), rule.negated)
        assert data["measures"]["count"]["values"][data["measures"]["count"]["which"][place]] == rule.count
        assert (columns["surprise"][place] >= 0) == naive.is_surprise(x, y, implications, rule.negated)
        redundant = naive.redundant_items(x, y, implications, criterion, rule.negated)
        assert (columns["reason"][place] >= 0) == bool(redundant)
        if redundant:
            sentence, proof = data["arguments"][columns["reason"][place]]
            conclusion = data["proofs"][proof][-1]
            assert items(conclusion["left"]) <= x | y
            assert items(conclusion["right"]) & redundant
            if not conclusion["negated"]:
                openings = (f"The {'condition' if z in x else 'conclusion'} {z}" for z in redundant)
                assert sentence.startswith(tuple(openings))
        if redundant and not rule.negated:
            *core, link = data["cores"][columns["core"][place]]
            core = tuple(items(data["sets"][side]) for side in core)
            assert core == tuple(naive.core(x, y, implications))
            assert sides(link) == core if all(core) and link >= 0 else not is_among(pruning.rules, core)
        if pruning.outcomes[listed[place]] == Outcome.REDUCED:
            expected = pruning.reduced.witnesses.row(pruning.reduced.rules.tolist().index(listed[place]))
            assert listed[data["reductions"][str(place)]["witnesses"]].tolist() == expected


def is_among(rules, sides):
    return sides in strategies.as_sets(rule for rule in rules.rules() if not rule.negated)


def test_no_folder_is_named(examples, tmp_path):
    folder = tmp_path / "private"
    folder.mkdir()
    shutil.copy(examples / "loans.csv", folder)
    (folder / "bank.kbr").write_text("[income].[high] -> [loan].[yes]\n[income].[huge] -> [loan].[yes]\n")
    with pytest.warns(kbr.KbrWarning):
        result = kbr.prune(folder / "loans.csv", kbr.read_knowledge(folder / "bank.kbr"), **LOANS)
    result.to_html(tmp_path / "report.html")
    words = words_of(tmp_path / "report.html")
    assert "bank.kbr:2:" in words
    assert "by bank.kbr:1" in words
    assert "private" not in words


def test_a_statement_shows_the_comments_on_it_and_right_above_it(tmp_path):
    text = "# The title\n\n# Tea goes\n  # with jam.\n[tea] -> [jam]  # mostly\n[jam] -> [tea]\n# The end"
    kbr.prune([["tea", "jam"]], kbr.parse_knowledge(text)).to_html(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    shown = [page.count(words) for words in ("Tea goes with jam.", "<i>mostly", "The title", "The end")]
    assert shown == [1, 1, 0, 0]


def test_namesakes_keep_the_folders_that_tell_them_apart():
    paths = ["/home/ann/old/k.kbr", "/home/ann/new/k.kbr", "/home/ann/data.csv"]
    assert list(short_names(paths).values()) == ["old/k.kbr", "new/k.kbr", "data.csv"]


def test_the_command_gives_the_rest(examples, tmp_path, run_kbr, monkeypatch):
    monkeypatch.setattr(listing, "ROOM", 20)
    monkeypatch.setattr(confirmation, "MOST_CONFIRMED", 50)
    shutil.copy(examples / "loans.csv", "my loans.csv")
    shutil.copy(examples / "loans.kbr", ".")
    result = kbr.prune("my loans.csv", kbr.read_knowledge("loans.kbr"), reduce="minmax", **LOANS)
    result.to_html("report.html")
    words, listed = words_of(tmp_path / "report.html"), len(listing.listed_rules(result.pruning))
    assert f"confirmed the verdict on {listed} of 92 rules" in words
    assert f"lists {listed} of 92 rules" in words
    assert run_kbr(*shlex.split(re.search(r"kbr (prune .*? audit\.jsonl)", words)[1])).exit_code == 0
    assert len(kbr.read_rules("rules.csv")) == 92


def test_no_command_is_made_up_from_unknown_options(examples, tmp_path, monkeypatch):
    monkeypatch.setattr(listing, "ROOM", 20)
    rules = kbr.mine(examples / "loans.csv", **LOANS)
    kbr.prune(rules).to_html(tmp_path / "report.html")
    assert "kbr prune loans.csv --support 0.15 --confidence 0.75" in words_of(tmp_path / "report.html")
    kbr.prune(rules[:50]).to_html(tmp_path / "report.html")
    assert "to the same kbr prune command" in words_of(tmp_path / "report.html")


def test_it_is_the_verdicts_of_the_run_that_are_confirmed(examples, tmp_path):
    pruning = kbr.prune(examples / "loans.csv", kbr.read_knowledge(examples / "loans.kbr"), **LOANS).pruning
    redundant, outcomes, victim = pruning.redundant.copy(), pruning.outcomes.copy(), pruning.kept.argmax()
    redundant[victim], outcomes[victim] = True, Outcome.PRUNED
    mistaken = replace(pruning, redundant=redundant, outcomes=outcomes)
    with pytest.warns(kbr.KbrWarning, match="1 of 92"):
        assert not write_report(mistaken, tmp_path / "report.html", {}).agrees
    assert "did NOT confirm the verdict on 1 of the 92 rules" in words_of(tmp_path / "report.html")


def test_the_same_run_gives_the_same_file(examples, tmp_path):
    for name in "ab":
        kbr.prune(examples / "loans.csv", kbr.read_knowledge(examples / "loans.kbr")).to_html(tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
