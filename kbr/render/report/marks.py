"""What "I already know this" writes, and what a report needs to keep its reader's marks between runs."""

import hashlib
import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import PurePath

import numpy as np

from kbr.core.items import Item, escape, format_items
from kbr.core.rules import RuleTable
from kbr.core.vocabulary import Vocabulary
from kbr.io.columns import rule_texts
from kbr.io.knowledge import read_text
from kbr.knowledge.lines import split_lines
from kbr.knowledge.statements import Knowledge
from kbr.messages.errors import InputError
from kbr.messages.text import percent
from kbr.render.report.packing import Json

# From this confidence up, a marked rule is written as a law, with `->`. Below it, it is a tendency, with `~`.
LAW_CONFIDENCE = 0.8

# The first line of a download, by which a later report knows the file under any name.
DOWNLOAD_HEADER = "# Marked as known in a report of kbr."
# A download without that line is known by its name, as browsers number them.
_DOWNLOAD_NAMES = ("known.kbr", "known(*).kbr", "known (*).kbr", "known-[0-9]*.kbr")


def lines_for_rules(rules: RuleTable) -> list[str]:
    """The line that a mark on each mined rule writes, so that `prune` removes the rule next time.

    `~` prunes only a rule with one item on each side, so any other rule is a law whatever its confidence.
    """
    lines = rule_texts(rules).to_pylist()
    confidences, lengths = rules.measure("confidence"), rules.sets.lengths
    is_pair = (lengths[rules.antecedent] == 1) & (lengths[rules.consequent] == 1) & ~rules.is_negated
    weak_pairs = np.flatnonzero(is_pair & (confidences < LAW_CONFIDENCE))
    for place, rule in zip(weak_pairs.tolist(), rules.take(weak_pairs).rules(), strict=True):
        lines[place] = tendency(rule.antecedent, rule.consequent)
    comment = cache(confidence_comment)  # Many rules share a confidence.
    return [line + comment(confidence) for line, confidence in zip(lines, confidences.tolist(), strict=True)]


def column_of(item: Item) -> Item:
    """The pattern for an item's whole column. A basket item has none, and stands for itself."""
    return Item.wildcard(item.attribute) if item.attribute else item


def going_together(items: Sequence[Item]) -> str:
    """The tendency that links every two of these items or columns."""
    if len(items) > 2 and are_alternatives(items):
        return f"together {any_of(items)}"
    return tendency(items[:-1], items[-1:])


def are_alternatives(items: Sequence[Item]) -> bool:
    """Whether the items can stand in one pair of brackets, as basket items and the values of a column can."""
    return len({item.attribute for item in items}) == 1 and not any(item.is_wildcard for item in items)


def any_of(items: Sequence[Item]) -> str:
    """The pattern for any one of some alternatives, such as `[tea | coffee]`."""
    values = " | ".join(escape(item.value) for item in items)
    return f"[{escape(items[0].attribute)}].[{values}]" if items[0].attribute else f"[{values}]"


def tendency(left: Iterable[Item], right: Iterable[Item], negated: bool = False) -> str:
    """The statement that two sides go together or, if `negated`, avoid each other."""
    sign = "~ not" if negated else "~"
    return f"{format_items(dict.fromkeys(left))} {sign} {format_items(right)}"


def confidence_comment(confidence: float) -> str:
    """The comment for the end of a mark's line. It is empty for a rule that was saved without figures."""
    return "" if math.isnan(confidence) else f"  # confidence {percent(confidence)}"


def mark_context(title: str, vocabulary: Vocabulary, knowledge: Knowledge) -> Json:
    """What a report's script needs to collect marks.

    The browser stores them under the `subject`, which is the same for all reports on these data. The next
    download starts with the `earlier` lines, so that it can replace the downloads that this run read.
    """
    columns = dict.fromkeys(item.attribute or item.value for item in vocabulary)
    subject = hashlib.sha256(ascii([title, *columns]).encode()).hexdigest()[:16]
    return {"subject": subject, "header": DOWNLOAD_HEADER, "earlier": _earlier_lines(knowledge)}


def _earlier_lines(knowledge: Knowledge) -> list[tuple[str, str | None]]:
    """The lines of the downloads among the knowledge files, each with its statement if it has one.

    A later download repeats an earlier one, so a statement or a comment that comes again is left out.
    """
    statements = {(each.span.file, each.span.line): str(each) for each in knowledge}
    distinct: dict[str, tuple[str, str | None]] = {}
    for file in knowledge.files:
        lines = _lines_of(file, knowledge)
        if DOWNLOAD_HEADER not in lines and not any(map(PurePath(file).match, _DOWNLOAD_NAMES)):
            continue
        for number, line in enumerate(lines, 1):
            if line.strip() not in ("", DOWNLOAD_HEADER):
                statement = statements.get((file, number))
                distinct.setdefault(statement or line.strip(), (line, statement))
    return list(distinct.values())


def _lines_of(file: str, knowledge: Knowledge) -> list[str]:
    """The lines of a knowledge file. If it cannot be read any more, only its statements are known."""
    with suppress(InputError):
        return split_lines(read_text(file))
    written = {each.span.line: each.span.source for each in knowledge if each.span.file == file}
    return [written.get(number + 1, "") for number in range(max(written, default=0))]
