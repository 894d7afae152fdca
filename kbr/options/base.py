"""How a group of options is declared, and how its values are checked."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import Field, dataclass, field, fields
from math import inf
from numbers import Integral, Real
from types import UnionType
from typing import Any, ClassVar, Literal, Self, Union, get_args, get_origin

from kbr.core.items import Item
from kbr.messages.errors import OptionError, did_you_mean
from kbr.messages.questions import SINGULAR_FLAGS


def option(default: Any, help: str, metavar: str | None = None, **bounds: float) -> Any:
    """Declare a field of an `Options` class.

    `help` and `metavar` appear in `--help`. A number is held to the inclusive bounds `least` and `most`.
    """
    return field(default=default, metadata={"help": help, "metavar": metavar, **bounds})


def flag_of(name: str) -> str:
    """An option's name on the command line: `--min-count` for `min_count`, and `-n` for `n`."""
    dashes = "-" if len(name) == 1 else "--"
    return dashes + SINGULAR_FLAGS.get(name, name).replace("_", "-")


def help_of(declared: Field[Any]) -> str:
    """The help text of an option, followed by its default where that says something."""
    text: str = declared.metadata["help"]
    if declared.default and required_type(declared.type) is not bool:
        return f"{text} Default: {declared.default}."
    return text


@dataclass(frozen=True, kw_only=True)
class Options:
    """A group of options, which raises `OptionError` if it is made with a value that does not fit.

    None stands for an option's default, and a lone string for a list of one.
    """

    TITLE: ClassVar[str] = "Options"  # the heading of the group in `--help`
    IN_SETTINGS: ClassVar[bool] = True  # whether `kbr.toml` can give these options

    def __post_init__(self) -> None:
        for declared in fields(self):
            object.__setattr__(self, declared.name, _checked(declared, getattr(self, declared.name)))

    @classmethod
    def names(cls) -> list[str]:
        return [declared.name for declared in fields(cls)]

    @classmethod
    def taken_from(cls, keywords: Mapping[str, Any]) -> Self:
        """Make the group from those of `keywords` that belong to it, and pass over the others."""
        return cls(**{name: keywords[name] for name in cls.names() if name in keywords})

    def given(self) -> dict[str, Any]:
        """The options that are not at their defaults, by name."""
        return {
            declared.name: getattr(self, declared.name)
            for declared in fields(self)
            if getattr(self, declared.name) != declared.default
        }


def reject_unknown(keywords: Mapping[str, Any], *groups: type[Options]) -> None:
    """Refuse a keyword that belongs to none of `groups`, and suggest the one that was likely meant."""
    known = list(dict.fromkeys(name for group in groups for name in group.names()))
    if unknown := keywords.keys() - set(known):
        name = min(unknown)
        hint = did_you_mean(name, known) or f" There are {', '.join(known)}."
        raise OptionError(f"There is no option {name!r}.{hint}")


def required_type(annotation: Any) -> Any:
    """The type in an annotation that may also allow None: `int` for both `int` and `int | None`."""
    return get_args(annotation)[0] if get_origin(annotation) in (Union, UnionType) else annotation


def check_choice(flag: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise OptionError(f"{flag} must be one of {', '.join(choices)}, not {value!r}.")


def _checked(declared: Field[Any], value: Any) -> Any:
    """The value that an option keeps, given what the user passed for it."""
    if value is None or value is declared.default:
        return declared.default
    flag, wanted = flag_of(declared.name), required_type(declared.type)
    if wanted == Sequence[str]:
        return _as_texts(flag, value)
    if wanted is str:
        if not isinstance(value, str | Item | Integral):
            raise OptionError(f"{flag} takes text, not {value!r}.")
        return str(value)
    if wanted is bool and value not in (True, False):
        raise OptionError(f"{flag} must be true or false, not {value!r}.")
    if wanted in (int, float):
        bounds = declared.metadata
        _check_number(flag, value, wanted is int, bounds.get("least", -inf), bounds.get("most", inf))
    if get_origin(wanted) is Literal:
        check_choice(flag, value, get_args(wanted))
    return value


def _as_texts(flag: str, value: Any) -> tuple[str, ...]:
    """The values of a repeatable option. Items and whole numbers, such as column names, become text."""
    is_list = isinstance(value, Collection) and not isinstance(value, str | Item | Mapping)
    values = list(value) if is_list else [value]
    for each in values:
        if isinstance(each, bool) or not isinstance(each, str | Item | Integral):
            raise OptionError(f"{flag} takes text, or a list of texts, not {value!r}.")
    return tuple(map(str, values))


def _check_number(flag: str, value: Any, is_whole: bool, least: float, most: float) -> None:
    """Refuse what is not a number from `least` to `most`, with a hint if a share was given in percent."""
    is_number = isinstance(value, Integral if is_whole else Real) and not isinstance(value, bool)
    if is_number and least <= value <= most:
        return
    wanted = "a whole number" if is_whole else "a number"
    if most < inf:
        wanted += f" from {least} to {most}"
    elif least > -inf:
        wanted += f" from {least} up"
    message = f"{flag} must be {wanted}, not {value!r}."
    if is_number and most == 1 and 1 < value <= 100:
        message += f" For {value:g}%, write {value / 100:g}."
    raise OptionError(message)
