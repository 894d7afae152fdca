"""Whether data pass their check."""

from collections.abc import Sequence
from typing import NamedTuple

from kbr.applying.checking import CheckedData
from kbr.knowledge.statements import Statement
from kbr.options.applying import CheckOptions


class Acceptance(NamedTuple):
    """The reasons for which a check fails. It never passes for lack of rows to test."""

    limit: str | None  # As `--fail-above` gave it.
    is_over_limit: bool
    empty_columns: Sequence[str]
    unmeasured: Sequence[Statement]  # Those that name an item which the data lack, if there is a limit.
    tested_nothing: bool  # Whether no statement had a row to test, if there is a limit.

    @classmethod
    def of(
        cls,
        checked: CheckedData,
        options: CheckOptions,
        empty_columns: Sequence[str],
        skipped: Sequence[Statement],
    ) -> "Acceptance":
        """Without a limit, the rows are only listed, and nothing but an empty column fails the check."""
        allowed = options.allowed_rows(checked.found.data.size)
        if allowed is None:
            return cls(None, False, empty_columns, (), False)
        is_over_limit = int(checked.found.weights.sum()) > allowed
        return cls(options.fail_above, is_over_limit, empty_columns, skipped, not checked.tested.any())

    @property
    def passed(self) -> bool:
        return not (self.is_over_limit or self.empty_columns or self.unmeasured or self.tested_nothing)
