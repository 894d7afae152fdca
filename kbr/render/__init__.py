"""Results as a reader sees them: sentences, tables for a terminal, and pages for a browser.

Nothing here computes a result. `summary.py` words a pruning, `findings.py` the findings, and `tables.py`
lays out any columns as text. The HTML report is the package `report`.
"""
