"""Mining item sets and association rules from data.

Start at `rules.py`, which runs everything that the options of `kbr mine` ask for, or at `kinds.py` for
`kbr itemsets`. Both describe their search for item sets by a `Search` (`search.py`).

- Frequent item sets come from Apriori (`apriori.py`) while the job is small or on a cluster, and otherwise
  from Eclat (`eclat.py`). `rule_walk.py` then makes the rules among them.
- Closed sets, maximal sets and generators come from LCM (`lcm.py`). `bases.py` builds the bases of rules on
  those, and `canonical.py` the Duquenne-Guigues basis.
- Eclat and LCM share their data structures: `occurrences.py` arranges the rows once, and `projection.py`
  makes the bitmaps for the search under each item.
- `negative.py` mines rules X → not Y, and `sequential/` mines patterns in sequences.
"""
