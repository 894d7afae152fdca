"""What pruning found, as the columns of a frame or a file."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from kbr.core.arrow import arrow_array, arrow_lists, arrow_strings
from kbr.core.ragged import Ragged
from kbr.core.rules import Annotations, RuleTable
from kbr.io.columns import rule_texts
from kbr.pruning.reductions.chain import Removals
from kbr.pruning.verdicts import Outcome, Pruning
from kbr.pruning.view import SAFEGUARDS, VerdictView
from kbr.runtime.arrays import Indices

_STATUSES = tuple(dict.fromkeys(outcome.status for outcome in Outcome))


def annotated(pruning: Pruning, indices: Indices) -> RuleTable:
    """The rules of a pruning at `indices`. Their verdicts become columns when they are shown or saved."""
    annotations = Annotations(
        lambda rows: _verdict_columns(VerdictView(pruning, rows)),
        indices.astype(np.int32),
        pruning.come_last(),
    )
    return replace(pruning.rules.take(indices), annotations=annotations)


def _verdict_columns(view: VerdictView) -> dict[str, pa.Array]:
    """The columns that `docs/redundancy.md` lists under "What a result says"."""
    status_of_outcome = np.array([_STATUSES.index(outcome.status) for outcome in Outcome])
    columns = {
        "redundant": arrow_array(view.redundant | (view.outcomes == Outcome.UNPROVED)),
        "status": _categorical(status_of_outcome[view.outcomes], _STATUSES),
        "because": _because_column(view),
        "safeguard": _categorical(view.safeguards, SAFEGUARDS),
        "surprise": arrow_array(view.surprises),
        "core": _core_column(view),
    }
    if view.pruning.options.rewrite:
        columns["added"] = arrow_array(view.added)
    if view.pruning.reduced:
        columns |= _reduction_columns(view, view.pruning.reduced)
    return columns


def _categorical(codes: Indices, names: Sequence[str] | pa.Array) -> pa.Array:
    """A column with the name at each of the `codes`, and a missing value for -1."""
    dictionary = names if isinstance(names, pa.Array) else arrow_strings(names)
    return pa.DictionaryArray.from_arrays(arrow_array(codes.astype(np.int32), missing=codes < 0), dictionary)


def _because_column(view: VerdictView) -> pa.Array:
    """For each rule, the labels of the statements that make it redundant, or the user's own criterion."""
    if file := view.pruning.options.criterion_file:
        cited = Ragged.singles(np.zeros(len(view), np.int32)).where(view.outcomes == Outcome.UNPROVED)
        return arrow_lists(cited, arrow_strings([f"{file} (no proof)"]))
    return arrow_lists(view.because, arrow_strings([statement.label for statement in view.pruning.knowledge]))


def _core_column(view: VerdictView) -> pa.Array:
    """For each redundant rule, its core as a rule, or else `known` or `base rate`."""
    cores = view.cores
    names = pa.concat_arrays(
        [arrow_strings(["known", "base rate"]), rule_texts(cores.rules.take(cores.is_rule))]
    )
    place_among_rules = np.cumsum(cores.is_rule) - 1
    code_of_core = np.select([cores.is_known, cores.is_base_rate], [0, 1], 2 + place_among_rules)
    return _categorical(np.append(code_of_core, -1)[view.core_of], names)


def _reduction_columns(view: VerdictView, reduced: Removals) -> dict[str, pa.Array]:
    """The name of the reduction that removed each rule, and its witnesses in words."""
    chain = view.pruning.options.reduce
    names = list(dict.fromkeys(chain))
    code_of_step = np.array([*map(names.index, chain), -1])
    witnesses = reduced.witnesses.take(view.indices)
    distinct, which = np.unique(witnesses.values, return_inverse=True)
    texts = rule_texts(view.pruning.rules.take(distinct))
    return {
        "reduced_by": _categorical(code_of_step[reduced.by[view.indices]], names),
        "witnesses": arrow_lists(Ragged(witnesses.offsets, which.astype(np.int32)), texts),
    }
