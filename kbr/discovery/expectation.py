"""What to expect of findings in other data."""

from collections.abc import Sequence

import numpy as np

from kbr.core.recounting import require_columns
from kbr.core.rules import RuleTable
from kbr.discovery.survey import Survey
from kbr.discovery.terms import Size, items_in, parse_formula
from kbr.runtime.arrays import Ratios


def refitted_effects(
    rules: RuleTable, formulas: Sequence[str | None], derived: frozenset[int] = frozenset()
) -> tuple[Ratios, Ratios, Ratios]:
    """Each rule's expected confidence, odds ratio and z, with its `adjusted_for` fitted to `rules.data`.

    NaN for a rule that is not like a finding, or whose conditions no row holds. `derived` has the items
    that knowledge added to the data, which are no part of a basket's size.
    """
    assert rules.data is not None
    # Without a column that it allowed for, a finding would seem to have changed.
    require_columns(rules.data, (item for formula in filter(None, formulas) for item in items_in(formula)))
    survey = Survey(rules.data, derived=derived)
    models, coverages = survey.models, rules.contingency().x
    expected, odds_ratio, z = np.full((3, len(rules)), np.nan)
    for rule, formula in enumerate(formulas):
        conditions, conclusions = rules.sides(rule)
        if conditions and len(conclusions) == 1 and coverages[rule] > 0 and not rules.is_negated[rule]:
            terms = parse_formula(formula or "", survey.variables)
            usable = tuple(term for term in terms if models.baskets.items or not isinstance(term, Size))
            model = models.of(tuple(conditions), conclusions[0], usable)
            expected[rule] = model.expected_count / coverages[rule]
            odds_ratio[rule], evidence = model.estimate().effect
            z[rule] = np.sign(odds_ratio[rule] - 1) * np.sqrt(evidence)
    return expected, odds_ratio, z
