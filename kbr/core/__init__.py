"""The data structures that the rest of kbr shares: items, item sets, rules and data sets, held as arrays.

Read them from the bottom up. An `Item` (`items.py`) is an attribute and a value, and a `Vocabulary`
(`vocabulary.py`) numbers the items. A `Ragged` (`ragged.py`) is a list of lists of such numbers. It holds
both the rows of a data set (`dataset.py`) and distinct item sets (`itemsets.py`). A `RuleTable` (`rules.py`)
names each rule by the ids of three item sets. `counting.py` finds which rows hold which items.
"""
