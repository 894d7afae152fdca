"""Reading and writing data and rules."""
