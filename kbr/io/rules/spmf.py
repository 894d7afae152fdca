"""SPMF's rules: `1 2 ==> 3 #SUP: 5 #CONF: 0.8`, perhaps under `@ITEM=1=apple` lines that name the numbers."""

import re
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kbr.core.arrow import arrow_lists, arrow_strings
from kbr.core.items import Item, fold
from kbr.core.rules import RuleTable
from kbr.core.vocabulary import Vocabulary
from kbr.io.columns import measure_columns
from kbr.io.formats import SPMF_SIGNATURE
from kbr.io.rules.assembly import RawRules
from kbr.io.rules.errors import MalformedError
from kbr.io.rules.labels import item_of, label_of
from kbr.io.rules.sides import RawSides, distinct
from kbr.io.tables.batches import Batches
from kbr.io.tables.text import as_text, is_number, joined, joined_lists, lines
from kbr.messages.text import listed
from kbr.runtime.arrays import Flags, Ids, Indices

MEASURE_TAGS = {"count": "SUP", "confidence": "CONF", "lift": "LIFT"}

_NAMES = {tag: name for name, tag in MEASURE_TAGS.items()}
_NAMING = re.compile(r"@ITEM=([^=]+)=(.*\S)")
_WORD_IN_A_RULE = re.compile(r"(?m)^[ \t]*+(?![%@])[^#\n]*?[^\W\d_]")
_NO_ITEM = "__"
_MOST_WORDS = 16  # of a name
_NUMBER = re.compile("0|[1-9][0-9]*")


def is_wordy(text: str) -> bool:
    """Whether items are written by name, so that a blank may be part of one."""
    return not text.startswith(SPMF_SIGNATURE) and bool(_WORD_IN_A_RULE.search(text))


def read_spmf(text: str, known: Collection[Item]) -> RawRules:
    """The rules in the text of an SPMF file. `known` items show where a name with blanks ends."""
    whole = pa.array([text.replace("\t", " ").replace("\xa0#", " #")], pa.large_string())
    lines = pc.utf8_trim_whitespace(pc.split_pattern(whole, "\n").flatten())
    first_characters = pc.utf8_slice_codeunits(lines, 0, 1)
    namings = map(_NAMING.match, lines.filter(pc.equal(first_characters, "@")).to_pylist())
    names = {match[1]: match[2] for match in namings if match}
    is_rule = pc.invert(pc.is_in(first_characters, pa.array(["", "#", "%", "@"])))
    numbers = np.flatnonzero(is_rule) + 1  # of the lines that are rules

    halves = pc.split_pattern(lines.filter(is_rule), "==>")
    _check(pc.list_value_length(halves).to_numpy() == 2, numbers)
    tails = pc.split_pattern(pc.list_element(halves, 1), " #")
    cells, rows = distinct(pc.list_element(halves, 0), pc.list_element(tails, 0))
    by_kbr = text.startswith(SPMF_SIGNATURE)
    labels = {fold(item.label) for item in known}

    def items_of(word: str) -> list[Item]:
        return [item_of(names.get(word, word), by_kbr)] if word not in ("", _NO_ITEM) else []

    _refuse_sequential(cells, labels)
    if is_wordy(text):
        words, notes = _split_into_names(cells.to_pylist(), rows, labels)
    else:
        words, notes = [pc.utf8_split_whitespace(cells)], ()
    columns = _measures(pc.list_slice(tails, 1), numbers)
    return RawRules("SPMF", RawSides.parsed(words, rows, items_of), columns, all_text=True, notes=notes)


def _refuse_sequential(sides: pa.Array, known: set[str]) -> None:
    """Refuse a side such as `1,2`, unless that is the name of a known item."""
    for side in sides.filter(pc.match_substring_regex(sides, r"^ *[^ ,=]+(,[^ ,=]+)+ *$")).to_pylist():
        if fold(side) not in known:
            raise MalformedError(
                f"the commas in {side.strip()!r} mark SPMF's sequential rules, in which one side comes "
                "before the other. kbr reads association rules, such as 1 3 ==> 2."
            )


def _split_into_names(
    sides: list[str], rows: Ids, known: set[str]
) -> tuple[list[pa.ListArray], tuple[str, ...]]:
    """Split each side into names, with notes on what was assumed. SPMF parts names and words alike by blanks.

    `rows` says which side each antecedent is, and then each consequent. `known` has folded names.
    """
    known = known | {fold(side) for side in sides if len(side.split()) == 1}
    notes = []
    names = [list(_longest_names(side, known)) for side in sides]
    rules = (names[left] + names[right] for left, right in zip(*np.split(rows, 2), strict=True))
    if any(len(set(rule)) < len(rule) for rule in rules):
        # No rule has an item twice, so there are names of several words. Most are a whole side somewhere.
        assumed = []
        for side in sorted(sides, key=lambda side: len(side.split())):
            if known.isdisjoint(map(fold, _longest_names(side, known))):
                known.add(fold(side))
                assumed.append(repr(side.strip()))
        if assumed:
            notes.append(f"Took these for one name each: {listed(assumed)}.")
        names = [list(_longest_names(side, known)) for side in sides]
    neighbours = dict.fromkeys(pair for side in names for pair in pairwise(side))
    if doubtful := [repr(" ".join(pair)) for pair in neighbours if not known.issuperset(map(fold, pair))]:
        notes.append(
            f"Took the blank in {listed(doubtful)} to separate two items. If it is part of a name, give the "
            "--data, or use that name in the knowledge."
        )
    return [pa.array(names, pa.list_(pa.string()))], tuple(notes)


