"""Checking and formatting knowledge."""

from typing import Any

from kbr.api.arguments import KnowledgeLike, are_paths, as_knowledge, as_list, run_for
from kbr.api.keywords import takes_options
from kbr.authoring.checking.implied import minimal_cover
from kbr.authoring.checking.logs import review_with_order
from kbr.authoring.checking.review import Review
from kbr.io.knowledge import KnowledgeLoader, parse_knowledge
from kbr.knowledge.layout import laid_out, spell_knowledge
from kbr.knowledge.statements import Knowledge
from kbr.messages.diagnostics import Diagnostic
from kbr.options.run import PRUNING, RunOptions
from kbr.runtime.garbage import collector_paused


@takes_options(*PRUNING)
def check(knowledge: KnowledgeLike, *, data: object = None, **options: Any) -> Review:
    """Find the mistakes in knowledge, as `kbr check` does. Only a file that cannot be read raises an error.

    Args:
        knowledge: The path of a knowledge file, several paths, or a `Knowledge`.
        data: Data or saved rules. With them, the check also finds names that match nothing, and measures
            what each statement removes. With an event log, it counts the cases that break each law.

    Returns:
        A review with `ok`, `diagnostics`, `effects` and a `summary`.

    Example:
        >>> kbr.check("examples/loans.kbr").ok
        True
        >>> typo = kbr.parse_knowledge("[income].[hihg] -> [loan].[yes]")
        >>> kbr.check(typo, data="examples/loans.csv").diagnostics[0].code
        'unknown-value'
    """
    run = run_for(data, None, RunOptions.parse(options, *PRUNING))
    return review_with_order(run, *load_leniently(knowledge, run.options.reading.encoding))


def format_knowledge(
    text: str, *, minimize: bool = False, name: str = "<knowledge>", encoding: str = "utf-8"
) -> str:
    """Put the text of a knowledge file in canonical layout, as `kbr fmt` does.

    Args:
        text: Statements and comments, one to a line.
        minimize: Return a minimal cover instead: fewer and shorter statements that imply the same.
        name: What error messages call the text.
        encoding: With `minimize`, the encoding of any groups file that is not in UTF-8.

    Example:
        >>> kbr.format_knowledge("[tea],[jam]->[bun]")
        '[tea], [jam] -> [bun]\\n'
    """
    if minimize:
        return spell_knowledge(minimal_cover(parse_knowledge(text, name, encoding=encoding)), name)
    return laid_out(text, name)


@collector_paused()
def load_leniently(knowledge: KnowledgeLike, encoding: str = "utf-8") -> tuple[Knowledge, list[Diagnostic]]:
    """The statements that can be read, and the errors of the other lines."""
    if isinstance(knowledge, Knowledge):
        return knowledge, []
    parts = as_list(knowledge)
    if not are_paths(parts):
        return as_knowledge(parts, encoding), []
    loader = KnowledgeLoader(encoding=encoding)
    for path in parts:
        loader.add_file(path)
    return loader.knowledge, loader.errors
