"""Reading sequences, and writing the patterns found in them."""
