"""Folders of parts, as Spark saves them."""

import gzip

import pandas as pd
import pytest

import kbr
from kbr.messages.errors import InputError
from tests.io.data.reading import notes_of, read, rows_of

ROWS = pd.DataFrame({"shop": list("aabbab"), "pay": ["cash", "card", None, None, "cash", "card"]})
RULES = pd.DataFrame(
    {
        "antecedent": [["tea"], ["tea", "jam"], ["bun"], ["jam"], ["egg"]],
        "consequent": [["jam"], ["bun"], ["tea"], ["egg"], ["tea"]],
        "confidence": [1, 1, 0.5, 0.25, 0.75],
        "lift": 2.0,
        "support": 0.2,
    }
)


def saved(folder, frame, suffix):
    """In parts of two rows, the first of them empty, among Spark's markers. Its JSON leaves out nulls."""
    folder.mkdir(parents=True)
    (folder / "_SUCCESS").touch()
    for number, part in enumerate([frame[:0], frame[:2], frame[2:4], frame[4:]]):
        path = folder / f"part-{number:05}-c000.{suffix}"
        (folder / f".{path.name}.crc").write_bytes(b"crc\0\xff")
        if "parquet" in suffix:
            part.to_parquet(path, index=False)
        elif "csv" in suffix:
            part.to_csv(path, index=False)
        else:
            lines = "".join(row.dropna().to_json() + "\n" for _, row in part.iterrows()).encode()
            path.write_bytes(gzip.compress(lines) if suffix.endswith(".gz") else lines)
    return folder


@pytest.mark.parametrize("suffix", ["snappy.parquet", "json", "json.gz", "csv", "csv.gz"])
def test_all_rows(tmp_path, suffix):
    folder = saved(tmp_path / "sales", ROWS, suffix)
    for source in folder, folder / "*":
        assert (rows_of(read(source)), notes_of(read(source))) == (rows_of(read(ROWS)), "")


@pytest.mark.parametrize("suffix", ["snappy.parquet", "json", "json.gz"])
def test_all_rules(tmp_path, suffix):
    rules = kbr.mine(saved(tmp_path / "rules", RULES, suffix))
    assert [rule.confidence for rule in rules] == RULES.confidence.tolist()
    assert str(rules[1]) == "[jam], [tea] -> [bun]"


@pytest.mark.parametrize("suffix", ["parquet", "json"])
def test_folders_that_are_named_for_a_column(tmp_path, suffix):
    for folder in "city=New%20York", "city=__HIVE_DEFAULT_PARTITION__":
        saved(tmp_path / folder, ROWS, suffix)
    plain = rows_of(read(ROWS))
    assert rows_of(read(tmp_path)) == [row | {"city=New York"} for row in plain] + plain


def test_each_part_may_have_its_own_total_and_its_odd_rows_are_named(tmp_path):
    for name, odd in ("a.csv", ""), ("b.csv", "x,y,z,1\n"):
        (tmp_path / name).write_text(
            "Sales\n\nshop,pay,sum\n" + "n,cash,1\ns,card,2\n" * 3 + odd + "Total,,9\n"
        )
    data = read(tmp_path)
    assert data.size == 12
    assert "header's 3: line 10 of b.csv." in notes_of(data)
    assert "Skipped 2 lines under the table" in notes_of(data)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.csv": "x,y\n1,2\n1,3\n", "b.csv": "y,x\n2,1\n"}, "b.csv does not start with the header"),
        ({"a.csv": "x,y\n1,2\n", "README.md": "Sales"}, "unlike files"),
        ({"a.json": '{"x": 1}', "b.json": '{"x": "one"}'}, "do not fit together"),
        ({"a.json": '{"x": 1}', "b.json": '{"x": 1}\n{"x":'}, "b.json: line 2 is not JSON"),
        ({"a.parquet": "", "_delta_log/0.json": "{}"}, "Delta table"),
        ({"a.xlsx": "x", "b.xlsx": "x"}, "Name one file"),
        ({"_SUCCESS": ""}, "There is no file"),
    ],
)
def test_parts_that_are_no_whole(tmp_path, files, message):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read(tmp_path, layout="table")


@pytest.mark.parametrize(
    "text",
    ['[["tea", "jam"],\n ["tea", 7]]', '{"items": ["tea", "jam"]}\n{"items": ["tea", "7"]}'],
)
def test_baskets_as_json(tmp_path, text):
    (path := tmp_path / "baskets.json").write_text(text)
    assert rows_of(read(path)) == [{"tea", "jam"}, {"tea", "7"}]
