"""A module for each command, named as the command is.

Each has a function `command`, whose signature and docstring make its `--help`, and a `PANEL`, the heading
under which `kbr --help` lists it. `mine.py` is a good one to read first.
"""
