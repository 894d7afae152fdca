"""The report: one HTML file that shows the findings or the pruning of a run, and works offline.

Start at `findings.py` or `pruning.py`. Each makes a `View`, which is HTML from `templates/` together with
the data from which the scripts in `assets/` draw the long lists. `page.py` wraps a view in a whole file. The
workbench shows the same views, one after another.

Python decides every word (`wording.py`, `accounts.py`, `opening.py`) and the line that a mark writes
(`marks.py`, `finding_marks.py`). The scripts search, sort and draw.
"""
