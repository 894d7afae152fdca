"""Using rules, findings and knowledge on new data.

There is one entry point for each command:

- `retest` says what became of them. Start at `retesting.py` for rules and findings, and at
  `retesting_statements.py` for knowledge. Both fill in the records of `measurements.py`, on which
  `verdicts.py` decides.
- `rows` lists the rows that hold or break a rule (`rows.py`), or checks the data against all laws and names
  the wrong cells (`checking.py`). `clauses.py` tests a statement on each row.
- `score` gives each row the rate or mean that findings lead one to expect (`scoring.py`).
- `recommend` proposes items for each basket (`recommending.py`), with a prefix tree of the rules' conditions.

Nothing here reads a file. The modules of `kbr.api` do that, and pass in data sets and tables of rules.
"""
