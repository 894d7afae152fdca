"""Holding an audit against the data, the knowledge and the kept rules. No file that it names is opened."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from os import PathLike
from typing import NamedTuple

import numpy as np

from kbr.core.rules import RuleTable
from kbr.explain.audit.listing import Figures, Listing, lacking
from kbr.explain.audit.writing import claims_to_json, hash_of
from kbr.io.inputs import read_input
from kbr.io.source import Source
from kbr.knowledge.statements import Knowledge
from kbr.measures.interest import USUAL_MEASURES
from kbr.messages.errors import InputError, OptionError
from kbr.messages.text import counted
from kbr.mining.rules import rules_of
from kbr.options.mining import MineOptions
from kbr.options.pruning import PruneOptions
from kbr.options.reading import ReadOptions
from kbr.options.run import RunOptions
from kbr.proofs.header import Header, Record
from kbr.proofs.replay import AuditReplay
from kbr.pruning.verdicts import Outcome
from kbr.run import Run
from kbr.runtime.arrays import Counts, Ratios
from kbr.runtime.files import stamp_of

_TOLERANCE = 1e-6  # a spreadsheet that saves the kept rules again drops some digits


class Given(NamedTuple):
    """What the auditor has. Each is None if she does not."""

    data: object = None
    rules: object = None  # saved rules, if those were pruned
    knowledge: Knowledge | None = None
    kept: object = None
    criterion: str | None = None  # the file of a user's own


def compare_with_inputs(replay: AuditReplay, listing: Listing, given: Given) -> None:
    """Add to `replay` what holds and what does not. After a difference, what rests on it is not tried."""
    header = replay.header
    if given.knowledge is not None:
        replay.settle("knowledge", _knowledge_differences(header, given.knowledge))
    if sources := _sources(header, given):
        replay.settle("hashes", _hash_differences(replay, sources, given.criterion))
    every = _run_again(replay, listing, sources, given) if sources and replay.agrees else None
    if given.kept is not None and replay.agrees:
        kept = read_input(given.kept, ReadOptions(layout="rules", case=header.options.get("case")))
        if not isinstance(kept, RuleTable):
            raise InputError("The kept rules must be rules, and these are data.")
        if every is not None:
            replay.settle("partition", _partition_differences(header, kept, every))
        replay.settle("kept", _kept_differences(header, listing, kept))


def _run_again(replay: AuditReplay, listing: Listing, sources: list[object], given: Given) -> RuleTable:
    """Returns the rules that should have been kept."""
    header, cores = replay.header, listing.rules.take(listing.added)
    run = _run_for(header, sources, given)
    # Format 1 judged saved rules by their own figures, whatever the data.
    rules = run.rules if header.format > 1 else rules_of(run.input, run.options.mining)
    replay.settle("rules", _rule_differences(header, listing, rules))
    rules = rules.with_rules(_over(cores, rules)) if len(cores) else rules
    replay.settle("figures", _figure_differences(listing, rules))
    if not replay.agrees or header.format == 1 or (header.pruning.criterion_file and not given.criterion):
        return lacking(rules, listing.removed)
    replay.settle("outcomes", _outcome_differences(header, listing, run))
    return run.pruning.rules.take(run.pruning.kept)


def _sources(header: Header, given: Given) -> list[object]:
    sources = [source for source in (given.rules, given.data) if source is not None]
    needed = [each for each in header.inputs if each.role in ("data", "rules")]
    is_lacking = header.format > 1 and any(getattr(given, each.role) is None for each in needed)
    if sources and (is_lacking or len(sources) != max(1, len(needed))):
        flags = " and ".join(f"--{each.role} ({each.name})" for each in needed)
        raise OptionError(f"To make the audit's run again, give just {flags or '--data'}.")
    return sources


def _run_for(header: Header, sources: list[object], given: Given) -> Run:
    knowledge = header.knowledge if given.knowledge is None else given.knowledge
    criterion = given.criterion if header.pruning.criterion_file else header.pruning.criterion
    options = _options({**header.options, "criterion": criterion})
    if header.mined_with is None or len(sources) > 1:
        return Run(sources[0], knowledge, options, given.data if len(sources) > 1 else None)
    mining = _options({**header.mined_with, "criterion": None})
    later = {name: v for name, v in options.mining.given().items() if v != vars(mining.mining)[name]}
    mined = Run(sources[0], options=mining).rules
    return Run(mined, knowledge, RunOptions.of(options.pruning, MineOptions(**later)))


def _options(recorded: Record) -> RunOptions:
    """Where and by which engine it ran changes no result, and an audit may not make kbr call an address."""
    try:
        here = {**recorded, "scheduler": None, "engine": None, "max_memory": None}
        return RunOptions.parse(here, ReadOptions, MineOptions, PruneOptions)
    except OptionError as error:
        raise InputError(f"The options in the audit's header cannot be used. {error}") from error


def _knowledge_differences(header: Header, knowledge: Knowledge) -> Iterator[str]:
    for number, (theirs, ours) in enumerate(zip_longest(header.knowledge, knowledge), 1):
        if theirs != ours:
            recorded = f"is `{theirs}` in the audit" if theirs else "is not in the audit"
            found = f"{ours.span.file}:{ours.span.line} has `{ours}`" if ours else "the knowledge has no more"
            detail = " with another name or other groups" if str(theirs) == str(ours) else ""
            yield f"Statement {number} {recorded}, but {found}{detail}."
            return
    recorded_hashes = {each.sha256 for each in header.inputs if each.role == "knowledge"}
    for file in knowledge.files if recorded_hashes and None not in recorded_hashes else ():
        if (digest := hash_of(file, knowledge.stamps.get(file))) and digest not in recorded_hashes:
            yield f"{file} has the audit's statements, but its sha256, {digest}, is none of the audit's."


def _hash_differences(replay: AuditReplay, sources: list[object], criterion: str | None) -> Iterator[str]:
    """Before anything is read, since a file that was changed may no longer suit the audit's options."""
    inputs, files = replay.header.inputs, list(sources)
    recorded = [each for each in inputs if each.role in ("data", "rules")]
    if criterion and replay.header.pruning.criterion_file:
        recorded += [each for each in inputs if each.role == "criterion"]
        files.append(criterion)
    if len(recorded) != len(files):
        yield "Its header does not list the inputs of its run."
    for theirs, file in zip(recorded, files, strict=False):
        path = Source.of(file).path if isinstance(file, str | PathLike) else None
        if not (theirs.sha256 and path and (digest := hash_of(path, stamp_of(path)))):
            replay.unhashed.append(theirs.name)
        elif theirs.sha256 != digest:
            yield f"{file} is not the audit's {theirs.name}: its sha256 is {digest}."


