import csv
import io
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kbr
from kbr.core.items import Item
from kbr.core.rules import Annotations, Rule
from kbr.io.output import FORMATS, format_of, write_records, write_rules
from kbr.io.tables import batches, workbooks
from kbr.messages.errors import LimitError, OptionError, OutputError
from tests.io.rules.samples import extra, measured, read_text, sample


class Terminal(io.BytesIO):
    def isatty(self):
        return True


def written(write, what, format, stream=None):
    stream = stream or io.BytesIO()
    write(what, stream, format)
    return stream.getvalue().decode()


def judged():
    def make(rows):
        return {
            "redundant": pa.array([False, True]).take(rows),
            "status": pa.array(["kept", "pruned"]).dictionary_encode().take(rows),
            "because": pa.array([[], ["k.kbr:1", "rich"]]).take(rows),
        }

    return replace(sample().take(slice(2)), annotations=Annotations(make, np.arange(2)))


def test_a_line_of_jsonl():
    assert json.loads(written(write_rules, sample(negative=True), "jsonl").splitlines()[-1]) == {
        "antecedent": ["[tea]"],
        "consequent": ["[a=b]", "[jam]"],
        "count": 4,
        "support": 0.8,
        "confidence": 1,
        "lift": 1.25,
        "negated": True,
    }


def test_verdicts_are_written():
    assert json.loads(written(write_rules, judged(), "jsonl").splitlines()[1])["because"] == [
        "k.kbr:1",
        "rich",
    ]
    assert written(write_rules, judged(), "csv").endswith(',true,"pruned","k.kbr:1; rich"\n')
    assert written(write_rules, judged(), "kbr") == "[tea] -> [jam]\n[age].[17..28] -> [jam]  # pruned\n"


@pytest.mark.parametrize("format", ["csv", "jsonl", "parquet", "xlsx", "pmml"])
def test_earlier_verdicts_are_left_out_on_reading(tmp_path, examples, format):
    mined = kbr.mine(examples / "loans.csv", support=0.15, confidence=0.75)
    result = kbr.prune(mined, kbr.read_knowledge(examples / "loans.kbr"), rewrite=True, reduce="minmax")
    result.pruned.write(tmp_path / f"rules.{format}")
    read = kbr.read_rules(tmp_path / f"rules.{format}")
    assert list(read.to_frame()) == list(mined.to_frame())
    assert read.notes[0].startswith("Left out the verdicts of an earlier run: redundant, status, because")


def test_a_users_own_status_is_no_verdict(tmp_path):
    read = read_text(tmp_path, "lhs,rhs,status\n{a},{b},approved\n")
    assert extra(read, "imported_status") == ["approved"]
    assert read.reading.notes == ("Renamed the column status to imported_status.",)


records = st.fixed_dictionaries(
    {
        "text": st.none() | st.text(),
        "number": st.none() | st.floats(),
        "count": st.none() | st.integers(-(2**63), 2**63 - 1),
        "flag": st.none() | st.booleans(),
        "pattern": st.none() | st.lists(st.lists(st.text(), max_size=2), max_size=2),
    }
)


@given(st.lists(records, min_size=1, max_size=5))
def test_jsonl_is_what_the_json_module_would_write(rows):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batches, "BATCH_SIZE", 2)
        text = written(write_records, pa.Table.from_pylist(rows), "jsonl")
    read = [json.loads(line, parse_constant=pytest.fail) for line in text.splitlines()]
    for got, row in zip(read, rows, strict=True):
        number = row["number"] if row["number"] is not None and np.isfinite(row["number"]) else None
        assert got | {"number": got["number"] and float(got["number"])} == row | {"number": number}


def test_lists_in_csv():
    table = pa.table({"items": [["[a]", "[b]"]], "pattern": [[["[a]", "[b]"], ["[c]"]]], "count": [2]})
    assert written(write_records, table, "csv") == 'items,pattern,count\n"[a], [b]","[a], [b]; [c]",2\n'


FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1", "{=1}", "http://example.org"]


def test_csv_cells_are_never_formulas():
    text = written(write_records, pa.table({"=name": FORMULAS, "gain": [-1] * 7}), "csv")
    rows = list(csv.reader(io.StringIO(text)))
    assert [row[0] for row in rows[:6]] == ["'=name", "'=1+1", "'+A1", "'-A1", "'@SUM(A1)", "'\t=1"]
    assert rows[1][1] == "-1"


def test_excel_cells_are_never_formulas(tmp_path):
    write_records(pa.table({"=name": FORMULAS}), tmp_path / "out.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"]
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in cells] == [
        (text, "s", None) for text in ["=name", *FORMULAS]
    ]


def test_excel_refuses_what_it_would_cut_short(tmp_path):
    with pytest.raises(LimitError, match=r"1,048,575 rows.*\.parquet"):
        write_records(pa.table({"n": np.zeros(workbooks.MOST_ROWS + 1)}), tmp_path / "out.xlsx")
    with pytest.raises(LimitError, match="32,767 characters"):
        write_records(pa.table({"name": ["x" * 40_000]}), tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("format", ["csv", "tsv", "jsonl", "kbr", "spmf", "pmml"])
def test_a_terminal_gets_no_control_characters(format):
    table = measured([Rule((Item("", "a\x1b[2J\x9b\u202eb"),), (Item("", "c"),))])
    assert written(write_rules, table, format, Terminal()).replace("\n", "").replace("\t", "").isprintable()


def test_a_terminal_gets_no_binary_format():
    with pytest.raises(OutputError, match="-o"):
        write_rules(sample(), Terminal(), "parquet")


@pytest.mark.parametrize("format", [*FORMATS, "csv.gz"])
def test_the_bytes_do_not_depend_on_the_threads(tmp_path, monkeypatch, format):
    monkeypatch.setattr(batches, "BATCH_SIZE", 1)
    for threads in "13":
        monkeypatch.setenv("KBR_THREADS", threads)
        write_rules(sample(), tmp_path / f"{threads}.{format}")
    assert (tmp_path / f"1.{format}").read_bytes() == (tmp_path / f"3.{format}").read_bytes()


def test_spmf_keeps_its_own_numbers(tmp_path):
    rules = read_text(tmp_path, "10 2 ==> 7 #SUP: 3 #CONF: 0.75\n", "rules.txt")
    assert written(write_rules, rules, "spmf").splitlines()[1:] == ["10 2 ==> 7 #SUP: 3 #CONF: 0.75"]


def test_formats_by_name():
    assert [format_of(name) for name in ("a.CSV", "a.b/c.jsonl.gz", "a.xml")] == ["csv", "jsonl", "pmml"]
    with pytest.raises(OptionError, match=r"\.csv, .*--format"):
        format_of("rules.docx")
    with pytest.raises(OptionError, match="Did you mean jsonl"):
        write_rules(sample(), io.BytesIO(), "json")
    with pytest.raises(OptionError, match="holds only rules"):
        write_records(pa.table({"count": [1]}), io.BytesIO(), "pmml")


def test_a_few_rules_wait_for_neither_numba_nor_pandas(examples):
    script = """if True:
        import io, sys
        from kbr.io.output import write_rules
        from tests.io.rules.samples import table_of
        for format in ("csv", "jsonl", "kbr"):
            write_rules(table_of(["[a] -> not [b]"]), io.BytesIO(), format)
        print({"numba", "pandas"} & set(sys.modules))"""
    run = subprocess.run([sys.executable, "-c", script], cwd=examples.parent, capture_output=True, text=True)
    assert run.stdout == "set()\n", run.stderr
