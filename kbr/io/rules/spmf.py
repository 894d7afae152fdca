"""SPMF's rules: `1 2 ==> 3 #SUP: 5 #CONF: 0.8`, perhaps under `@ITEM=1=apple` lines that name the numbers."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kbr.core.items import Item
from kbr.io.formats import SPMF_SIGNATURE
from kbr.io.rules.assembly import Draft
from kbr.io.rules.errors import MalformedError
from kbr.io.rules.labels import item_of
from kbr.io.rules.sides import Sides, distinct
from kbr.runtime.arrays import Flags, Indices

MEASURE_TAGS = {"count": "SUP", "confidence": "CONF", "lift": "LIFT"}

_NAMES = {tag: name for name, tag in MEASURE_TAGS.items()}
_NAMING = re.compile(r"@ITEM=([^=]+)=(.*\S)")


def read_spmf(text: str) -> Draft:
    whole = pa.array([text.replace("\t", " ")], pa.large_string())
    lines = pc.utf8_trim_whitespace(pc.split_pattern(whole, "\n").flatten())
    marks = pc.utf8_slice_codeunits(lines, 0, 1)
    namings = map(_NAMING.match, lines.filter(pc.equal(marks, "@")).to_pylist())
    names = {match[1]: match[2] for match in namings if match}
    is_rule = pc.invert(pc.is_in(marks, pa.array(["", "#", "%", "@"])))
    numbers = np.flatnonzero(is_rule) + 1

    halves = pc.split_pattern(lines.filter(is_rule), "==>")
    _check(pc.list_value_length(halves).to_numpy() == 2, numbers)
    tails = pc.split_pattern(pc.list_element(halves, 1), " #")
    cells, rows = distinct(pc.list_element(halves, 0), pc.list_element(tails, 0))
    by_kbr = text.startswith(SPMF_SIGNATURE)

    def items_of(word: str) -> list[Item]:
        return [item_of(names.get(word, word), by_kbr)] if word else []

    sides = Sides.parsed([pc.utf8_split_whitespace(cells)], rows, items_of)
    return Draft("SPMF", sides, _measures(pc.list_slice(tails, 1), numbers), all_text=True)


def _measures(tails: pa.ListArray, numbers: Indices) -> dict[str, pa.Array]:
    """A column for each tag. Of a tag that a line repeats, the last counts."""
    owners = pc.list_parent_indices(tails).to_numpy()
    pairs = pc.split_pattern(tails.flatten(), ":", max_splits=1)
    _check(pc.list_value_length(pairs).to_numpy() == 2, numbers[owners])
    tags, codes = distinct(pc.utf8_upper(pc.list_element(pairs, 0)))
    values = pc.replace_substring(pc.utf8_trim_whitespace(pc.list_element(pairs, 1)), ",", ".").cast(
        pa.string()
    )
    columns = {}
    for code, tag in enumerate(tags.to_pylist()):
        entries, places = np.flatnonzero(codes == code), np.full(len(tails), -1)
        places[owners[entries]] = entries
        columns[_NAMES.get(tag, tag.lower())] = values.take(pa.array(places, mask=places < 0))
    if "count" in columns and "support" not in columns and _are_shares(columns["count"]):
        columns["support"] = columns.pop("count")
    return columns


def _are_shares(supports: pa.Array) -> bool:
    """A few of SPMF's miners print `#SUP` as a fraction."""
    return bool(pc.any(pc.match_substring_regex(pc.unique(supports), r"^0\.0*[1-9]|[eE]-")).as_py())


def _check(is_sound: Flags, numbers: Indices) -> None:
    if not is_sound.all():
        raise MalformedError(
            f"line {numbers[is_sound.argmin()]:,} is not a rule such as 1 2 ==> 3 #SUP: 5 #CONF: 0.8."
        )
