"""Checking and formatting knowledge."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from kbr.api.arguments import KnowledgeLike, as_knowledge
from kbr.authoring.checking.implied import minimal_cover
from kbr.authoring.checking.review import Review, Subject, collector_paused, review
from kbr.core.dataset import Dataset
from kbr.io.knowledge import Loader, parse_knowledge
from kbr.knowledge.layout import laid_out, spell_knowledge
from kbr.knowledge.statements import Knowledge
from kbr.messages.diagnostics import Diagnostic
from kbr.messages.errors import LimitError
from kbr.options.base import reject_unknown
from kbr.options.mining import MineOptions
from kbr.options.pruning import PruneOptions
from kbr.options.reading import ReadOptions
from kbr.pruning.premises import threshold_of
from kbr.render.summary import reading_lines


def check(knowledge: KnowledgeLike, *, data: object = None, **options: Any) -> Review:
    """Every mistake in knowledge files, or in knowledge already read. Only an unreadable file raises.

    With `data`, or saved rules in its place, also unknown names and each statement's effect. The other
    keywords are the options of `kbr prune`.
    """
    return review(*load_leniently(knowledge), load_subject(data, **options))


def format_knowledge(text: str, *, minimize: bool = False, name: str = "<knowledge>") -> str:
    """`text` in canonical layout or, with `minimize`, an equivalent minimal cover of its statements."""
    return spell_knowledge(minimal_cover(parse_knowledge(text, name))) if minimize else laid_out(text, name)


@collector_paused()
def load_leniently(knowledge: KnowledgeLike) -> tuple[Knowledge, list[Diagnostic]]:
    """The statements that can be read, and the errors of the other lines."""
    if isinstance(knowledge, Knowledge):
        return knowledge, []
    parts: list[Any] = (
        list(knowledge) if isinstance(knowledge, Iterable) and not isinstance(knowledge, str) else [knowledge]
    )
    if not all(isinstance(part, str | os.PathLike) for part in parts):
        return as_knowledge(parts), []
    loader = Loader()
    for path in parts:
        loader.add_file(path)
    return loader.knowledge, loader.errors


def load_subject(source: object, **options: Any) -> Subject:
    """Data with their rules, or saved rules. Data that are too rich to mine still measure statements."""
    reject_unknown(options, ReadOptions, MineOptions, PruneOptions)
    pruning, mining = PruneOptions.taken_from(options), MineOptions.taken_from(options)
    pruning = replace(pruning, rewrite=False, reduce=())  # they act after the statements
    if source is None:
        return Subject(options=pruning)
    from kbr.api.inputs import load_input, rules_of

    loaded = load_input(source, ReadOptions.taken_from(options))
    try:
        rules = rules_of(loaded, mining)
    except LimitError as error:
        if not isinstance(loaded, Dataset):
            raise
        notes = str(loaded.reading), f"The rules were not mined, so what is removed is unknown. {error}"
        return Subject(loaded, None, mining.least_confidence, pruning, notes)
    data = rules.data if isinstance(rules.data, Dataset) else None
    return Subject(data, rules, threshold_of(rules), pruning, tuple(reading_lines(rules)))
