"""Rules that kbr or another tool saved."""
