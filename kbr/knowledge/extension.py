"""Data with the items that the knowledge adds: those that it defines, and the groups of `--level`."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Literal

import numpy as np

from kbr.core.dataset import SEVERAL, Dataset, LocalDataset
from kbr.core.intervals import as_range, splits
from kbr.core.items import Item, escape, fold
from kbr.core.vocabulary import Vocabulary, gather
from kbr.knowledge.definitions import definitions_of
from kbr.knowledge.formulas import (
    ComparisonFormula,
    Formula,
    ItemFormula,
    Rewriting,
    VirtualFormula,
    as_numbers,
)
from kbr.knowledge.grounding import Atoms
from kbr.knowledge.lines import raise_any
from kbr.knowledge.reading import parse_terms
from kbr.knowledge.statements import ColumnComparison, Definition, Knowledge, Term
from kbr.knowledge.virtual import virtual_items_of
from kbr.messages.diagnostics import Diagnostic
from kbr.messages.errors import OptionError, did_you_mean
from kbr.messages.text import counted, listed
from kbr.runtime.arrays import Ids

ALL_LEVELS = "all"


def shaping(knowledge: Knowledge, level: str | None) -> Knowledge:
    """The statements on which `extended` depends, so that an edit of any other need not mine again."""
    if level is None and not knowledge.definitions:
        return Knowledge()
    return Knowledge(tuple(each for each in knowledge if each.shapes_data))


def extended(data: Dataset, knowledge: Knowledge, level: str | None) -> Dataset:
    """The data with each defined item, and with the groups of a `level`.

    The groups of a level replace their members, and an item that has no group stays. At the level `all`, the
    groups are added beside their members.
    """
    definitions, errors = definitions_of(knowledge)
    errors += _clashes(definitions, data.vocabulary)
    errors += _inexact(definitions, data.vocabulary)
    errors += _incomparable(knowledge.of_type(ColumnComparison), data)
    raise_any(errors)
    groups = [] if level is None else _groups_at(level, knowledge, data.vocabulary)
    defined = [definition.defined for definition in definitions]
    if not (defined or groups):
        return data

    vocabulary, ids = _joined(data.vocabulary, defined + groups)
    old_ids, defined_ids, group_ids = np.split(ids, np.cumsum([len(data.vocabulary), len(defined)]))
    atoms = Atoms(vocabulary, knowledge)
    members = [tuple(knowledge.groups.found_in(vocabulary)[group.key]) for group in groups]
    # The virtual items that definitions use have the ids past the vocabulary, and are dropped again.
    virtual = dict(zip(virtual_items_of(definitions, data), count(len(vocabulary))))
    formulas: list[Formula] = [VirtualFormula(number, item) for item, number in virtual.items()]
    for definition, item in zip(definitions, defined_ids.tolist(), strict=True):
        formulas.append(_formula(definition, item, atoms, virtual))
    formulas += (ItemFormula(group, [own]) for group, own in zip(group_ids.tolist(), members, strict=True))

    stays = np.ones(len(vocabulary), np.bool_)
    if level is not None and fold(level) != ALL_LEVELS:
        stays[[member for own in members for member in own]] = False
    replaced = vocabulary.items(np.flatnonzero(~stays).tolist())
    grouped_attributes = {item.attribute for item in replaced}
    kept = vocabulary.items(old_ids[stays[old_ids]].tolist())
    ungrouped = [item for item in kept if item.attribute in grouped_attributes]
    overlays = _overlays_used(definitions, data, atoms)
    stays[[atoms.of(item) for item in overlays]] = False

    final_ids = np.where(stays, np.cumsum(stays) - 1, -1).astype(np.int32)
    final_ids = np.pad(final_ids, (0, len(virtual)), constant_values=-1)
    attributes, values = zip(*vocabulary.items(np.flatnonzero(stays).tolist()), strict=True)
    final_vocabulary = replace(vocabulary, attributes=list(attributes), values=list(values))
    data = data.rewritten(final_vocabulary, Rewriting(old_ids, formulas, final_ids).apply)
    reading = replace(
        data.reading,
        notes=(*data.reading.notes, *_notes(data, defined, groups, ungrouped, len(replaced))),
        overlays=data.reading.overlays.difference(overlays),
        derived=frozenset(fold(item.attribute) for item in defined + groups),
        definitions=_self_contained(definitions, knowledge),
    )
    changed = defined + groups + overlays
    return replace(data, vocabulary=_with_lists_marked(data, changed), reading=reading)  # type: ignore[type-var]


def with_absences(data: Dataset, absences: Sequence[Item]) -> Dataset:
    """The data with items such as `not [x]`, which each row that lacks x holds."""
    vocabulary, ids = _joined(data.vocabulary, list(absences))
    old_ids, new_ids = np.split(ids, [len(data.vocabulary)])
    atoms, formulas = Atoms(vocabulary, Knowledge()), list[Formula]()
    for absence, item in zip(absences, new_ids.tolist(), strict=True):
        (term,) = parse_terms(str(absence))
        formulas.append(ItemFormula(item, [], atoms.matching(term)))
    final_ids = np.arange(len(vocabulary), dtype=np.int32)
    return data.rewritten(vocabulary, Rewriting(old_ids, formulas, final_ids).apply)


def _formula(definition: Definition, item: int, atoms: Atoms, virtual: Mapping[Item, int]) -> Formula:
    """The test for the rows that gain `item`, which is the id of what the definition defines."""
    if isinstance(definition, ColumnComparison):
        first, second = definition.right
        return ComparisonFormula(item, first.attribute, second.attribute, definition.accepted)

    def ids_of(*terms: Term) -> tuple[int, ...]:
        named = (each for term in terms for each in term.items)
        return (*atoms.matching(*terms), *(virtual[each] for each in named if each in virtual))

    clauses = [ids_of(term) for term in definition.right if not term.negated]
    return ItemFormula(item, clauses, ids_of(*(term for term in definition.right if term.negated)))


def _overlays_used(definitions: Sequence[Definition], data: Dataset, atoms: Atoms) -> list[Item]:
    """The exact ranges that the reader added beside the bins for these definitions, and that can go again."""
    used = {atoms.find(item) for each in definitions for term in each.right for item in term.items}
    return [item for item in data.reading.overlays if atoms.find(item) in used]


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
    """An error for each defined item that the data already have, or whose attribute they have.

    A second value in a column's rows would change what every statement about the column means.
    """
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
    """Errors for ranges that end inside a bin of the file's own, where there are no numbers to go by."""
    for term in (term for statement in definitions for term in statement.right):
        values = vocabulary.values_of(term.attribute)
        for item in term.items:
            if (interval := as_range(item.value)) and vocabulary.find(item) is None:
                for bin_ in (each for each in vocabulary.items(values) if splits(interval, each.value)):
                    message = f"{item} takes in only part of {bin_}, and the data do not say which rows"
                    yield Diagnostic("range-splits-bin", "error", message, term.span)


