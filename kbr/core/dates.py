"""Dates as the language writes them, in the form of ISO 8601, and as seconds since the start of 1970.

A date stands for all of its seconds. So `2024-06-01..2024-08-31` holds the evening of 31 August,
and `2024-06..2024-08` is the same range. The readers of files know more spellings: see `kbr.io.data.dates`.
"""

import re
from calendar import monthrange
from datetime import datetime, timedelta

SECONDS_A_DAY = 86_400

# A month, a day, a minute or a second. The pattern has no groups, so it can stand in others.
PLAIN_DATE = r"[0-9]{4}-[0-9]{2}(?:-[0-9]{2}(?:[ Tt][0-9]{2}:[0-9]{2}(?::[0-9]{2})?)?)?"

_EPOCH = datetime(1970, 1, 1)


def date_span(text: str) -> tuple[int, int] | None:
    """The first and the last second of a month, day, minute or second. None if `text` is no such date."""
    if not re.fullmatch(PLAIN_DATE, text):
        return None
    year, month, *finer = map(int, re.findall(r"\d+", text))
    day, hour, minute, second = [*finer, 0, 0, 0][:4] if finer else (1, 0, 0, 0)
    try:
        start = datetime(year, month, day, hour, minute, second)
    except ValueError:
        return None
    lengths = {0: monthrange(year, month)[1] * SECONDS_A_DAY, 1: SECONDS_A_DAY, 3: 60, 4: 1}
    first = (start - _EPOCH) // timedelta(seconds=1)
    return first, first + lengths[len(finer)] - 1


def format_date(seconds: float, *, with_time: bool | None = None) -> str:
    """`2024-06-01 14:05:00`, or `2024-06-01`. By default the time of day is left out only at midnight."""
    moment = _EPOCH + timedelta(seconds=seconds // 1)
    if with_time is None:
        with_time = seconds // 1 % SECONDS_A_DAY != 0
    return moment.isoformat(" ") if with_time else moment.date().isoformat()
