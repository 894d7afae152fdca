"""What the results of the public functions have in common."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from html import escape
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar, overload

import numpy as np

from kbr.messages.text import counted, printable
from kbr.runtime.arrays import Counts
from kbr.runtime.threads import batches

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")
Table = TypeVar("Table", bound=Any)  # with `len` and `take`

_SHOWN = 10
_OBJECTS_AT_A_TIME = 1 << 14


class Printed:
    """A result that a notebook shows as it prints."""

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>"


class Answer(Printed, ABC):
    """The answer to a question about one rule, which prints as words and converts to JSON."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]: ...

    def to_json(self) -> str:
        """The answer as one JSON object on one line."""
        return json.dumps(self.to_dict())


@dataclass(frozen=True, eq=False, repr=False)
class ResultSequence(ABC, Generic[T, Table]):
    """A sequence of results of the type `T`, such as rules, that can be indexed, sliced and iterated.

    The results stay in the arrays of `table`. A Python object is made only for one that is asked for.
    """

    NOUN: ClassVar[str]  # what one result is called

    table: Table

    def __len__(self) -> int:
        return len(self.table)

    @property
    @abstractmethod
    def notes(self) -> tuple[str, ...]:
        """What was skipped or merged in reading, and why there are no results if there are none."""

    @abstractmethod
    def to_frame(self) -> "pd.DataFrame": ...

    def _take(self, places: Counts) -> Self:
        """The results at some positions."""
        return replace(self, table=self.table.take(places))

    @abstractmethod
    def _objects(self) -> Iterator[T]:
        """Every result as an object."""

    def __iter__(self) -> Iterator[T]:
        for part in batches(len(self), _OBJECTS_AT_A_TIME):
            yield from self[part]._objects()

    @overload
    def __getitem__(self, which: int) -> T: ...

    @overload
    def __getitem__(self, which: slice | Sequence[int] | np.ndarray[Any, Any]) -> Self: ...

    def __getitem__(self, which: Any) -> T | Self:
        """One result by its position, or several by a slice, a list of positions or a Boolean mask."""
        if isinstance(which, int | np.integer):
            position = range(len(self))[which]  # A range indexes, and refuses, as a list does.
            return next(self._take(np.array([position]))._objects())
        if isinstance(which, str):
            raise TypeError(f"For a column, use .to_frame()[{which!r}].")
        if isinstance(which, slice):
            return self._take(np.arange(*which.indices(len(self))))
        if not len(which):
            return self[:0]
        return self._take(np.arange(len(self))[which])

    def __repr__(self) -> str:
        lines = [counted(len(self), self.NOUN), *(f"  {each}" for each in self[:_SHOWN])]
        if len(self) > _SHOWN:
            lines.append("  ...")
        if not len(self):
            lines += self.notes
        return printable("\n".join(lines))

    def _repr_html_(self) -> str:
        caption = counted(len(self), self.NOUN)
        if len(self) > _SHOWN:
            caption += f", the first {_SHOWN} shown"
        if not len(self):
            caption = " ".join([caption, *self.notes])
        table = self[:_SHOWN].to_frame().to_html(index=False, float_format="{:.3f}".format, na_rep="")
        return f"<p>{escape(caption)}</p>{table}"
