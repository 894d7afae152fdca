"""Findings about one outcome: the groups of rows that differ most from what is expected.

The expectation is a regression of the outcome on what is known. A beam search looks for groups in its
residuals, the best group that passes every test joins the regression, and the search is repeated. This is
forward selection with rules as its terms, as in RuleFit's and MARS's family of methods.

Start at `selection.py`, which is that loop and needs only features and a response. It uses `beam.py` to
propose groups, `tuning.py` to place their cuts, and `criteria.py` to judge them. `questions.py` turns
`--target` and the knowledge into the search's inputs, and `describing.py` turns its result into findings.
`result.py` puts these together for a data set.
"""
