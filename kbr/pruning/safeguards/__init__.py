"""The ways in which the data spare a rule that logic alone would prune.

Together they keep a promise: something that is kept or known stands for every pruned rule, and the rule is
not clearly different from it. Start at `sparing.py`, which applies them in turn: `unbacked.py`, then
`exception.py` and `stranded.py`, and last `stated.py`. `set_aside.py` acts earlier, on the statements.
"""
