"""The verdict on one rule, with everything that bears on it.

Start at `Facts` in `facts.py`. It has the proofs, what `kbr prune` does with the rule (`standing.py`), the
thresholds that it misses (`thresholds.py`) and the statement that came nearest (`near_misses.py`). Three
modules present those facts: `wording.py` as text, `record.py` as JSON and `graph.py` for Graphviz.
"""
