"""Mining sequential patterns by parallel edge projection and pruning (PEPP)."""
