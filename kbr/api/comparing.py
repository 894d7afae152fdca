"""Comparing the ways to shrink a set of rules."""

from dataclasses import replace
from typing import TYPE_CHECKING, Unpack

import pyarrow as pa

from kbr.api.arguments import KnowledgeLike, run_for
from kbr.api.keywords import PruneKeywords
from kbr.api.pruning import warn_of
from kbr.options.mining import MineOptions
from kbr.options.pruning import PruneOptions
from kbr.options.reading import ReadOptions
from kbr.options.run import RunOptions
from kbr.pruning.comparison import compare_methods
from kbr.render.comparison import comparison_svg, comparison_text
from kbr.run import Run
from kbr.runtime.files import PathLike, replacing

if TYPE_CHECKING:
    import pandas as pd


def compare(
    rules: object,
    knowledge: KnowledgeLike | None = None,
    *,
    data: object = None,
    **options: Unpack[PruneKeywords],
) -> "Comparison":
    """The pruning ratio of each reduction, without `knowledge` and with it, and as statements are added.

    The arguments are those of `prune`. Several names in `reduce` add a line for their chain.
    """
    run = run_for(rules, knowledge, RunOptions.parse(options, ReadOptions, MineOptions, PruneOptions), data)
    warn_of(run.premises)
    return Comparison(run)


class Comparison:
    """It prints as the table of `kbr compare`, and shows in a notebook as its chart."""

    def __init__(self, run: Run) -> None:
        self.pruning = run.using(replace(run.options.pruning, reduce=())).pruning  # by the knowledge alone
        found = compare_methods(self.pruning, run.options.pruning.reduce)
        self.trials = found.trials
        self.skipped = found.skipped

    def to_arrow(self) -> pa.Table:
        """A row for each trial: `method`, `statements`, `left` and `ratio`."""
        return pa.Table.from_pylist([trial._asdict() for trial in self.trials])

    def to_frame(self) -> "pd.DataFrame":
        return self.to_arrow().to_pandas()

    def to_svg(self, path: PathLike) -> None:
        """Write the chart."""
        with replacing(path) as file:
            file.write(self._repr_svg_().encode())

    def __str__(self) -> str:
        return comparison_text(self.trials)

    def __repr__(self) -> str:
        return str(self)

    def _repr_svg_(self) -> str:
        return comparison_svg(self.trials)
