"""How a group of options is declared and checked."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, ClassVar, Literal, Self, get_args, get_origin

from kbr.core.items import Item
from kbr.messages.errors import OptionError, did_you_mean


def option(default: Any, help: str, metavar: str | None = None, **bounds: float) -> Any:
    """A field of an `Options` class. Numbers are held to the inclusive bounds `least` and `most`."""
    return field(default=default, metadata={"help": help, "metavar": metavar, **bounds})


def flag_of(name: str) -> str:
    return ("-" if len(name) == 1 else "--") + name.replace("_", "-")


@dataclass(frozen=True, kw_only=True)
class Options:
    """A group of options that checks its values. A lone string may stand for a sequence of one."""

    TITLE: ClassVar[str] = "Options"  # in `--help`
    IN_SETTINGS: ClassVar[bool] = True  # whether `kbr.toml` can give them

    def __post_init__(self) -> None:
        for spec in fields(self):
            value = getattr(self, spec.name)
            if value is None or value is spec.default:
                object.__setattr__(self, spec.name, spec.default)
            elif Sequence[str] in (spec.type, *get_args(spec.type)):
                object.__setattr__(self, spec.name, _texts(flag_of(spec.name), value))
            elif isinstance(value, Item | Integral) and spec.type in (str, str | None):
                object.__setattr__(self, spec.name, str(value))
            else:
                check_value(flag_of(spec.name), value, spec.type, spec.metadata)

    @classmethod
    def taken_from(cls, keywords: Mapping[str, Any]) -> Self:
        """From those of `keywords` that belong to this group."""
        return cls(**{spec.name: keywords[spec.name] for spec in fields(cls) if spec.name in keywords})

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


def _texts(flag: str, value: object) -> tuple[str, ...]:
    is_list = isinstance(value, Collection) and not isinstance(value, str | Item | Mapping)
    values: list[object] = list(value) if is_list else [value]  # type: ignore[call-overload]
    if not all(isinstance(each, str | Item | Integral) and not isinstance(each, bool) for each in values):
        raise OptionError(f"{flag} takes text, or a list of texts, not {value!r}.")
    return tuple(map(str, values))


def kind_of(annotation: Any) -> Any:
    """The type, less None."""
    return (
        annotation if get_origin(annotation) in (None, Literal, list, Sequence) else get_args(annotation)[0]
    )


def check_value(flag: str, value: Any, annotation: Any, bounds: Mapping[str, Any]) -> None:
    kind = kind_of(annotation)
    if get_origin(kind) is Literal and value not in get_args(kind):
        raise OptionError(f"{flag} must be one of {', '.join(get_args(kind))}, not {value!r}.")
    if kind is str and not isinstance(value, str):
        raise OptionError(f"{flag} takes text, not {value!r}.")
    if kind is bool and value not in (True, False):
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
