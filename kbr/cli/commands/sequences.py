"""`kbr sequences`."""

import sys
from typing import TYPE_CHECKING, Any

from kbr.cli import console
from kbr.cli.options import DataInput
from kbr.cli.output import OutputOptions
from kbr.messages.text import counted
from kbr.options.reading import ReadOptions
from kbr.options.sequences import SequenceOptions, SequenceRuleOptions

if TYPE_CHECKING:
    from kbr.api.sequences import SequencePatterns, SequenceRules

PANEL = "Mine and prune"

_HEADINGS = {"positive_score": "positive", "negative_score": "negative", "inference_support": "inference"}


def command(
    source: DataInput,
    *,
    mining: SequenceOptions,
    rules: SequenceRuleOptions,
    reading: ReadOptions,
    output: OutputOptions,
) -> None:
    """Mine sequential patterns or rules from an event log, SPMF's format or FASTA."""
    from kbr.api.sequences import found_in
    from kbr.io.sequences.readers import read_sequences
    from kbr.io.sequences.writing import sequence_format

    output.check(source)
    of_rules = bool(rules.given())
    if not output.is_table:
        sequence_format(output.output or sys.stdout.buffer, output.format, of_rules=of_rules)
    data = read_sequences(source, reading)
    found, noun = found_in(data, mining, rules), "rule" if of_rules else "pattern"
    console.tell(str(data.reading), *found.notes)
    output.emit(
        len(found), noun, lambda most: console.show_table(_columns(found.best(most), noun)), found.write
    )
    least = counted(mining.least_rows(data.size), "sequence")
    total = counted(len(found), noun if of_rules else f"{mining.kind} {noun}")
    confidence = f", at confidence {rules.least_confidence:g} or more" if of_rules else ""
    console.tell(f"{total} in at least {least}{confidence}")


def _columns(found: "SequencePatterns | SequenceRules", noun: str) -> dict[str, list[Any]]:
    from kbr.measures.interest import USUAL_MEASURES

    results = list(found)
    figures = USUAL_MEASURES if noun == "rule" else ("count", "support", *_HEADINGS)
    columns = {_HEADINGS.get(name, name): [getattr(each, name) for each in results] for name in figures}
    return columns | {noun: list(map(str, results))}
