"""Rules that kbr or another tool saved."""

from kbr.io.rules.readers import holds_rules, read_rules

__all__ = ["holds_rules", "read_rules"]
