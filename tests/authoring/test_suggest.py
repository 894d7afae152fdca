import pandas as pd
import pytest
from hypothesis import given

import kbr
from kbr.authoring.suggestions import Suggester
from tests.strategies import dataset, tables


@given(tables)
def test_the_quick_count_of_effects_is_the_engines(rows):
    pruning = kbr.prune(dataset(rows), min_count=1, confidence=0.5, max_length=4).pruning
    suggester = Suggester(pruning, 0.7)
    direct = suggester._direct_effects(pruning.rules).tolist()[:12]
    assert direct == [suggester._full_effect(index, pruning.rules) for index in range(len(direct))]


def test_the_output_is_knowledge_with_the_effects_that_it_claims(examples):
    rules = kbr.mine(examples / "loans.csv", support=0.15, confidence=0.75)
    found = kbr.suggest(rules, examples / "loans.kbr", n=4)
    knowledge = kbr.read_knowledge(examples / "loans.kbr") + kbr.parse_knowledge(str(found))
    assert len(knowledge) == 6
    assert len(kbr.prune(rules, knowledge).kept) == 75 - sum(proposal.removes for proposal in found)
    assert all(proposal.confidence >= 0.95 and proposal.removes for proposal in found)


def test_constants_synonyms_and_dependencies_are_found():
    grades = ["low", "mid", "high"] * 20
    frame = pd.DataFrame({"grade": grades, "code": [grade[0] for grade in grades], "planet": "earth"})
    found = [str(statement) for statement in kbr.suggest(frame).knowledge]
    assert found == ["[grade].[*] <-> [code].[*]", "-> [planet].[earth]"]
    assert str(kbr.suggest([["a", "b"], ["c"]]).knowledge) == "[a] <-> [b]\n"


def test_saved_rules_need_no_data(tmp_path):
    kbr.mine([["a", "b", "salt"], ["b", "salt"], ["salt"]]).write(tmp_path / "rules.csv")
    assert str(kbr.suggest(tmp_path / "rules.csv").knowledge) == "-> [salt]\n[a] -> [b]\n"


def test_too_many_rules_still_give_suggestions_that_tame_them():
    rows = [[*range(100, 128), "a", "b"], [*range(100, 128), "c"]] * 5
    found = kbr.suggest(rows, max_memory="200MB")
    assert "too many rules" in str(found)
    assert len(kbr.mine(rows, knowledge=found.knowledge, max_memory="200MB")) == 0


def test_accepted_statements_are_appended(run_kbr, examples, tmp_path):
    (tmp_path / "mine.kbr").write_bytes(b"# mine\r\n[income].[high] -> [loan].[yes]")
    result = run_kbr("suggest", examples / "loans.csv", "-k", "mine.kbr", "--interactive", input="n\ny\nq\n")
    first, second, added, rest = (tmp_path / "mine.kbr").read_bytes().decode().split("\r\n")
    proposals = [line for line in result.stderr.splitlines() if "# confidence" in line]
    assert (first, second, added, rest) == ("# mine", "[income].[high] -> [loan].[yes]", proposals[1], "")


@pytest.mark.parametrize("support", [0.3, 0.4, 0.5, 0.6, 0.7])
def test_six_statements_prune_most_mushroom_rules(data, support):
    rules = kbr.mine(data / "baskets/mushroom.dat", support=support, confidence=0.5)
    assert kbr.prune(rules, kbr.suggest(rules, n=6).knowledge).ratio >= 0.9


def test_each_proposal_is_labelled_by_its_line(examples):
    found = kbr.suggest(examples / "loans.csv", n=2)
    assert [statement.label for statement in found.knowledge] == ["<suggestions>:2", "<suggestions>:3"]


def test_shares_come_from_the_saved_measures_that_make_sense():
    saved = pd.DataFrame(
        [("{a} => {salt}", 1, 1), ("{b} => {salt}", 1, None), ("{a} => {tea}", 0.8, 0.4)],
        columns=["rules", "confidence", "lift"],
    )
    assert str(kbr.suggest(saved).knowledge) == "-> [salt]\n"


def test_with_no_rules_no_lower_confidence_is_advised():
    assert str(kbr.suggest([["a"], ["b"]])) == "# No rule is kept, so there is nothing to propose."


def test_the_end_of_the_answers_ends_the_interview(run_kbr, examples):
    result = run_kbr("suggest", examples / "loans.csv", "-k", "new.kbr", "--interactive", input="y\n")
    assert (result.exit_code, result.stderr.splitlines()[-1]) == (0, "Added 1 statement to new.kbr")
