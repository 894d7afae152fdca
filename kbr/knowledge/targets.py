"""The items that `--target` names."""

from collections.abc import Iterable, Iterator, Sequence

from kbr.core.items import Item
from kbr.core.vocabulary import Vocabulary
from kbr.knowledge.grounding import Atoms
from kbr.knowledge.reading import parse_terms
from kbr.knowledge.statements import Knowledge, Term
from kbr.messages.errors import OptionError, did_you_mean
from kbr.messages.text import listed


def targets_of(patterns: Sequence[str], vocabulary: Vocabulary) -> tuple[int, ...]:
    """Ascending. A pattern is one term, such as `[x | y]` or `[loan].[*]`, or `loan=yes`, or a column."""
    return tuple(sorted({item for pattern in patterns for item in _named(pattern.strip(), vocabulary)}))


def named_by(patterns: Sequence[str]) -> list[Item]:
    """The items and ranges that the patterns spell out."""
    terms = [term for each in patterns if each.lstrip().startswith("[") for term in parse_terms(each.strip())]
    labels = [Item.from_label(each) for each in patterns if not each.lstrip().startswith("[")]
    return [item for term in terms for item in term.items] + labels


def with_members(patterns: Sequence[str], knowledge: Knowledge, vocabulary: Vocabulary) -> list[str]:
    """The patterns, with its members in place of each group that is not mined."""
    return [name for pattern in patterns for name in _opened(pattern.strip(), knowledge, vocabulary)]


def _opened(pattern: str, knowledge: Knowledge, vocabulary: Vocabulary) -> Iterator[str]:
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
    if not pattern.startswith("["):
        return _item_or_column(Item("", pattern), vocabulary)
    terms = parse_terms(pattern)
    if len(terms) != 1:
        raise OptionError(f"--target takes one item, not {pattern}. For several targets, repeat --target.")
    (term,), atoms = terms, Atoms(vocabulary, Knowledge())
    alternatives = [Term(term.attribute, (value,), term.span) for value in term.values] or [term]
    return [
        item
        for each in alternatives
        for item in atoms.matching(each) or _item_or_column(each.items[0], vocabulary)
    ]


def _item_or_column(item: Item, vocabulary: Vocabulary) -> Sequence[int]:
    if (found := vocabulary.find(item)) is not None:
        return [found]
    if not item.attribute and item.value and (column := vocabulary.values_of(item.value)):
        return column
    item = item if item.attribute else Item.from_label(item.value)
    siblings = [vocabulary.spellings[each] for each in vocabulary.values_of(item.attribute) if item.attribute]
    hint = f" There are {listed(siblings)}." if siblings else did_you_mean(str(item), vocabulary.spellings)
    raise OptionError(f"--target {item} is not an item of the input.{hint}")
