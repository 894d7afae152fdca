"""`kbr mine`."""

from typing import Annotated

from kbr.cli import console
from kbr.cli.options import DataInput, KnowledgeFiles
from kbr.cli.output import RuleOutputOptions, emit_rules
from kbr.messages.text import counted
from kbr.options.mining import MineOptions
from kbr.options.pruning import PruneOptions
from kbr.options.reading import ReadOptions
from kbr.options.run import RunOptions, SelectOptions

PANEL = "Mine and prune"

_TOO_MANY_TO_READ = 1000


def command(
    source: DataInput,
    knowledge: KnowledgeFiles = None,
    *,
    options: Annotated[RunOptions, (MineOptions, PruneOptions, ReadOptions, SelectOptions)],
    output: RuleOutputOptions,
) -> None:
    """Mine association rules. With -k, only those that `prune` would keep."""
    from kbr.render.summary import reading_lines, search_lines

    run = output.checked_run(source, knowledge, options)
    if not knowledge and not options.pruning.reduce:
        console.tell(*reading_lines(run.rules))
        emit_rules(run.rules, run, output)
        console.tell(f"{counted(len(run.rules), 'rule')} {run.rules.origin}")
        if run.rules.origin == "mined" and not 0 < len(run.rules) < _TOO_MANY_TO_READ:
            console.tell("`kbr discover` needs no thresholds, and lists only the few rules that are news.")
        return
    from kbr.api.pruning import with_verdicts

    outcome = run.constrained_pruning
    console.tell(*reading_lines(outcome.rules))
    console.tell_diagnostics(run.premises.warnings)
    emit_rules(with_verdicts(outcome, "kept"), run, output)
    console.tell(*search_lines(outcome))
