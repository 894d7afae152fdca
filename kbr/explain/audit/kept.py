"""Comparing the file of kept rules, column by column, with the audit and with its run made again."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kbr.core.answered import ANSWERED_COLUMNS, answered_counts
from kbr.core.rules import RuleTable
from kbr.core.vocabulary import Case
from kbr.explain.audit.figures import is_repeated, unequal_figures
from kbr.explain.audit.listing import ListedRules, RecordedFigures, first_of, lacking
from kbr.io.columns import measure_columns
from kbr.io.rules.assembly import VERDICT_COLUMNS
from kbr.io.rules.figures import parse_measure
from kbr.io.rules.parquet import COUNT_COLUMNS
from kbr.io.rules.readers import read_rules_and_cells
from kbr.measures.interest import MEASURES
from kbr.messages.text import counted, listed
from kbr.options.reading import ReadOptions
from kbr.proofs.audit_result import AuditReplay
from kbr.proofs.header import Header
from kbr.pruning.verdicts import Outcome
from kbr.pruning.view import SAFEGUARDS
from kbr.runtime.arrays import Ratios

_RECORDER = "The file of kept rules"
# Which statement gets the credit, how far a core is struck and what surprises have changed since format 2.
_COLUMNS_THAT_HAVE_CHANGED = ("because", "core", "surprise")


class KeptRules(NamedTuple):
    """The rules that were handed over as kept, with what their other columns state."""

    rules: RuleTable
    figures: dict[str, Ratios]  # the measures and counts, where a blank is NaN
    verdicts: dict[str, pa.Array]  # the columns of pruning, as text
    other_columns: list[str]

    @classmethod
    def read(cls, source: object, case: Case | None) -> "KeptRules":
        """Read a file, a frame or a table of rules."""
        if isinstance(source, RuleTable):
            rules, cells = source, measure_columns(source)
            # A table has the usual measures as columns even where it knows nothing of them.
            columns = {name: column for name, column in cells.items() if column.null_count < len(column)}
        else:
            rules, cells = read_rules_and_cells(source, ReadOptions(layout="rules", case=case))
            assert rules.imported
            table = rules.imported.columns
            columns = {name: table[name].combine_chunks() for name in table.column_names}
            columns |= {name: cells[name] for name in COUNT_COLUMNS if name in cells}

        figure_names = [name for name in columns if name in (*MEASURES, *COUNT_COLUMNS, *ANSWERED_COLUMNS)]
        known = {*figure_names, *VERDICT_COLUMNS, "negated"}
        return cls(
            rules,
            {name: _as_numbers(name, columns[name]) for name in figure_names},
            {name: _as_text(cells[name]) for name in VERDICT_COLUMNS if name in cells},
            [name for name in columns if name.removeprefix("imported_") not in known],
        )


def differences_from_audit(header: Header, audit: ListedRules, kept: KeptRules) -> Iterator[str]:
    """How the kept rules differ from what the audit alone says of them."""
    staying = audit.rules.take(audit.outcomes < Outcome.PRUNED)
    unlisted = lacking(kept.rules, staying)
    removed = unlisted.take(audit.removed.places_of(unlisted) >= 0)
    if len(removed) and not header.may_repeat_rules:
        yield f"{first_of(removed)} is among the kept rules, but the audit says that it was removed."
        return
    if missing := first_of(lacking(staying, kept.rules)):
        yield f"{missing} is not among the kept rules, but the audit says that it was kept."
    expected = header.kept - header.withheld.spared - header.withheld.kept
    if len(kept.rules) != expected:
        yield f"The audit accounts for {counted(expected, 'kept rule')}, but {len(kept.rules):,} were given."

    # A rule that the audit does not list, at the place -1, was simply kept.
    places = staying.places_of(kept.rules)
    is_staying = audit.outcomes < Outcome.PRUNED
    outcomes = np.append(audit.outcomes[is_staying], Outcome.KEPT)[places]
    safeguards = np.append(audit.safeguards[is_staying], -1)[places]
    verdicts = {
        "status": pa.array(np.array([outcome.status for outcome in Outcome])[outcomes]),
        "safeguard": pa.array(np.array([*SAFEGUARDS, ""])[safeguards]),
    }
    yield from _unequal_verdicts(kept, verdicts)


def differences_from_run(replay: AuditReplay, kept: KeptRules, should_be_kept: RuleTable) -> Iterator[str]:
    """How the kept rules differ from those that the audit's run keeps. What it cannot tell goes in `gaps`."""
    header = replay.header
    missing = lacking(should_be_kept, kept.rules)
    hidden = 0  # An older format does not say which rules were selected, so only their number is known.
    if not header.is_current:
        hidden = header.withheld.spared + header.withheld.kept
        hidden += 0 if "outcomes" in replay.checked else header.withheld.removed
    if hidden and len(missing) != hidden:
        yield f"The kept rules lack {len(missing):,} that the run keeps, and the header says {hidden:,}."
    elif len(missing) and not hidden:
        yield f"{first_of(missing)} is lost: it is neither among the kept rules nor removed in the audit."
    if stranger := first_of(lacking(kept.rules, should_be_kept)):
        yield f"{stranger} is among the kept rules, but the run does not keep it, or not that often."
    else:
        yield from _column_differences(replay, kept, should_be_kept)


