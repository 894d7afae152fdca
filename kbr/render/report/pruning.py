"""The view of a pruning: what was kept, what needs attention, and why the rest went."""

import warnings
from itertools import islice

import numpy as np

from kbr.engines.verification import Disagreements, Verification, compare_engines
from kbr.messages.errors import KbrWarning
from kbr.pruning.verdicts import Outcome, Pruning
from kbr.render.report import listing
from kbr.render.report.marks import mark_context
from kbr.render.report.packing import Json
from kbr.render.report.page import View, write_view
from kbr.render.report.payload import PruningPayload
from kbr.render.report.run_description import RunDescription
from kbr.render.report.statements import statement_rows
from kbr.render.report.templating import render
from kbr.run import Run
from kbr.runtime.arrays import Counts, Flags
from kbr.runtime.files import PathLike

_MOST_CONFIRMED = 400_000  # In a run with more rules, clingo judges only those that are listed.
_MOST_DISAGREEMENTS = 10
_MOST_RULES_LIVE = 4_000  # The workbench sends its lists again after every edit.


def write_report(run: Run, path: PathLike) -> Verification:
    """Write the report of a pruning, and return what clingo found. A dispute is also a warning."""
    view, verification = confirmed_view(run)
    write_view(view, path)
    if not verification.agrees:
        warnings.warn(f"{verification.summary} The report shows where.", KbrWarning, stacklevel=3)
    return verification


def confirmed_view(run: Run) -> tuple[View, Verification]:
    """The view for a saved report, with every proof, and clingo's second opinion on the verdicts."""
    pruning, description = run.pruning, RunDescription.of_pruning(run)
    listed = listing.listed_rules(pruning, run.selected, listing.MOST_RULES)
    verification, disputed = _confirm(pruning, listed)
    data = PruningPayload(run, listed, description.knowledge).with_proofs(disputed[listed])
    data["curve"] = [(statements, removed / max(pruning.given, 1)) for statements, removed in pruning.curve()]
    data["marks"] = mark_context(description.title, run.vocabulary, run.knowledge)
    shown = islice(_disagreements_on(pruning, disputed & run.selected), _MOST_DISAGREEMENTS)
    disagreements = [description.without_folders(str(each)) for each in shown]
    return _view(run, description, listed, data, verification, disagreements), verification


def live_view(run: Run) -> View:
    """The view for the workbench. It lists fewer rules, and waits for no proofs, reruns or clingo."""
    description = RunDescription.of_pruning(run)
    listed = listing.listed_rules(run.pruning, run.selected, _MOST_RULES_LIVE)
    data = PruningPayload(run, listed, description.knowledge).without_proofs()
    return _view(run, description, listed, data, verification=None, disagreements=[])


def payload_for_rule(run: Run, index: int) -> Json:
    """The data for the dialog of one rule of the pruning: that rule first, then those that it refers to."""
    listed = listing.with_related(run.pruning, run.selected, np.array([index]))
    payload = PruningPayload(run, listed, RunDescription.of_pruning(run).knowledge)
    return payload.with_proofs(disputed=np.zeros(len(listed), np.bool_))


def _confirm(pruning: Pruning, listed: Counts) -> tuple[Verification, Flags]:
    """Have both engines judge the rules again. Returns the result, and whether each rule is in dispute.

    A verdict is in dispute unless both engines give the one that the run acted on.
    """
    checked = np.arange(len(pruning.rules)) if len(pruning.rules) <= _MOST_CONFIRMED else listed
    if pruning.options.criterion_file:  # The native engine cannot run a criterion that the user wrote.
        checked = checked[:0]
    comparison = compare_engines(pruning.theory, pruning.rules.take(checked), pruning.criterion)
    disputed = np.zeros(len(pruning.rules), np.bool_)
    disputed[checked] = comparison.disputed | (comparison.redundant != pruning.redundant[checked])
    confirmed = int(np.count_nonzero((pruning.redundant & ~disputed)[checked]))
    disagreements = _disagreements_on(pruning, disputed)
    return Verification(pruning.criterion, len(checked), confirmed, disagreements), disputed


def _disagreements_on(pruning: Pruning, disputed: Flags) -> Disagreements:
    return Disagreements(pruning.theory, pruning.rules.take(disputed), pruning.criterion)


def _view(
    run: Run,
    description: RunDescription,
    listed: Counts,
    data: Json,
    verification: Verification | None,
    disagreements: list[str],
) -> View:
    """Render the sections around the listed rules. A view without a verification is the workbench's."""
    pruning, live = run.pruning, verification is None
    listed_kept = int(np.count_nonzero(pruning.kept[listed]))
    has_criterion_file = bool(pruning.options.criterion_file)
    html = render(
        "pruning",
        live=live,
        criterion_file=description.without_folders(pruning.options.criterion) if has_criterion_file else None,
        pruning=pruning,
        description=description,
        verification=verification,
        disagreements=disagreements,
        totals={outcome.name.lower(): pruning.totals[outcome] for outcome in Outcome},
        surprises=np.count_nonzero(pruning.surprises),
        saved=np.count_nonzero(pruning.saved_by_setting_aside),
        withheld=np.count_nonzero(~run.selected),
        listed=len(listed),
        listed_kept=listed_kept,
        statements=statement_rows(pruning, description.knowledge, with_reruns=not live),
    )
    is_partial = len(listed) < len(pruning.rules)
    cause = "It missed a threshold of this run" + (", or was left out." if is_partial else ".")
    extent = {
        "partial": is_partial,
        "unseen": int(np.count_nonzero(pruning.kept & run.selected)) - listed_kept,
        "unlisted": f"{cause} Whoever has the data can get its figures from kbr why.",
    }
    alarm = "NOT CONFIRMED: " if verification is not None and not verification.agrees else ""
    return View(f"{alarm}{description.title} · rule audit", html, data | extent)
