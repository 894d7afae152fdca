"""One module for each command. It has a function `command`, and `PANEL`, its heading in `kbr --help`."""
