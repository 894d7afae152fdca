"""Reading knowledge."""

from kbr.io.knowledge import parse_knowledge, read_knowledge

__all__ = ["parse_knowledge", "read_knowledge"]