def _longest_names(side: str, known: set[str]) -> Iterator[str]:
    """Split a side from the left, taking each time the longest known name, or else one word."""
    words, start = side.split(), 0
    while start < len(words):
        stops = range(min(start + _MOST_WORDS, len(words)), start + 1, -1)
        stop = next((stop for stop in stops if fold(" ".join(words[start:stop])) in known), start + 1)
        yield " ".join(words[start:stop])
        start = stop


def _measures(tails: pa.ListArray, numbers: Indices) -> dict[str, pa.Array]:
    """A column for each measure, from each rule's list of texts such as `SUP: 5`.

    `numbers` has the rules' line numbers, for errors. Of a tag that a line repeats, the last counts.
    """
    owners = pc.list_parent_indices(tails).to_numpy()
    pairs = pc.split_pattern(tails.flatten(), ":", max_splits=1)
    _check(pc.list_value_length(pairs).to_numpy() == 2, numbers[owners])
    tags, codes = distinct(pc.utf8_upper(pc.list_element(pairs, 0)))
    values = pc.utf8_trim_whitespace(pc.list_element(pairs, 1))
    values = pc.replace_substring(values, ",", ".").cast(pa.string())  # SPMF follows the user's locale.
    columns = {}
    for code, tag in enumerate(tags.to_pylist()):
        entries, places = np.flatnonzero(codes == code), np.full(len(tails), -1)
        places[owners[entries]] = entries
        columns[_NAMES.get(tag, tag.lower())] = values.take(pa.array(places, mask=places < 0))
    for name in columns.keys() & {"confidence", "lift"}:  # SPMF takes no row to hold an empty antecedent
        columns[name] = pc.replace_substring_regex(columns[name], "^(Infinity|∞)$", "NaN")
    if "count" in columns and "support" not in columns and _are_shares(columns["count"]):
        columns["support"] = columns.pop("count")
    return columns


def _are_shares(supports: pa.Array) -> bool:
    """Whether `#SUP` holds fractions, as it does from a few of SPMF's miners, and not counts."""
    return bool(pc.any(pc.match_substring_regex(pc.unique(supports), r"^0\.0*[1-9]|[eE]-")).as_py())


def _check(is_sound: Flags, numbers: Indices) -> None:
    """Refuse the first of some lines that is not sound, by its number."""
    if not is_sound.all():
        raise MalformedError(
            f"line {numbers[is_sound.argmin()]:,} is not a rule such as 1 2 ==> 3 #SUP: 5 #CONF: 0.8."
        )


def write_spmf(rules: RuleTable, stream: BinaryIO) -> None:
    header, spelled = numbering(rules.vocabulary, rules.item_ids)
    stream.write(f"{SPMF_SIGNATURE}\n{header}".encode())

    def side(sets: Ids) -> pa.Array:
        return joined_lists(arrow_lists(rules.sets.take(sets), spelled), as_text, " ")

    def columns(rows: slice) -> dict[str, pa.Array]:
        sides = {"antecedent": side(rules.antecedent[rows]), "consequent": side(rules.consequent[rows])}
        return sides | measure_columns(rules.take(rows))

    stream.writelines(Batches(len(rules), columns).map(_lines))


def numbering(vocabulary: Vocabulary, used: list[int]) -> tuple[str, pa.Array]:
    """The header that names the `used` items unless they are numbers already, and each item's number."""
    numbers = labels = list(map(label_of, vocabulary.items(used)))
    header = ""
    if not all(map(_NUMBER.fullmatch, labels)):
        numbers = [str(place + 1) for place in range(len(used))]
        header = "".join(["@CONVERTED_FROM_TEXT\n", *map("@ITEM={}={}\n".format, numbers, labels)])
    number_of = dict(zip(used, numbers, strict=True))
    return header, arrow_strings([number_of.get(item, "") for item in range(len(vocabulary))])


def _lines(columns: dict[str, pa.Array]) -> pa.Buffer:
    """A batch of rules as lines. SPMF's own measures come first, as its tools expect, then other numbers."""
    others = [name for name in columns if name.isidentifier() and is_number(columns[name].type)]
    names = [name for name in dict.fromkeys([*MEASURE_TAGS, *others]) if name in columns]
    measures = [
        joined(f" #{MEASURE_TAGS.get(name, name.upper())}: ", as_text(columns[name])) for name in names
    ]
    return lines(columns["antecedent"], " ==> ", columns["consequent"], *measures)