def _rule_differences(header: Header, listing: Listing, rules: RuleTable) -> Iterator[str]:
    for rule in _first(lacking(listing.rules.take(~listing.added), rules)):
        yield f"The audit lists {rule}, which is not among the rules {rules.origin}, or not that often."
    if len(rules) != header.rules:
        yield f"The audit is of {counted(header.rules, 'rule')}, but {len(rules):,} are {rules.origin}."


def _figure_differences(listing: Listing, rules: RuleTable) -> Iterator[str]:
    """Each figure is counted again from its items alone, and not by the safeguard that recorded it."""
    if rules.data:
        counts = _over(listing.shares.rules, rules).contingency()
        yield from _unequal(listing.shares, np.column_stack([counts.xy, counts.x]), ("hits", "rows"))
    places = rules.places_of(listing.measures.rules)
    for rule in _first(listing.measures.rules.take(places < 0)):
        yield f"The witness {rule} is not among the rules {rules.origin}."
        return
    measured = _measures_at(rules, places, listing.measures.values)
    yield from _unequal(listing.measures, measured, USUAL_MEASURES)


def _measures_at(rules: RuleTable, places: Counts, recorded: Ratios) -> Ratios:
    """For a rule that is there twice it gives what was recorded, since it may have been either copy."""
    is_copy = np.bincount(rules.places_of(rules))[places] > 1
    return np.where(is_copy[:, None], recorded, _measures(rules.take(places)))


def _measures(rules: RuleTable) -> Ratios:
    return np.column_stack(list(rules.measures(USUAL_MEASURES).values()))


def _over(some: RuleTable, rules: RuleTable) -> RuleTable:
    """`some` in the vocabulary of `rules`, and counted in their data if they have any."""
    ids = np.array([-1 if z is None else z for z in map(rules.vocabulary.find, some.vocabulary)], np.int32)
    sides = (some.sets.take(side).mapped(ids).as_sets() for side in (some.antecedent, some.consequent))
    table = RuleTable.from_sides(rules.vocabulary, next(sides), next(sides), negated=some.negated)
    return table.counted_in(rules.data) if rules.data else table


