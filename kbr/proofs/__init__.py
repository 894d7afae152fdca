"""Proofs by Armstrong's axioms, and a checker for them that knows nothing of the engines."""

from kbr.proofs.checker import Checker, Lemma, ProofError
from kbr.proofs.record import Line, Proof

__all__ = ["Checker", "Lemma", "Line", "Proof", "ProofError"]
