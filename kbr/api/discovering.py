"""Finding what is news in some data."""

import warnings
from html import escape
from typing import TYPE_CHECKING, Unpack

from kbr.api.arguments import KnowledgeLike, run_for
from kbr.api.keywords import DiscoverKeywords
from kbr.api.rules import Rules
from kbr.core.rules import Rule
from kbr.discovery.records import Finding, Show
from kbr.messages.errors import KbrWarning, OptionError
from kbr.messages.text import printable
from kbr.options.discovery import DiscoverOptions
from kbr.options.reading import ReadOptions
from kbr.options.run import RunOptions
from kbr.render.findings import combined_line, finding_lines, headline, summary_lines
from kbr.run import Run
from kbr.runtime.files import PathLike

if TYPE_CHECKING:
    import pandas as pd


def discover(
    data: object, knowledge: KnowledgeLike | None = None, **options: Unpack[DiscoverKeywords]
) -> "DiscoverResult":
    """The few rules in a path, a table or a list of baskets that are news, given `knowledge`.

    The keywords are the options of `kbr discover`, such as `target="[churn].[yes]"` or `max_length=2`.
    """
    run = run_for(data, knowledge, RunOptions.parse(options, ReadOptions, DiscoverOptions))
    for diagnostic in run.premises.warnings:
        warnings.warn(str(diagnostic), KbrWarning, stacklevel=2)
    return DiscoverResult(run)


class DiscoverResult:
    """The findings, and what became of the other rules. It prints as `kbr discover` does."""

    def __init__(self, run: Run) -> None:
        self.run, self.discovery = run, run.discovery

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The best first. Each has its `variants`."""
        return self.discovery.findings

    @property
    def explained(self) -> tuple[Finding, ...]:
        """The rules that are more than chance, but weak or no more than expected. See each one's `because`."""
        return self.discovery.explained

    @property
    def known(self) -> tuple[Finding, ...]:
        """The rules that say what a statement says."""
        return self.discovery.known

    @property
    def combined(self) -> tuple[Rule, ...]:
        """For each target, the most confident rule in which every condition counts."""
        return self.discovery.combined

    def rules(self, show: Show = "findings") -> Rules:
        """The findings, or the `explained` and known rules, or `all`, to save, prune or retest."""
        if show not in ("findings", "explained", "all"):
            raise OptionError(f"show must be one of findings, explained, all, not {show!r}.")
        return Rules(self.discovery.table(show))

    def to_frame(self, show: Show = "findings") -> "pd.DataFrame":
        return self.rules(show).to_frame()

    def to_html(self, path: PathLike) -> None:
        """Write the report."""
        raise OptionError("There is no report of findings yet.")

    def __str__(self) -> str:
        lines = [*finding_lines(self.findings), *map(combined_line, self.combined)]
        return printable("\n".join([*lines, *summary_lines(self.discovery)]))

    def __repr__(self) -> str:
        return f"<DiscoverResult: {headline(self.discovery)}>"

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>"
