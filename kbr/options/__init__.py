"""Every option, declared once for Python, the command line and `kbr.toml`.

An option is a field of a frozen dataclass, with its default, help text and bounds. Start with `base.py`,
which says how such a group of options checks its values. `run.py` gathers the groups of one run, and
`settings.py` reads `kbr.toml`. The other modules each declare the groups of one feature.
"""
