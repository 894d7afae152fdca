"""What pruning found, as the columns of a frame or a file."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from kbr.core.arrow import arrow_array, arrow_lists, arrow_strings
from kbr.core.ragged import Ragged
from kbr.core.rules import Annotations, RuleTable
from kbr.io.columns import rule_texts
from kbr.pruning.cores import Cores
from kbr.pruning.verdicts import Outcome, Pruning
from kbr.runtime.arrays import Ids, Indices

_STATUSES = ("kept", "spared", "pruned")
_SAFEGUARDS = ("set aside", "exception", "stranded")  # the last two at the places of their outcomes


def annotated(pruning: Pruning, indices: Indices) -> RuleTable:
    """Some of the rules, carrying their verdicts."""
    annotations = Annotations(lambda rows: _columns(pruning, rows), indices.astype(np.int32))
    return replace(pruning.rules.take(indices), annotations=annotations)


def _columns(pruning: Pruning, rows: Ids) -> dict[str, pa.Array]:
    outcomes = pruning.outcomes[rows].astype(np.int8)
    spared = (outcomes == Outcome.EXCEPTION) | (outcomes == Outcome.STRANDED)
    because = pruning.because(rows)
    labels = arrow_strings([statement.label for statement in pruning.knowledge])
    columns = {
        "redundant": arrow_array(pruning.redundant[rows]),
        "status": _categories(np.array([_STATUSES.index(o.status) for o in Outcome])[outcomes], _STATUSES),
        "because": arrow_lists(because, labels),
        "safeguard": _categories(
            np.where(spared, outcomes, pruning.saved_by_setting_aside[rows] - 1), _SAFEGUARDS
        ),
        "surprise": arrow_array(pruning.surprises[rows]),
        "core": _cores(pruning, rows),
    }
    if pruning.options.rewrite:
        columns["added"] = arrow_array(rows >= pruning.given)
    return columns | _reductions(pruning, rows) if pruning.options.reduce else columns


def _categories(codes: Indices, names: Sequence[str] | pa.Array) -> pa.Array:
    """-1 is missing."""
    dictionary = names if isinstance(names, pa.Array) else arrow_strings(names)
    return pa.DictionaryArray.from_arrays(arrow_array(codes.astype(np.int32), missing=codes < 0), dictionary)


def _cores(pruning: Pruning, rows: Ids) -> pa.Array:
    """Of each redundant rule: a rule, `known` or `base rate`."""
    redundant = pruning.redundant[rows]
    cores, which = Cores.of(pruning.rules.take(rows[redundant]), pruning.native).distinct()
    names = pa.concat_arrays(
        [arrow_strings(["known", "base rate"]), rule_texts(cores.rules.take(cores.is_rule))]
    )
    codes = np.full(len(rows), -1)
    codes[redundant] = np.where(cores.is_rule, 1 + np.cumsum(cores.is_rule), ~cores.is_known)[which]
    return _categories(codes, names)


def _reductions(pruning: Pruning, rows: Ids) -> dict[str, pa.Array]:
    reduced, names = pruning.reduced, list(dict.fromkeys(pruning.options.reduce))
    is_reduced = pruning.outcomes[rows] == Outcome.REDUCED
    places = np.searchsorted(reduced.rules, rows[is_reduced])
    codes = np.full(len(rows), -1)
    codes[is_reduced] = np.array([names.index(name) for name in pruning.options.reduce])[reduced.by[places]]
    witnesses = reduced.witnesses.take(places)
    offsets = witnesses.offsets[np.append(0, np.cumsum(is_reduced))]
    distinct, which = np.unique(witnesses.values, return_inverse=True)
    texts = rule_texts(pruning.rules.take(distinct))
    return {
        "reduced_by": _categories(codes, names),
        "witnesses": arrow_lists(Ragged(offsets, which.astype(np.int32)), texts),
    }
