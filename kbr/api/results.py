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
    """To a question about one rule."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]: ...

    def to_json(self) -> str:
        """One object on one line."""
        return json.dumps(self.to_dict())


@dataclass(frozen=True, eq=False, repr=False)
class Listing(ABC, Generic[T, Table]):
    """Results in order. They stay in the arrays of `table` until one is asked for."""

    NOUN: ClassVar[str]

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
        return replace(self, table=self.table.take(places))

    @abstractmethod
    def _objects(self) -> Iterator[T]: ...

    def __iter__(self) -> Iterator[T]:
        for part in batches(len(self), _OBJECTS_AT_A_TIME):
            yield from self[part]._objects()

    @overload
    def __getitem__(self, which: int) -> T: ...

    @overload
    def __getitem__(self, which: slice | Sequence[int] | np.ndarray[Any, Any]) -> Self: ...

    def __getitem__(self, which: Any) -> T | Self:
        """One result by its place, or some by a slice, places, or a flag for each."""
        if isinstance(which, int | np.integer):
            return next(self._take(np.array([range(len(self))[which]]))._objects())
        if isinstance(which, str):
            raise TypeError(f"For a column, use .to_frame()[{which!r}].")
        if isinstance(which, slice):
            return self._take(np.arange(*which.indices(len(self))))
        return self._take(np.arange(len(self))[which if len(which) else slice(0)])

    def __repr__(self) -> str:
        lines = [f"  {each}" for each in self[:_SHOWN]] + ["  ..."] * (len(self) > _SHOWN)
        return printable("\n".join([counted(len(self), self.NOUN), *(lines or self.notes)]))

    def _repr_html_(self) -> str:
        caption = counted(len(self), self.NOUN) + (
            f", the first {_SHOWN} shown" if len(self) > _SHOWN else ""
        )
        table = self[:_SHOWN].to_frame().to_html(index=False, float_format="{:.3f}".format, na_rep="")
        return f"<p>{escape(' '.join([caption, *(() if len(self) else self.notes)]))}</p>{table}"
