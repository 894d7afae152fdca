"""From what any reader found to a table of rules."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from kbr.core.dataset import Reading
from kbr.core.items import fold
from kbr.core.itemsets import EMPTY, ItemSets
from kbr.core.rules import Imported, RuleTable
from kbr.core.vocabulary import Case, Gathered, Vocabulary, gather
from kbr.io.rules.errors import MalformedError
from kbr.io.rules.figures import counts_of_sets, implied_counts, measure_name, parse_measure, typed
from kbr.io.rules.parquet import COUNT_COLUMNS, Provenance
from kbr.io.rules.sides import Sides
from kbr.measures.interest import Contingency
from kbr.messages.text import counted
from kbr.runtime.arrays import Flags, Ids, Ratios

_VERDICTS = (
    "redundant",
    "status",
    "because",
    "safeguard",
    "surprise",
    "core",
    "added",
    "reduced_by",
    "witnesses",
)
_RESERVED = ("antecedent", "consequent", "negated", *_VERDICTS, *COUNT_COLUMNS)


@dataclass(frozen=True)
class Draft:
    """Rules as a file gives them."""

    maker: str  # whose format it is
    sides: Sides
    columns: dict[str, pa.Array] = field(default_factory=dict)  # measures, under any spelling, and the rest
    all_text: bool = False  # the format has no types, so a column of digits is one of numbers
    negated: Flags | None = None
    counts: Contingency | None = None  # of X ∪ Y, X and Y, where the file states them
    rows: int | None = None
    provenance: Provenance | None = None
    frame: Any = None
    notes: tuple[str, ...] = ()


def assemble(draft: Draft, name: str, path: str | None, case: Case | None) -> RuleTable:
    vocabulary, ids, merges = _numbered(draft, case)
    rules = _linked(vocabulary, draft, ids)
    named = draft.sides.sets.lengths
    if (rules.sets.lengths[rules.union] < named[draft.sides.left] + named[draft.sides.right]).any():
        # A rule with both `whole milk` and `whole  milk` was mined where they were two items.
        vocabulary, ids, merges = _numbered(draft, case, blanks_matter=True)
        rules = _linked(vocabulary, draft, ids)
    _check_sides(rules)
    measures, extras, renames = _sorted_out(draft.columns)
    counts = draft.counts or _positive(implied_counts(measures, len(rules), draft.rows), rules.is_negated)
    columns = {name: _column(name, values) for name, values in _completed(measures).items()}
    columns |= {name: typed(column) if draft.all_text else column for name, column in extras.items()}
    saved = draft.provenance
    summary = f"{counted(len(rules), 'rule')} from {draft.maker}, {counted(len(vocabulary), 'item')}"
    notes = (*draft.notes, *merges, *renames, *_base_rates(rules))
    reading = Reading(name, "rules", summary, notes, path)
    if saved:
        reading = replace(reading, encoding=saved.encoding, definitions=saved.definitions_by_item)
    return replace(
        rules,
        vocabulary=replace(vocabulary, multi_valued=vocabulary.multi_valued | _multi_valued(rules)),
        set_counts=counts_of_sets(rules, counts),
        imported=Imported(pa.table(columns), np.arange(len(rules), dtype=np.int32), draft.frame),
        reading=reading,
        model=saved.model if saved else None,
        min_confidence=saved.min_confidence if saved else None,
        min_count=saved.min_count if saved else None,
        targeted=saved is not None and saved.targeted,
        complete=saved is not None and saved.complete and saved.rules == len(rules),
    )


def _numbered(draft: Draft, case: Case | None, blanks_matter: bool = False) -> Gathered:
    """The saved vocabulary if it still covers the rules, or else one of the items that they name."""
    items = draft.sides.items
    if saved := draft.provenance:
        vocabulary = saved.vocabulary
        number = {item: index for index, item in enumerate(vocabulary)}
        if all(item in number for item in items):
            return Gathered(vocabulary, np.array([number[item] for item in items], np.int32), ())
    uses = np.bincount(draft.sides.sets.values, minlength=len(items))
    return gather(
        [item.attribute for item in items],
        [item.value for item in items],
        case,
        uses,
        blanks_matter=blanks_matter,
    )


def _linked(vocabulary: Vocabulary, draft: Draft, ids: Ids) -> RuleTable:
    """As `RuleTable.from_sides`, but sorting only distinct sides and the unions that are no side."""
    sides, (side_ids,) = ItemSets.intern(draft.sides.sets.mapped(ids).as_sets())
    left, right = side_ids[draft.sides.left], side_ids[draft.sides.right]
    unions = sides.take(left).union(sides.take(right))
    found = sides.find(unions)
    sets, (moved, added) = ItemSets.intern(sides.members, unions.take(found < 0))
    union = moved[found]
    union[found < 0] = added
    negated = draft.negated if draft.negated is not None and draft.negated.any() else None
    return RuleTable(vocabulary, sets, moved[left], moved[right], union, negated)


def _check_sides(rules: RuleTable) -> None:
    if (empty := np.flatnonzero(rules.consequent == EMPTY)).size:
        raise MalformedError(f"rule {empty[0] + 1:,} has no consequent.")
    sizes = rules.sets.lengths
    if (wrong := np.flatnonzero(sizes[rules.antecedent] + sizes[rules.consequent] > sizes[rules.union])).size:
        left, right = rules.sides(int(wrong[0]))
        raise MalformedError(
            f"rule {wrong[0] + 1:,} has {rules.vocabulary[min(set(left) & set(right))]} on both sides. "
            "If these are two names that differ only in case, say --case keep."
        )


def _sorted_out(columns: dict[str, pa.Array]) -> tuple[dict[str, Ratios], dict[str, pa.Array], list[str]]:
    """The measures, the other columns, and notes on those whose names kbr needs for its own."""
    measures: dict[str, Ratios] = {}
    extras: dict[str, pa.Array] = {}
    notes = []
    stale = [name for name in _VERDICTS if name in columns] if {"redundant", "status"} <= set(columns) else []
    own = ("status", "because") if "adjusted_for" in columns else ()  # of findings
    if stale:
        notes.append(f"Left out the verdicts of an earlier run: {', '.join(stale)}.")
    for name, column in columns.items():
        measure = measure_name(name)
        if measure and measure not in measures:
            measures[measure] = parse_measure(measure, column)
        elif name not in stale:
            free = name
            while free in (*_RESERVED, *measures, *extras) and free not in own:
                free = f"imported_{free}"
            if free != name:
                notes.append(f"Renamed the column {name} to {free}.")
            extras[free] = column
    return measures, extras, notes


def _positive(counts: Contingency, negated: Flags) -> Contingency:
    """The measures of X → not Y count the rows that lack Y."""
    xy, x, y, n = counts
    return Contingency(np.where(negated, x - xy, xy), x, np.where(negated, n - y, y), n)


def _completed(measures: dict[str, Ratios]) -> dict[str, Ratios]:
    """With those of the usual measures that follow from two others."""
    with np.errstate(divide="ignore", invalid="ignore"):
        for name, above, below in (
            ("confidence", "support", "coverage"),
            ("lift", "confidence", "consequent_support"),
        ):
            if name not in measures and above in measures and below in measures:
                measures = measures | {name: measures[above] / measures[below]}
    if "conviction" in measures and "confidence" in measures:  # JSON has no infinity
        lost = np.isnan(measures["conviction"]) & (measures["confidence"] == 1)
        measures = measures | {"conviction": np.where(lost, np.inf, measures["conviction"])}
    return measures


def _column(name: str, values: Ratios) -> pa.Array:
    column = pa.array(values, mask=np.isnan(values))
    return column.cast(pa.int64()) if name == "count" else column


def _multi_valued(rules: RuleTable) -> frozenset[str]:
    """The attributes of which some rule has two values at once. Sorted sets hold them side by side."""
    members = rules.sets.take(rules.sets.used_by(rules.antecedent, rules.union[~rules.is_negated]))
    attribute = rules.vocabulary.single_valued_attribute[members.values]
    repeats = np.append(False, attribute[1:] == attribute[:-1])[: len(attribute)] & (attribute >= 0)
    repeats[members.offsets[:-1][members.lengths > 0]] = False
    return frozenset(fold(rules.vocabulary.attributes[item]) for item in np.unique(attribute[repeats]))


def _base_rates(rules: RuleTable) -> list[str]:
    empty = int(np.count_nonzero(rules.antecedent == EMPTY))
    return [f"Passed through {counted(empty, 'rule')} with an empty antecedent."] if empty else []
