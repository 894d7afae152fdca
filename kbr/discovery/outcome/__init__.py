"""Findings about one outcome: the groups of rows that differ most from what is expected.

The expectation is a regression of the outcome on what is known. A beam search looks for groups in its
residuals, the best group that passes every test joins the regression, and the search is repeated. This is
forward selection, with groups of rows as its terms. docs/outcomes.md explains it on one page.

Start at `selection.py`, which is that loop and needs only features and a response. It uses `beam.py` to
propose groups, `tuning.py` to place their cuts, `proposing.py` and `conditions.py` to judge them, and
`criteria.py` for the thresholds. `targets.py` and `question.py` turn `--target` and the knowledge into its
inputs, and `search.py` runs it for one outcome. `describing.py` and `measuring.py` make the records, which
`result.py` lists.
"""
