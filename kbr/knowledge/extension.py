"""Data with the items that the knowledge adds: those that it defines, and the groups of `--level`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from kbr.core.counting import Tidlists
from kbr.core.dataset import SEVERAL, Dataset
from kbr.core.intervals import as_range, splits
from kbr.core.items import Item, escape, fold
from kbr.core.ragged import Ragged, offsets_of
from kbr.core.vocabulary import Vocabulary, gather
from kbr.knowledge.definitions import definitions_of
from kbr.knowledge.grounding import Atoms
from kbr.knowledge.lines import raise_any
from kbr.knowledge.statements import Definition, Knowledge
from kbr.messages.diagnostics import Diagnostic
from kbr.messages.errors import OptionError
from kbr.messages.text import counted, listed
from kbr.runtime.arrays import Ids

ALL_LEVELS = "all"


class _Formula(NamedTuple):
    """A row gains `item` if it holds some item of every clause."""

    item: int
    clauses: list[tuple[int, ...]]


class _Rewriting(NamedTuple):
    """It needs nothing but the rows that it is given, so a cluster runs it on each part."""

    joined: Ids  # the id of each item of the data, among those and the new ones
    formulas: list[_Formula]  # each after those that it uses
    final: Ids  # the id of each joined item in the result, or -1

    def apply(self, rows: Ragged) -> Ragged:
        rows = rows.mapped(self.joined)
        written = Tidlists.of(rows, len(self.final))
        no_rows = np.zeros(0, np.int32)
        gained: dict[int, Ids] = {}

        def holding_any(clause: tuple[int, ...]) -> Ids:
            tidlists = (gained.get(item, written[item]) for item in clause)
            return np.unique(np.concatenate([no_rows, *tidlists]))

        for item, clauses in self.formulas:
            gained[item] = reduce(np.intersect1d, map(holding_any, clauses))
        lengths = np.array([len(tidlist) for tidlist in gained.values()], np.int64)
        added = Ragged(offsets_of(lengths), np.concatenate([no_rows, *gained.values()]))
        added = added.transposed(rows.size).mapped(self.final[list(gained)])
        return rows.mapped(self.final).as_sets().union(added.as_sets())


def shaping(knowledge: Knowledge, level: str | None) -> Knowledge:
    """The statements on which `extended` depends, so that an edit of any other need not mine again."""
    if level is None and not knowledge.definitions:
        return Knowledge()
    return Knowledge(tuple(each for each in knowledge if each.shapes_data))


def extended(data: Dataset, knowledge: Knowledge, level: str | None) -> Dataset:
    """At a level, its groups replace their members, and an item that has no group stays."""
    definitions, errors = definitions_of(knowledge)
    raise_any([*errors, *_clashes(definitions, data.vocabulary), *_inexact(definitions, data.vocabulary)])
    groups = [] if level is None else _groups_at(level, knowledge, data.vocabulary)
    added = [*(statement.defined for statement in definitions), *groups]
    if not added:
        return data
    vocabulary, ids = _joined(data.vocabulary, added)
    joined, atoms = ids[: len(data.vocabulary)], Atoms(vocabulary, knowledge)
    clauses = [[atoms.matching(term) for term in statement.right] for statement in definitions]
    clauses += [[tuple(knowledge.groups.found_in(vocabulary)[group.key])] for group in groups]
    formulas = list(map(_Formula, ids[len(joined) :].tolist(), clauses))

    stays = np.ones(len(vocabulary), np.bool_)
    if level is not None and fold(level) != ALL_LEVELS:
        stays[[member for (members,) in clauses[len(definitions) :] for member in members]] = False
    replaced = vocabulary.items(np.flatnonzero(~stays).tolist())
    grouped = {item.attribute for item in replaced}
    ungrouped = [
        item for item in vocabulary.items(joined[stays[joined]].tolist()) if item.attribute in grouped
    ]
    used = {atoms.find(item) for each in definitions for term in each.right for item in term.items}
    overlays = [item for item in data.reading.overlays if atoms.find(item) in used]
    stays[[atoms.of(item) for item in overlays]] = False  # they have done their job
    final = np.where(stays, np.cumsum(stays) - 1, -1).astype(np.int32)
    left = vocabulary.items(np.flatnonzero(stays).tolist())
    result = replace(vocabulary, attributes=[z.attribute for z in left], values=[z.value for z in left])
    data = data.rewritten(result, _Rewriting(joined, formulas, final).apply)
    notes = _notes(data, added[: len(definitions)], groups, ungrouped, len(replaced))
    described = _described(data, added, overlays, tuple(notes))
    reading = replace(described.reading, definitions=_self_contained(definitions, knowledge))
    return replace(described, reading=reading)  # type: ignore[type-var]


def _self_contained(definitions: Sequence[Definition], knowledge: Knowledge) -> dict[tuple[str, str], str]:
    """The text of each definition that needs no groups file, by the key of its item.

    Each of `definitions` comes after those that it uses.
    """
    needs_groups = {*knowledge.groups, *(Item.wildcard(column).key for column, _ in knowledge.groups)}
    texts = {}
    for definition in definitions:
        if any(item.key in needs_groups for term in definition.right for item in term.items):
            needs_groups.add(definition.defined.key)
        else:
            texts[definition.defined.key] = str(definition)
    return texts


def _clashes(definitions: Sequence[Definition], vocabulary: Vocabulary) -> Iterator[Diagnostic]:
    """A second value in a column's rows would change what every statement about the column means."""
    for statement in definitions:
        item = statement.defined
        if vocabulary.find(item) is not None:
            message, advice = f"the data already have {item}", "a definition makes a new item; rename it"
        elif item.attribute and vocabulary.values_of(item.attribute):
            message = f"the data already have the attribute [{escape(item.attribute)}]"
            advice = f"a definition cannot add a value to a column; call it {Item('', item.value)}"
        else:
            continue
        yield Diagnostic("defined-in-data", "error", message, statement.left[0].span, (advice,))


