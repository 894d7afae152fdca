"""The default engine: a closure checker over arrays."""
