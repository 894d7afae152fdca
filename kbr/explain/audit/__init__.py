"""The audit of a pruning: writing it, and holding it against its inputs.

`writing.py` writes the file, from the header of `heading.py` and the lines of `lines.py`. `kbr.proofs.replay`
checks its proofs without any engine. `inputs.py` goes on from there when the auditor has the data, the
knowledge or the kept rules: it makes the run again, and calls the comparisons in the other modules.
"""
