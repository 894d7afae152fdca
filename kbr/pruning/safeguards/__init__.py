"""The ways in which the data spare a rule that logic alone would prune."""
