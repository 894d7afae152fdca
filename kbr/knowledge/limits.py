"""The limits of the language, far above real use. `docs/language.md` states them."""

LONGEST_LINE = 100_000  # characters
DEEPEST_INCLUDE = 50
MOST_ERRORS = 1_000  # after which reading stops
MOST_ERRORS_SHOWN = 20  # by any command but `check`
MOST_CHOICES = 100_000  # statements that one line abbreviates by `|` and ranges
MOST_COMPARED_PAIRS = 10_000  # of values of two columns, past which their comparison is no law
MOST_ABSENCE_STEPS = 1_000_000  # pairs of a negated value and another value of its column
MOST_ADDED_ITEMS = 5_000_000  # in all the statements that the knowledge abbreviates
