"""What the terms of a statement mean in one data set. Most stand for items, and some for virtual items."""

from dataclasses import dataclass

from kbr.applying.cells import VirtualChoice
from kbr.core.dataset import Dataset
from kbr.core.virtual_items import BLANK_VALUE, is_virtual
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

    def needs_cells(self, term: Term) -> bool:
        """Whether items alone cannot tell the rows of a term, as of a part of a date."""
        return not self.is_blank(term) and any(is_virtual(item, self.data) for item in term.items)

    def is_absence(self, term: Term) -> bool:
        """Whether a row meets the term by holding none of `items_of`."""
        return term.negated != self.is_blank(term) and not self.needs_cells(term)

    def items_of(self, term: Term) -> tuple[int, ...]:
        """The items that a term is about. For a blank, those are all the values of its column."""
        if self.is_blank(term):
            return tuple(self.data.vocabulary.values_of(term.attribute))
        return self.atoms.matching(term)

    def choice_of(self, term: Term) -> tuple[int, ...] | VirtualChoice:
        """The alternatives of a term, as a clause holds them."""
        if not self.needs_cells(term):
            return self.items_of(term)
        virtual = tuple(item for item in term.items if is_virtual(item, self.data))
        return VirtualChoice(virtual, self.items_of(term), term.negated)
