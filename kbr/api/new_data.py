"""Reading new data so that saved rules, or statements, can be measured in them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from kbr.applying.findings import are_findings
from kbr.applying.measurable import Measurable, measurable
from kbr.applying.missing import with_defining_items
from kbr.core.dataset import LocalDataset
from kbr.core.date_parts import source_column
from kbr.core.encoding import Encoding
from kbr.core.items import Item, fold
from kbr.core.recounting import require_columns
from kbr.core.rules import RuleTable
from kbr.discovery.outcome.result import landmarks_of
from kbr.discovery.table import FeatureTable, derived_items
from kbr.io.knowledge import parse_knowledge
from kbr.io.sequences.readers import is_log
from kbr.knowledge.extension import shaping
from kbr.knowledge.statements import Law, Statement
from kbr.knowledge.targets import absent_behind, definitions_for_negated
from kbr.loading import Loader, as_data, binning_for, encoding_behind
from kbr.log_run import LogRun
from kbr.messages.errors import InputError, OptionError
from kbr.messages.questions import AmbiguityError
from kbr.messages.text import listed
from kbr.options.sequences import LandmarkOptions
from kbr.run import Run


def with_saved_definitions(run: Run, saved: RuleTable) -> Run:
    """The run, knowing the definitions that rules were saved with. Its own definitions come first."""
    definitions = {key: line for reading in saved.readings for key, line in reading.definitions.items()}
    lines = [line for key, line in definitions.items() if key not in run.knowledge.definitions]
    if not lines:
        return run
    return run.knowing(run.knowledge + parse_knowledge("\n".join(lines), "<saved definitions>"))


def with_mined_negations(run: Run, concluded: Iterable[Item]) -> Run:
    """The run, knowing the items such as `[not x]` that rules conclude if mined with `--target 'not [x]'`.

    An item that the data hold is only itself, even if its name starts with `not`.
    """
    negations = {item: absent for item in concluded if (absent := absent_behind(item))}
    negations = {
        item: absent for item, absent in negations.items() if item.key not in run.knowledge.definitions
    }
    if not negations:
        return run
    data = as_data(replace(run, exact=frozenset(negations.values())).input)

    def is_held(item: Item) -> bool:
        found = data.vocabulary.find(item)
        return found is not None and bool(data.item_counts[found])

    targets = [f"not {absent}" for item, absent in negations.items() if is_held(absent) and not is_held(item)]
    return run.knowing(run.knowledge + definitions_for_negated(targets, run.knowledge))


def landmark_for(run: Run, saved: RuleTable | None = None) -> str | None:
    """The `--until` of the run, or else that which findings were saved with.

    With `--layout table`, the user says that the data already have a row for each case.
    """
    if (given := run.options.group(LandmarkOptions).until) is not None:
        return given
    if saved is None or not are_findings(saved) or run.options.reading.layout == "table":
        return None
    landmarks = landmarks_of(saved)
    if len(landmarks) > 1:
        raise InputError(
            f"The findings have several landmarks: {listed(landmarks)}. Save each set by itself."
        )
    return next(iter(landmarks), None)


def on_rows_of_rules(run: Run, saved: RuleTable, wanted: Sequence[Item]) -> Run:
    """The run itself or, for findings about a log, the run on its cases with the `wanted` items' columns."""
    outcomes = saved.vocabulary.items(saved.sets.items_in(saved.consequent))
    return _on_cases(run, landmark_for(run, saved), wanted, outcomes, encoding_behind(saved))


def on_rows_of_statements(run: Run, statements: Sequence[Statement]) -> Run:
    """The run itself or, with `--until`, the run on its cases with the columns that the statements name."""
    conditions = [item for each in statements for term in each.left for item in term.items]
    outcomes = [item for each in statements for term in each.right for item in term.items]
    return _on_cases(run, landmark_for(run), conditions, outcomes, None)


def _on_cases(
    run: Run, until: str | None, wanted: Sequence[Item], outcomes: Sequence[Item], saved: Encoding | None
) -> Run:
    if until is None:
        return run
    sources = list(map(source_column, with_defining_items(wanted, run.knowledge)))
    defined = {attribute for attribute, _ in run.knowledge.definitions}
    named = [item for item in sources if fold(item.attribute) not in defined]
    return LogRun.of(run).on_cases_for(named, outcomes, until, saved)


def refuse_landmark(run: Run) -> None:
    """Refuse `--until` where nothing is measured in a table of cases."""
    if run.options.group(LandmarkOptions).until is not None:
        raise OptionError("--until is for findings of `kbr discover` about a log. Leave it out.")


@contextmanager
def _suggesting_a_landmark(run: Run) -> Iterator[None]:
    """Add advice to an error about the data, if they are a log that was read with a row for each event."""
    try:
        yield
    except InputError as error:
        if run.options.reading.layout or not is_log(run.source, run.options.reading):
            raise
        advice = "For findings about the cases of a log, give the --until that they were found with."
        if isinstance(error, AmbiguityError):
            raise AmbiguityError(f"{advice} Otherwise, {error.finding}", error.choices) from error
        raise InputError(f"{error} {advice}") from error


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
    with _suggesting_a_landmark(run):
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
    with _suggesting_a_landmark(run):
        return measurable(statements, run.knowledge, as_data(replace(run, exact=items).input))
