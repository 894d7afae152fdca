"""Holding an audit against the data, the knowledge and the kept rules. No file that it names is opened."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import zip_longest
from os import PathLike
from typing import NamedTuple

from kbr.core.rules import RuleTable
from kbr.explain.audit.figures import figure_differences, in_vocabulary_of
from kbr.explain.audit.former_reading import as_formerly_read, has_renamed_columns
from kbr.explain.audit.heading import hash_of
from kbr.explain.audit.kept import KeptRules, differences_from_audit, differences_from_run
from kbr.explain.audit.listing import ListedRules, first_of, lacking
from kbr.explain.audit.outcomes import (
    could_differ_in_format_2,
    line_differences,
    outcome_differences,
    set_aside_differences,
)
from kbr.io.formats import source_of
from kbr.io.rules.errors import MalformedError
from kbr.io.source import Source
from kbr.knowledge.statements import GroupsFile, Knowledge, Statement
from kbr.knowledge.targets import definitions_for_negated
from kbr.messages.errors import InputError, OptionError
from kbr.messages.text import counted
from kbr.mining.rules import rules_of
from kbr.options.mining import MineOptions
from kbr.options.pruning import PruneOptions
from kbr.options.reading import ReadOptions
from kbr.options.run import RunOptions, SelectOptions
from kbr.proofs.audit_result import AuditReplay, Check
from kbr.proofs.header import Header, Record
from kbr.pruning.columns import annotated
from kbr.run import Run
from kbr.runtime.files import stamp_of

_CHECKS_BY_RUNNING: tuple[Check, ...] = ("rules", "figures", "outcomes", "partition")


class AuditorsInputs(NamedTuple):
    """What the auditor has besides the audit. Each is None if she does not have it."""

    data: object = None
    rules: object = None  # the saved rules, if such were pruned
    knowledge: Knowledge | None = None
    kept: object = None
    criterion: str | None = None  # the file of a user's own criterion


class AuditContents(NamedTuple):
    """An audit that has been replayed."""

    listed: ListedRules
    read_lines: Callable[
        [], Iterable[tuple[int, bytes]]
    ]  # gives its lines with their numbers, from the start


def compare_with_inputs(replay: AuditReplay, audit: AuditContents, given: AuditorsInputs) -> None:
    """Add to `replay` what holds against the inputs and what does not. It stops at a check that fails."""
    header = replay.header
    if given.knowledge is not None:
        # A negated target brings a definition of its own, which no knowledge file holds.
        targets = header.options.get("target")
        patterns = list(map(str, targets)) if isinstance(targets, list) else []
        knowledge = given.knowledge + definitions_for_negated(patterns, given.knowledge)
        given = given._replace(knowledge=knowledge)
        replay.settle("knowledge", _knowledge_differences(replay, knowledge))
    sources = _sources(header, given)
    if sources:
        replay.settle("hashes", _hash_differences(replay, sources, given.criterion))

    should_be_kept = None
    if sources and header.lacks_group_members and given.knowledge is None:
        obstacle = "give -k too, since an audit holds only a part of a groups file"
        replay.obstacles |= dict.fromkeys(_CHECKS_BY_RUNNING, obstacle)
    elif sources and replay.agrees:
        run = _run_of(header, sources, given)
        if header.format < 3 and has_renamed_columns(run):
            obstacle = f"the header of the data has two lines, and format {header.format} read only one"
            replay.obstacles |= dict.fromkeys(_CHECKS_BY_RUNNING, obstacle)
        else:
            should_be_kept = _check_by_running(replay, audit, run, given)

    if given.kept is not None and replay.agrees:
        _check_kept(replay, audit.listed, source_of(given.kept, ReadOptions().encoding, None), should_be_kept)


def _check_kept(
    replay: AuditReplay, listed: ListedRules, source: object, should_be_kept: RuleTable | None
) -> None:
    """Check the kept rules against the audit and, if its run was made again, against those that it keeps."""
    try:
        kept = KeptRules.read(source, replay.header.options.get("case"))
    except (InputError, MalformedError) as error:
        replay.fault(f"The kept rules are not as kbr writes them. {error}")
        return
    if should_be_kept is not None:
        replay.settle("partition", differences_from_run(replay, kept, should_be_kept))
    replay.settle("kept", differences_from_audit(replay.header, listed, kept))


def _check_by_running(
    replay: AuditReplay, audit: AuditContents, run: Run, given: AuditorsInputs
) -> RuleTable:
    """Make the checks that need the audit's run to be made again, and return the rules that it should keep.

    Those carry their verdicts if the run could confirm the audit's.
    """
    header, listed = replay.header, audit.listed
    # Format 1 judged saved rules by their own figures, whatever the data.
    rules = run.rules if header.format > 1 else rules_of(run.input, run.options.mining)
    replay.settle("rules", _rule_differences(replay, listed, rules))
    if listed.added.any():
        rules = rules.with_rules(in_vocabulary_of(rules, listed.rules.take(listed.added)))
    replay.settle("figures", figure_differences(listed, rules))

    if header.format == 1:
        replay.obstacles["outcomes"] = "the safeguards have changed since format 1"
    elif header.pruning.criterion_file and not given.criterion:
        replay.obstacles["outcomes"] = "give --data and --criterion"
    elif replay.agrees:
        replay.settle("outcomes", _verdict_differences(replay, audit, run))
    if "outcomes" in replay.checked:
        return annotated(run.pruning, (run.pruning.kept & run.selected).nonzero()[0])
    unremoved = lacking(rules, listed.removed)
    # A removal that the selection hides is not in the listing, but is no more selected here than there.
    return unremoved.take(run.select(unremoved))


def _verdict_differences(replay: AuditReplay, audit: AuditContents, run: Run) -> Iterator[str]:
    """How the audit's verdicts differ from those of its run. Only the plainest kind is reported."""
    header = replay.header
    differences = list(set_aside_differences(header, run))
    if not differences:
        differences = list(outcome_differences(header, audit.listed, run))
        if differences and not header.is_current and could_differ_in_format_2(audit.listed, run.pruning):
            cause = f"the safeguards have changed since format {header.format}. {differences[0]}"
            replay.obstacles["outcomes"] = cause.removesuffix(".")
            return
    yield from differences
    if differences:
        return
    if header.is_current:
        yield from line_differences(audit.read_lines(), run)
    else:
        replay.gaps.append(
            f"core, item, surprise, p, level and cased: the audit is in format {header.format}"
        )


