"""`kbr check`."""

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from kbr.cli import console
from kbr.cli.options import DataFile, switch
from kbr.options.run import JUDGING, RunOptions

if TYPE_CHECKING:
    from kbr.authoring.checking.logs import MeasuredLaw
    from kbr.knowledge.claims import Claim
    from kbr.pruning.effects import Effect

PANEL = "Write knowledge"

_COLUMNS = ("statement", "removes", "support", "confidence", "rows against", "says")
_SHORT_OF_ALL = 0.999  # what has exceptions never prints as 1.000


def command(
    knowledge: Annotated[
        list[str],
        typer.Argument(metavar="FILE...", help="Knowledge files, read together.", show_default=False),
    ],
    data: DataFile = None,
    format: Annotated[Literal["text", "json"], typer.Option(help="How to print the findings.")] = "text",
    strict: Annotated[bool, switch("--strict", "Exit with 1 on a warning too.")] = False,
    *,
    options: Annotated[RunOptions, JUDGING],
) -> None:
    """Find the mistakes in a knowledge file."""
    from kbr.api.authoring import load_leniently
    from kbr.authoring.checking.logs import LogReview, review_with_order
    from kbr.authoring.checking.records import review_record
    from kbr.run import Run

    result = review_with_order(Run(data, options=options), *load_leniently(knowledge))
    laws = result.laws if isinstance(result, LogReview) else ()
    console.tell(*result.notes)
    if format == "json":
        measured = {"laws": [law.to_dict() for law in laws]} if laws else {}
        console.show(json.dumps(review_record(result) | measured, indent=2))
    else:
        console.tell_diagnostics(result.diagnostics, err=False)
        _show_effects(result.effects)
        _show_laws(laws)
    console.tell(result.summary)
    if not result.ok or (strict and any(found.severity == "warning" for found in result.diagnostics)):
        raise typer.Exit(1)


def _show_laws(laws: "Sequence[MeasuredLaw]") -> None:
    """A table of the laws of a log: the cases to which each applies, and those that break it."""
    console.show_table(
        {
            "statement": [law.statement.label for law in laws],
            "cases": [law.share.rows for law in laws],
            "broken": [law.share.rows - law.share.hits for law in laws],
            "cases against": [", ".join(map(str, law.cases_against)) for law in laws],
            "says": [str(law.statement) for law in laws],
        }
    )


def _show_effects(effects: "Sequence[Effect]") -> None:
    if not effects:
        return
    columns = zip(*(row for effect in effects for row in _rows(effect)), strict=True)
    named = zip(_COLUMNS, columns, strict=True)
    console.show_table({name: values for name, values in named if any(value is not None for value in values)})


def _rows(effect: "Effect") -> Iterator[tuple[Any, ...]]:
    """One row for a statement with one part; else its weakest parts follow it, indented."""
    statement = effect.statement
    figures = list(map(_figures, effect.weakest))
    if len(figures) == 1 and str(effect.parts[0]).casefold() == str(statement).casefold():
        yield statement.label, effect.removes, *figures[0], str(statement)
        return
    yield statement.label, effect.removes, None, None, None, str(statement)
    for part, cells in zip(effect.weakest, figures, strict=True):
        yield None, None, *cells, f"  {part}"
    if stronger := len(effect.parts) - len(figures):
        yield None, None, None, None, None, f"  and {stronger:,} more, none weaker"


def _figures(part: "Claim") -> tuple[float, float, str | None]:
    from kbr.authoring.counter_examples import counter_examples

    rows = ", ".join(str(example.name) for example in counter_examples(part))
    return part.support, min(part.share.confidence, _SHORT_OF_ALL) if rows else 1.0, rows or None
