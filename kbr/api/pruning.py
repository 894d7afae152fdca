"""Pruning rules by knowledge."""

import warnings
from dataclasses import replace
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np

from kbr.api.arguments import KnowledgeLike, as_knowledge
from kbr.api.clusters import judge_for
from kbr.api.inputs import load_rules
from kbr.api.rules import Rules
from kbr.knowledge.claims import Claim
from kbr.messages.diagnostics import Diagnostic
from kbr.messages.errors import KbrWarning
from kbr.messages.text import printable
from kbr.options.base import reject_unknown
from kbr.options.mining import MineOptions
from kbr.options.pruning import PruneOptions
from kbr.options.reading import ReadOptions
from kbr.pruning.columns import annotated
from kbr.pruning.verdicts import Pruning, prune_rules
from kbr.render.summary import headline, pruning_lines, reading_lines
from kbr.runtime.arrays import Flags
from kbr.runtime.files import PathLike

if TYPE_CHECKING:
    import pandas as pd

    from kbr.engines.verification import Verification


def prune(
    rules: object, knowledge: KnowledgeLike | None = None, *, data: object = None, **options: Any
) -> "PruneResult":
    """Remove the rules that `knowledge` makes redundant.

    `rules` is what `mine` returned, rules from another tool, or data to mine. For rules from elsewhere,
    `data` turns on the safeguards that need it. The other keywords are the options of `kbr prune`, such as
    `criterion="definition4"`, `engine="clingo"` or `trust=True`.
    """
    reject_unknown(options, ReadOptions, MineOptions, PruneOptions)
    given, pruning, known = dict(options), PruneOptions.taken_from(options), as_knowledge(knowledge)
    table = load_rules(rules, data=data, **options)
    outcome = prune_rules(table, known, pruning, judge_for(table, given.get("scheduler")))
    result = PruneResult(outcome, rules.options | given if isinstance(rules, Rules) else given)
    result.warn()
    return result


class PruneResult:
    """What became of each rule. It prints as the summary of `kbr prune`."""

    def __init__(self, pruning: Pruning, options: dict[str, Any] | None = None) -> None:
        self.pruning = pruning
        self.options = options or {}

    @cached_property
    def rules(self) -> Rules:
        """Every rule, with its verdict."""
        return Rules(annotated(self.pruning, np.arange(len(self.pruning.rules))))

    @cached_property
    def kept(self) -> Rules:
        """The rules that are not redundant, and those that a safeguard spared."""
        # By monotonicity, a core that was pruned took its padded variants with it; a reduction promises less.
        return self._some(self.pruning.kept, complete=not self.pruning.options.reduce)

    @cached_property
    def pruned(self) -> Rules:
        return self._some(~self.pruning.kept)

    @property
    def spared(self) -> Rules:
        return self._some(self.pruning.kept & self.pruning.redundant)

    @property
    def surprises(self) -> Rules:
        """The rules that go against the knowledge, kept or not."""
        return self._some(self.pruning.surprises)

    @property
    def ratio(self) -> float:
        """Pruned rules over all rules, from 0 to 1."""
        return self.pruning.ratio

    @property
    def set_aside(self) -> list[Claim]:
        """The parts of statements that the data do not bear out."""
        return self.pruning.premises.set_aside

    @property
    def warnings(self) -> list[Diagnostic]:
        """Names in the knowledge that match nothing."""
        return self.pruning.premises.warnings

    def warn(self) -> None:
        """Raise a `KbrWarning` for each statement that does less than its author would think."""
        premises = self.pruning.premises
        for diagnostic in premises.warnings:
            warnings.warn(str(diagnostic), KbrWarning, stacklevel=3)
        for claim in {claim.implication.statement: claim for claim in reversed(premises.set_aside)}.values():
            text = f"{premises.written.spell(claim.implication)} holds for {claim.figure}, and is set aside."
            warnings.warn(printable(text), KbrWarning, stacklevel=3)

    def to_frame(self) -> "pd.DataFrame":
        return self.rules.to_frame()

    def to_html(self, path: PathLike) -> "Verification":
        """Write the audit report. Returns what clingo made of the verdicts, and warns if it disputes one."""
        from kbr.render.report.page import write_report

        return write_report(self.pruning, path, self.options)

    def write_audit(self, path: PathLike) -> None:
        """Write each removal with its proof, for `kbr verify` to replay."""
        from kbr.explain.audit import write_audit

        write_audit(self.pruning, path, self.options)

    def __str__(self) -> str:
        return printable("\n".join([*reading_lines(self.pruning.rules), *pruning_lines(self.pruning)]))

    def __repr__(self) -> str:
        return f"<PruneResult: {headline(self.pruning)}>"

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>{self.kept.best()._repr_html_()}"

    def _some(self, chosen: Flags, complete: bool = False) -> Rules:
        table = annotated(self.pruning, np.flatnonzero(chosen))
        return Rules(replace(table, complete=table.complete and complete))