def _column_differences(replay: AuditReplay, kept: KeptRules, should_be_kept: RuleTable) -> Iterator[str]:
    """The first wrong figure of the kept rules, and the first wrong cell in each column of verdicts."""
    places = should_be_kept.places_of(kept.rules)
    expected = should_be_kept.take(places)
    true_figures = _true_figures(expected, list(kept.figures))
    if true_figures:
        stated = np.column_stack([kept.figures[name] for name in true_figures])
        true_values = np.column_stack(list(true_figures.values()))
        is_copy = is_repeated(should_be_kept, places)
        true_values[is_copy] = stated[is_copy]
        if is_copy.any():
            replay.gaps.append("the measures of kept rules that were saved twice: they may be either copy's")
        yield from unequal_figures(
            RecordedFigures(kept.rules, stated), true_values, list(true_figures), _RECORDER
        )

    annotations = expected.annotations
    true_cells = annotations.make(annotations.rows) if annotations else {}
    verdicts = {name: _as_text(column) for name, column in true_cells.items()}
    if not replay.header.is_current:
        for name in _COLUMNS_THAT_HAVE_CHANGED:
            if name in verdicts and name in kept.verdicts and not verdicts[name].equals(kept.verdicts[name]):
                del verdicts[name]
    yield from _unequal_verdicts(kept, verdicts)

    unchecked = [
        *(name for name in kept.figures if name not in true_figures),
        *(name for name in kept.verdicts if name not in (*verdicts, "status", "safeguard")),
        *kept.other_columns,
    ]
    if unchecked:
        replay.gaps.append(f"these columns of the kept rules: {listed(unchecked, most=20)}")


def _true_figures(rules: RuleTable, names: list[str]) -> dict[str, Ratios]:
    """Those of the named measures and counts that `rules` can give."""
    figures = rules.measures([name for name in names if name in MEASURES])
    if rules.set_counts is not None:
        for name, sets in zip(COUNT_COLUMNS, (rules.antecedent, rules.consequent, rules.union), strict=True):
            figures[name] = np.where(rules.set_counts[sets] < 0, np.nan, rules.set_counts[sets])
    if rules.data and not set(ANSWERED_COLUMNS).isdisjoint(names):
        figures |= zip(ANSWERED_COLUMNS, answered_counts(rules, rules.data) or (), strict=False)
    return {name: figures[name] for name in names if name in figures}


def _unequal_verdicts(kept: KeptRules, verdicts: dict[str, pa.Array]) -> Iterator[str]:
    """A message on the first wrong cell in each column of `verdicts` that the kept rules have too."""
    for name, true_cells in verdicts.items():
        if name in kept.verdicts and len(true_cells):
            row = pc.index(pc.equal(kept.verdicts[name], true_cells), False).as_py()
            if row >= 0:
                rule = first_of(kept.rules.take(slice(row, row + 1)))
                theirs, ours = kept.verdicts[name][row].as_py(), true_cells[row].as_py()
                yield f"{_RECORDER} gives {rule} the {name} {theirs!r}, but it is {ours!r}."


def _as_numbers(name: str, column: pa.Array) -> Ratios:
    if name in MEASURES:
        return column.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return parse_measure("count", column)


def _as_text(column: pa.Array) -> pa.Array:
    """A column as CSV spells it, so that the cells of any format can be compared. A missing cell is empty."""
    if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
        column = pc.binary_join(column.cast(pa.list_(pa.string())), "; ")
    text = column.cast(pa.string()).fill_null("")
    # A spreadsheet writes TRUE and FALSE.
    lower = pc.utf8_lower(text)
    return pc.if_else(pc.is_in(lower, pa.array(["true", "false"])), lower, text)
