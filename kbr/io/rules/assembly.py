"""Turning what any reader of rules found into a `RuleTable`."""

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
from kbr.io.rules.sides import RawSides
from kbr.measures.interest import Contingency
from kbr.messages.text import counted
from kbr.runtime.arrays import Flags, Ids, Ratios

VERDICT_COLUMNS = (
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
_RESERVED = ("antecedent", "consequent", "negated", *VERDICT_COLUMNS, *COUNT_COLUMNS)


@dataclass(frozen=True)
class RawRules:
    """Rules as a file states them, with whatever else it tells about them."""

    maker: str  # whose format it is
    sides: RawSides
    columns: dict[str, pa.Array] = field(default_factory=dict)  # measures, under any spelling, and the rest
    all_text: bool = False  # the format has no types, so a column of digits is one of numbers
    negated: Flags | None = None
    counts: Contingency | None = None  # of X ∪ Y, X and Y, where the file states them
    rows: int | None = None  # of the data that the rules were mined from
    provenance: Provenance | None = None  # of kbr's own Parquet
    frame: Any = None  # the user's DataFrame, if the rules came in one
    notes: tuple[str, ...] = ()


def assemble(raw: RawRules, name: str, path: str | None, case: Case | None) -> RuleTable:
    """Number the items of raw rules, check their sides, and parse their measures.

    `name` and `path` say where the rules came from, and `case` whether names match in any letter case.
    """
    vocabulary, ids, merges = _number_items(raw, case)
    rules = _table_of(vocabulary, raw, ids)
    side_sizes = raw.sides.sets.lengths
    if (rules.sets.lengths[rules.union] < side_sizes[raw.sides.left] + side_sizes[raw.sides.right]).any():
        # A rule with both `whole milk` and `whole  milk` was mined where they were two items.
        vocabulary, ids, merges = _number_items(raw, case, blanks_matter=True)
        rules = _table_of(vocabulary, raw, ids)
    _check_sides(rules)

    measures, extras, renames = _classify_columns(raw.columns)
    counts = raw.counts
    if counts is None:
        counts = _undo_negation(implied_counts(measures, len(rules), raw.rows), rules.is_negated)
    columns = {name: _arrow_measure(name, values) for name, values in _with_derived(measures).items()}
    columns |= {name: typed(column) if raw.all_text else column for name, column in extras.items()}

    saved = raw.provenance
    summary = f"{counted(len(rules), 'rule')} from {raw.maker}, {counted(len(vocabulary), 'item')}"
    notes = (*raw.notes, *merges, *renames, *_notes_on_base_rates(rules))
    reading = Reading(name, "rules", summary, notes, path)
    if saved:
        reading = replace(reading, encoding=saved.encoding, definitions=saved.definitions_by_item)
    return replace(
        rules,
        vocabulary=replace(vocabulary, multi_valued=vocabulary.multi_valued | _multi_valued(rules)),
        set_counts=counts_of_sets(rules, counts),
        imported=Imported(pa.table(columns), np.arange(len(rules), dtype=np.int32), raw.frame),
        reading=reading,
        model=saved.model if saved else None,
        min_confidence=saved.min_confidence if saved else None,
        min_count=saved.min_count if saved else None,
        targeted=saved is not None and saved.targeted,
        complete=saved is not None and saved.complete and saved.rules == len(rules),
    )


def _number_items(raw: RawRules, case: Case | None, blanks_matter: bool = False) -> Gathered:
    """Give the items ids: in the saved vocabulary if it still covers the rules, or else in a new one."""
    items = raw.sides.items
    if saved := raw.provenance:
        vocabulary = saved.vocabulary
        number = {item: index for index, item in enumerate(vocabulary)}
        if all(item in number for item in items):
            return Gathered(vocabulary, np.array([number[item] for item in items], np.int32), ())
    uses = np.bincount(raw.sides.sets.values, minlength=len(items))
    return gather(
        [item.attribute for item in items],
        [item.value for item in items],
        case,
        uses,
        blanks_matter=blanks_matter,
    )


def _table_of(vocabulary: Vocabulary, raw: RawRules, ids: Ids) -> RuleTable:
    """The table of the rules, given the id in `vocabulary` of each of their items.

    It equals what `RuleTable.from_sides` makes, but is quicker on millions of rules: it sorts only the
    distinct sides, and those unions of two sides that are not a side themselves.
    """
    sides, (side_ids,) = ItemSets.intern(raw.sides.sets.mapped(ids).as_sets())
    left, right = side_ids[raw.sides.left], side_ids[raw.sides.right]
    unions = sides.take(left).union(sides.take(right))
    found = sides.find(unions)
    sets, (moved, added) = ItemSets.intern(sides.members, unions.take(found < 0))
    union = moved[found]
    union[found < 0] = added
    negated = raw.negated if raw.negated is not None and raw.negated.any() else None
    return RuleTable(vocabulary, sets, moved[left], moved[right], union, negated)


def _check_sides(rules: RuleTable) -> None:
    """Refuse a rule that concludes nothing, or has one item on both sides."""
    if (empty := np.flatnonzero(rules.consequent == EMPTY)).size:
        raise MalformedError(f"rule {empty[0] + 1:,} has no consequent.")
    sizes = rules.sets.lengths
    if (wrong := np.flatnonzero(sizes[rules.antecedent] + sizes[rules.consequent] > sizes[rules.union])).size:
        left, right = rules.sides(int(wrong[0]))
        raise MalformedError(
            f"rule {wrong[0] + 1:,} has {rules.vocabulary[min(set(left) & set(right))]} on both sides. "
            "If these are two names that differ only in case, say --case keep."
        )


def _classify_columns(
    columns: dict[str, pa.Array],
) -> tuple[dict[str, Ratios], dict[str, pa.Array], list[str]]:
    """Part the columns into parsed measures and extras, with notes on those that were dropped or renamed.

    The verdicts of an earlier pruning are dropped. An extra whose name kbr needs becomes `imported_NAME`.
    """
    measures: dict[str, Ratios] = {}
    extras: dict[str, pa.Array] = {}
    notes = []
    were_pruned = "redundant" in columns and "status" in columns
    stale = [name for name in VERDICT_COLUMNS if name in columns] if were_pruned else []
    are_findings = "adjusted_for" in columns
    own = ("status", "because") if are_findings else ()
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


def _undo_negation(counts: Contingency, negated: Flags) -> Contingency:
    """The counts of X ∪ Y, X and Y, from those of rules that, if negated, count the rows without Y."""
    xy, x, y, n = counts
    return Contingency(np.where(negated, x - xy, xy), x, np.where(negated, n - y, y), n)


def _with_derived(printed: dict[str, Ratios]) -> dict[str, Ratios]:
    """The printed measures, and the confidence and the lift if they are missing but follow from others."""
    measures = dict(printed)
    quotients = {"confidence": ("support", "coverage"), "lift": ("confidence", "consequent_support")}
    for name, (numerator, denominator) in quotients.items():
        if name not in measures and numerator in measures and denominator in measures:
            with np.errstate(divide="ignore", invalid="ignore"):
                measures[name] = measures[numerator] / measures[denominator]
    if "conviction" in measures and "confidence" in measures:
        # An exact rule has infinite conviction, which JSON saves as null.
        was_infinite = np.isnan(measures["conviction"]) & (measures["confidence"] == 1)
        measures["conviction"] = np.where(was_infinite, np.inf, measures["conviction"])
    return measures


def _arrow_measure(name: str, values: Ratios) -> pa.Array:
    """A measure as an Arrow column, with null for NaN and whole numbers for the count."""
    column = pa.array(values, mask=np.isnan(values))
    return column.cast(pa.int64()) if name == "count" else column


def _multi_valued(rules: RuleTable) -> frozenset[str]:
    """The attributes of which some rule holds two values at once, so that a row must be able to as well."""
    members = rules.sets.take(rules.sets.used_by(rules.antecedent, rules.union[~rules.is_negated]))
    attribute = rules.vocabulary.single_valued_attribute[members.values]
    # Sets are sorted, so two values of one attribute stand side by side. The start of a set has no neighbour.
    repeats = attribute >= 0
    repeats[1:] &= attribute[1:] == attribute[:-1]
    repeats[members.offsets[:-1][members.lengths > 0]] = False
    return frozenset(fold(rules.vocabulary.attributes[item]) for item in np.unique(attribute[repeats]))


def _notes_on_base_rates(rules: RuleTable) -> list[str]:
    empty = int(np.count_nonzero(rules.antecedent == EMPTY))
    return [f"Passed through {counted(empty, 'rule')} with an empty antecedent."] if empty else []
