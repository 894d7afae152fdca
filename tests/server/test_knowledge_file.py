import pytest
from hypothesis import given
from hypothesis import strategies as st

import kbr
from kbr.server.knowledge_file import ConflictError, KnowledgeFile

LINE = "[x] ~ [y]  # é"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "known.kbr"


@given(
    bom=st.sampled_from(["", "\ufeff"]),
    lines=st.lists(st.sampled_from(["", "  # a comment\t", "[a]->[b]", "[c]  ~ [d] \f"])),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_a_mark_only_adds_bytes_and_undo_restores_them(tmp_path_factory, bom, lines, end):
    path = tmp_path_factory.getbasetemp() / "drawn.kbr"
    path.write_bytes(before := (bom + end.join(lines)).encode())
    file = KnowledgeFile(str(path))
    assert file.append([LINE]) == [LINE]
    assert path.read_bytes().startswith(before)
    assert [line for line in file.read().lines if line] == [*filter(None, lines), LINE]
    assert file.append([LINE]) == []
    file.remove([LINE])
    assert path.read_bytes() == before


def test_an_edit_keeps_the_line_ends(path):
    path.write_bytes(b"\xef\xbb\xbf# one\r\n[a] -> [b]\n")
    file = KnowledgeFile(str(path))
    file.save("# one\n# two\n[a] -> [b]\n", file.read().revision)
    assert path.read_bytes() == b"\xef\xbb\xbf# one\r\n# two\r\n[a] -> [b]\n"


def test_an_edit_made_elsewhere_is_never_overwritten(path):
    file = KnowledgeFile(str(path))
    file.append([LINE])
    seen = file.read().revision
    path.write_text(f"# above\n{LINE}\n# below\n", encoding="utf-8")
    with pytest.raises(ConflictError, match="has changed"):
        file.save("mine", seen)
    file.remove([LINE])
    with pytest.raises(ConflictError, match="edited since"):
        file.remove([LINE])
    assert path.read_text() == "# above\n# below\n"


def test_a_file_that_cannot_be_read_is_not_written(path):
    path.write_bytes(b"# caf\xe9\n")
    with pytest.raises(kbr.KbrError, match="UTF-8"):
        KnowledgeFile(str(path)).append([LINE])
    assert path.read_bytes() == b"# caf\xe9\n"


def test_a_link_stays_a_link(path, tmp_path):
    path.symlink_to(real := tmp_path / "real.kbr")
    KnowledgeFile(str(path)).append([LINE])
    assert path.is_symlink()
    assert real.read_text(encoding="utf-8") == f"{LINE}\n"
