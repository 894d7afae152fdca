"""What kbr needs from the machine, apart from any knowledge of rules.

Start at `kernels.py`, which says when a loop is compiled. `threads.py` runs work on every core, `memory.py`
holds a job to its memory limit, `progress.py` reports on long work, and `files.py` writes a file whole or not
at all. `arrays.py` names the kinds of array that appear in signatures throughout the package.
"""
