"""`kbr mine`."""

from kbr.cli import console
from kbr.cli.options import DataInput, KnowledgeFiles, keywords, statements_in
from kbr.cli.output import RuleOutputOptions, emit_rules
from kbr.messages.text import counted
from kbr.options.mining import MineOptions
from kbr.options.pruning import PruneOptions
from kbr.options.reading import ReadOptions

PANEL = "Mine and prune"


def command(
    source: DataInput,
    knowledge: KnowledgeFiles = None,
    *,
    mining: MineOptions,
    pruning: PruneOptions,
    reading: ReadOptions,
    output: RuleOutputOptions,
) -> None:
    """Mine association rules. With -k, only those that `prune` would keep."""
    from kbr.api.inputs import load_rules
    from kbr.api.mining import mine_and_prune
    from kbr.api.pruning import PruneResult
    from kbr.render import summary

    known = statements_in(knowledge)
    output.check(source, *known.files)
    if not knowledge and not pruning.reduce:
        rules = load_rules(source, **keywords(mining, reading))
        console.tell(*summary.reading_lines(rules))
        emit_rules(rules, output)
        console.tell(f"{counted(len(rules), 'rule')} {rules.origin}")
        return
    outcome = mine_and_prune(source, known, pruning, **keywords(mining, reading))
    console.tell(*summary.reading_lines(outcome.rules))
    console.tell_diagnostics(outcome.premises.warnings)
    kept = PruneResult(outcome).kept.table
    emit_rules(kept, output)
    console.tell(*summary.search_lines(outcome))
