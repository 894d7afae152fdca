"""Checking and formatting knowledge."""

import os
from collections.abc import Iterable
from typing import Any

from kbr.api.arguments import KnowledgeLike, as_knowledge, run_for
from kbr.api.keywords import takes_options
from kbr.authoring.checking.implied import minimal_cover
from kbr.authoring.checking.review import Review, collector_paused, review
from kbr.io.knowledge import Loader, parse_knowledge
from kbr.knowledge.layout import laid_out, spell_knowledge
from kbr.knowledge.statements import Knowledge
from kbr.messages.diagnostics import Diagnostic
from kbr.options.run import PRUNING, RunOptions


@takes_options(*PRUNING)
def check(knowledge: KnowledgeLike, *, data: object = None, **options: Any) -> Review:
    """Every mistake in knowledge files, or in knowledge already read. Only an unreadable file raises.

    With `data`, or saved rules in its place, also unknown names and each statement's effect. The other
    keywords are the options of `kbr prune`.
    """
    run = run_for(data, None, RunOptions.parse(options, *PRUNING))
    return review(run, *load_leniently(knowledge))


def format_knowledge(text: str, *, minimize: bool = False, name: str = "<knowledge>") -> str:
    """`text` in canonical layout or, with `minimize`, an equivalent minimal cover of its statements."""
    if minimize:
        return spell_knowledge(minimal_cover(parse_knowledge(text, name)), name)
    return laid_out(text, name)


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
