"""What `discover` hands to its front ends, with a target or without one."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence

from kbr.core.dataset import Dataset
from kbr.core.rules import RuleTable
from kbr.discovery.columns import as_table
from kbr.discovery.records import Connection, Finding, OutcomeSummary, Show, Status
from kbr.knowledge.statements import Knowledge
from kbr.options.discovery import DiscoverOptions


class Listing(ABC):
    """The findings in some data, and what became of the other rules that are more than chance."""

    data: Dataset
    options: DiscoverOptions
    knowledge: Knowledge

    @property
    @abstractmethod
    def findings(self) -> tuple[Finding, ...]:
        """The best come first, and each has its variants."""

    @property
    @abstractmethod
    def explained(self) -> tuple[Finding, ...]:
        """The rules that are weak, or no more than expected."""

    @property
    @abstractmethod
    def known(self) -> tuple[Finding, ...]:
        """The rules that say what a statement says."""

    @property
    @abstractmethod
    def tally(self) -> Counter[Status]:
        """How many rules have each status. This is cheaper than listing them."""

    @property
    @abstractmethod
    def links(self) -> tuple[Connection, ...]:
        """What goes together by the knowledge and by the findings, for a map."""

    @property
    def outcomes(self) -> tuple[OutcomeSummary, ...]:
        """The outcomes that `--target` names."""
        return ()

    def dismissed(self, status: Status, most: int) -> Sequence[Finding]:
        """The first few of the rules that are `explained` or `known`."""
        return (self.known if status == "known" else self.explained)[:most]

    def listed(self, show: Show = "findings") -> list[Finding]:
        """The rules that `--show` asks for."""
        if show == "findings":
            return list(self.findings)
        rest = [*self.explained, *self.known]
        if show == "explained":
            return rest
        return [*(record for finding in self.findings for record in (finding, *finding.variants)), *rest]

    def table(self, show: Show = "findings") -> RuleTable:
        """The rules of `listed`, in that order, with their fields as columns."""
        return as_table(self.listed(show), self.data)
