"""Limits on the gap between two steps of a sequence: so many steps, so much time, or both."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_DURATION = re.compile(r"(\d{1,15}(?:\.\d{1,6})?)\s*([smhd]?)")
_STEPS = re.compile(r"(\d{1,9})\s*steps?")


class Duration(NamedTuple):
    """A length of time as it was written: `90m`, or a plain number in the log's own unit."""

    amount: Decimal
    unit: str  # s, m, h or d; empty for a plain number

    @classmethod
    def parse(cls, text: str) -> "Duration":
        """Raises ValueError, with a message for the user, if `text` is no duration above zero."""
        match = _DURATION.fullmatch(text.strip())
        if not match or not Decimal(match[1]):
            raise ValueError(f"a time is a number above 0 with s, m, h or d, such as 90m, and not {text!r}")
        return cls(Decimal(match[1]), match[2])

    @classmethod
    def about(cls, length: float, has_clock: bool) -> "Duration":
        """A measured time, rounded to two digits or to a whole number, in the largest unit that it fills."""
        fitting = [unit for unit, seconds in SECONDS_IN.items() if seconds <= length]
        unit = "" if not has_clock else fitting[-1] if fitting else "s"
        amount = length / SECONDS_IN.get(unit, 1)
        return cls(Decimal(round(amount) if amount >= 10 else f"{amount:.2g}"), unit)

    @property
    def length(self) -> Decimal:
        """The time in seconds or, for a plain number, in the log's own unit. It is exact, so sums are too."""
        return self.amount * SECONDS_IN.get(self.unit, 1)

    def __str__(self) -> str:
        return f"{self.amount.normalize():f}{self.unit}"


class GapLimit(NamedTuple):
    """How far one step may lie from another. None is no limit."""

    steps: int | None = None  # 1 means the very next step
    time: Duration | None = None

    @classmethod
    def parse(cls, amounts: Iterable[str]) -> "GapLimit":
        """From what follows `within`, such as `["3 steps", "1h"]`. Raises ValueError for a mistake."""
        limit = cls()
        for amount in amounts:
            match = _STEPS.fullmatch(amount.strip())
            if (limit.steps if match else limit.time) is not None:
                raise ValueError("a limit has one number of steps and one time at most")
            if match and not int(match[1]):
                raise ValueError("a limit allows at least 1 step")
            limit = (
                limit._replace(steps=int(match[1])) if match else limit._replace(time=Duration.parse(amount))
            )
        return limit

    @property
    def is_set(self) -> bool:
        return self.steps is not None or self.time is not None

    @property
    def key(self) -> tuple[int | None, Decimal | None]:
        """A value that is equal for limits that mean the same, such as those of `60m` and `1h`."""
        return self.steps, self.time.length if self.time else None

    def format(self, text: str) -> str:
        """Put the limit after `text`, as in `[a]; [b] within 3 steps and 1h`."""
        amounts = []
        if self.steps is not None:
            amounts.append("1 step" if self.steps == 1 else f"{self.steps} steps")
        if self.time is not None:
            amounts.append(str(self.time))
        return f"{text} within {' and '.join(amounts)}" if amounts else text

    def format_later(self, conclusion: str) -> str:
        """What follows the arrow of a rule under this limit, such as `later [b] within 1h` or `next [b]`."""
        if self.steps == 1:
            return self._replace(steps=None).format(f"next {conclusion}")
        return self.format(f"later {conclusion}")


NO_GAP_LIMIT = GapLimit()
