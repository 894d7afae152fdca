"""Reading knowledge."""

from kbr.language.reading import parse_knowledge, read_knowledge

__all__ = ["parse_knowledge", "read_knowledge"]
