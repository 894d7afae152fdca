"""From an engine's verdicts to the rules that are kept."""
