"""Mining sequential patterns and the rules in them.

The miner is PEPP (parallel edge projection and pruning), from "Mining Closed Itemsets for Coherent Rules: An
Inference Analysis Approach". It grows each frequent pattern by one item at a time, and looks only at the
places in the data where the pattern ends, as PrefixSpan does (Pei et al., 2001). For closed patterns it adds
the checks of BIDE (Wang and Han, 2004).

Start at `find_patterns` in `pepp.py`. It lays out the data (`projection.py`) and runs the depth-first search
(`growth.py`), which asks `insertions.py` whether a pattern is closed. `matching.py` finds given patterns,
and settles which are closed under a gap limit. `rules.py` turns patterns into rules.

These words have one meaning throughout:

- A *step* is one item set of a sequence or of a pattern.
- An *entry* is one item at one step of one sequence. Entries are numbered through all the data.
- An *edge* adds one item to a pattern. Edge `2 * item` opens a new step (PrefixSpan's sequence extension),
  and edge `2 * item + 1` joins the last step (its item set extension).
- An *end* of a pattern is an entry at which an occurrence of the pattern can end.
- The *projection* of a pattern is the ascending list of its ends.
"""
