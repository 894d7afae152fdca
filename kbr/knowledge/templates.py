"""Choosing rules by templates, such as `[age].[..30] -> [loan].[*]` or `-> [whole milk]`."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from kbr.core.items import Item
from kbr.core.rules import RuleTable
from kbr.core.vocabulary import Vocabulary
from kbr.knowledge.grounding import Atoms
from kbr.knowledge.guesses import meant_negation
from kbr.knowledge.names import unmatched
from kbr.knowledge.reading import parse_template, parse_terms
from kbr.knowledge.statements import Given, GroupsFile, Knowledge, Term
from kbr.messages.errors import KnowledgeError, OptionError, did_you_mean
from kbr.messages.text import printable
from kbr.runtime import progress
from kbr.runtime.arrays import Flags, Ids


def select(
    rules: RuleTable,
    only: str | Sequence[str] = (),
    exclude: str | Sequence[str] = (),
    knowledge: Knowledge | None = None,
) -> Flags:
    """Whether each rule fits some template of `only`, if there are any, and none of `exclude`.

    A group of `knowledge` stands for its members.
    """
    groups = Knowledge(tuple(each for each in knowledge or () if isinstance(each, GroupsFile)))
    wanted = _fitting_any(rules, only, groups) if only else np.ones(len(rules), np.bool_)
    return wanted & ~_fitting_any(rules, exclude, groups) if exclude else wanted


def _fitting_any(rules: RuleTable, templates: str | Sequence[str], groups: Knowledge) -> Flags:
    """Whether each rule fits at least one of the templates."""
    texts = [templates] if isinstance(templates, str) else templates
    for text in texts:
        if not isinstance(text, str):
            raise OptionError(f"A template is text such as '-> [loan].[*]', not {type(text).__name__}.")
    return np.logical_or.reduce([_fitting(rules, text, groups) for text in texts])


def _fitting(rules: RuleTable, text: str, groups: Knowledge) -> Flags:
    """Whether each rule fits one template. Terms without an arrow may stand on either side of a rule."""
    with suppress(KnowledgeError):
        if terms := parse_terms(text):
            return _meeting(rules, rules.union, terms, groups)
    template = parse_template(text)

    def facing(left: Ids, right: Ids) -> Flags:
        return _meeting(rules, left, template.left, groups) & _meeting(rules, right, template.right, groups)

    fits = facing(rules.antecedent, rules.consequent)
    if template.both_ways:
        fits |= facing(rules.consequent, rules.antecedent)
    if template.right or template.negated:  # to conclude "not milk" is not to conclude milk
        fits &= rules.is_negated == template.negated
    return fits


def _meeting(rules: RuleTable, sets: Ids, terms: Sequence[Term], groups: Knowledge) -> Flags:
    """Whether each of some item sets has an item for each term, and none for a negated term."""
    members, fits = rules.sets.members, np.ones(len(rules.sets), np.bool_)
    for term in terms:
        named = np.zeros(len(rules.vocabulary), np.bool_)
        named[list(Atoms(rules.vocabulary, groups).matching(term))] = True
        for doubt in _doubts(replace(term, negated=False), rules.vocabulary, groups, bool(named.any())):
            progress.notice(printable(doubt))
        fits &= members.any(named[members.values]) != term.negated
    return fits[sets]


def _doubts(term: Term, vocabulary: Vocabulary, groups: Knowledge, matches: bool) -> Iterator[str]:
    """Why a term may match fewer items than its author thinks. `matches` says whether it matches any."""
    if matches:  # yet an alternative may not, or a range may split a bin
        alone = Knowledge((*groups, Given((term,), (), term.span)))
        found = (each for each in unmatched(alone, vocabulary, from_data=False) if each.span == term.span)
        yield from (f"In a template, {each.message}." for each in found)
    elif not term.attribute and vocabulary.values_of(term.values[0]):
        yield f"{term} in a template matches no item. Did you mean {Item.wildcard(term.values[0])}?"
    elif meant := meant_negation(term, vocabulary):
        yield f"{term} in a template matches no item. Did you mean {meant}?"
    else:
        yield f"{term} in a template matches no item.{did_you_mean(str(term), vocabulary.spellings)}"
