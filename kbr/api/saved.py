"""Taking rules or findings in any form that a user may have them: in a file, a frame or a result."""

from kbr.api.arguments import KnowledgeLike, run_for
from kbr.api.discovering import DiscoverResult
from kbr.api.pruning import PruneResult
from kbr.api.rules import Rules
from kbr.core.rules import RuleTable
from kbr.messages.errors import InputError
from kbr.options.reading import ReadOptions
from kbr.options.run import RunOptions
from kbr.run import Run


def saved_rules(source: object, run: Run) -> RuleTable:
    """The rules of `source` that pass the run's `--only` and `--exclude`."""
    given = run.options.reading
    reading = ReadOptions(layout="rules", encoding=given.encoding, case=given.case)
    rules = run_for(_unwrapped(source), None, RunOptions.of(reading)).input
    if not isinstance(rules, RuleTable):
        raise InputError(f"Rules are needed here, and {rules.reading.source} is data.")
    return rules.take(run.select(rules)) if run.options.selection.given() else rules


def knowledge_behind(source: object, given: KnowledgeLike | None) -> KnowledgeLike | None:
    """The knowledge that the user gave, or else that which rules in memory were found with."""
    if given is not None:
        return given
    rules = _unwrapped(source)
    return rules.knowledge if isinstance(rules, Rules) else None


def _unwrapped(source: object) -> object:
    """The kept rules of a pruning, or the findings of a discovery. Any other source stays as it is."""
    if isinstance(source, PruneResult):
        return source.kept
    if isinstance(source, DiscoverResult):
        return source.rules()
    return source
