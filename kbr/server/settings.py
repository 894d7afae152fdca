"""The target and the thresholds of a view, as the fields of a form."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields, replace
from typing import Any

from kbr.knowledge.reading import parse_terms
from kbr.knowledge.targets import negated_term
from kbr.messages.errors import OptionError
from kbr.options.base import Options
from kbr.options.mining import DEFAULT_CONFIDENCE, DEFAULT_SUPPORT
from kbr.options.run import RunOptions
from kbr.render.report.packing import Json
from kbr.server.names import name_of
from kbr.server.runs import OptionsByView, ViewKind
from kbr.server.wording import THRESHOLD_TITLES, naming_controls

_LARGEST_THRESHOLD = 1_000_000_000
_MINING_DEFAULTS = {"support": DEFAULT_SUPPORT, "confidence": DEFAULT_CONFIDENCE}


def form_of(options: RunOptions, kind: ViewKind, is_mined: bool) -> Json:
    """The values for a view's form. A threshold that was not given is empty, and shows its default instead.

    Rules that were saved, and not mined here, have no default thresholds.
    """
    group = _option_group(options, kind)
    specs, given = {spec.name: spec for spec in fields(group)}, group.given()
    defaults: dict[str, float] = _MINING_DEFAULTS if is_mined else {}
    if kind == "findings":
        defaults = {"max_length": options.discovering.most_items}
    thresholds = [
        {
            "name": name,
            "title": THRESHOLD_TITLES[name],
            "help": naming_controls(specs[name].metadata["help"]),
            "value": given.get(name),
            "otherwise": specs[name].default or defaults.get(name, "any"),
        }
        for name in _threshold_names(options, kind)
    ]
    return {"target": target_text(options), "thresholds": thresholds}


def target_text(options: RunOptions) -> str:
    """The targets as their field shows them: by their plain names, unless one lists alternatives."""
    return ", ".join(map(_plain_name, options.mining.target))


def _plain_name(target: str) -> str:
    terms = parse_terms(target) if target.startswith("[") or negated_term(target) else ()
    items = [item for term in terms for item in term.items]
    return f"{'not ' if terms[0].negated else ''}{name_of(items[0])}" if len(items) == 1 else target


def with_thresholds(options: RunOptions, kind: ViewKind, form: Mapping[str, str]) -> RunOptions:
    """The options with the thresholds of a view's form, checked."""
    values = {name: _number(name, form.get(name, "")) for name in _threshold_names(options, kind)}
    return options.using(replace(_option_group(options, kind), **values))


def with_shared(options: OptionsByView, values: Mapping[str, Any]) -> OptionsByView:
    """The options of every view with some that they all share, such as the target or how to read the data."""
    return {kind: RunOptions({**each.values, **values}) for kind, each in options.items()}


def _option_group(options: RunOptions, kind: ViewKind) -> Options:
    return options.discovering if kind == "findings" else options.mining


def _threshold_names(options: RunOptions, kind: ViewKind) -> tuple[str, ...]:
    if kind == "findings":
        return "min_count", "max_length", "min_odds", "alpha"
    frequency = "min_count" if options.mining.min_count else "support"
    return frequency, "confidence", "max_length"


def _number(name: str, text: str) -> float | None:
    """The number in a field, which is None if the field is empty."""
    if not text:
        return None
    with suppress(ValueError):
        number = float(text)
        if abs(number) <= _LARGEST_THRESHOLD:
            return int(number) if number.is_integer() else number
    raise OptionError(
        f"“{THRESHOLD_TITLES[name]}” takes a number up to {_LARGEST_THRESHOLD:,}, not {text[:40]!r}."
    )
