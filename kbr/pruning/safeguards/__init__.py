"""The ways in which the data spare a rule that logic alone would prune, one in each module.

Together they keep a promise: something that is kept or known stands for every pruned rule, and the
rule is not clearly different from it.
"""
