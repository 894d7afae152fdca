"""Reading new data so that saved rules, or statements, can be measured in them."""

from collections.abc import Sequence
from dataclasses import replace

from kbr.applying.measurable import Measurable, measurable
from kbr.applying.missing import source_column, with_defining_items
from kbr.core.dataset import LocalDataset
from kbr.core.items import Item
from kbr.core.recounting import require_columns
from kbr.core.rules import RuleTable
from kbr.discovery.table import FeatureTable, derived_items
from kbr.io.knowledge import parse_knowledge
from kbr.knowledge.extension import shaping
from kbr.knowledge.statements import Law, Statement
from kbr.loading import Loader, as_data, binning_for, encoding_behind
from kbr.run import Run


def with_saved_definitions(run: Run, saved: RuleTable) -> Run:
    """The run, knowing the definitions that rules were saved with. Its own definitions come first."""
    definitions = {key: line for reading in saved.readings for key, line in reading.definitions.items()}
    lines = [line for key, line in definitions.items() if key not in run.knowledge.definitions]
    if not lines:
        return run
    return run.knowing(run.knowledge + parse_knowledge("\n".join(lines), "<saved definitions>"))


def counted_in(run: Run, saved: RuleTable) -> RuleTable:
    """The saved rules in the same order, over the items of the run's data and with their counts."""
    counted = Run(saved, run.knowledge, run.options, data_source=run.source).input
    assert isinstance(counted, RuleTable)
    return counted


def features_in(
    run: Run, findings: RuleTable, needed: Sequence[Item], wanted: Sequence[Item] = ()
) -> FeatureTable:
    """The run's data as features, read as the old data were.

    They must have the columns of the `needed` items, and may have those of the `wanted` ones.
    """
    needed = list(map(source_column, with_defining_items(needed, run.knowledge)))
    binning = binning_for(run.knowledge, (), ())
    binning = binning._replace(names=binning.names.union(needed, wanted), encoding=encoding_behind(findings))
    loader = Loader(run.backend, run.source, None, run.options.reading)
    data = as_data(loader.under(binning, shaping(run.knowledge, run.options.reading.level)))
    require_columns(data, needed)
    return FeatureTable(LocalDataset.gathered(data), derived_items(run.knowledge, data.vocabulary))


def measurable_in(run: Run, statements: Sequence[Statement]) -> Measurable:
    """Read the run's data so that each range holds exactly its rows, and no column of a `*` law is binned."""
    items = frozenset(
        item
        for statement in statements
        for term in statement.terms
        for item in term.items
        if isinstance(statement, Law) or not item.is_wildcard
    )
    return measurable(statements, run.knowledge, as_data(replace(run, exact=items).input))
