"""The verdict on one rule, with everything that bears on it."""
