"""Getting rules, pruning them by knowledge, and comparing that with other ways to shrink them."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pyarrow as pa

from kbr.api.arguments import KnowledgeLike, run_for, warn
from kbr.api.keywords import takes_options
from kbr.api.results import Printed
from kbr.api.rules import Rules
from kbr.api.sequence_pruning import SequencePruneResult, sequence_run
from kbr.core.rules import RuleTable
from kbr.io.overwriting import AUDIT, CHART, check_document_path
from kbr.knowledge.claims import Claim
from kbr.messages.diagnostics import Diagnostic
from kbr.messages.text import printable
from kbr.options.run import MINING, PRUNING, RunOptions
from kbr.pruning.columns import annotated
from kbr.pruning.comparison import compare_methods
from kbr.pruning.premises import Premises
from kbr.pruning.verdicts import Pruning
from kbr.render.comparison import comparison_svg, comparison_text
from kbr.render.summary import headline, pruning_lines, reading_lines
from kbr.run import Run
from kbr.runtime.files import PathLike, replacing

if TYPE_CHECKING:
    import pandas as pd

    from kbr.engines.verification import Verification


@takes_options(*PRUNING)
def mine(data: object, *, knowledge: KnowledgeLike | None = None, **options: Any) -> Rules:
    """Mine association rules, as `kbr mine` does.

    Args:
        data: The path of a file, a table in memory, or a list of baskets.
        knowledge: A `Knowledge`, the path of a knowledge file, or several paths. With it, only the rules
            that `prune` would keep are returned, and most of the others are never generated.

    Example:
        >>> baskets = [["tea", "jam"], ["tea", "jam"], ["tea"], ["bun"]]
        >>> [(str(rule), rule.confidence) for rule in kbr.mine(baskets, support=0.5)]
        [('[jam] -> [tea]', 1.0)]
    """
    run = run_for(data, knowledge, RunOptions.parse(options, *PRUNING))
    if knowledge is None and not run.options.pruning.reduce:
        return Rules(run.rules, run.options)
    warn(warnings_about(run.premises))
    if run.constrained_pruning.may_lack_spared_rules:
        from kbr.render.summary import SEARCH_WAS_LIMITED

        warn([SEARCH_WAS_LIMITED])
    return Rules(with_verdicts(run.constrained_pruning, "kept"), knowledge=run.knowledge)


@takes_options(*MINING)
def read_rules(source: object, *, data: object = None, **options: Any) -> Rules:
    """Read rules that kbr, mlxtend, arules, SPMF, Weka or a PMML exporter saved.

    Args:
        source: The path of a file of rules, or a DataFrame of them.
        data: The data that the rules were mined from. The rules are measured in it, and `prune` can then
            apply its safeguards.

    Example:
        >>> kbr.mine("examples/loans.csv").write("rules.csv")
        >>> len(kbr.read_rules("rules.csv"))
        78
    """
    keywords = {"layout": None if data is not None else "rules", **options}
    return Rules(run_for(source, None, RunOptions.parse(keywords, *MINING), data).rules)


@takes_options(*PRUNING)
def prune(
    rules: object,
    knowledge: KnowledgeLike | None = None,
    *,
    data: object = None,
    **options: Any,
) -> "PruneResult | SequencePruneResult":
    """Remove the rules that knowledge makes redundant, as `kbr prune` does.

    Args:
        rules: What `mine` returned, rules from another tool, or data to mine. Sequential rules are
            pruned as by `prune_sequences`.
        knowledge: A `Knowledge`, the path of a knowledge file, or several paths.
        data: The data behind rules from elsewhere. It turns on the safeguards that need counts.

    Example:
        >>> result = kbr.prune("examples/loans.csv", "examples/loans.kbr", support=0.15, confidence=0.75)
        >>> len(result.kept), len(result.pruned)
        (75, 17)
    """
    run = run_for(rules, knowledge, RunOptions.parse(options, *PRUNING), data)
    if (on_log := sequence_run(rules, run.knowledge, run.options, data)).saved is not None:
        result = SequencePruneResult(on_log)
        warn(result.warnings)
        return result
    warn(warnings_about(run.premises))
    return PruneResult(run)


@takes_options(*PRUNING)
def compare(
    rules: object,
    knowledge: KnowledgeLike | None = None,
    *,
    data: object = None,
    **options: Any,
) -> "Comparison":
    """Compare how many rules each reduction removes, without knowledge and with it, as `kbr compare` does.

    Args:
        rules: What `mine` returned, rules from another tool, or data to mine.
        knowledge: A `Knowledge`, the path of a knowledge file, or several paths.
        data: The data behind rules from elsewhere.

    Returns:
        A comparison with `to_frame()` and `to_svg(path)`. If `reduce` has several names, it also has a
        line for those reductions applied in turn.

    Example:
        >>> table = kbr.compare("examples/loans.csv", support=0.15, confidence=0.75).to_frame()
        >>> table.query("method == 'minmax'").left.tolist()
        [47]
    """
    run = run_for(rules, knowledge, RunOptions.parse(options, *PRUNING), data)
    warn(warnings_about(run.premises))
    return Comparison(run)


def warnings_about(premises: Premises) -> list[Diagnostic | str]:
    """The warnings about knowledge: names that match nothing, and each statement that is set aside."""
    first_claims: dict[int, Claim] = {}
    for claim in premises.set_aside:
        first_claims.setdefault(claim.implication.statement, claim)
    set_aside = [f"{claim} holds for {claim.share}, and is set aside." for claim in first_claims.values()]
    return [*premises.warnings, *set_aside]


def with_verdicts(
    pruning: Pruning, which: Literal["kept", "pruned", "all", "spared", "surprises"]
) -> RuleTable:
    """The rules that met one fate, or all rules, with their verdicts as extra columns."""
    match which:
        case "all":
            chosen = np.ones(len(pruning.rules), np.bool_)
        case "kept":
            chosen = pruning.kept
        case "pruned":
            chosen = ~pruning.kept
        case "spared":
            chosen = pruning.kept & pruning.redundant
        case "surprises":
            chosen = pruning.surprises
    table = annotated(pruning, np.flatnonzero(chosen))
    # The kept rules are still complete, since a core that was pruned took its padded variants with it.
    # A reduction gives no such promise.
    is_complete = which == "all" or (which == "kept" and not pruning.options.reduce)
    return replace(table, complete=table.complete and is_complete)


class PruneResult(Printed):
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
        """The rules that were removed, by the knowledge or by a reduction."""
        return Rules(with_verdicts(self.pruning, "pruned"), knowledge=self.run.knowledge)

    @property
    def spared(self) -> Rules:
        """The redundant rules that a safeguard kept."""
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

        check_document_path(path, AUDIT)
        write_audit(self.run, path)

    def __str__(self) -> str:
        return printable("\n".join([*reading_lines(self.pruning.rules), *pruning_lines(self.pruning)]))

    def __repr__(self) -> str:
        return f"<PruneResult: {headline(self.pruning)}>"

    def _repr_html_(self) -> str:
        return super()._repr_html_() + self.kept.best()._repr_html_()


class Comparison:
    """How many rules each method leaves. It prints as `kbr compare` does, and is a chart in a notebook."""

    def __init__(self, run: Run) -> None:
        self.pruning = run.using(replace(run.options.pruning, reduce=())).pruning  # by the knowledge alone
        found = compare_methods(self.pruning, run.options.pruning.reduce)
        self.trials = found.trials
        self.skipped = found.skipped

    def to_arrow(self) -> pa.Table:
        """A row for each trial: `method`, `statements`, `left` and `ratio`."""
        return pa.Table.from_pylist([trial._asdict() for trial in self.trials])

    def to_frame(self) -> "pd.DataFrame":
        return self.to_arrow().to_pandas()

    def to_svg(self, path: PathLike) -> None:
        """Write the chart."""
        check_document_path(path, CHART)
        with replacing(path) as file:
            file.write(self._repr_svg_().encode())

    def __str__(self) -> str:
        return comparison_text(self.trials)

    def __repr__(self) -> str:
        return str(self)

    def _repr_svg_(self) -> str:
        return comparison_svg(self.trials)
