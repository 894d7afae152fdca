"""Knowledge about order in time, applied to event logs.

`conformance.py` finds where a log breaks a law, and is the place to start. `premises.py` uses it to set
aside the laws that a log does not bear out. `pruning.py` then has an engine strike what the others explain,
and `safeguards.py` spares what clearly differs. `suggesting.py` proposes laws, `retesting.py` compares two
periods, and `cases.py` makes a table of cases for `discover`. The logic itself is in
`engines/native/temporal.py` and, independently, in `encodings/temporal.lp`.
"""