def _sources(header: Header, given: AuditorsInputs) -> list[object]:
    """The saved rules and the data, as far as they are given. Raises OptionError unless they fit the run."""
    sources = [source for source in (given.rules, given.data) if source is not None]
    needed = [each for each in header.inputs if each.role in ("data", "rules")]
    # The roles of format 1 are a guess, so only their number is compared.
    lacks_one = header.format > 1 and any(getattr(given, each.role) is None for each in needed)
    if sources and (lacks_one or len(sources) != max(1, len(needed))):
        flags = " and ".join(f"--{each.role} ({each.name})" for each in needed)
        raise OptionError(f"To make the audit's run again, give just {flags or '--data'}.")
    return sources


def _run_of(header: Header, sources: list[object], given: AuditorsInputs) -> Run:
    """The run that the header describes, on the auditor's inputs."""
    knowledge = header.knowledge
    if given.knowledge is not None:
        # Statements keep the audit's names of files, since the kept rules cite them by those.
        pairs = zip(given.knowledge, header.knowledge, strict=True)
        knowledge = Knowledge(tuple(replace(ours, span=theirs.span) for ours, theirs in pairs))
    criterion = given.criterion if header.pruning.criterion_file else header.pruning.criterion
    options = _parse_options({**header.options, "criterion": criterion})

    def as_read_then(run: Run) -> Run:
        return as_formerly_read(run) if header.format < 3 else run

    if len(sources) > 1:
        return Run(given.rules, knowledge, options, given.data)
    if header.mined_with is None:
        return as_read_then(Run(sources[0], knowledge, options))

    first_options = _parse_options({**header.mined_with, "criterion": None})
    mined = as_read_then(Run(sources[0], options=first_options)).rules
    first_thresholds = vars(first_options.mining)
    later = {name: value for name, value in options.mining.given().items() if value != first_thresholds[name]}
    return Run(mined, knowledge, RunOptions.of(options.pruning, options.selection, MineOptions(**later)))


def encoding_of(header: Header) -> str:
    """The text encoding of the audit's run, which its groups files may have too."""
    return _parse_options({"encoding": header.options.get("encoding")}).reading.encoding


def _parse_options(recorded: Record) -> RunOptions:
    """The recorded options, less those that change no result. An audit must not make kbr call an address."""
    local = {**recorded, "scheduler": None, "engine": None, "max_memory": None}
    try:
        return RunOptions.parse(local, ReadOptions, MineOptions, PruneOptions, SelectOptions)
    except OptionError as error:
        raise InputError(f"The options in the audit's header cannot be used. {error}") from error


