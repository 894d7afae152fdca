"""The data structures that every layer shares. Nothing here reasons about redundancy."""
