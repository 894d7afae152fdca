"""`kbr.recommend`: the items that each basket lacks."""

from typing import Any

from kbr.api.arguments import KnowledgeLike, run_for
from kbr.api.keywords import takes_options
from kbr.api.recommendations import Recommendations
from kbr.api.saved import knowledge_behind, saved_rules
from kbr.options.applying import RecommendOptions
from kbr.options.reading import ReadOptions
from kbr.options.run import RunOptions


@takes_options(RecommendOptions, ReadOptions)
def recommend(
    rules: object, data: object, *, knowledge: KnowledgeLike | None = None, **options: Any
) -> Recommendations:
    """For each row of `data`, list up to `n` items that it lacks, with the best rule behind each.

    Args:
        rules: A result of `mine`, `prune` or `discover`, or a file of saved rules.
        data: The baskets or rows to complete, as a path, a table or a list of baskets.
        knowledge: Knowledge that defines items of the rules. Parquet files and results keep their own.

    Returns:
        The recommendations by row, the most confident first.

    Example:
        >>> import kbr
        >>> rules = kbr.mine([["tea", "jam"], ["tea", "jam"], ["bun"]])
        >>> kbr.recommend(rules, [["tea", "bun"]]).to_frame().item.tolist()
        ['[jam]']
    """
    parsed = RunOptions.parse(options, ReadOptions, RecommendOptions)
    run = run_for(data, knowledge_behind(rules, knowledge), parsed)
    return Recommendations(saved_rules(rules, run), run)
