"""Reading rules that kbr or another tool saved, and writing them in the formats of rules.

Start with `readers.py`, which picks the reader for a file or a frame. There is a module for each format.
Every reader returns `RawRules`, the rules as the file states them, and `assembly.py` turns those into a
`RuleTable`: it numbers the items, and works out the counts that the measures imply (`figures.py`).
"""

from kbr.io.rules.readers import holds_rules, read_rules

__all__ = ["holds_rules", "read_rules"]
