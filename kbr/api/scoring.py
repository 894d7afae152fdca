"""`kbr.score`: each new row's expected rate or mean, by findings about an outcome."""

from typing import Any

import pyarrow as pa

from kbr.api.arguments import KnowledgeLike, run_for
from kbr.api.keywords import takes_options
from kbr.api.new_data import features_in, on_rows_of_rules, with_saved_definitions
from kbr.api.records import RecordTable
from kbr.api.saved import knowledge_behind, saved_rules
from kbr.applying.scoring import ScoreQuality, gives_away, score_rows, scoring_models
from kbr.core.rules import RuleTable
from kbr.options.applying import RowOptions
from kbr.options.reading import ReadOptions
from kbr.options.run import RunOptions
from kbr.options.sequences import SavedLandmarkOptions
from kbr.render.scores import score_columns, score_lines
from kbr.run import Run


@takes_options(RowOptions, SavedLandmarkOptions, ReadOptions)
def score(
    findings: object, data: object, *, knowledge: KnowledgeLike | None = None, **options: Any
) -> "Scores":
    """Give each row the rate or mean that findings about an outcome lead one to expect.

    Args:
        findings: The result of `discover` with a target, or the Parquet file that it was saved as.
        data: The rows to score, as a path, a table or a list of baskets. They need not have the outcome.
            For findings about a log it is a log, and the rows are the cases that reach their landmark.
        knowledge: The knowledge with the groups, if the findings were found at a `level`.

    Returns:
        Each row with its `score`, and the `findings` whose conditions it holds.

    Example:
        >>> import kbr, pandas as pd
        >>> old = pd.DataFrame({"age": range(20, 80), "claim": ["no"] * 40 + ["yes"] * 20})
        >>> found = kbr.discover(old, target="[claim].[yes]")
        >>> kbr.score(found, pd.DataFrame({"age": [25, 70]})).to_frame().score.round().tolist()
        [0.0, 1.0]
    """
    parsed = RunOptions.parse(options, ReadOptions, RowOptions, SavedLandmarkOptions)
    run = run_for(data, knowledge_behind(findings, knowledge), parsed)
    return Scores(saved_rules(findings, run), run)


class Scores(RecordTable):
    """Each row with its own columns, its `score` and its `findings`. The highest scores print first."""

    def __init__(self, findings: RuleTable, run: Run) -> None:
        """Score the rows that are the source of `run`."""
        models = scoring_models(findings)
        conditions = findings.vocabulary.items(
            findings.sets.items_in(findings.antecedent[~gives_away(findings)])
        )
        needed = [*conditions, *(item for model in models for item in model.items)]
        outcomes = (model.outcome.absent or model.outcome for model in models)
        wanted = [*findings.vocabulary.items(findings.item_ids), *outcomes]
        run = on_rows_of_rules(with_saved_definitions(run, findings), findings, [*needed, *wanted])
        table = features_in(run, findings, needed, wanted)
        self._scored = score_rows(findings, models, table, run.knowledge)
        self.notes = tuple(table.data.reading.lines())

    def __len__(self) -> int:
        return len(self._scored.rows)

    @property
    def quality(self) -> dict[str, ScoreQuality]:
        """How good the scores are, for each outcome that the data have."""
        return {str(each.outcome): each.quality for each in self._scored.outcomes if each.quality}

    @property
    def summary(self) -> str:
        return "\n".join(score_lines(self._scored))

    def columns(self, most: int) -> dict[str, list[Any]]:
        return score_columns(self._scored, most)

    def to_arrow(self, most: int | None = None) -> pa.Table:
        return self._scored.to_arrow(most)
