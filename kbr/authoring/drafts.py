"""One version of a knowledge file that is being edited, with the answers that an editor needs."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property

from kbr.authoring.checking.review import Review, review_statements, with_removals
from kbr.authoring.completion import Completions, completions
from kbr.authoring.symbols import Symbols
from kbr.core.items import Item
from kbr.core.vocabulary import Vocabulary
from kbr.io.knowledge import KnowledgeLoader
from kbr.knowledge.statements import Definition, Law, Side, Statement
from kbr.messages.diagnostics import Diagnostic, Span
from kbr.messages.errors import InputError, KbrError
from kbr.messages.text import counted, percent
from kbr.pruning.effects import StatementEffect
from kbr.run import Run
from kbr.runtime.files import PathLike

_TOP = Span("", 1, 1, 1)


class Draft:
    """The file `path`, checked against the input of `run`, together with `files` if it is part of them.

    `texts` stand in for files that are not saved, by real path.
    """

    def __init__(self, path: str, texts: Mapping[str, str], run: Run, files: Iterable[PathLike] = ()) -> None:
        real = os.path.realpath(path)
        self._loader = _loader_with(path, texts, files, run.options.reading.encoding)
        self._knowledge, errors = self._loader.knowledge, self._loader.errors
        self.name = next(name for name in self._knowledge.files if os.path.realpath(name) == real)
        self._problems: list[str] = []
        try:
            self.review = review_statements(run, self._knowledge, errors)
        except KbrError as error:  # such as a `level` whose groups line was just deleted
            self._problems.append(str(error))
            self.review = review_statements(Run(None), self._knowledge, errors)

    def diagnostics(self, *problems: str) -> list[Diagnostic]:
        """The diagnostics of this file.

        Errors in the other files, and the `problems` of the settings, affect it too, so they are shown on its
        first line.
        """
        found, elsewhere = [], []
        for each in self.review.diagnostics:
            if each.span.file == self.name:
                found.append(each)
            elif each.severity == "error":
                elsewhere.append(Diagnostic(each.code, "error", f"{each.span}: {each.message}", _TOP))
        elsewhere += (Diagnostic("settings", "warning", text, _TOP) for text in (*problems, *self._problems))
        return elsewhere + found

    @cached_property
    def counted(self) -> Review:
        """The review with what each statement removes. Diagnostics and completion do not wait for that."""
        return with_removals(self.review)

    @property
    def effects(self) -> list[StatementEffect]:
        """What the data say of each statement of this file."""
        return [effect for effect in self.counted.effects if effect.statement.span.file == self.name]

    def completions(self, cursor: Span) -> Completions:
        """The names and keywords that could stand at the cursor."""
        return completions(cursor, self._items)

    @cached_property
    def symbols(self) -> Symbols:
        return Symbols(self._knowledge, self._vocabulary, is_whole=not self._loader.errors)

    @property
    def _vocabulary(self) -> Vocabulary:
        return (self.review.run or Run(None)).vocabulary

    @cached_property
    def _items(self) -> list[Item]:
        """The items to complete: those of the data, and then those that the knowledge makes.

        Without data, they are all that the knowledge names.
        """
        items = list(self._vocabulary)
        has_data = bool(items)
        for statement in self._knowledge:
            terms = _terms_that_make_items(statement) if has_data else statement.terms
            items += (item for term in terms for item in term.items)
        items += (group.item for group in self._knowledge.listed_groups)
        return items


def _terms_that_make_items(statement: Statement) -> Side:
    """The terms whose items need not be in the data: a defined item, or the conclusions of a law."""
    if isinstance(statement, Definition):
        return statement.left
    return statement.right if isinstance(statement, Law) else ()


def in_brief(effect: StatementEffect) -> str:
    """`removes 12 rules, holds for 93.0%`, for the end of a statement's line."""
    notes = [] if effect.removes is None else [f"removes {counted(effect.removes, 'rule')}"]
    if effect.parts and (confidence := effect.parts[0].share.confidence) < 1:
        notes.append(f"{'set aside at' if effect.set_aside else 'holds for'} {percent(confidence)}")
    return ", ".join(notes)


def _loader_with(
    path: str, texts: Mapping[str, str], files: Iterable[PathLike], encoding: str
) -> KnowledgeLoader:
    """A loader that has read `files` if `path` is one of them or is included by one, and else only `path`."""
    loader = KnowledgeLoader(texts, encoding)
    for file in files:
        with suppress(InputError):  # no fault of this file
            loader.add_file(file)
    if os.path.realpath(path) not in map(os.path.realpath, loader.knowledge.files):
        loader = KnowledgeLoader(texts, encoding)
        loader.add_file(path)
    return loader
