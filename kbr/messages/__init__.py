"""What kbr tells its user, as records that become words only when they are shown.

`errors.py` has the exceptions for bad input, and `questions.py` the one for input that can be read in
several ways. `diagnostics.py` has the record of a problem in a knowledge file, and `notes.py` that of
something which a reader skipped or assumed. `text.py` has small helpers for wording.
"""