def _inexact(definitions: Sequence[Definition], vocabulary: Vocabulary) -> Iterator[Diagnostic]:
    """Ranges that end inside a bin which the file itself holds, so that there are no numbers to go by."""
    for term in (term for statement in definitions for term in statement.right):
        values = vocabulary.values_of(term.attribute)
        for item in term.items:
            if (interval := as_range(item.value)) and vocabulary.find(item) is None:
                for bin_ in (each for each in vocabulary.items(values) if splits(interval, each.value)):
                    message = f"{item} takes in only part of {bin_}, and the data do not say which rows"
                    yield Diagnostic("range-splits-bin", "error", message, term.span)


def _groups_at(level: str, knowledge: Knowledge, vocabulary: Vocabulary) -> list[Item]:
    """Those that have a member in the data."""
    named = list(knowledge.groups.values())
    if not named:
        raise OptionError('--level mines the groups of the knowledge. Add a line such as groups "FILE.csv".')
    chosen = named if fold(level) == ALL_LEVELS else knowledge.groups.in_column(level)
    if not chosen:
        columns = dict.fromkeys(group.attribute for group in named)
        raise OptionError(f"--level is {listed(list(columns))} or {ALL_LEVELS}, not {level}.")
    for group in chosen:
        if vocabulary.values_of(group.attribute) or vocabulary.find(group) is not None:
            raise OptionError(
                f"The data already have {group.attribute}, so --level cannot add it. "
                "Rename that column of the groups file, or --ignore that of the data."
            )
    if present := [group for group in chosen if knowledge.groups.found_in(vocabulary)[group.key]]:
        return present
    raise OptionError("--level finds no item of the data in the first column of the groups file.")


def _joined(vocabulary: Vocabulary, added: list[Item]) -> tuple[Vocabulary, Ids]:
    attributes, values = zip(*vocabulary, *added, strict=True)
    joined, ids, _ = gather(attributes, values, "keep")
    return replace(joined, multi_valued=vocabulary.multi_valued), ids


def _notes(
    data: Dataset, defined: list[Item], groups: list[Item], ungrouped: Sequence[Item], replaced: int
) -> Iterator[str]:
    counts = ((item, data.vocabulary.find(item)) for item in defined)
    if held := [f"{z} in {counted(int(data.item_counts[at]), 'row')}" for z, at in counts if at is not None]:
        yield f"Defined {listed(held)}."
    if replaced:
        yield f"Replaced {counted(replaced, 'item')} by {counted(len(groups), 'group')}."
    elif groups:
        yield f"Added {counted(len(groups), 'group')}."
    if ungrouped:
        yield f"Kept {counted(len(ungrouped), 'item')} with no group: {listed(list(map(str, ungrouped)))}."


def _described(data: Dataset, added: list[Item], dropped: list[Item], notes: tuple[str, ...]) -> Dataset:
    """A basket can hold several categories, where a row of a table has one region."""
    attributes = {fold(item.attribute) for item in added + dropped if item.attribute}
    several = {name for name in attributes if (data.tally([name]).combinations == SEVERAL).any()}
    vocabulary = replace(data.vocabulary, multi_valued=data.vocabulary.multi_valued - attributes | several)
    reading = replace(
        data.reading,
        notes=(*data.reading.notes, *notes),
        overlays=data.reading.overlays.difference(dropped),
        derived=frozenset(fold(item.attribute) for item in added),
    )
    return replace(data, vocabulary=vocabulary, reading=reading)  # type: ignore[type-var]
