"""No output names an item that is in none of its results."""

import base64
import gzip
import re
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import kbr
from kbr.io.output import FORMATS

WARD = "name,dx,ward\nAnnika,flu,Aspen\nBobbie,flu,Aspen\nCyrus,hivpos,Birch\n"
SECRET = re.compile("Annika|Bobbie|Cyrus|hivpos|Birch")
TABLES = ["csv", "tsv", "jsonl", "parquet", "xlsx"]
READ = ["ward.csv", "--layout", "table", "--min-count", "2"]
PRUNE = ["prune", *READ, "-k", "ward.kbr"]
VISITS = ["sequences", "ward.csv", "--layout", "lines", "--min-count", "2"]
DISCOVER = ["discover", "wards.csv", "--layout", "table", "--min-count", "5"]
COMMANDS = [
    *(["mine", *READ, "-o", f"out.{format}"] for format in FORMATS),
    *([*PRUNE, "--show", "all", "-o", f"out.{format}"] for format in FORMATS),
    *(["itemsets", *READ, "-o", f"out.{format}"] for format in TABLES),
    *([*VISITS, "-o", f"out.{format}"] for format in [*TABLES, "spmf"]),
    *([*DISCOVER, "-o", f"out.{format}"] for format in FORMATS),
    [*DISCOVER, "--report", "out.html"],
    [*PRUNE, "--report", "out.html"],
    [*PRUNE, "--audit", "out.jsonl"],
    ["verify", *READ, "-k", "ward.kbr", "--emit", "out"],
]


def everything_in(path):
    """As text, with whatever is compressed or encoded opened up."""
    if path.is_dir():
        return "".join(map(everything_in, path.iterdir()))
    if path.suffix == ".parquet":
        table = pq.read_table(path)
        chunks = [chunk for column in table.columns for chunk in column.chunks]
        values = [each.dictionary if pa.types.is_dictionary(each.type) else each for each in chunks]
        return repr([pq.read_metadata(path).metadata, *(each.to_pylist() for each in values)])
    if path.suffix == ".xlsx":
        with zipfile.ZipFile(path) as book:
            return repr(list(map(book.read, book.namelist())))
    text = path.read_text(encoding="utf-8")
    packed = re.findall(r"H4sI[\w+/]+=*", text)
    return text + repr([gzip.decompress(base64.b64decode(each)) for each in packed])


@pytest.mark.parametrize("command", COMMANDS, ids=lambda words: f"{words[0]} {words[-2]} {words[-1]}")
def test_no_output_names_another_item(run_kbr, tmp_path, command):
    (tmp_path / "ward.csv").write_text(WARD)
    (tmp_path / "wards.csv").write_text(WARD + "?,flu,Aspen\n?,gout,Cedar\n" * 30)
    (tmp_path / "ward.kbr").write_text("[dx].[*] -> [ward].[*]\n")
    result = run_kbr(*command)
    assert result.exit_code == 0, result.stderr
    content = everything_in(tmp_path / command[-1])
    assert "Aspen" in content
    assert not SECRET.findall(content)


def test_a_dictionary_keeps_no_value_of_the_rules_left_out(tmp_path):
    notes = pa.array(["Cyrus", "kept", None]).dictionary_encode()
    rules = kbr.read_rules(pa.table({"lhs": ["{a}"] * 3, "rhs": ["{b}", "{c}", "{d}"], "note": notes}))
    rules[1:].write(tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet")["note"].to_pylist() == ["kept", None]
    assert "Cyrus" not in everything_in(tmp_path / "out.parquet")


@pytest.mark.parametrize(
    ("baskets", "statements", "removed"),
    [
        (["a=1 b=1", "a=1 b=1", "a=2 b=2"], "[a].[*] -> [b].[*]", 1),
        (["a=1 b=1", "a=1 b=1", "a=9"], "[a].[..10] -> [b].[1]", 1),
        (["Aa x", "Aa x", "aa"], "[aa] -> [x]", 0),
        (["Aa x", "Aa x", "aa"], "[Aa] -> [x]", 1),
    ],
)
@pytest.mark.filterwarnings("ignore::kbr.KbrWarning")
def test_parquet_gives_the_verdicts_of_the_run(tmp_path, baskets, statements, removed):
    mined = kbr.mine([basket.split() for basket in baskets], min_count=2, case="keep")
    mined.write(tmp_path / "run.parquet")
    knowledge = kbr.parse_knowledge(statements)
    before, after = (kbr.prune(rules, knowledge, trust=True) for rules in (mined, tmp_path / "run.parquet"))
    assert list(after.kept) == list(before.kept)
    assert len(mined) - len(after.kept) == removed


def test_parquet_says_how_the_rules_were_mined(tmp_path):
    kbr.mine([["a", "b"]] * 3 + [["c"]], min_count=2, target="[b]").write(tmp_path / "run.parquet")
    table = kbr.read_rules(tmp_path / "run.parquet").table
    assert (table.min_count, table.targeted) == (2, True)
