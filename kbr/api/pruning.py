"""Getting rules, and pruning them by knowledge."""

import warnings
from dataclasses import replace
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Literal, Unpack

import numpy as np

from kbr.api.arguments import KnowledgeLike, run_for
from kbr.api.keywords import MineKeywords, PruneKeywords
from kbr.api.rules import Rules
from kbr.core.rules import RuleTable
from kbr.knowledge.claims import Claim
from kbr.messages.diagnostics import Diagnostic
from kbr.messages.errors import KbrWarning
from kbr.messages.text import printable
from kbr.options.mining import MineOptions
from kbr.options.pruning import PruneOptions
from kbr.options.reading import ReadOptions
from kbr.options.run import RunOptions
from kbr.pruning.columns import annotated
from kbr.pruning.premises import Premises
from kbr.pruning.verdicts import Pruning
from kbr.render.summary import headline, pruning_lines, reading_lines
from kbr.run import Run
from kbr.runtime.files import PathLike

if TYPE_CHECKING:
    import pandas as pd

    from kbr.engines.verification import Verification


def mine(data: object, *, knowledge: KnowledgeLike | None = None, **options: Unpack[PruneKeywords]) -> Rules:
    """The association rules of a path, a table in memory or a list of baskets.

    With `knowledge`, only what `prune` would keep, without generating the rest. The other keywords are
    the options of `kbr mine`, such as `support=0.15`, `target="[loan].[yes]"` or `reduce="minmax"`.
    """
    run = run_for(data, knowledge, RunOptions.parse(options, ReadOptions, MineOptions, PruneOptions))
    if knowledge is None and not run.options.pruning.reduce:
        return Rules(run.rules, run.options)
    warn_of(run.premises)
    return Rules(with_verdicts(run.constrained_pruning, "kept"), knowledge=run.knowledge)


def read_rules(source: object, *, data: object = None, **options: Unpack[MineKeywords]) -> Rules:
    """Rules that kbr or another tool saved. `data` is the data behind them, which turns the safeguards on."""
    keywords = {"layout": None if data is not None else "rules", **options}
    return Rules(run_for(source, None, RunOptions.parse(keywords, ReadOptions, MineOptions), data).rules)


def prune(
    rules: object,
    knowledge: KnowledgeLike | None = None,
    *,
    data: object = None,
    **options: Unpack[PruneKeywords],
) -> "PruneResult":
    """Remove the rules that `knowledge` makes redundant.

    `rules` is what `mine` returned, rules from another tool, or data to mine. For rules from elsewhere,
    `data` turns on the safeguards that need it. The other keywords are the options of `kbr prune`, such as
    `criterion="definition4"`, `engine="clingo"` or `trust=True`.
    """
    run = run_for(rules, knowledge, RunOptions.parse(options, ReadOptions, MineOptions, PruneOptions), data)
    warn_of(run.premises)
    return PruneResult(run)


def warn_of(premises: Premises) -> None:
    """Raise a `KbrWarning` for each statement that does less than its author would think."""
    for diagnostic in premises.warnings:
        warnings.warn(str(diagnostic), KbrWarning, stacklevel=3)
    for claim in {claim.implication.statement: claim for claim in reversed(premises.set_aside)}.values():
        text = f"{claim} holds for {claim.share}, and is set aside."
        warnings.warn(printable(text), KbrWarning, stacklevel=3)


def with_verdicts(
    pruning: Pruning, which: Literal["kept", "pruned", "all", "spared", "surprises"]
) -> RuleTable:
    """Some of the rules that were judged."""
    if which == "all":
        return annotated(pruning, np.arange(len(pruning.rules)))
    if which == "surprises":
        chosen = pruning.surprises
    else:
        chosen = {"kept": pruning.kept, "pruned": ~pruning.kept, "spared": pruning.kept & pruning.redundant}[
            which
        ]
    table = annotated(pruning, np.flatnonzero(chosen))
    # By monotonicity, a core that was pruned took its padded variants with it; a reduction promises less.
    return replace(table, complete=table.complete and which == "kept" and not pruning.options.reduce)


class PruneResult:
    """What became of each rule. It prints as the summary of `kbr prune`."""

    def __init__(self, run: Run) -> None:
        self.run, self.pruning = run, run.pruning

    @cached_property
    def rules(self) -> Rules:
        """Every rule, with its verdict."""
        return Rules(with_verdicts(self.pruning, "all"), knowledge=self.run.knowledge)

    @cached_property
    def kept(self) -> Rules:
        """The rules that are not redundant, and those that a safeguard spared."""
        return Rules(with_verdicts(self.pruning, "kept"), knowledge=self.run.knowledge)

    @cached_property
    def pruned(self) -> Rules:
        return Rules(with_verdicts(self.pruning, "pruned"), knowledge=self.run.knowledge)

    @property
    def spared(self) -> Rules:
        return Rules(with_verdicts(self.pruning, "spared"), knowledge=self.run.knowledge)

    @property
    def surprises(self) -> Rules:
        """The rules that go against the knowledge, kept or not."""
        return Rules(with_verdicts(self.pruning, "surprises"), knowledge=self.run.knowledge)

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

    def to_frame(self) -> "pd.DataFrame":
        return self.rules.to_frame()

    def to_html(self, path: PathLike) -> "Verification":
        """Write the audit report. Returns what clingo made of the verdicts, and warns if it disputes one."""
        from kbr.render.report.pruning import write_report

        return write_report(self.run, path)

    def write_audit(self, path: PathLike) -> None:
        """Write each removal with its proof, for `kbr verify` to replay."""
        from kbr.explain.audit.writing import write_audit

        write_audit(self.run, path)

    def __str__(self) -> str:
        return printable("\n".join([*reading_lines(self.pruning.rules), *pruning_lines(self.pruning)]))

    def __repr__(self) -> str:
        return f"<PruneResult: {headline(self.pruning)}>"

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>{self.kept.best()._repr_html_()}"
