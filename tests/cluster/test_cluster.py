"""Every result on a real cluster equals that of one machine."""

import hashlib
import os
import socket
import subprocess
import sys
from itertools import pairwise

import dask
import dask.dataframe as dd
import distributed
import numpy as np
import pandas as pd
import pytest

import kbr
from kbr.cluster import dataset
from kbr.cluster.connection import Cluster

pytestmark = pytest.mark.filterwarnings("ignore::kbr.KbrWarning")

LOOSE = {"support": 0.05, "confidence": 0.3}
SKEWED = [0, 0, 1, 3, 3, 560, 599, 600]  # where the parts end: empty, tiny and one large
KNOWLEDGE = """
[zip].[*] -> [city].[*]
[job].[clerk] -> [car].[yes]
[job].[cook] -> [car].[yes]
[city].[north] -> [job].[cook]
[city].[south] -> not [zip].[z0]
"""


@pytest.fixture(scope="module")
def people():
    """Sorted by age, so that no part could find the bins by itself."""
    random = np.random.default_rng(1)
    zips, jobs = random.integers(0, 4, 600), random.choice(["clerk", "cook", "?", "Cook"], 600)
    has_car = np.where(jobs == "clerk", True, (zips > 1) | (random.random(600) < 0.6))
    return pd.DataFrame(
        {
            "age": np.sort(random.integers(18, 90, 600)),
            "zip": [f"z{code}" for code in zips],
            "city": np.where(zips < 2, "north", "south"),
            "job": jobs,
            "car": np.where(has_car, "yes", "no"),
        }
    )


@pytest.fixture(scope="module")
def baskets():
    random = np.random.default_rng(2)
    names = ["tea", "jam", "rye", "egg", "oil", "ham", "fig"]
    return [random.choice(names, random.integers(1, 6), replace=False).tolist() for _ in range(600)]


def pieces(rows):
    return [rows[start:stop] for start, stop in pairwise(SKEWED)]


def saved(folder, frame, suffix):
    folder.mkdir()
    (folder / "_SUCCESS").touch()
    for number, piece in enumerate(pieces(frame)):
        write = piece.to_parquet if suffix == "parquet" else piece.to_csv
        write(folder / f"{number}.{suffix}", index=False)
    return folder


def partitioned(frame):
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_delayed(list(map(dask.delayed, pieces(frame))), meta=frame[:0]).optimize()


def assert_same(ours, theirs):
    assert len(theirs)
    pd.testing.assert_frame_equal(ours.to_frame(), theirs.to_frame())
    assert ours.table.reading.summary == theirs.table.reading.summary
    assert ours.table.vocabulary.multi_valued == theirs.table.vocabulary.multi_valued


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "parquet"])
def test_a_table_in_skewed_parts(scheduler, people, tmp_path, suffix):
    rules = kbr.mine(saved(tmp_path / "parts", people, suffix), scheduler=scheduler, **LOOSE)
    expected = kbr.mine(people, **LOOSE)
    assert_same(rules, expected)
    assert rules.table.reading.notes == expected.table.reading.notes
    assert len(rules.table.data.partitions) > 1


def test_baskets_keep_a_first_line_that_every_part_shares(scheduler, baskets, tmp_path):
    parts = [[["tea", "jam"], *piece] for piece in pieces(baskets)]
    for number, part in enumerate(parts):
        (tmp_path / f"{number}.txt").write_text("\r\n".join(map(",".join, part)))
    (tmp_path / "empty.txt").touch()
    expected = kbr.mine([basket for part in parts for basket in part], **LOOSE)
    assert_same(kbr.mine(tmp_path / "*.txt", scheduler=scheduler, **LOOSE), expected)


def test_one_file_is_cut_between_records_and_keeps_its_notes(scheduler, people, tmp_path):
    frame = people.assign(job=people.job.replace("clerk", 'a\n"b";\nc'))
    text = frame[:50].to_csv(index=False, sep=";") + "\n"
    for start in 50, 325:
        text += frame[start : start + 275].to_csv(index=False, header=False, sep=";") + "\n1;2;3;4;5;6\n"
    (path := tmp_path / "one.csv").write_text("The staff\n\n" + text)
    rules = kbr.mine(path, scheduler=scheduler, **LOOSE)
    assert_same(rules, kbr.mine(path, **LOOSE))
    assert rules.notes == kbr.mine(path, **LOOSE).notes
    assert "Skipped 3 blank lines." in rules.notes


