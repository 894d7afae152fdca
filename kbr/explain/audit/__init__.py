"""The audit: writing it, and holding it against its inputs. `kbr.proofs.replay` checks its proofs."""
