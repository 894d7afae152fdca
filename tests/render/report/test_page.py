"""What goes into the report, without a browser."""

import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kbr
from kbr.core.items import Item, format_rule
from kbr.options.mining import MineOptions
from kbr.options.pruning import PruneOptions
from kbr.options.run import RunOptions
from kbr.pruning.verdicts import Outcome
from kbr.render.report import listing
from kbr.render.report.payload import PruningPayload
from kbr.render.report.pruning import write_report
from kbr.render.report.run_description import short_names
from kbr.render.report.statements import MOST_RERUNS, statement_rows
from kbr.run import Run
from tests import naive, strategies
from tests.render.report.reading import payload_in, words_of

LOANS = {"support": 0.15, "confidence": 0.75}


@pytest.mark.filterwarnings("ignore::kbr.KbrWarning")
@settings(max_examples=settings.default.max_examples // 4)
@given(
    strategies.tables,
    strategies.knowledge_texts,
    strategies.criteria,
    st.sampled_from([(), ("minmax",), ("swapped", "split-consequent", "representative")]),
    st.sampled_from([10, 100_000]),
    st.booleans(),
)
def test_the_payload_says_what_the_definitions_say(rows, text, criterion, reduce, room, trust):
    mining = MineOptions(support=0.2, confidence=0.5, max_length=3, negative=True)
    options = RunOptions.of(mining, PruneOptions(criterion=criterion, reduce=reduce, trust=trust))
    run = Run(strategies.dataset(rows), kbr.parse_knowledge(text), options)
    pruning, listed = run.pruning, listing.listed_rules(run.pruning, run.selected, room)
    assert len(set(listed)) == len(listed) >= min(room, len(pruning.rules))
    data = json.loads(
        json.dumps(PruningPayload(run, listed, run.knowledge).with_proofs(np.zeros(len(listed), bool)))
    )
    implications, columns = naive.implications_of(pruning.theory), data["rules"]

    def items(numbers):
        return frozenset(Item(*data["items"][number][:2]) for number in numbers)

    def sides(place):
        return tuple(items(data["sets"][columns[side][place]]) for side in "xy")

    for place, rule in enumerate(pruning.rules.take(listed).rules()):
        x, y = sides(place)
        assert (x, y, columns["negated"][place]) == (set(rule.antecedent), set(rule.consequent), rule.negated)
        assert data["measures"]["count"]["values"][data["measures"]["count"]["which"][place]] == rule.count
        assert (columns["against"][place] >= 0) == naive.is_surprise(x, y, implications, rule.negated)
        redundant = naive.redundant_items(x, y, implications, criterion, rule.negated)
        assert (columns["reasons"][place] >= 0) == bool(redundant)
        if redundant and not rule.negated:
            sentences = [data["arguments"][n][0] for n in data["reasonSets"][columns["reasons"][place]]]
            openings = [f"The {'condition' if z in x else 'conclusion'} {z}" for z in redundant]
            assert sorted(" ".join(sentence.split()[:3]) for sentence in sentences) == sorted(openings)
            for sentence, proof in map(
                data["arguments"].__getitem__, data["reasonSets"][columns["reasons"][place]]
            ):
                left, right = (items(data["proofs"][proof][-1][side]) for side in ("left", "right"))
                assert left <= x | y
                hits, covered = (sum(side <= set(row) for row in rows) for side in (left | right, left))
                assert f"({hits} of {covered})" in sentence
        if redundant and not rule.negated and trust:
            *core, link = data["cores"][columns["core"][place]]
            core = tuple(items(data["sets"][side]) for side in core)
            assert core == tuple(naive.core(x, y, implications))
            assert sides(link) == core if all(core) and link >= 0 else not is_among(pruning.rules, core)
        if pruning.outcomes[listed[place]] == Outcome.REDUCED:
            expected = pruning.reduced.witnesses.row(listed[place])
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
    text = (
        "# The title\n\n# Tea goes\n  # with jam.\n[tea] -> [jam]  # mostly\n[jam] -> [tea]\n# The last line"
    )
    kbr.prune([["tea", "jam"]], kbr.parse_knowledge(text)).to_html(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    shown = [page.count(words) for words in ("Tea goes with jam.", "<i>mostly", "The title", "The last line")]
    assert shown == [1, 1, 0, 0]


def test_namesakes_keep_the_folders_that_tell_them_apart():
    paths = ["/home/ann/old/k.kbr", "/home/ann/new/k.kbr", "/home/ann/data.csv"]
    assert list(short_names(paths).values()) == ["old/k.kbr", "new/k.kbr", "data.csv"]


def test_the_command_gives_the_rest(examples, tmp_path, run_kbr, monkeypatch):
    monkeypatch.setattr(listing, "MOST_RULES", 20)
    monkeypatch.setattr("kbr.render.report.pruning._MOST_CONFIRMED", 50)
    shutil.copy(examples / "loans.csv", "my loans.csv")
    shutil.copy(examples / "loans.kbr", ".")
    result = kbr.prune("my loans.csv", kbr.read_knowledge("loans.kbr"), reduce="minmax", **LOANS)
    result.to_html("report.html")
    words, listed = (
        words_of(tmp_path / "report.html"),
        len(payload_in(tmp_path / "report.html")["rules"]["x"]),
    )
    assert f"confirmed the verdict on {listed} of 92 rules" in words
    assert f"lists {listed} of 92 rules" in words
    assert run_kbr(*shlex.split(re.search(r"kbr (prune .*? audit\.jsonl)", words)[1])).exit_code == 0
    assert len(kbr.read_rules("rules.csv")) == 92


def test_no_command_is_made_up_from_unknown_options(examples, tmp_path, monkeypatch):
    monkeypatch.setattr(listing, "MOST_RULES", 20)
    rules = kbr.mine(examples / "loans.csv", **LOANS)
    kbr.prune(rules).to_html(tmp_path / "report.html")
    assert "kbr prune loans.csv --support 0.15 --confidence 0.75" in words_of(tmp_path / "report.html")
    kbr.prune(rules[:50]).to_html(tmp_path / "report.html")
    assert "to the same kbr prune command" in words_of(tmp_path / "report.html")


def test_it_is_the_verdicts_of_the_run_that_are_confirmed(examples, tmp_path):
    run = kbr.prune(examples / "loans.csv", kbr.read_knowledge(examples / "loans.kbr"), **LOANS).run
    victim = run.pruning.kept.argmax()
    run.pruning.redundant[victim], run.pruning.outcomes[victim] = True, Outcome.PRUNED
    with pytest.warns(kbr.KbrWarning, match="1 of 92"):
        assert not write_report(run, tmp_path / "report.html").agrees
    assert "did NOT confirm the verdict on 1 of the 92 rules" in words_of(tmp_path / "report.html")


def test_the_same_run_gives_the_same_file(examples, tmp_path):
    for name in "ab":
        kbr.prune(examples / "loans.csv", kbr.read_knowledge(examples / "loans.kbr")).to_html(tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_no_cell_is_named_that_no_rule_or_statement_names(run_kbr, tmp_path):
    people = [f"Person{number},{'yes' if number % 9 else 'rarely'},x" for number in range(40)]
    Path("people.csv").write_text(
        "\n".join(["Private title", "name,smokes,kind", *people, "Person1,Rarely,x"])
    )
    Path("k.kbr").write_text(
        "[name].[Persn1] -> [kind].[x]\n[smokes].[never] -> [kind].[x]\n[name].[*] -> [smokes].[*]"
    )
    assert (
        run_kbr("prune", "people.csv", "-k", "k.kbr", "--support", 0.5, "--report", "r.html").exit_code == 0
    )
    assert "[smokes].[never]" in (words := words_of(tmp_path / "r.html"))
    assert "Person" not in words
    assert "rarely" not in words.lower()
    assert "Private" not in words


@pytest.mark.parametrize(
    "choice", [("--exclude", "[sex].[*]"), ("--only", "[income].[high], [loan].[yes] ->")]
)
def test_rules_that_are_left_out_are_counted_and_not_spelled(run_kbr, tmp_path, examples, choice):
    arguments = ["prune", examples / "loans.csv", "-k", examples / "loans.kbr", "--support", 0.15, *choice]
    run = run_kbr(*arguments, "--confidence", 0.75, "--show", "all", "--format", "kbr", "--report", "r.html")
    data, allowed = payload_in(tmp_path / "r.html"), set(map(str, kbr.parse_knowledge(run.stdout)))
    sides = [*zip(data["rules"]["x"], data["rules"]["y"], strict=True), *(core[:2] for core in data["cores"])]
    spelled = [
        [[data["items"][z][2] for z in data["sets"][side]] for side in pair] for pair in sides if pair[0] >= 0
    ]
    assert {format_rule(left, right) for left, right in spelled if left and right} == allowed
    assert f"--exclude: {92 - len(allowed)} rules" in words_of(tmp_path / "r.html")


def test_alone_is_what_a_rerun_keeps_besides(examples):
    data, knowledge = examples / "members.csv", kbr.read_knowledge(examples / "members.kbr")
    result = kbr.prune(data, knowledge, max_length=3)
    for row in statement_rows(result.pruning, knowledge, with_reruns=True):
        others = kbr.Knowledge(tuple(each for each in knowledge if each is not row.statement))
        assert row.alone == len(kbr.prune(data, others, max_length=3).kept) - len(result.kept)


def test_many_statements_take_few_reruns():
    chain = kbr.parse_knowledge("\n".join(f"[s{n}] -> [s{n + 1}]" for n in range(100)))
    pruning = kbr.prune([["s0", "s100"]], chain).pruning
    alone = [row.alone for row in statement_rows(pruning, chain, with_reruns=True)]
    assert alone == [1] * MOST_RERUNS + [None] * (100 - MOST_RERUNS)


def test_a_criterion_file_is_not_called_confirmed(examples, tmp_path):
    result = kbr.prune(
        examples / "loans.csv", examples / "loans.kbr", criterion=examples / "all_known.lp", **LOANS
    )
    result.to_html(tmp_path / "report.html")
    words = words_of(tmp_path / "report.html")
    assert f"{len(result.pruned)} pruned" in words
    assert " all_known.lp decided what to remove" in words
    assert "confirmed" not in words
    assert str(examples) not in words


def test_a_proof_names_the_absence_that_it_passes_through(tmp_path):
    rows = [["bird=y", "kind=robin", "flies=y"]] * 5 + [["bird=y", "kind=penguin", "flies=n"]] * 3
    knowledge = kbr.parse_knowledge("[bird].[y], not [kind].[penguin] -> [flies].[y]")
    kbr.prune(rows, knowledge).to_html(tmp_path / "report.html")
    assert "not kind=penguin" in [shown for *_, shown in payload_in(tmp_path / "report.html")["items"]]
