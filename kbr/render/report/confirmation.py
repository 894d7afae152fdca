"""Having clingo confirm the verdicts that a report shows."""

import numpy as np

from kbr.engines.verification import Disagreements, Verification, compare_engines
from kbr.pruning.verdicts import Pruning
from kbr.runtime.arrays import Counts, Flags

MOST_CONFIRMED = 400_000


def confirm(pruning: Pruning, listed: Counts) -> tuple[Verification, Flags]:
    """Both engines on every rule or, past a limit, on those listed; and which rules are in dispute.

    A verdict is in dispute unless both engines give the one that the run acted on.
    """
    theory, criterion = pruning.theory, pruning.criterion
    asked = np.arange(len(pruning.rules)) if len(pruning.rules) <= MOST_CONFIRMED else listed
    if pruning.options.criterion_file:  # the native engine cannot run it
        asked = asked[:0]
    disputed = np.zeros(len(pruning.rules), np.bool_)
    found = compare_engines(theory, pruning.rules.take(asked), criterion)
    disputed[asked] = found.disputed | (found.redundant != pruning.redundant[asked])
    confirmed = int(np.count_nonzero((pruning.redundant & ~disputed)[asked]))
    return Verification(criterion, len(asked), confirmed, disputes_among(pruning, disputed)), disputed


def disputes_among(pruning: Pruning, chosen: Flags) -> Disagreements:
    return Disagreements(pruning.theory, pruning.rules.take(chosen), pruning.criterion)