def rows_with(**odd_lines):
    """A table of 900 rows in which `at_7="x"` puts a line after the seventh."""
    rows = [f"{'ab'[n % 2]}{n % 3},{n % 4},{n % 2}\n" + odd_lines.get(f"at_{n + 1}", "") for n in range(900)]
    return "shop,weight,price\n" + "".join(rows)


TOTAL = "Total,9,9\n"
FOOTER = TOTAL + "\nSource: the shops,,\n"
MARGINS = {
    "all at once": "Sales\n\n" + rows_with().replace("\n", "\n,kg,EUR\n", 1) + FOOTER,
    "a short file": rows_with(at_50=TOTAL).split(TOTAL)[0] + FOOTER,
    "a footer across the end of the head": rows_with(at_198=TOTAL).split(TOTAL)[0] + FOOTER,
    "a total that ends the head": rows_with(at_199=TOTAL),
    "a total that ends a block": rows_with(at_426=TOTAL),
    "a total with an earlier one far away": rows_with(at_300=TOTAL) + FOOTER,
    "a footer across two blocks": rows_with(at_855=TOTAL).split(TOTAL)[0] + FOOTER,
    "odd rows": rows_with(at_5="x\n\n", at_500="1,2,3,4\nshop,weight,price\n", at_899="a1,2\nx\n\n"),
    "the end mark of DOS": "\ufeff" + rows_with() + TOTAL + "\x1a",
    "baskets under a title": "items\n" + "tea,jam\ntea\n\nrye,tea,jam\n" * 400,
}


@pytest.mark.parametrize("text", MARGINS.values(), ids=MARGINS)
def test_what_surrounds_the_rows_is_skipped_as_on_one_machine(scheduler, tmp_path, text):
    (path := tmp_path / "sales.csv").write_text(text)
    rules, expected = kbr.mine(path, scheduler=scheduler, **LOOSE), kbr.mine(path, **LOOSE)
    assert_same(rules, expected)
    assert rules.notes == expected.notes


def test_many_files_share_a_short_head_and_one_footer(scheduler, tmp_path):
    header, *rows = rows_with(at_900=FOOTER).splitlines(keepends=True)
    for number, (start, stop) in enumerate(pairwise([0, 150, 300, 450, 600, 750, 903, 903])):
        (tmp_path / f"{number}.csv").write_text("".join([header, *rows[start:stop]]))
    (whole := tmp_path / "_whole.csv").write_text("".join([header, *rows]))
    rules, expected = kbr.mine(tmp_path, scheduler=scheduler, **LOOSE), kbr.mine(whole, **LOOSE)
    assert_same(rules, expected)
    assert rules.notes == expected.notes
    assert kbr.mine(tmp_path, **LOOSE).notes == expected.notes


def test_every_block_is_read_by_the_plan_of_the_first(scheduler, tmp_path):
    (path := tmp_path / "lists.txt").write_text("['tea', 'jam']\n['rye']\n" * 400 + "tea, jam\n" * 400)
    rules = kbr.mine(path, scheduler=scheduler, **LOOSE)
    assert_same(rules, kbr.mine([["tea", "jam"], ["rye"], ["tea", "jam"]] * 400, **LOOSE))


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_all_parts_split_their_cells_at_one_mark(scheduler, baskets, tmp_path, suffix):
    frame = pd.DataFrame({"id": range(600), "items": ["nuts, mixed", None, *map(";".join, baskets[2:])]})
    options = LOOSE | {"layout": "baskets", "item_column": "items"}
    rules = kbr.mine(saved(tmp_path / "parts", frame, suffix), scheduler=scheduler, **options)
    assert_same(rules, kbr.mine(frame, **options))


