"""The Jinja templates, and the filters with which they write figures. All that enters them is escaped."""

from collections.abc import Callable
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from kbr.knowledge.statements import Statement
from kbr.messages.text import counted, percent, printable

REPORT_PACKAGE = "kbr.render.report"

_MOST_DECIMALS = 10


def render(template: str, package: str = REPORT_PACKAGE, **values: object) -> Markup:
    """The HTML of `templates/TEMPLATE.html.jinja` in a package, filled with these values."""
    return Markup(_environment(package).get_template(f"{template}.html.jinja").render(values))


@cache
def _environment(package: str) -> Environment:
    environment = Environment(
        loader=PackageLoader(package),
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
        "exact_percent": _exact_percent,
        "percent_below": _percent_below,
        "as_written": _as_written,
    }
    environment.filters.update(filters)
    return environment


def _exact_percent(share: float) -> str:
    """A threshold as a percentage with just the digits that it has, such as `48.5%`."""
    return f"{100 * share:.10g}%"


def _percent_below(share: float, threshold: float) -> str:
    """A share as a percentage, with as many decimals as it takes to show that it is below the threshold."""
    decimals = 1
    while decimals < _MOST_DECIMALS and round(share, decimals + 2) >= threshold:
        decimals += 1
    return percent(share, decimals)


def _as_written(statement: Statement) -> str:
    """A statement as its author typed it, without its comment, or else in its canonical form."""
    return statement.span.text.expandtabs(1) or str(statement)
