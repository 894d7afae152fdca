"""Why a result is what it is.

`why` answers `kbr why` for one rule of a pruning, and `findings.py` does so for a finding. `audit`
writes the proofs of a whole pruning to a file, and holds such a file against its inputs. Each package's
`__init__.py` says where to start.
"""
