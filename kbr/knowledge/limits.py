"""The limits of the language, far above real use. `docs/language.md` states them."""

LONGEST_LINE = 100_000  # characters
DEEPEST_INCLUDE = 50
MOST_ERRORS = 1_000  # after which reading stops
MOST_ERRORS_SHOWN = 20  # by any command but `check`
MOST_CHOICES = 100_000  # statements that one line abbreviates by `|` and ranges
MOST_ADDED_ITEMS = 5_000_000  # in all the statements that the knowledge abbreviates
