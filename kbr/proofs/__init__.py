"""Proofs by Armstrong's axioms, and a checker for them that shares no reasoning with the engines.

Start at `record.py`, which defines a `Proof`, and then read `checker.py`. The checker follows a proof line by
line, and asks `cases.py` whether a line that cites a statement is a case of that statement as it was written.
`replay.py` applies the checker to a whole audit file, whose first line `header.py` reads, and checks the
removals of `--reduce` with `relations.py`. `docs/verifying.md` lists the rules of inference.
"""

from kbr.proofs.checker import Checker, Lemma, ProofError
from kbr.proofs.record import Line, Proof

__all__ = ["Checker", "Lemma", "Line", "Proof", "ProofError"]
