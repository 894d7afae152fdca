"""The view of a pruning: what was kept, what needs attention, and why the rest went."""

import warnings
from itertools import islice

import numpy as np

from kbr.engines.verification import Disagreements, Verification, compare_engines
from kbr.messages.errors import KbrWarning
from kbr.pruning.verdicts import Outcome, Pruning
from kbr.render.report import listing
from kbr.render.report.marks import marks_of
from kbr.render.report.packing import Json
from kbr.render.report.page import View, write_view
from kbr.render.report.payload import Payload
from kbr.render.report.provenance import Provenance
from kbr.render.report.statements import statement_rows
from kbr.render.report.templating import render
from kbr.run import Run
from kbr.runtime.arrays import Counts, Flags
from kbr.runtime.files import PathLike

_MOST_CONFIRMED = 400_000
_DISAGREEMENTS_SHOWN = 10
_LIVE_ROOM = 4_000  # the workbench sends its lists again after every edit


def write_report(run: Run, path: PathLike) -> Verification:
    """Returns what clingo found, and warns of a dispute."""
    view, verification = confirmed_view(run)
    write_view(view, path)
    if not verification.agrees:
        warnings.warn(f"{verification.summary} The report shows where.", KbrWarning, stacklevel=3)
    return verification


def confirmed_view(run: Run) -> tuple[View, Verification]:
    """With every proof, and with clingo's word on the verdicts."""
    pruning, provenance = run.pruning, Provenance.of_pruning(run)
    listed = listing.listed_rules(pruning, run.selected, listing.ROOM)
    verification, disputed = _confirm(pruning, listed)
    data = Payload(run, listed, provenance.knowledge).with_proofs(disputed[listed]) | {
        "curve": [(size, removed / max(pruning.given, 1)) for size, removed in pruning.curve()],
        "marks": marks_of(provenance.title, run.vocabulary, run.knowledge),
    }
    shown = islice(_disputes_among(pruning, disputed & run.selected), _DISAGREEMENTS_SHOWN)
    disagreements = [provenance.without_folders(str(found)) for found in shown]
    return _view(run, provenance, listed, data, verification, disagreements), verification


def _confirm(pruning: Pruning, listed: Counts) -> tuple[Verification, Flags]:
    """Both engines on every rule or, past a limit, on those listed; and which rules are in dispute.

    A verdict is in dispute unless both engines give the one that the run acted on.
    """
    theory, criterion = pruning.theory, pruning.criterion
    asked = np.arange(len(pruning.rules)) if len(pruning.rules) <= _MOST_CONFIRMED else listed
    if pruning.options.criterion_file:  # the native engine cannot run it
        asked = asked[:0]
    disputed = np.zeros(len(pruning.rules), np.bool_)
    found = compare_engines(theory, pruning.rules.take(asked), criterion)
    disputed[asked] = found.disputed | (found.redundant != pruning.redundant[asked])
    confirmed = int(np.count_nonzero((pruning.redundant & ~disputed)[asked]))
    return Verification(criterion, len(asked), confirmed, _disputes_among(pruning, disputed)), disputed


def _disputes_among(pruning: Pruning, chosen: Flags) -> Disagreements:
    return Disagreements(pruning.theory, pruning.rules.take(chosen), pruning.criterion)


def live_view(run: Run) -> View:
    """Without what only the reader of a saved report needs to wait for."""
    provenance = Provenance.of_pruning(run)
    listed = listing.listed_rules(run.pruning, run.selected, _LIVE_ROOM)
    return _view(run, provenance, listed, Payload(run, listed, provenance.knowledge).of_lists(), None, [])


def one_rule(run: Run, index: int) -> Json:
    """The data of a list that has this rule first, with its proofs."""
    listed = listing.with_related(run.pruning, run.selected, np.array([index]))
    payload = Payload(run, listed, Provenance.of_pruning(run).knowledge)
    return payload.with_proofs(np.zeros(len(listed), np.bool_))


def _view(
    run: Run,
    provenance: Provenance,
    listed: Counts,
    data: Json,
    verification: Verification | None,
    disagreements: list[str],
) -> View:
    pruning, live = run.pruning, verification is None
    listed_kept = np.count_nonzero(pruning.kept[listed])
    html = render(
        "pruning",
        live=live,
        criterion_file=pruning.options.criterion_file
        and provenance.without_folders(pruning.options.criterion),
        pruning=pruning,
        provenance=provenance,
        verification=verification,
        disagreements=disagreements,
        totals={outcome.name.lower(): pruning.totals[outcome] for outcome in Outcome},
        surprises=np.count_nonzero(pruning.surprises),
        saved=np.count_nonzero(pruning.saved_by_setting_aside),
        withheld=np.count_nonzero(~run.selected),
        listed=len(listed),
        listed_kept=listed_kept,
        statements=statement_rows(pruning, provenance.knowledge, with_reruns=not live),
    )
    alarm = "" if verification is None or verification.agrees else "NOT CONFIRMED: "
    extent = {
        "partial": len(listed) < len(pruning.rules),
        "unseen": int(np.count_nonzero(pruning.kept & run.selected) - listed_kept),
    }
    return View(f"{alarm}{provenance.title} · rule audit", html, data | extent)
