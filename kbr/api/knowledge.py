"""Reading knowledge."""

from kbr.knowledge.reading import parse_knowledge, read_knowledge

__all__ = ["parse_knowledge", "read_knowledge"]
