"""The native engine, which decides every verdict unless the user asks for clingo.

Start at `engine.py`. It turns a theory into the arrays of `program.py`, and nearly all that it answers rests
on the linear-time closure in `closure.py`.

- `lookup.py` has the two criteria that follow chains of statements, and `definition4.py` the one that does
  not. `denials.py` judges negative rules, and `pairings.py` applies statements such as `[a] ~ [b]`.
- `consequences.py` finds contradictions, surprises and the core of a rule.
- `premises.py` finds the minimal sets of items from which an item follows.
- `constraint.py` tells the miner which item sets it may skip.
- `temporal.py` is the engine for sequential patterns.

Throughout, a rule is written X → Y, and cl(S) is the closure of the item set S under the knowledge.
"""
