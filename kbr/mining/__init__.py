"""Item sets and rules from data."""
