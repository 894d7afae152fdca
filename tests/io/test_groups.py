import pytest

import kbr
from kbr.io.groups import read_groups
from kbr.messages.errors import InputError

CLEAN = "item,shelf\nbutter,dairy\ncrème,dairy\npears,fruit\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        f"Our shelves\n\n{CLEAN}".encode(),
        "item , shelf\npears ,fruit\n\n,\ncrème,dairy\nbutter,DAIRY\nbutter,dairy\nsalt,\nsoap,?\n".encode(),
        ",item,shelf\n0,butter,dairy\n1,crème,dairy\n2,pears,fruit\n".encode(),
    ],
)
def test_a_file_is_read_however_it_was_saved(tmp_path, content):
    (tmp_path / "g.csv").write_bytes(content)
    assert [
        (str(group.item), group.attribute, group.values) for group in read_groups(tmp_path / "g.csv")
    ] == [
        ("[shelf].[dairy]", "item", ("butter", "crème")),
        ("[shelf].[fruit]", "item", ("pears",)),
    ]


@pytest.mark.parametrize(
    "text", ["item,shelf\n", "item\nbutter\n", "butter,dairy\ncurd,dairy\npears,fruit\n"]
)
def test_a_file_without_a_header_or_a_group_is_refused(tmp_path, text):
    (tmp_path / "g.csv").write_text(text)
    with pytest.raises(InputError, match="header"):
        read_groups(tmp_path / "g.csv")


def test_a_groups_file_is_an_input(run_kbr, tmp_path, examples):
    (tmp_path / "g.csv").write_text(CLEAN, "utf-8")
    (tmp_path / "k.kbr").write_text('groups "g.csv"')
    assert kbr.read_knowledge("k.kbr").files == ("k.kbr", "g.csv")
    result = run_kbr("prune", examples / "baskets.csv", "-k", "k.kbr", "-o", "g.csv")
    assert result.exit_code == 2
    assert (tmp_path / "g.csv").read_text("utf-8") == CLEAN
