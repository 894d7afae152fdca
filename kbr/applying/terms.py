"""What the terms of a statement mean in one data set.

Most terms stand for items. Findings also name two things that are no items: a blank, `[income].[?]`, and a
part of a date, `[day (month)].[Jun..Aug]`.
"""

from dataclasses import dataclass

from kbr.applying.cells import DateParts
from kbr.applying.missing import source_column
from kbr.core.dataset import Dataset
from kbr.discovery.features import BLANK_VALUE
from kbr.knowledge.grounding import Atoms
from kbr.knowledge.statements import Term


@dataclass(frozen=True)
class TermMeanings:
    """Looks up terms in `data`. `atoms` must be over its vocabulary."""

    atoms: Atoms
    data: Dataset

    def is_blank(self, term: Term) -> bool:
        """Whether a term is `[column].[?]`, and the column has no value of that name."""
        is_question_mark = bool(term.attribute) and term.values == (BLANK_VALUE,)
        return is_question_mark and self.data.vocabulary.find(term.items[0]) is None

    def is_part_of_a_date(self, term: Term) -> bool:
        """Whether a term names the month, weekday or hour of a date column."""
        encoding, column = self.data.reading.encoding, source_column(term.items[0]).attribute
        is_own_column = bool(self.data.vocabulary.values_of(term.attribute))
        is_date = encoding is not None and encoding.role_of(column) == "date"
        return is_date and column != term.attribute and not is_own_column and not term.is_wildcard

    def is_absence(self, term: Term) -> bool:
        """Whether a row meets the term by holding none of `items_of`."""
        return term.negated != self.is_blank(term) and not self.is_part_of_a_date(term)

    def items_of(self, term: Term) -> tuple[int, ...]:
        """The items that a term is about. For a blank, those are all the values of its column."""
        if self.is_blank(term):
            return tuple(self.data.vocabulary.values_of(term.attribute))
        return self.atoms.matching(term)

    def choice_of(self, term: Term) -> tuple[int, ...] | DateParts:
        """The alternatives of a term, as a clause holds them."""
        return DateParts(term.items, term.negated) if self.is_part_of_a_date(term) else self.items_of(term)