@pytest.mark.parametrize("widths", [[200], [90] * 4], ids=["in one partition", "in all together"])
def test_more_pairs_than_a_worker_holds_are_refused(scheduler, monkeypatch, widths):
    assert Cluster.at(scheduler).task_budget > 10**6
    monkeypatch.setattr(Cluster, "task_budget", 10**6)
    rows = [[f"{row}-{item}" for item in range(width)] for row, width in enumerate(widths)]
    with pytest.raises(kbr.KbrError, match="workers' --memory-limit"):
        kbr.mine(rows, scheduler=scheduler, min_count=1, max_length=2)


def test_columns_with_a_number_for_nearly_every_row(scheduler, tmp_path, monkeypatch):
    monkeypatch.setattr("kbr.cluster.sources.BLOCK_BYTES", 200_000)
    size = np.random.default_rng(4).exponential(50, 20_000).round(3)
    frame = pd.DataFrame({"serial": range(len(size)), "size": size, "large": size > 50})
    frame.to_csv(path := tmp_path / "sizes.csv")
    options = LOOSE | {"ignore": "serial"}
    assert_same(kbr.mine(path, scheduler=scheduler, **options), kbr.mine(path, **options))


def test_a_list_column_with_several_values_in_one_part_only(scheduler, baskets):
    lists = [[f"{item}=1" for item in basket] for basket in baskets[1:-1]]
    frame = pd.DataFrame({"items": [None, *lists, ["tea=1", "tea=2"]]})
    rules = kbr.mine(partitioned(frame), scheduler=scheduler, **LOOSE)
    assert_same(rules, kbr.mine(frame, **LOOSE))
    assert rules.table.vocabulary.multi_valued == {"tea"}


@pytest.mark.parametrize("last", [1, 2], ids=["onehot", "a table by its last row"])
def test_zeros_are_items_in_every_part_or_in_none(scheduler, last):
    frame = pd.DataFrame(np.random.default_rng(3).integers(0, 2, (600, 4)), columns=list("abcd"))
    frame.loc[599, "a"] = last
    assert_same(kbr.mine(partitioned(frame), scheduler=scheduler, **LOOSE), kbr.mine(frame, **LOOSE))


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_long_baskets_that_span_parts(scheduler, baskets, tmp_path, suffix):
    rows = [(f"o{order}", item) for order, basket in enumerate(baskets) for item in basket][:597]
    frame = pd.DataFrame([*rows, ("?", "tea"), ("", "jam"), ("bare", "")], columns=["order", "item"])
    frame = frame.sample(frac=1, random_state=0, ignore_index=True)
    rules = kbr.mine(saved(tmp_path / "parts", frame, suffix), layout="long", scheduler=scheduler, **LOOSE)
    expected = kbr.mine(frame, layout="long", **LOOSE)
    assert_same(rules, expected)
    assert sorted(rules.table.reading.notes) == sorted(expected.table.reading.notes)


@pytest.mark.parametrize(
    "options",
    [
        {"target": "[car].[yes]", "ignore": "zip", "cut": "age=30,60"},
        {"negative": True, "max_length": 3},
        {"knowledge": kbr.parse_knowledge(KNOWLEDGE), "confidence": 0.7},
    ],
    ids=["target", "negative", "knowledge"],
)
def test_mining_options(scheduler, people, options):
    options = LOOSE | options
    assert_same(kbr.mine(partitioned(people), scheduler=scheduler, **options), kbr.mine(people, **options))


def test_a_wide_row_alone_in_its_part_does_not_explode(scheduler, baskets):
    frame = pd.DataFrame({"items": [[f"x{n}" for n in range(60)], *baskets[1:]]})
    assert_same(kbr.mine(partitioned(frame), scheduler=scheduler, **LOOSE), kbr.mine(frame, **LOOSE))


def test_small_parts_are_joined(monkeypatch):
    monkeypatch.setattr(dataset, "LEAST_ENTRIES", 10)
    assert dataset.spans_to_join([1, 9, 50, 3, 8, 1]) == [slice(0, 2), slice(2, 3), slice(3, 6)]
    assert dataset.spans_to_join([1, 0]) == [slice(0, 2)]


@pytest.mark.parametrize("engine", ["native", "clingo"])
def test_pruning_with_its_safeguards(scheduler, people, engine):
    knowledge, options = kbr.parse_knowledge(KNOWLEDGE), {"support": 0.05, "confidence": 0.55}
    result = kbr.prune(partitioned(people), knowledge, scheduler=scheduler, engine=engine, **options)
    expected = kbr.prune(people, knowledge, **options)
    assert len(expected.spared)
    assert expected.set_aside
    assert_same(result.rules, expected.rules)
    assert str(result) == str(expected)


