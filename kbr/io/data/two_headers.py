"""A header of two lines, as survey tools export it: the questions, and under each its choices.

RespondentID,Do you own a car?,Rate these drinks,,
,Response,Tea,Coffee,Milk
"""

from collections.abc import Sequence

from kbr.core.numbers import is_number
from kbr.io.data.dialects import Dialect, TextLine

JOINED_NOTE = "Named the columns by both lines of the header."

_NO_CHOICE = ("response", "open-ended response")  # These stand under a question that has one answer.


def upper_header(dialect: Dialect) -> int | None:
    """The index in the sample of the line of questions, if the header has two lines.

    That line is mostly empty, so it may have been taken for the last line of a title.
    """
    for index in range(max(0, dialect.title_lines - 1), dialect.title_lines + 1):
        lines = dialect.sample[index:]
        if len(lines) > 2 and _is_two_headers(lines[0].cells, lines[1].cells, lines[2:]):
            return index
    return None


def joined_names(questions: Sequence[str], choices: Sequence[str]) -> list[str]:
    """`Rate these drinks: Tea` for each column. A question reaches over the empty cells to its right."""
    names, question = [], ""
    for own_question, choice in zip(questions, choices, strict=True):
        question = own_question or (question if choice else "")
        has_choice = choice and choice.lower() not in _NO_CHOICE
        names.append(f"{question.rstrip('.:')}: {choice}" if question and has_choice else question or choice)
    return names


def _is_two_headers(upper: Sequence[str], lower: Sequence[str], rows: Sequence[TextLine]) -> bool:
    """Whether `lower` continues the header `upper`, and is neither a header by itself nor the first row."""
    if len(upper) != len(lower) or sum(map(bool, upper)) < 2:
        return False
    columns = [[row.cells[place] for row in rows if place < len(row.cells)] for place in range(len(upper))]
    cells = list(zip(upper, lower, columns, strict=True))
    has_placeholder = any(choice.lower() in _NO_CHOICE for choice in lower)
    spans_choices = any(choice and not question for question, choice, _ in cells[1:])
    # Under a question without choices, such as the id, the lower line has a gap where no row has.
    has_gap = any(question and not choice and all(below) for question, choice, below in cells)
    # The cell of a tick box repeats its choice. Any other choice is not among the answers.
    is_fresh = all(
        not choice or choice not in below or set(below) <= {choice, ""} for _, choice, below in cells
    )
    if has_placeholder:
        return is_fresh and (spans_choices or has_gap)
    return is_fresh and spans_choices and has_gap and not any(map(is_number, lower))
