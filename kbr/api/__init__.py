"""The functions and classes that `import kbr` offers, with a module for each feature.

A public function checks its keywords, makes a `Run` (`kbr/run.py`) and wraps what the run gives in a
result class, which prints, slices and saves itself. No logic lives here. Start with `pruning.py`, the
plainest case. `arguments.py` turns arguments into a run, and `results.py` and `records.py` hold the base
classes of the results.
"""
