"""The options of mining and pruning. Each is declared once, for Python, the command line and `kbr.toml`."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, ClassVar, Literal, Self, get_args, get_origin

from kbr.model.errors import OptionError, did_you_mean
from kbr.model.items import Item

Criterion = Literal["closure", "definition4", "algorithm1"]
EngineName = Literal["native", "clingo"]
Basis = Literal["generic", "informative", "reduced", "minmax"]

DEFAULT_SUPPORT = 0.1
DEFAULT_CONFIDENCE = 0.8


def option(default: Any, help: str, metavar: str | None = None, **bounds: float) -> Any:
    """A field of an `Options` class. Numbers are held to the inclusive bounds `least` and `most`."""
    return field(default=default, metadata={"help": help, "metavar": metavar, **bounds})


def flag_of(name: str) -> str:
    return ("-" if len(name) == 1 else "--") + name.replace("_", "-")


@dataclass(frozen=True, kw_only=True)
class Options:
    """A group of options that checks its values. A lone string may stand for a sequence of one."""

    TITLE: ClassVar[str] = "Options"  # in `--help`

    def __post_init__(self) -> None:
        for spec in fields(self):
            value = getattr(self, spec.name)
            if value is None:
                object.__setattr__(self, spec.name, spec.default)
            elif isinstance(value, str) and Sequence[str] in (spec.type, *get_args(spec.type)):
                object.__setattr__(self, spec.name, (value,))
            elif isinstance(value, Item | Integral) and spec.type in (str, str | None):
                object.__setattr__(self, spec.name, str(value))
            else:
                _check(flag_of(spec.name), value, spec.type, spec.metadata)

    @classmethod
    def taken_from(cls, keywords: dict[str, Any]) -> Self:
        """These options, removed from `keywords`."""
        return cls(**{spec.name: keywords.pop(spec.name) for spec in fields(cls) if spec.name in keywords})

    def given(self) -> dict[str, Any]:
        """The options that are not at their defaults."""
        values = {spec.name: getattr(self, spec.name) for spec in fields(self)}
        return {spec.name: values[spec.name] for spec in fields(self) if values[spec.name] != spec.default}


def reject_unknown(keywords: Mapping[str, Any], *groups: type[Options]) -> None:
    """Refuse the keywords that belong to none of `groups`."""
    known = [spec.name for group in groups for spec in fields(group)]
    for name in sorted(keywords.keys() - set(known)):
        hint = did_you_mean(name, known) or f" There are {', '.join(known)}."
        raise OptionError(f"There is no option {name!r}.{hint}")


def _check(flag: str, value: Any, annotation: Any, bounds: Mapping[str, Any]) -> None:
    kind = annotation if get_origin(annotation) in (None, Literal) else get_args(annotation)[0]
    if get_origin(kind) is Literal and value not in get_args(kind):
        raise OptionError(f"{flag} must be one of {', '.join(get_args(kind))}, not {value!r}.")
    if get_origin(annotation) is Sequence or get_origin(kind) is Sequence:
        is_list = isinstance(value, Collection) and not isinstance(value, Mapping)
        if not (is_list and all(isinstance(each, str) for each in value)):
            raise OptionError(f"{flag} takes text, or a list of texts, not {value!r}.")
    elif kind is str and not isinstance(value, str):
        raise OptionError(f"{flag} takes text, not {value!r}.")
    elif kind is bool and value not in (True, False):
        raise OptionError(f"{flag} must be true or false, not {value!r}.")
    if kind in (int, float):
        least, most = bounds.get("least", float("-inf")), bounds.get("most", float("inf"))
        is_number = isinstance(value, Integral if kind is int else Real) and not isinstance(value, bool)
        if not (is_number and least <= value <= most):
            noun = "a whole number" if kind is int else "a number"
            span = (
                f" from {least} to {most}"
                if "most" in bounds
                else f" from {least} up"
                if "least" in bounds
                else ""
            )
            hint = (
                f" For {value:g}%, write {value / 100:g}." if is_number and most == 1 < value <= 100 else ""
            )
            raise OptionError(f"{flag} must be {noun}{span}, not {value!r}.{hint}")


@dataclass(frozen=True, kw_only=True)
class SearchOptions(Options):
    """Which patterns are frequent."""

    TITLE: ClassVar[str] = "Mining"

    support: float | None = option(None, "Least share of rows, 0 to 1. Default: 0.1.", "S", least=0, most=1)
    min_count: int | None = option(None, "Least number of rows, in place of --support.", "N", least=1)
    max_length: int | None = option(None, "Most items in a pattern or a whole rule.", "N", least=1)
    min_inference: int | None = option(None, "Least inference support, in rows.", "N")
    max_memory: str | None = option(None, "Memory for results, such as 8GB. Default: what is free.", "SIZE")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.support is not None and self.min_count is not None:
            raise OptionError("Give --support or --min-count, not both.")

    def least_rows(self, rows: int) -> int:
        """The count that makes a pattern frequent. A pattern that never occurs is not one."""
        from kbr.model.measures import least_count

        return self.min_count or max(
            1, least_count(DEFAULT_SUPPORT if self.support is None else self.support, rows)
        )


@dataclass(frozen=True, kw_only=True)
class MineOptions(SearchOptions):
    """Which rules are wanted. Those that are given also filter imported rules."""

    confidence: float | None = option(None, "Least confidence, 0 to 1. Default: 0.8.", "C", least=0, most=1)
    min_lift: float | None = option(None, "Least lift.", "L", least=0)
    target: str | None = option(None, "The one item to conclude, such as '[loan].[yes]'.", "ITEM")
    max_consequent: int | None = option(None, "Most items in a conclusion.", "N", least=1)
    basis: Basis | None = option(None, "Mine only a basis of the rules.")
    negative: bool = option(False, "Add negative rules, X -> not Y.")
    scheduler: str | None = option(None, "Run on the Dask cluster at this address.", "ADDRESS")

    @property
    def least_confidence(self) -> float:
        return DEFAULT_CONFIDENCE if self.confidence is None else float(self.confidence)


@dataclass(frozen=True, kw_only=True)
class JudgeOptions(Options):
    """How redundancy is decided."""

    TITLE: ClassVar[str] = "Pruning"

    criterion: Criterion = option("closure", "When a rule is redundant.")
    engine: EngineName = option("native", "Which engine decides.")
    trust: bool = option(False, "Prune by logic alone, with no safeguards.")


@dataclass(frozen=True, kw_only=True)
class PruneOptions(JudgeOptions):
    """What becomes of the rules that were judged."""

    rewrite: bool = option(False, "Add the missing core of each redundant rule.")
    reduce: Sequence[str] = option((), "Then apply this reduction. Repeatable.", "NAME")
    min_improvement: float = option(
        0.0, "Gain in confidence that --reduce improvement asks.", "GAIN", least=0, most=1
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.rewrite and self.criterion != "closure":
            raise OptionError("--rewrite works with --criterion closure only.")


@dataclass(frozen=True, kw_only=True)
class SuggestOptions(Options):
    """Which statements to propose."""

    TITLE: ClassVar[str] = "Suggesting"

    n: int | None = option(None, "Most statements to propose. Default: 10.", "N", least=1)
    min_confidence: float = option(0.95, "Least confidence of a statement.", "C", least=0, most=1)
