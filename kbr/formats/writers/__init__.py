"""A writer for each file format. `kbr.formats.output` chooses among them."""