def test_saved_rules_with_data_on_the_cluster(scheduler, people, tmp_path):
    rules, knowledge = tmp_path / "rules.kbr", kbr.parse_knowledge(KNOWLEDGE)
    rules.write_text("[job].[clerk], [zip].[z1] -> [city].[north]\n[bus].[no] -> [car].[yes]\n")
    result = kbr.prune(rules, knowledge, data=partitioned(people), scheduler=scheduler)
    assert_same(result.rules, kbr.prune(rules, knowledge, data=people).rules)
    assert len(kbr.prune(rules, knowledge, scheduler=scheduler, trust=True).pruned) == 1


def test_verifying_runs_on_the_workers(scheduler, people, monkeypatch):
    knowledge, options = kbr.parse_knowledge(KNOWLEDGE), LOOSE | {"negative": True, "max_length": 3}
    expected = kbr.verify(people, knowledge, **options)
    monkeypatch.setattr("kbr.engines.verification.ClingoEngine", None)
    verification = kbr.verify(partitioned(people), knowledge, scheduler=scheduler, **options)
    assert verification.summary == expected.summary
    assert expected.redundant_count


def test_a_dask_frame_uses_the_open_client_or_else_this_process(scheduler, people):
    expected = kbr.mine(people, **LOOSE)
    assert_same(kbr.mine(partitioned(people), **LOOSE), expected)
    with distributed.Client(scheduler) as client:
        rules = kbr.mine(partitioned(people), **LOOSE)
    assert rules.table.data.cluster.client is client
    assert_same(rules, expected)
    with pytest.raises(kbr.KbrError, match="connection to the cluster was lost"):
        kbr.prune(rules, kbr.parse_knowledge(KNOWLEDGE))


@pytest.mark.parametrize("command", ["mine", "prune", "verify", "compare"])
def test_commands(scheduler, people, run_kbr, tmp_path, command):
    saved(tmp_path / "parts", people, "parquet")
    people.to_csv("whole.csv", index=False)
    (tmp_path / "k.kbr").write_text(KNOWLEDGE)
    options = ["-k", "k.kbr", "--confidence", 0.4, *["--format", "jsonl"] * (command != "verify")]
    result = run_kbr(command, "parts/*.parquet", "--scheduler", scheduler, *options)
    assert result.exit_code == 0, result.stderr
    lines = run_kbr(command, "whole.csv", *options).stdout.splitlines()
    assert result.stdout.splitlines() == [line for line in lines if "coherent" not in line] != []


def test_an_audit_holds_the_hash_of_a_single_file(scheduler, examples, tmp_path):
    data, audit = examples / "loans.csv", tmp_path / "audit.jsonl"
    kbr.prune(data, examples / "loans.kbr", scheduler=scheduler).write_audit(audit)
    assert hashlib.sha256(data.read_bytes()).hexdigest() in audit.read_text()


def test_data_in_memory_are_sent_in_parts(scheduler, baskets, monkeypatch):
    monkeypatch.setattr(dataset, "LEAST_ENTRIES", 200)
    rules = kbr.mine(baskets, scheduler=scheduler, **LOOSE)
    assert len(rules.table.data.partitions) > 1
    assert_same(rules, kbr.mine(baskets, **LOOSE))


def test_no_rules_are_explained(scheduler, people):
    notes = kbr.mine(partitioned(people), support=0.9, scheduler=scheduler).table.reading.notes
    assert notes == kbr.mine(people, support=0.9).table.reading.notes
    assert "No rules" in notes[-1]


