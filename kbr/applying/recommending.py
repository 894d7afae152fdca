"""Recommending: for each of the user's records, the items that it lacks and the rules that propose them."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from kbr.applying.proposals import Proposals, proposals_for
from kbr.applying.rows import distinct_records
from kbr.core.arrow import arrow_array, arrow_ratios, arrow_strings
from kbr.core.dataset import LocalDataset
from kbr.core.items import fold
from kbr.core.recounting import lacking_columns, require_columns
from kbr.core.rules import RuleTable
from kbr.io.columns import rule_texts
from kbr.messages.errors import OptionError
from kbr.runtime.arrays import Ratios

_MEASURES = ("confidence", "lift")


@dataclass(frozen=True, eq=False)
class Recommended:
    """The proposals for some data, with what it takes to show them."""

    data: LocalDataset
    rules: RuleTable  # over the items of `data`
    measures: dict[str, Ratios]  # of each rule, by which the proposals are ranked
    proposals: Proposals
    record_count: int  # a weighted record counts once
    lacking_columns: list[str]  # those that some rules ask about, and that others are to fill in

    @property
    def rows_served(self) -> int:
        """The number of rows that get a proposal."""
        return int(np.count_nonzero(np.diff(self.proposals.rows, prepend=-1)))

    def to_arrow(self, most: int | None = None) -> pa.Table:
        """The first `most` proposals, or all. Each item and rule is spelled only once."""
        assert self.data.records is not None
        first = slice(most)
        rows, items, rules = (
            self.proposals.rows[first],
            self.proposals.items[first],
            self.proposals.rules[first],
        )
        used_items, item_places = np.unique(items, return_inverse=True)
        used_rules, rule_places = np.unique(rules, return_inverse=True)
        item_names = arrow_strings(self.rules.vocabulary.spell(used_items.tolist()))
        return pa.table(
            {
                "row": self.data.records.names(rows),
                "item": item_names.take(arrow_array(item_places)),
                **{name: arrow_ratios(values[rules]) for name, values in self.measures.items()},
                "rule": rule_texts(self.rules.take(used_rules)).take(arrow_array(rule_places)),
            }
        )


def recommend_from(saved: RuleTable, rules: RuleTable, most: int) -> Recommended:
    """Propose up to `most` items for each record. `rules` are the `saved` ones, counted in the records."""
    data = rules.data
    if not isinstance(data, LocalDataset):
        raise OptionError("Recommending runs on one machine. Pass the frame's .compute().")
    lacking = _columns_to_fill(rules, data)
    measures = saved.measures(_MEASURES)
    if np.isnan(measures["confidence"]).all():  # A .kbr file has no figures, so the new data give them.
        measures = rules.measures(_MEASURES)
    proposals = proposals_for(rules, measures["confidence"], measures["lift"], data, most)

    record_count = data.size
    if data.reading.encoding and data.reading.encoding.places("weight"):
        first_rows, _ = distinct_records(data, np.arange(data.size))
        is_first = np.isin(proposals.rows, first_rows)
        proposals = Proposals(proposals.rows[is_first], proposals.items[is_first], proposals.rules[is_first])
        record_count = len(first_rows)
    return Recommended(data, rules, measures, proposals, record_count, lacking)


def _columns_to_fill(rules: RuleTable, data: LocalDataset) -> list[str]:
    """The columns of conditions that a table lacks. The table is refused unless some rule concludes each."""
    conditions = rules.vocabulary.items(rules.sets.items_in(rules.antecedent))
    conclusions = rules.vocabulary.items(rules.sets.items_in(rules.consequent))
    concluded = {fold(item.attribute) for item in conclusions}
    require_columns(data, (item for item in conditions if fold(item.attribute) not in concluded))
    return lacking_columns(data, conditions)
