"""Findings without a target: the rules that nothing known, and nothing else listed, explains.

Start with `search.py`, which runs the steps in order, and `judge.py`, which has the tests of one rule.

1. `variables.py` turns each column or item into splits, and `pairs.py` screens all pairs of them from counts.
2. Pairs are tested from the strongest down, and the findings again from the weakest up. Each test compares
   rows (`mantel_haenszel.py`) that are alike in the rule's setting (`settings.py`), and in one or two of its
   neighbours in the graph of links (`graph.py`, `trials.py`). `tuning.py` moves a finding's cuts.
3. `triples.py` screens longer rules, and `longer.py` tests them. Each condition is tested as a pair is, and
   the whole by the regression that a search for an outcome uses (`interactions.py`).
4. `results.py` ranks the findings, and `recording.py` gives them their figures and reasons.

The *evidence* of a test is its chi-squared statistic on one degree of freedom, with the sign of the effect. A
*trial* is one such test of a rule, in its setting and beside no, one or two neighbours.

`tabulation.py` holds all that does not depend on the knowledge, so that an edit of the knowledge is quick.
"""
