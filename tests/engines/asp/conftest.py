import pytest

from kbr.engines.asp import solver


@pytest.fixture
def break_encoding(monkeypatch):
    """Replace some text in one encoding, in place of any earlier breakage."""
    sound = solver.encoding

    def break_encoding(name, old, new):
        assert sound(name).count(old) == 1
        monkeypatch.setattr(
            solver, "encoding", lambda each: sound(each).replace(old, new) if each == name else sound(each)
        )

    return break_encoding
