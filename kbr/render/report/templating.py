"""The templates, and how they write figures. All that enters them is escaped."""

from collections.abc import Callable
from functools import cache
from itertools import count

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from kbr.knowledge.statements import Statement
from kbr.messages.text import counted, percent, printable


def render(template: str, package: str = "kbr.render.report", **values: object) -> Markup:
    """A template of `package`, which may extend the report's."""
    return Markup(_environment(package).get_template(f"{template}.html.jinja").render(values))


@cache
def _environment(package: str) -> Environment:
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader("kbr.render.report")]),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters: dict[str, Callable[..., str]] = {
        "counted": counted,
        "percent": percent,
        "number": "{:,}".format,
        "exactly": _exactly,
        "short_of": _short_of,
        "source": _source,
    }
    environment.filters.update(filters)
    return environment


def _exactly(share: float) -> str:
    return f"{100 * share:.10g}%"


def _short_of(share: float, threshold: float) -> str:
    """With as many places as show that it is below the threshold."""
    return percent(share, next(n for n in count(1) if round(share, n + 2) < threshold or n == 10))


def _source(statement: Statement) -> str:
    """As it was written, without its comment."""
    span = statement.span
    return span.source[span.column - 1 : span.end_column - 1].expandtabs(1) or str(statement)
