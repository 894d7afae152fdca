"""The reductions of `--reduce`: ways to shrink a set of rules by comparing its rules.

A reduction removes a rule in favour of other rules, its *witnesses*, or because of the data. Start at
`chain.py`, which names them all and applies them in turn. Each is a function from a table of rules, in sort
order and either all positive or all negative, to those that it removes. `dominance.py`, `lattice.py` and
`lookup.py` are the searches that they share. `docs/reductions.md` defines each one, with an example.
"""
