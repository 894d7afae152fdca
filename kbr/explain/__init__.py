"""Why a rule was pruned: for one rule, and for a whole run."""
