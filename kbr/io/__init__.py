"""Reads and writes files and tables. Start at `inputs.read_input`, which tells data from saved rules.

`source` opens a file, a folder or a pipe, and `formats` says what it holds. The package `data` reads rows of
items, `sequences` reads event logs, and `rules` reads and writes rules in the formats of kbr and of other
tools. `knowledge` and `groups` read what the user writes by hand. `output` writes results, by way of
`tables`.
"""
