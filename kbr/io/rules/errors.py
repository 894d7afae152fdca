"""The error that readers raise. `read_rules` adds the name of the input."""

from kbr.messages.errors import InputError


class MalformedError(InputError):
    """A file of rules is not as its format says. The message continues `Cannot read rules from NAME: `."""
