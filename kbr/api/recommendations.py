"""The result of `kbr.recommend` and `Rules.recommend`."""

import pyarrow as pa

from kbr.api.new_data import counted_in, with_saved_definitions
from kbr.api.records import RecordTable
from kbr.applying.recommending import recommend_from
from kbr.core.rules import RuleTable
from kbr.messages.text import counted, listed
from kbr.options.applying import RecommendOptions
from kbr.render.summary import reading_lines
from kbr.run import Run


class Recommendations(RecordTable):
    """For each row, the items that it lacks, best first: `row`, `item`, `confidence`, `lift` and `rule`."""

    def __init__(self, saved: RuleTable, run: Run) -> None:
        """Recommend from the `saved` rules, for the baskets that are the source of `run`."""
        rules = counted_in(with_saved_definitions(run, saved), saved)
        self._found = recommend_from(saved, rules, run.options.group(RecommendOptions).n)
        self.notes = tuple(reading_lines(rules))
        if lacking := self._found.lacking_columns:
            self.notes += (f"  It has no column {listed(lacking)}, so rules that ask about it do not apply.",)

    def __len__(self) -> int:
        return len(self._found.proposals.rows)

    @property
    def summary(self) -> str:
        served, rows = self._found.rows_served, counted(self._found.record_count, "row")
        total = f"{counted(len(self), 'recommendation')} for {served:,} of {rows}"
        if served or self._found.data.reading.layout != "table":
            return total
        return f"{total}. A row gets a value only for a column that it lacks, or in which it is blank."

    def to_arrow(self, most: int | None = None) -> pa.Table:
        return self._found.to_arrow(most)
