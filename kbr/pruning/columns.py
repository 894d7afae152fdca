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
    """Some of the rules, carrying their verdicts."""
    annotations = Annotations(
        lambda rows: _columns(VerdictView(pruning, rows)), indices.astype(np.int32), pruning.come_last()
    )
    return replace(pruning.rules.take(indices), annotations=annotations)


def _columns(view: VerdictView) -> dict[str, pa.Array]:
    options, statuses = view.pruning.options, np.array([_STATUSES.index(o.status) for o in Outcome])
    columns = {
        "redundant": arrow_array(view.redundant | (view.outcomes == Outcome.UNPROVED)),
        "status": _categories(statuses[view.outcomes], _STATUSES),
        "because": _because(view),
        "safeguard": _categories(view.safeguards, SAFEGUARDS),
        "surprise": arrow_array(view.surprises),
        "core": _cores(view),
    }
    if options.rewrite:
        columns["added"] = arrow_array(view.added)
    return columns | _reductions(view, view.pruning.reduced) if view.pruning.reduced else columns


def _categories(codes: Indices, names: Sequence[str] | pa.Array) -> pa.Array:
    """-1 is missing."""
    dictionary = names if isinstance(names, pa.Array) else arrow_strings(names)
    return pa.DictionaryArray.from_arrays(arrow_array(codes.astype(np.int32), missing=codes < 0), dictionary)


def _because(view: VerdictView) -> pa.Array:
    if file := view.pruning.options.criterion_file:
        cited = Ragged.singles(np.zeros(len(view), np.int32)).where(view.outcomes == Outcome.UNPROVED)
        return arrow_lists(cited, arrow_strings([f"{file} (no proof)"]))
    return arrow_lists(view.because, arrow_strings([each.label for each in view.pruning.knowledge]))


def _cores(view: VerdictView) -> pa.Array:
    """Of each redundant rule: a rule, `known` or `base rate`."""
    cores = view.cores
    names = [arrow_strings(["known", "base rate"]), rule_texts(cores.rules.take(cores.is_rule))]
    codes = np.where(cores.is_rule, 1 + np.cumsum(cores.is_rule), ~cores.is_known)
    return _categories(np.append(codes, -1)[view.core_of], pa.concat_arrays(names))


def _reductions(view: VerdictView, reduced: Removals) -> dict[str, pa.Array]:
    asked, witnesses = view.pruning.options.reduce, reduced.witnesses.take(view.indices)
    names = list(dict.fromkeys(asked))
    distinct, which = np.unique(witnesses.values, return_inverse=True)
    texts = rule_texts(view.pruning.rules.take(distinct))
    return {
        "reduced_by": _categories(np.array([*map(names.index, asked), -1])[reduced.by[view.indices]], names),
        "witnesses": arrow_lists(Ragged(witnesses.offsets, which.astype(np.int32)), texts),
    }
