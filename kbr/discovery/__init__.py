"""Findings: the rules that are not chance, not padding, and stronger than like rows lead one to expect.

Both searches read the data as features (`table.py`, `features.py`), allow for what the user knows and what
they have found, count evidence in units, and give `Finding` records (`records.py`) in a `Listing`. `outcome/`
searches for the groups of rows that differ in one target, by a regression (`glm.py`, `effects.py`).
`untargeted/` searches for whatever goes together or avoids itself. docs/outcomes.md and docs/discover.md
explain them.
"""
