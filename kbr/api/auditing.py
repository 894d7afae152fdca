"""Replaying the audit that `kbr prune --audit` wrote."""

import json
import os
from collections.abc import Iterator
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from kbr.io.source import Source
from kbr.messages.errors import InputError
from kbr.proofs.replay import MALFORMED, AuditReplay, records_in, replay
from kbr.runtime.files import PathLike

if TYPE_CHECKING:
    from kbr.api.arguments import KnowledgeLike


def replay_audit(
    path: PathLike,
    *,
    data: object = None,
    knowledge: "KnowledgeLike | None" = None,
    kept: object = None,
    rules: object = None,
    criterion: PathLike | None = None,
) -> AuditReplay:
    """Check every proof in an audit, and hold the audit against whichever of its inputs are given.

    `data`, `knowledge` and `kept` are those of the run. `rules` are the saved rules, if such were pruned,
    and `criterion` the file of a user's own. The result has `.agrees`, `.faults` and `.not_checked`.
    """
    source = Source.of(path)
    result = replay(_lines(source), source.name, has_rules=rules is not None)
    if not result.agrees or all(given is None for given in (data, knowledge, kept, rules)):
        return result
    # The proofs alone need no engine, so none is loaded before this.
    from kbr.api.arguments import as_knowledge
    from kbr.api.rules import Rules
    from kbr.explain.audit.inputs import Given, compare_with_inputs
    from kbr.explain.audit.listing import Listing

    try:
        records = (json.loads(line) for _, line in records_in(_lines(source)))
        listing = Listing.of(chain(records, result.unlisted_copies))
    except MALFORMED:
        result.fault("The figures of a safeguard or a reduction are missing or malformed.")
        return result
    kept, rules = (each.table if isinstance(each, Rules) else each for each in (kept, rules))
    known = None if knowledge is None else as_knowledge(knowledge)
    own = None if criterion is None else os.fspath(criterion)
    compare_with_inputs(result, listing, Given(data, rules, known, kept, own))
    return result


def _lines(source: Source) -> Iterator[bytes]:
    """A plain file is streamed, since an audit can be larger than memory."""
    if source.path is None or source.compression:
        yield from BytesIO(source.data)
        return
    try:
        with Path(source.path).open("rb") as file:
            yield from file
    except OSError as error:
        raise InputError(f"{source.name} cannot be read: {error.strerror}.") from error