def _incomparable(comparisons: Sequence[ColumnComparison], data: Dataset) -> Iterator[Diagnostic]:
    """An error for each comparison whose columns are not both numbers, or both dates."""
    encoding = data.reading.encoding
    for comparison in comparisons:
        roles = [data.each_part(partial(_numeric_role, term.attribute))[0] for term in comparison.right]
        for term, role in zip(comparison.right, roles, strict=True):
            column = f"[{escape(term.attribute)}]"
            if role is None and encoding and encoding.role_of(term.attribute):
                message = f"the column {column} has nothing to compare: it is empty, or was left out"
                yield Diagnostic("not-comparable", "error", message, term.span)
            elif role is None:
                hint = did_you_mean(term.attribute, list(dict.fromkeys(data.vocabulary.attributes)))
                advice = (hint.strip(),) if hint else ()
                yield Diagnostic(
                    "unknown-attribute", "error", f"the data have no column {column}", term.span, advice
                )
            elif role == "other":
                message = f"only numbers and dates can be compared, and {column} holds other values"
                option = shlex.quote(f"{term.attribute}=number")
                advice = (
                    f"`kbr columns` shows how it was read, and --column {option} or =date changes that",
                )
                yield Diagnostic("not-comparable", "error", message, term.span, advice)
        if set(roles) == {"number", "date"}:
            message = "one of these columns holds dates, and the other numbers"
            yield Diagnostic("not-comparable", "error", message, comparison.span)


def _numeric_role(name: str, part: LocalDataset) -> Literal["number", "date", "other"] | None:
    """What a column holds, or None if there is no such column."""
    column = part.typed_column(name)
    if column is None:
        return None
    numbers = as_numbers(column)
    return "other" if numbers is None else numbers.role


def _groups_at(level: str, knowledge: Knowledge, vocabulary: Vocabulary) -> list[Item]:
    """The groups of a level that have a member in the data."""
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
    """A vocabulary with more items, and the id in it of each old item and then of each new one."""
    attributes, values = zip(*vocabulary, *added, strict=True)
    joined, ids, _ = gather(attributes, values, "keep")
    return replace(joined, multi_valued=vocabulary.multi_valued), ids


def _notes(
    data: Dataset, defined: list[Item], groups: list[Item], ungrouped: Sequence[Item], replaced: int
) -> Iterator[str]:
    """What the user is told about the items that were added and replaced."""
    held = [
        f"{item} in {counted(int(data.item_counts[found]), 'row')}"
        for item in defined
        if (found := data.vocabulary.find(item)) is not None
    ]
    if held:
        yield f"Defined {listed(held)}."
    if replaced:
        yield f"Replaced {counted(replaced, 'item')} by {counted(len(groups), 'group')}."
    elif groups:
        yield f"Added {counted(len(groups), 'group')}."
    if ungrouped:
        yield f"Kept {counted(len(ungrouped), 'item')} with no group: {listed(list(map(str, ungrouped)))}."


def _with_lists_marked(data: Dataset, changed: list[Item]) -> Vocabulary:
    """The vocabulary, after looking again whether the attributes of some items have several values in a row.

    A basket can hold several categories, where a row of a table has one region.
    """
    attributes = {fold(item.attribute) for item in changed if item.attribute}
    lists = {name for name in attributes if (data.tally([name]).combinations == SEVERAL).any()}
    return replace(data.vocabulary, multi_valued=(data.vocabulary.multi_valued - attributes) | lists)
