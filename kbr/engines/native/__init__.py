"""The native engine, which decides every verdict unless the user asks for clingo.

Start with `engine`. It compiles a theory into the arrays of `program`, and all that it answers rests on the
linear-time closure in `closure`. `lookup` has the criteria that follow chains, `definition4` the one that
does not, `denials` the negative rules, and `pairings` the tendencies. `constraint` tells the miner which item
sets it may skip.
"""
