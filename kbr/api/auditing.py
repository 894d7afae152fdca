"""Replaying the audit that `kbr prune --audit` wrote."""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

from kbr.io.source import Source
from kbr.messages.errors import InputError
from kbr.proofs.replay import AuditReplay, replay
from kbr.runtime.files import PathLike


def replay_audit(path: PathLike) -> AuditReplay:
    """Check every removal in an audit, with neither the data, the knowledge files nor an engine.

    The result has `.agrees`, and prints what was checked and each fault.
    """
    source = Source.of(path)
    return replay(_lines(source), source.name)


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
