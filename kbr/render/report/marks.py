"""What a report needs to keep its reader's marks from one round to the next."""

import hashlib
from contextlib import suppress
from pathlib import PurePath

from kbr.core.vocabulary import Vocabulary
from kbr.io.knowledge import read_text
from kbr.knowledge.lines import split_lines
from kbr.knowledge.statements import Knowledge
from kbr.messages.errors import InputError
from kbr.render.report.packing import Json

_DOWNLOADS = ("known.kbr", "known(*).kbr", "known (*).kbr", "known-[0-9]*.kbr")  # as browsers number them


def marks_of(title: str, vocabulary: Vocabulary, knowledge: Knowledge) -> Json:
    """`subject` is the same for all reports on these data. `earlier` is what the next download must keep."""
    columns = dict.fromkeys(item.attribute or item.value for item in vocabulary)
    subject = hashlib.sha256(ascii([title, *columns]).encode()).hexdigest()[:16]
    statements = {(each.span.file, each.span.line): str(each) for each in knowledge}
    earlier = []
    for file in (file for file in knowledge.files if any(map(PurePath(file).match, _DOWNLOADS))):
        for number, line in enumerate(_lines_of(file, knowledge), 1):
            earlier.append((line, statements.get((file, number))))
    return {"subject": subject, "earlier": earlier}


def _lines_of(file: str, knowledge: Knowledge) -> list[str]:
    """With its comments, if the file is still there."""
    with suppress(InputError):
        return split_lines(read_text(file).rstrip())
    written = {each.span.line: each.span.source for each in knowledge if each.span.file == file}
    return [written.get(number + 1, "") for number in range(max(written, default=0))]
