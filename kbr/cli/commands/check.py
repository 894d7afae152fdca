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
    from kbr.authoring.checking.review import Review
    from kbr.knowledge.claims import Claim
    from kbr.pruning.effects import StatementEffect

PANEL = "Write knowledge"

_COLUMNS = ("statement", "removes", "support", "confidence", "elsewhere", "rows against", "says")
_NO_FIGURES = (None, None, None, None)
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

    result = review_with_order(
        Run(data, options=options), *load_leniently(knowledge, options.reading.encoding)
    )
    laws = result.laws if isinstance(result, LogReview) else ()
    console.tell(*result.notes)
    if format == "json":
        measured = {"laws": [law.to_dict() for law in laws]} if laws else {}
        console.show(json.dumps(review_record(result) | measured, indent=2))
    else:
        console.tell_diagnostics(result.diagnostics, err=False)
        _show_effects(result)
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


def _show_effects(review: "Review") -> None:
    """A table of what the data say of each statement. A column that would be empty is left out."""
    if not review.effects:
        return
    columns = zip(*(row for effect in review.effects for row in _rows(effect, review)), strict=True)
    named = zip(_COLUMNS, columns, strict=True)
    console.show_table({name: values for name, values in named if any(value is not None for value in values)})


def _rows(effect: "StatementEffect", review: "Review") -> Iterator[tuple[Any, ...]]:
    """One row for a statement that is measured as a whole. Otherwise its parts follow it, indented."""
    statement = effect.statement
    parts = [(_figures(part), str(part)) for part in effect.weakest]
    for each in review.tendencies_of(statement):
        parts.append(((each.support, each.inside.confidence, each.elsewhere.confidence, None), each.case))
    if len(parts) == 1 and parts[0][1].casefold() == str(statement).casefold():
        yield statement.label, effect.removes, *parts[0][0], str(statement)
        return
    yield statement.label, effect.removes, *_NO_FIGURES, str(statement)
    for figures, text in parts:
        yield None, None, *figures, f"  {text}"
    if stronger := len(effect.parts) - len(effect.weakest):
        yield None, None, *_NO_FIGURES, f"  and {stronger:,} more, none weaker"


def _figures(part: "Claim") -> tuple[float, float, float | None, str | None]:
    """The support and confidence of a claim, no rate elsewhere, and the first rows against it."""
    from kbr.authoring.counter_examples import counter_examples

    rows = ", ".join(str(example.name) for example in counter_examples(part))
    confidence = min(part.share.confidence, _SHORT_OF_ALL) if rows else 1.0
    return part.support, confidence, None, rows or None