def _knowledge_differences(replay: AuditReplay, knowledge: Knowledge) -> Iterator[str]:
    """The first statement of the audit that is not that of `knowledge`, or else how their files differ."""
    header = replay.header
    for number, (theirs, ours) in enumerate(zip_longest(header.knowledge, knowledge), 1):
        if not (theirs and ours and _is_record_of(theirs, ours, header, knowledge)):
            recorded = f"is `{theirs}` in the audit" if theirs else "is not in the audit"
            found = f"{ours.span.file}:{ours.span.line} has `{ours}`" if ours else "the knowledge has no more"
            detail = " with another name or other groups" if str(theirs) == str(ours) else ""
            yield f"Statement {number} {recorded}, but {found}{detail}."
            return

    recorded_hashes = [each.sha256 for each in header.inputs if each.role == "knowledge"]
    hashes = {file: hash_of(file, knowledge.stamps.get(file)) for file in knowledge.files}
    has_same_lines = [each.span.line for each in header.knowledge] == [each.span.line for each in knowledge]
    if not (hashes and recorded_hashes and all(hashes.values()) and all(recorded_hashes)):
        if hashes or recorded_hashes or not has_same_lines:
            replay.gaps.append("the knowledge's inputs and each statement's line: only a file has a hash")
        return
    for file, digest in hashes.items():
        if digest not in recorded_hashes:
            yield f"{file} has the audit's statements, but its sha256, {digest}, is none of the audit's."
            return
    if set(recorded_hashes) != set(hashes.values()):
        yield "Its header lists a knowledge file that the knowledge does not have."
    elif not has_same_lines:
        yield "Its header gives a statement another line than it has in the knowledge."


def _is_record_of(recorded: Statement, statement: Statement, header: Header, knowledge: Knowledge) -> bool:
    """Whether an audit's statement is `statement`. Of a groups file, it may hold any true part."""
    if header.inner_groups is None or not (
        isinstance(recorded, GroupsFile) and isinstance(statement, GroupsFile)
    ):
        return recorded == statement
    if replace(recorded, groups=statement.groups) != statement:
        return False
    true_values = {(group.item, group.attribute): set(group.values) for group in statement.groups}
    for group in recorded.groups:
        values = true_values.get((group.item, group.attribute))
        if values is None or not values.issuperset(group.values):
            return False
        if not set(header.inner_groups[group.item]) <= set(knowledge.groups.inside(group.item)):
            return False
    return True


def _hash_differences(replay: AuditReplay, sources: list[object], criterion: str | None) -> Iterator[str]:
    """Which inputs have another hash than the audit's. A changed file may not even be readable."""
    header = replay.header
    recorded = [each for each in header.inputs if each.role in ("data", "rules")]
    files = list(sources)
    if criterion and header.pruning.criterion_file:
        recorded += [each for each in header.inputs if each.role == "criterion"]
        files.append(criterion)
    elif header.pruning.criterion_file:
        replay.gaps.append("the criterion among the inputs: give --criterion")
    if len(recorded) != len(files):
        yield "Its header does not list the inputs of its run."
        return
    for theirs, file in zip(recorded, files, strict=True):
        path = Source.of(file).path if isinstance(file, str | PathLike) else None
        digest = hash_of(path, stamp_of(path))
        if not (theirs.sha256 and digest):
            replay.obstacles["hashes"] = "only a file has a hash"
        elif theirs.sha256 != digest:
            yield f"{file} is not the audit's {theirs.name}: its sha256 is {digest}."


def _rule_differences(replay: AuditReplay, listed: ListedRules, rules: RuleTable) -> Iterator[str]:
    """How the rules that the audit is about differ from `rules`, which were mined or read again."""
    header, vocabulary = replay.header, rules.vocabulary
    for column in sorted(replay.one_valued_columns) if rules.data else ():
        if not (vocabulary.values_of(column) and vocabulary.has_one_value(column)):
            yield f"A proof takes each row to have one value of {column}, which the data do not bear out."
    if stranger := first_of(lacking(listed.rules.take(~listed.added), rules)):
        yield f"The audit lists {stranger}, which is not among the rules {rules.origin}, or not that often."
    if len(rules) != header.rules:
        yield f"The audit is of {counted(header.rules, 'rule')}, but {len(rules):,} are {rules.origin}."
