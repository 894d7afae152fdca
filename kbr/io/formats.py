"""The format of a file, by its name where it is written, and by its start where it is read."""

import os
import re
from typing import Any, Literal

from kbr.io.source import Source
from kbr.io.tables.workbooks import Sheet, read_sheet
from kbr.messages.errors import InputError
from kbr.proofs.header import FORMAT_KEY

Format = Literal[
    "parquet", "xlsx", "pmml", "audit", "jsonl", "kbr", "spmf", "weka", "arff", "fasta",
    "spmf patterns", "spmf sequences", "xes", "markup", "csv",
]  # fmt: skip

SUFFIXES = {
    **{f".{name}": name for name in ("csv", "tsv", "jsonl", "parquet", "xlsx", "kbr", "spmf", "pmml")},
    ".ndjson": "jsonl",
    ".pq": "parquet",
    ".txt": "spmf",
    ".xml": "pmml",
}
SPMF_SIGNATURE = "# Association rules in SPMF's format, from kbr"
NO_RULES = "# No rules."

# Other suffixes prove nothing: a .txt or a .csv may hold anything.
_TELLING_SUFFIXES: dict[str, Format] = {
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "xlsx"),
    ".kbr": "kbr",
    ".arff": "arff",
    ".xes": "xes",
}


def _comments(mark: str) -> str:
    """The pattern of the blank lines and comments that may open a file. Each comment starts with `mark`."""
    return rf"(?>(?:\s*+(?:{mark}).*+)*)\s*+"


# How a file of each format starts. The first that matches decides.
_OPENINGS: dict[Format, str] = {
    "parquet": r"PAR1\x15",
    "xlsx": r"PK\x03\x04",
    "pmml": r"(?s)\s*+(?=<).*?<(?:\w+:|!DOCTYPE\s+)?PMML[\s>\[]",
    "xes": r"(?s)\s*+(?>(?:<\?.*?\?>\s*+|<!--.*?-->\s*+)*)<(?:\w+:)?log[\s>]",
    "markup": r"(?is)\s*+<(?:\?xml|!doctype|!--|([a-z][\w:.-]*+)(?:\s[^<>]*+)?>.*?(?:</|/>))",
    "audit": rf'(?s).{{0,4000}}?\{{"{FORMAT_KEY}"',
    "jsonl": _comments("#|//|```") + r'(?:\[?\s*+\{\s*+"(?>(?:[^"\\]|\\.)*)"\s*+:|\[\s*+\[\s*+["\d\]])',
    "kbr": rf"\s*+{NO_RULES}{_comments('#')}$|{_comments('#')}"
    r"(?:\{?\[.*\]\}?[ \t]*+)?(?:->|→)[ \t]*+(?:not\s*)?\{?\[",
    "spmf": rf"(?i){SPMF_SIGNATURE}|{_comments('[#%@]')}(?=[^#%@\n]*==>)[^#\n]*\s#(?:SUP|CONF|LIFT)\w*:",
    "weka": r"(?i)\s*+\d+\.\s(?=.*==>).*\d\s++<?conf:\("
    r"|(?:.*+\n)*?[ \t]*+(?:Best rules found:|Minimum metric <|FPGrowth found \d+ rules)",
    "arff": rf"(?i){_comments('%')}@relation\s",
    "fasta": _comments(";") + ">",
    "spmf patterns": _comments("[#%@]") + r"(?>(?:\d++[ \t]++|-1[ \t]++(?!#))+)-1[ \t]++#SUP:",
    "spmf sequences": r"(?m)(?:[^-]*+-)+?(?<!\S-)(?:2[ \t]*$|1[ \t]+\S+[ \t]+-[12](?!\S))"
    r"|(?:.*+\n)*?@ITEM=\d+=",
}
_ROOM_FOR_ITEM_NAMES = 1 << 24  # SPMF lists them all before its first line


def format_of(source: Source) -> Format:
    """The format of a file, by its suffix where that proves it, and otherwise by how it starts.

    `xlsx` is any workbook, `jsonl` any JSON, and `csv` any text that nothing marks as more.
    """
    if source.suffix in _TELLING_SUFFIXES:
        return _TELLING_SUFFIXES[source.suffix]
    if isinstance(source, Sheet):
        return "xlsx"
    head = source.glance()
    if head.lstrip().startswith(("@ITEM", "@CONVERTED")):
        head = source.glance(_ROOM_FOR_ITEM_NAMES)
    if not head and SUFFIXES.get(source.suffix) == "jsonl":  # it has no header, so no rules are no bytes
        return "jsonl"
    return next((name for name, opening in _OPENINGS.items() if re.match(opening, head)), "csv")


def source_of(location: object, encoding: str, sheet: str | None) -> Any:
    """What to read at a path: the file or its parts, or of a workbook one sheet. An object stays itself."""
    source: Any = Source.of(location, encoding) if isinstance(location, str | os.PathLike) else location
    format = format_of(source) if type(source) is Source else None
    if format == "spmf patterns":  # Its lines would pass for baskets.
        raise InputError(
            f"{source.name} holds sequential patterns in SPMF's format, which kbr does not read back: it "
            "records neither the size of the log nor a limit on gaps. Save them as .parquet or .csv."
        )
    return read_sheet(source, sheet) if format == "xlsx" else source