def _unequal(
    recorded: Figures, counted_again: Ratios, names: Sequence[str], by: str = "The audit"
) -> Iterator[str]:
    """JSON has no infinity, and `count` is recorded as a whole number."""
    found = np.where(np.isinf(counted_again), np.nan, counted_again)
    is_count = np.isin(names, ("count", "hits", "rows"))
    is_equal = np.isclose(recorded.values, found, _TOLERANCE * ~is_count, 0.5 * is_count, equal_nan=True)
    for row, column in np.argwhere(~is_equal)[:1]:
        (rule,) = recorded.rules.take(slice(row, row + 1)).rules()
        theirs, ours = recorded.values[row, column], found[row, column]
        yield f"{by} records {names[column]} {theirs:.10g} for {rule}, but it is {ours:.10g}."


def _outcome_differences(header: Header, listing: Listing, run: Run) -> Iterator[str]:
    pruning = run.pruning
    claims = claims_to_json(run.premises, run.premises.set_aside)
    for claim in (claim for claim in header.set_aside if claim not in claims):
        yield f"The audit sets aside {claim['claim']} with figures that the data do not give."
    if len(claims) != len(header.set_aside) + header.unnamed_set_aside:
        example = next((claim["claim"] for claim in claims if claim not in header.set_aside), "")
        yield f"The data set aside {counted(len(claims), 'claim')}, and the audit does not. {example}".strip()
    for outcome in Outcome:
        listed = listing.rules.take(listing.outcomes == outcome)
        wrong = lacking(listed, pruning.rules.take(pruning.outcomes == outcome)).take(slice(1))
        for rule, place in zip(wrong.rules(), pruning.rules.places_of(wrong), strict=True):
            again = _spelled(Outcome(pruning.outcomes[place])) if place >= 0 else "no rule of it"
            yield f"{rule} is {_spelled(outcome)} in the audit, but {again} when the run is made again."
    for name, places in listing.reduced_by.items():
        steps = [step for step, asked in enumerate(header.pruning.reduce) if asked == name]
        removed = pruning.rules.take(np.isin(pruning.reduced.by, steps) if pruning.reduced else slice(0))
        for text in _first(lacking(listing.rules.take(np.array(places)), removed)):
            yield f"{text} is not removed by --reduce {name} when the run is made again."
    for status, withheld in ("pruned", header.withheld.removed), ("spared", header.withheld.spared):
        codes = [outcome for outcome in Outcome if outcome.status == status]
        listed = listing.rules.take(np.isin(listing.outcomes, codes))
        unlisted = lacking(pruning.rules.take(np.isin(pruning.outcomes, codes)), listed)
        if len(unlisted) != withheld:
            example = "".join(f", such as {rule}" for rule in _first(unlisted) if not withheld)
            left_out = counted(len(unlisted), f"{status} rule")
            yield f"The audit leaves out {left_out}{example}, and its header says {withheld:,}."


def _spelled(outcome: Outcome) -> str:
    return f"spared ({outcome.safeguard})" if outcome.safeguard else outcome.name.lower()


def _kept_differences(header: Header, listing: Listing, kept: RuleTable) -> Iterator[str]:
    listed = listing.rules.take(listing.outcomes < Outcome.PRUNED)
    others = lacking(kept, listed)
    for rule in (
        () if header.may_repeat_rules else _first(others.take(listing.removed.places_of(others) >= 0))
    ):
        yield f"{rule} is among the kept rules, but the audit says that it was removed."
    for rule in _first(lacking(listed, kept)):
        yield f"{rule} is not among the kept rules, but the audit says that it was kept."
    expected = header.kept - header.withheld.spared - header.withheld.kept
    if len(kept) != expected:
        yield f"The audit accounts for {counted(expected, 'kept rule')}, but {len(kept):,} were given."


def _partition_differences(header: Header, kept: RuleTable, every: RuleTable) -> Iterator[str]:
    missing, hidden = lacking(every, kept), header.withheld.spared + header.withheld.kept
    if hidden and len(missing) != hidden:
        yield f"The kept rules lack {len(missing):,} that the run keeps, and the header says {hidden:,}."
    for rule in () if hidden else _first(missing):
        yield f"{rule} is lost: it is neither among the kept rules nor removed in the audit."
    for rule in _first(lacking(kept, every)):
        yield f"{rule} is among the kept rules, but the run does not keep it, or not that often."
        return
    printed = _measures(kept)
    measured = _measures_at(every, every.places_of(kept), printed)
    is_given = np.isfinite(printed) & np.isfinite(measured)  # a format may have no place for a measure
    stated, found = (np.where(is_given, values, np.nan) for values in (printed, measured))
    yield from _unequal(Figures(kept, stated), found, USUAL_MEASURES, "The file of kept rules")


def _first(rules: RuleTable) -> list[str]:
    return list(map(str, rules.take(slice(1)).rules()))
