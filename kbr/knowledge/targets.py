"""The items that `--target` names."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from kbr.core.items import Item
from kbr.core.vocabulary import Vocabulary
from kbr.knowledge.grounding import Atoms
from kbr.knowledge.reading import parse_statement, parse_terms
from kbr.knowledge.statements import Knowledge, Term
from kbr.messages.errors import OptionError, did_you_mean
from kbr.messages.text import listed

_ORIGIN = "--target"  # in place of a file, for the definitions that targets make


def targets_of(patterns: Sequence[str], vocabulary: Vocabulary) -> tuple[int, ...]:
    """The ids of the items that some patterns name, ascending.

    A pattern is one term, such as `[x | y]` or `[loan].[*]`, a label such as `loan=yes`, or a column.
    """
    return tuple(sorted({item for pattern in patterns for item in _named(pattern.strip(), vocabulary)}))


def definitions_for_negated(patterns: Sequence[str], knowledge: Knowledge) -> Knowledge:
    """The definitions that the knowledge still lacks for targets such as `not [left].[yes]`.

    Such a target is mined as a defined item, here `[not left=yes]`.
    """
    wanted = dict.fromkeys(filter(None, map(negated_term, patterns)))
    lines = [f"{_item_for(term)} := {term}" for term in wanted]
    definitions = [parse_statement(line, _ORIGIN, number) for number, line in enumerate(lines, 1)]
    present = set(map(str, knowledge.definitions.values()))
    return Knowledge(tuple(each for each in definitions if str(each) not in present))


def without_definitions_for_negated(knowledge: Knowledge) -> Knowledge:
    """The knowledge as it was before `definitions_for_negated` were added."""
    return replace(knowledge, statements=tuple(each for each in knowledge if each.span.file != _ORIGIN))


def absent_behind(item: Item) -> Item | None:
    """`[left].[yes]` for an item named like `[not left=yes]`, which a negated target may have defined."""
    is_named_so = not item.attribute and item.value.startswith("not ")
    return Item.from_label(item.value.removeprefix("not ")) if is_named_so else None


def with_defined_negations(patterns: Sequence[str]) -> list[str]:
    """The patterns, with the item of `definitions_for_negated` in place of each negated one."""
    terms = map(negated_term, patterns)
    return [str(_item_for(term)) if term else pattern for pattern, term in zip(patterns, terms, strict=True)]


def negated_term(pattern: str) -> Term | None:
    """The term of a pattern that starts with `not [`, and None for any other pattern."""
    return _only_term(pattern.strip()) if re.match(r"\s*not\s*\[", pattern) else None


def _item_for(negated: Term) -> Item:
    """The defined item that stands for a negated term."""
    values = " or ".join(negated.values) or "any"
    return Item("", f"not {Item(negated.attribute, values).label}")


def _only_term(pattern: str) -> Term:
    terms = parse_terms(pattern)
    if len(terms) != 1:
        raise OptionError(f"--target takes one item, not {pattern}. For several targets, repeat --target.")
    return terms[0]


def named_by(patterns: Sequence[str]) -> list[Item]:
    """The items and ranges that the patterns spell out."""
    is_spelled = {each: each.lstrip().startswith("[") or negated_term(each) for each in patterns}
    terms = [term for each in patterns if is_spelled[each] for term in parse_terms(each.strip())]
    labels = [Item.from_label(each) for each in patterns if not is_spelled[each]]
    return [item for term in terms for item in term.items] + labels


def with_members(patterns: Sequence[str], knowledge: Knowledge, vocabulary: Vocabulary) -> list[str]:
    """The patterns, with its members in place of each group that is not mined."""
    return [name for pattern in patterns for name in _opened(pattern.strip(), knowledge, vocabulary)]


def _opened(pattern: str, knowledge: Knowledge, vocabulary: Vocabulary) -> Iterator[str]:
    """A pattern that names groups which are not mined, as a pattern for each member. Any other as it is."""
    terms = parse_terms(pattern) if pattern.startswith("[") else ()
    items = terms[0].items if len(terms) == 1 else [Item.from_label(pattern)]
    groups = knowledge.groups.in_column(items[0].attribute)
    if not groups or vocabulary.values_of(items[0].attribute):
        yield pattern
        return
    found = knowledge.groups.found_in(vocabulary)
    for item in items:
        named = groups if item.is_wildcard else [item]
        members = [member for group in named for member in found.get(group.key, ())]
        if not members:
            others = [str(group) for group in groups if found[group.key]]
            raise OptionError(f"--target {item} has no member in the input.{did_you_mean(str(item), others)}")
        yield from map(str, vocabulary.items(members))


def _named(pattern: str, vocabulary: Vocabulary) -> Iterable[int]:
    """The ids of the items that one pattern names."""
    if not pattern.startswith("["):
        return _item_or_column(Item("", pattern), vocabulary)
    term, atoms = _only_term(pattern), Atoms(vocabulary, Knowledge())
    alternatives = [Term(term.attribute, (value,), term.span) for value in term.values] or [term]
    return [
        item
        for each in alternatives
        for item in atoms.matching(each) or _item_or_column(each.items[0], vocabulary)
    ]


def _item_or_column(item: Item, vocabulary: Vocabulary) -> Sequence[int]:
    """The id of an item, or the ids of the column that has its name. Raises OptionError for neither."""
    if (found := vocabulary.find(item)) is not None:
        return [found]
    if not item.attribute and item.value and (column := vocabulary.values_of(item.value)):
        return column
    item = item if item.attribute else Item.from_label(item.value)
    if (absent := absent_behind(Item("", item.label))) and vocabulary.find(absent) is not None:
        raise OptionError(f"--target {item} is not an item of the input. Did you mean 'not {absent}'?")
    siblings = [vocabulary.spellings[each] for each in vocabulary.values_of(item.attribute) if item.attribute]
    hint = f" There are {listed(siblings)}." if siblings else did_you_mean(str(item), vocabulary.spellings)
    raise OptionError(f"--target {item} is not an item of the input.{hint}")
