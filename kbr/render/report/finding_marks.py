"""What "I already know this" writes for a finding."""

import math

from kbr.core.items import Item
from kbr.core.virtual_items import BLANK_VALUE
from kbr.discovery.features import CalendarFeature, NumberFeature
from kbr.discovery.records import Finding
from kbr.discovery.table import FeatureTable
from kbr.render.report.marks import LAW_CONFIDENCE, confidence_comment, going_together, tendency
from kbr.run import Run


def lines_for_finding(finding: Finding, run: Run) -> list[str]:
    """The lines that a mark on a finding writes, so that `discover` lists nothing in its place next time.

    A finding that stands for whole columns links those columns. One that nearly always holds is stated as
    a law, unless it has a cut or a blank, which no mined rule names.
    """
    if finding.members:
        return [going_together(finding.members)]
    table, has_target = run.feature_table, bool(run.mining.target)
    has_cut = any(_is_cut(item, table) for item in finding.antecedent + finding.consequent)
    is_law = (finding.confidence or 0.0) >= LAW_CONFIDENCE and not (finding.negated or has_cut)
    law = [f"{finding}{_comment_on(finding)}"] if is_law else []

    # A statement about items is read plainly, so it cannot say what holds only among like rows.
    is_reversed = bool(finding.reversed_by) or (finding.lift or 1.0) < 1
    if not is_reversed and any(_is_part_of_date(item, table) for item in finding.antecedent):
        # The column of the date would claim its other parts too, and beside other columns it has only bins.
        return [_as_tendency(each) for each in (finding, *finding.variants)]

    conditions = tuple(_pattern_for(item, table) for item in finding.antecedent)
    # With a target, the mark speaks only of that outcome, and one condition stands for its column.
    conclusion = (
        finding.consequent if has_target else tuple(_pattern_for(y, table) for y in finding.consequent)
    )
    stands_for_columns = finding.variants or has_cut or is_reversed or (has_target and len(conditions) == 1)
    if stands_for_columns and (conditions, conclusion) != (finding.antecedent, finding.consequent):
        link = tendency(conditions, conclusion)
        return [*law, link] if law else [f"{link}  # such as {finding}"]
    return law or [_as_tendency(finding)]


def _as_tendency(finding: Finding) -> str:
    """The `~` statement with just the items of a finding."""
    avoids = finding.negated and not finding.is_numeric
    return tendency(finding.antecedent, finding.consequent, avoids) + ("" if avoids else _comment_on(finding))


def _comment_on(finding: Finding) -> str:
    return confidence_comment(math.nan if finding.is_numeric else finding.confidence or 0.0)


def _is_part_of_date(item: Item, table: FeatureTable) -> bool:
    return isinstance(table.feature_of(item), CalendarFeature)


def _is_cut(item: Item, table: FeatureTable) -> bool:
    """Whether an item is a range or a blank, or names a part of a date such as its month."""
    feature = table.feature_of(item)
    return (
        _is_part_of_date(item, table)
        or (isinstance(feature, NumberFeature) and ".." in item.value)
        or item.value == BLANK_VALUE
    )


def _pattern_for(item: Item, table: FeatureTable) -> Item:
    """The pattern for the column that an item is read from. A basket item or a tick box stands for itself."""
    feature = table.feature_of(item)
    return Item.wildcard(feature.column) if feature and feature.pattern.is_wildcard else item
