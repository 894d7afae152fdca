"""The two independent engines, the proofs that they give, and their comparison."""
