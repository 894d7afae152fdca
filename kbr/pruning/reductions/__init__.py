"""Ways to shrink a rule set by comparing its rules."""
