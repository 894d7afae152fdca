"""Reads sequences, and writes the patterns found in them. Start at `readers.read_sequences`.

Every reader gives `steps.Steps`, the cells of each step and where each sequence starts. An event log, which
has a row for each event, takes the most work: `columns` finds its case, time and activity, `times` reads the
times, `events` sorts the rows into steps, and `cases` keeps the columns that describe a whole case.
"""
