"""Cells that say yes, no or nothing."""

import re

_TRUTH = re.compile(r"(true|1(?:[.,]0+)?(?:e\+?0+)?)|false|0(?:[.,]0+)?(?:e\+?0+)?", re.IGNORECASE)
_YES = "t|y|yes|x|✓|present|ja|j|oui|si|sí|sì|sim|tak|kyllä|да|是|wahr|vrai|vero|verdadero|verdadeiro|waar"
_NO = "f|n|no|absent|nein|non|nee|nej|nei|não|nie|ei|нет|否|falsch|faux|falso|onwaar"
_ANSWERS = dict.fromkeys(_YES.split("|"), True) | dict.fromkeys(_NO.split("|"), False)

# What R, SQL, a spreadsheet or a person writes where there is nothing. Among words it may be a value.
FILLERS = frozenset(
    spelling
    for filler in ("?", "-", ".", "NA", "N/A", "#N/A", "<NA>", "NaN", "NaT", "Null", "None", "\\N")
    for spelling in (filler, filler.lower(), filler.upper())
)


def truth_of(value: str) -> bool | None:
    """What a cell of a 0/1 or true/false table says. None for any other cell."""
    match = _TRUTH.fullmatch(value)
    return bool(match[1]) if match else None


def answer_of(value: str) -> bool | None:
    """Like `truth_of`, but also of cells such as `yes`, `N` or `x`."""
    return _ANSWERS.get(value.lower(), truth_of(value))
