"""Writing an audit: every removal with its proof, as JSON lines. `docs/verifying.md` describes the file."""

import hashlib

import numpy as np

from kbr.explain.audit.heading import header_of
from kbr.explain.audit.lines import AuditLines, listed_rules, to_json
from kbr.io.output_size import check_output_size
from kbr.io.source import Source
from kbr.messages.errors import OutputError
from kbr.run import Run
from kbr.runtime import progress
from kbr.runtime.arrays import Counts, Indices
from kbr.runtime.files import PathLike, replacing
from kbr.runtime.threads import batches

_RULES_AT_ONCE = 1 << 17


def write_audit(run: Run, path: PathLike) -> None:
    """Write the audit of a run's pruning to `path`."""
    if Source.of(path).compression:
        raise OutputError(
            f"An audit is written as plain text. Name it FILE.jsonl, not {path}, and pack it later."
        )
    listed = listed_rules(run)
    _check_size(run, listed)
    lines = AuditLines(run.pruning, run.selected, run.pruning.options.engine)
    parts = batches(len(listed), _RULES_AT_ONCE)
    # The header holds only what the proofs need, so they are all found first.
    with progress.task("Proving removals", len(listed)) as advance:
        arguments = np.empty(len(listed), np.int32)
        for part in parts:
            arguments[part] = lines.arguments.places(listed[part])
            advance(len(listed[part]))
    proofs = [lines.arguments.found[place].proof for place in np.unique(arguments[arguments >= 0]).tolist()]

    digest = hashlib.sha256()
    with replacing(path) as stream, progress.task("Writing the audit", len(listed)) as advance:

        def write(text: str) -> None:
            data = text.encode(errors="backslashreplace")  # A file's name need not be Unicode.
            digest.update(data)
            stream.write(data)

        write(to_json(header_of(run, listed, proofs)) + "\n")
        for part in parts:
            write("".join(lines.of(listed[part], arguments[part])))
            advance(len(listed[part]))
        write(to_json({"end": True, "listed": len(listed), "sha256": digest.hexdigest()}) + "\n")


def _check_size(run: Run, listed: Counts) -> None:
    """Refuse an audit of the `listed` rules if a sample of its lines shows that it would be too large."""

    def bytes_for(sample: Indices) -> int:
        lines, indices = AuditLines(run.pruning, run.selected, "native"), listed[sample]
        texts = lines.of(indices, lines.arguments.places(indices))
        return sum(len(text) for text in texts if not text.startswith('{"proof"'))

    advice = "Raise --support, or limit the audit with --max-length, --max-consequent or --only."
    check_output_size(len(listed), "audited rule", bytes_for, advice)
