"""What can be settled only once the rows are arranged: which columns describe the baskets, and the unit."""

from dataclasses import replace

from kbr.core.dataset import OpenQuestion
from kbr.core.encoding import Role
from kbr.core.items import fold
from kbr.core.texts import are_among
from kbr.io.data.answers import FILLERS
from kbr.io.data.arranging import VARIES
from kbr.io.data.cells import Cells
from kbr.io.data.hints import hint_of
from kbr.io.data.settling import Settled
from kbr.messages.errors import InputError
from kbr.messages.questions import Choice
from kbr.messages.text import listed
from kbr.options.reading import NO_UNIT, ReadOptions


def checked_against(settled: Settled, rows: Cells, options: ReadOptions) -> Settled:
    """The roles as they stand once all of the arranged `rows` are known, and with the unit chosen."""
    if settled.encoding.has_baskets:
        settled = _without_varying_columns(settled, rows, options)
    return settled if settled.encoding.unit else _with_unit(settled)


def _without_varying_columns(settled: Settled, baskets: Cells, options: ReadOptions) -> Settled:
    """Leave out the columns in which the lines of a basket differ, and a unit that has one basket a value."""
    encoding = settled.encoding
    insisted = {fold(name) for name in (*options.roles_by_column, encoding.unit or "")}
    for place, column in zip(encoding.places_by_row, baskets.columns, strict=False):
        is_guess = encoding.roles[place] == "unit" and fold(column.name) not in insisted
        if VARIES in column.values:
            if fold(column.name) in insisted or encoding.roles[place] == "sampling-weight":
                raise InputError(f"The lines of one basket differ in {column.name!r}, so it describes none.")
            settled = _reassigned(settled, place, "ignore", "it differs between the lines of a basket")
            if not is_guess:
                note = f"Left out {column.name}, which differs between the lines of a basket."
                settled = settled._replace(notes=(*settled.notes, note))
        elif is_guess and column.counts[~are_among(column.values, {"", *FILLERS})].max(initial=0) < 2:
            settled = _reassigned(settled, place, "id", "each basket has a value of its own")
    return settled


def _reassigned(settled: Settled, place: int, role: Role, reason: str) -> Settled:
    roles, reasons = list(settled.encoding.roles), list(settled.reasons)
    roles[place], reasons[place] = role, reason
    return settled._replace(encoding=replace(settled.encoding, roles=tuple(roles)), reasons=tuple(reasons))


def _with_unit(settled: Settled) -> Settled:
    """Take the one column that may be the unit.

    If several may, leave the question to whoever counts evidence.
    """
    names = sorted(settled.encoding.names("unit"), key=lambda name: hint_of(name).subject != "owner")
    if len(names) < 2:
        return settled._replace(encoding=replace(settled.encoding, unit=next(iter(names), None)))
    choices = [Choice(f"the rows of one {name} belong together", {"unit": name}) for name in names]
    choices.append(Choice("the rows are independent", {"unit": NO_UNIT}))
    question = OpenQuestion(
        f"Evidence is counted in units, and {listed(names)} could each be the unit.", (*choices,)
    )
    return settled._replace(open_questions=(*settled.open_questions, question))
