"""Tools for the person who writes knowledge: checking it, proposing it, and answering an editor.

`checking` holds the checks of `kbr check`. `proposing` is where `kbr suggest` starts. `drafts` is where an
editor starts: a `Draft` is one version of a file, with its diagnostics, its `completion` and its `symbols`.
The language server and the workbench both use it.
"""
