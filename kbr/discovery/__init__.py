"""Findings: the rules that are not chance, not padding, and stronger than what is known predicts."""
