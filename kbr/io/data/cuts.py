"""The option `--cut`, which names a column to bin and perhaps the edges of its bins."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from kbr.core.intervals import extent
from kbr.core.items import fold
from kbr.io.data.headers import find_column
from kbr.messages.errors import OptionError


class GivenCut(NamedTuple):
    place: int
    edges: tuple[float, ...] = ()  # Upper and inclusive. There are none for bins of equal frequency.
    of_dates: bool = False


def parse_cut(names: Sequence[str], cut: str) -> GivenCut:
    """Read `age`, `age=17,64` or `day=2024-06-30`, given the names of the columns."""
    if "=" not in cut or fold(cut) in map(fold, names):
        return GivenCut(find_column(names, cut, "--cut"))
    name, _, listing = cut.rpartition("=")
    place = find_column(names, name, "--cut")
    texts = listing.split(",")
    intervals = [found for text in texts if ".." not in text and (found := extent(text.strip()))]
    edges = tuple(float(interval.high) for interval in intervals)
    is_one_kind = len({interval.of_dates for interval in intervals}) == 1
    if len(edges) < len(texts) or not is_one_kind or any(low >= high for low, high in pairwise(edges)):
        raise OptionError(
            f"--cut {cut} needs rising numbers with decimal points, as in --cut {name}=0.5,17, "
            "or rising dates such as 2024-06-30."
        )
    return GivenCut(place, edges, intervals[0].of_dates)
