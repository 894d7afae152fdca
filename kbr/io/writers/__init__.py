"""A writer for each file format. `kbr.io.output` chooses among them."""
