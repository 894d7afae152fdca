"""The error that readers raise. `read_rules` adds the name of the input."""

from kbr.messages.errors import InputError


class MalformedError(InputError):
    """Its message continues `Cannot read rules from NAME: `."""
