"""From an engine's verdicts of redundancy to the rules that are kept.

Start at `prune_rules` in `verdicts.py`. It takes rules and `Premises`, which are the user's statements as the
data bear them out (`premises.py`), and asks an engine which rules are redundant. The `safeguards` then spare
those that are news after all, by comparing each with its core (`cores.py`) and with what the knowledge
implies (`backing.py`). Last, the `reductions` remove rules that other rules make needless. Every output reads
the result through `view.py`, and its proofs through `arguments.py`. `docs/redundancy.md` defines the terms.
"""