TABLE = "colour,size\n" + "red,big\nblue,small\n" * 400


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({}, {}, "There is no file at"),
        ({"a.csv": "", "b.csv": "\n"}, {}, "has no cells"),
        ({"a.csv": TABLE, "b.csv": "size,colour\nbig,red\n"}, {}, "b.csv holds size, colour. Give every"),
        ({"a.csv": TABLE + '"red,big\n'}, {}, "a.csv:802: a cell opens a quote"),
        ({"a.csv": TABLE, "b.parquet": "x"}, {}, "Choose one kind"),
        ({"a.parquet": "x"}, {}, "cannot be read as Parquet"),
        ({"year=1/a.csv": TABLE}, {}, "holds a column in its name"),
        ({"a.csv": TABLE}, {"ignore": "sise"}, "Did you mean size"),
        ({"a.csv": TABLE}, {"basis": "minmax"}, "--basis runs on one machine"),
        ({"a.csv": TABLE}, {"min_inference": 1}, "--min-inference runs on one machine"),
        ({"a.csv": TABLE}, {"reduce": "coherent"}, "no --scheduler"),
    ],
)
def test_refusals(scheduler, tmp_path, files, options, message):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    with pytest.raises(kbr.KbrError, match=message):
        kbr.mine(tmp_path, scheduler=scheduler, **options)


def test_parts_with_other_columns_are_refused(scheduler, people, tmp_path):
    people.to_parquet(tmp_path / "a.parquet")
    people.drop(columns="zip").to_parquet(tmp_path / "b.parquet")
    with pytest.raises(kbr.KbrError, match=r"but .*b\.parquet holds age, city"):
        kbr.mine(tmp_path, scheduler=scheduler)


def test_what_runs_on_one_machine_says_so(scheduler, people):
    with pytest.raises(kbr.KbrError, match="runs on one machine"), distributed.Client(scheduler):
        kbr.mine_itemsets(partitioned(people))
    with pytest.raises(kbr.KbrError, match="Leave out --scheduler"):
        kbr.check(kbr.parse_knowledge(KNOWLEDGE), data=people[:9], scheduler=scheduler)


def test_a_bad_address_is_refused(people, monkeypatch):
    monkeypatch.setattr("kbr.cluster.connection._SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for scheme in "tcp", "nonsense":
            with pytest.raises(kbr.KbrError, match="Cannot reach a Dask scheduler"):
                kbr.mine(people, scheduler=f"{scheme}://127.0.0.1:{deaf.getsockname()[1]}")


def test_dask_is_needed_only_for_a_cluster(scheduler, examples):
    program = "import sys; sys.modules['dask'] = None; from kbr.cli import main; main()"
    command = [sys.executable, "-c", program, "mine", examples / "loans.csv"]
    assert subprocess.run(command, capture_output=True).returncode == 0
    refused = subprocess.run([*command, "--scheduler", scheduler], capture_output=True, text=True)
    assert refused.returncode == 2
    assert "pip install 'kbr[dask]'" in refused.stderr


def test_a_worker_dies_while_counting(scheduler, people, tmp_path, monkeypatch):
    count_sets, death_note = dataset.count_sets, tmp_path / "died"

    def count_or_die(rows, sets, item_count):
        if sets.lengths.max() == 3:
            try:
                death_note.touch(exist_ok=False)
                os._exit(1)
            except FileExistsError:
                pass
        return count_sets(rows, sets, item_count)

    monkeypatch.setattr(dataset, "count_sets", count_or_die)
    client = Cluster.at(scheduler).client
    before = set(client.nthreads())
    rules = kbr.mine(saved(tmp_path / "parts", people, "csv"), scheduler=scheduler, **LOOSE)
    assert len(before - set(client.nthreads())) == 1
    assert_same(rules, kbr.mine(people, **LOOSE))


@pytest.mark.parametrize("level", ["trade", "all"])
def test_definitions_and_groups(scheduler, people, tmp_path, level):
    (tmp_path / "jobs.csv").write_text("job,trade\nclerk,office\ncook,food")
    text = 'groups "jobs.csv"\n[senior] := [age].[65..]\n[driver] := [senior], [car].[yes]'
    options = {"knowledge": kbr.parse_knowledge(text, str(tmp_path / "k")), "level": level, "cut": "age=40"}
    rules = kbr.mine(partitioned(people), scheduler=scheduler, **options, **LOOSE)
    expected = kbr.mine(people, **options, **LOOSE)
    pd.testing.assert_frame_equal(rules.to_frame(), expected.to_frame())
    assert rules.notes == expected.notes
    assert len(rules.only("[driver], [trade].[office]"))
