"""The target and the thresholds, as the fields of a form."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields, replace
from typing import Literal

from kbr.core.items import format_items
from kbr.knowledge.reading import parse_terms
from kbr.messages.errors import OptionError
from kbr.options.base import Options
from kbr.options.mining import DEFAULT_CONFIDENCE, DEFAULT_SUPPORT
from kbr.options.run import RunOptions
from kbr.render.report.packing import Json

Kind = Literal["findings", "rules"]

_TITLES = {
    "support": "Support (0–1)",
    "min_count": "Least rows",
    "confidence": "Confidence (0–1)",
    "max_length": "Most items",
    "min_odds": "Least odds ratio",
    "alpha": "Risk of chance",
}
_LARGEST_SETTING = 1_000_000_000
_MINED_AT = {"support": DEFAULT_SUPPORT, "confidence": DEFAULT_CONFIDENCE}


def form_of(options: RunOptions, kind: Kind, is_mined: bool) -> Json:
    """Saved rules have no default thresholds."""
    group = _group(options, kind)
    specs = {spec.name: spec for spec in fields(group)}
    thresholds = [
        {
            "name": name,
            "title": _TITLES[name],
            "help": specs[name].metadata["help"],
            "value": getattr(group, name),
            "otherwise": specs[name].default or (is_mined and _MINED_AT.get(name)) or "any",
        }
        for name in _names(options, kind)
    ]
    return {"target": format_items(options.mining.target), "thresholds": thresholds}


def with_thresholds(options: RunOptions, kind: Kind, form: Mapping[str, str]) -> RunOptions:
    values = {name: _number(name, form.get(name, "")) for name in _names(options, kind)}
    return options.using(replace(_group(options, kind), **values))


def with_target(options: RunOptions, text: str) -> RunOptions:
    """Several targets have commas between them. One may also go without brackets, as in `loan=yes`."""
    targets = tuple(map(str, parse_terms(text))) if "[" in text else tuple(filter(None, [text.strip()]))
    return options.using(replace(options.mining, target=targets))


def _group(options: RunOptions, kind: Kind) -> Options:
    return options.discovering if kind == "findings" else options.mining


def _names(options: RunOptions, kind: Kind) -> tuple[str, ...]:
    if kind == "findings":
        return "min_count", "max_length", "min_odds", "alpha"
    return "min_count" if options.mining.min_count else "support", "confidence", "max_length"


def _number(name: str, text: str) -> float | None:
    if not text:
        return None
    with suppress(ValueError):
        number = float(text)
        if abs(number) <= _LARGEST_SETTING:
            return int(number) if number.is_integer() else number
    raise OptionError(f"{_TITLES[name]} takes a number up to {_LARGEST_SETTING:,}, not {text[:40]!r}.")
