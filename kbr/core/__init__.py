"""Items, item sets, rules and data sets, as arrays."""
