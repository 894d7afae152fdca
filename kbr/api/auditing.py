"""Replaying the audit that `kbr prune --audit` or `kbr sequences --audit` wrote."""

import json
import os
from collections.abc import Iterator
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from kbr.io.source import Source
from kbr.messages.errors import InputError
from kbr.proofs.audit_result import AuditReplay
from kbr.proofs.header import ABOUT_SEQUENCES
from kbr.proofs.replay import MALFORMED, numbered_lines, replay
from kbr.runtime.files import PathLike

if TYPE_CHECKING:
    from kbr.api.arguments import KnowledgeLike
    from kbr.explain.sequence_audit import SequenceReplay


def replay_audit(
    path: PathLike,
    *,
    data: object = None,
    knowledge: "KnowledgeLike | None" = None,
    kept: object = None,
    rules: object = None,
    criterion: PathLike | None = None,
) -> "AuditReplay | SequenceReplay":
    """Check every proof in an audit, and hold the audit against whichever of its inputs are given.

    Args:
        path: The audit that `--audit` or `write_audit` wrote.
        data: The data of its run.
        knowledge: The knowledge of its run, as a `Knowledge` or as the paths of its files.
        kept: The rules that its run kept.
        rules: The saved rules, if its run pruned such.
        criterion: The file of the user's own criterion, if its run had one.

    Returns:
        A result with `agrees`, `faults` and `not_checked`, which prints as `kbr verify` does.

    Example:
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     kbr.prune("examples/loans.csv", "examples/loans.kbr").write_audit(f"{folder}/audit.jsonl")
        ...     replay = kbr.replay_audit(f"{folder}/audit.jsonl", data="examples/loans.csv")
        >>> replay.agrees, replay.not_checked
        (True, ['knowledge', 'kept', 'partition'])
    """
    source = Source.of(path)
    if _is_about_sequences(source):
        from kbr.api.arguments import as_knowledge
        from kbr.explain.sequence_audit import encoding_recorded_in, replay_sequence_audit

        laws = None if knowledge is None else as_knowledge(knowledge, encoding_recorded_in(source))
        return replay_sequence_audit(source, data, laws, kept, rules)
    result = replay(_lines(source), source.name, has_rules=rules is not None)
    if not result.agrees or all(given is None for given in (data, knowledge, kept, rules)):
        return result
    # The proofs alone need no engine, so none is loaded before this.
    from kbr.api.arguments import as_knowledge
    from kbr.api.rules import Rules
    from kbr.explain.audit.inputs import AuditContents, AuditorsInputs, compare_with_inputs, encoding_of
    from kbr.explain.audit.listing import ListedRules

    def read_lines() -> Iterator[tuple[int, bytes]]:
        return numbered_lines(_lines(source))

    try:
        records = chain((json.loads(line) for _, line in read_lines()), result.unlisted_copies)
        listed = ListedRules.of(records, measures_every_proof=result.header.is_current)
    except MALFORMED:
        result.fault("The figures of a safeguard or a reduction are missing or malformed.")
        return result
    given = AuditorsInputs(
        data=data,
        rules=rules.table if isinstance(rules, Rules) else rules,
        knowledge=None if knowledge is None else as_knowledge(knowledge, encoding_of(result.header)),
        kept=kept.table if isinstance(kept, Rules) else kept,
        criterion=None if criterion is None else os.fspath(criterion),
    )
    compare_with_inputs(result, AuditContents(listed, read_lines), given)
    return result


def _is_about_sequences(source: Source) -> bool:
    opening = next(_lines(source), b"")[:100]
    return f'"about": "{ABOUT_SEQUENCES}"'.encode() in opening


def _lines(source: Source) -> Iterator[bytes]:
    """The lines of a file. A plain one is streamed, since an audit can be larger than memory."""
    if source.path is None or source.compression:
        yield from BytesIO(source.data)
        return
    try:
        with Path(source.path).open("rb") as file:
            yield from file
    except OSError as error:
        raise InputError(f"{source.name} cannot be read: {error.strerror}.") from error
