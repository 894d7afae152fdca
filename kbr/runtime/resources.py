"""The grammar and the encodings: inside the package in a wheel, and beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
_HOME = _PACKAGE if (_PACKAGE / "grammar").is_dir() else _PACKAGE.parent

GRAMMAR = _HOME / "grammar" / "kbr.lark"
ENCODINGS = _HOME / "encodings"
