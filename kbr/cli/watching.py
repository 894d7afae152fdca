"""`--watch`: run again whenever a knowledge file is saved."""

import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from kbr.cli import console
from kbr.cli.destinations import check_destinations
from kbr.cli.ending import expect_stop
from kbr.io.knowledge import KnowledgeLoader
from kbr.messages.errors import KbrError, KnowledgeError
from kbr.run import Run

_SECONDS_BETWEEN_LOOKS = 0.1

Snapshot = dict[str, bytes | None]  # the contents of each file, or None if it cannot be read


def watch_knowledge(
    run: Run, paths: Sequence[str], outputs: Sequence[str | None], publish: Callable[[Run, Run | None], None]
) -> None:
    """Call `publish` now and after each save of the knowledge files at `paths`, until Ctrl-C.

    `publish` gets the run under the edited knowledge, and the run that it published before. `outputs` are
    the files that it writes, which an edit must not turn into inputs.
    """
    check_destinations(outputs, paths)
    previous: Run | None = None
    watched = set(paths)
    while True:
        seen = _snapshot(watched)  # This comes first, so that a save during the work is not missed.
        try:
            loader = KnowledgeLoader(encoding=run.options.reading.encoding)
            for path in paths:
                loader.add_file(path)
            seen = _snapshot(set(loader.knowledge.files) - watched) | seen
            knowledge = loader.finished()
            check_destinations(outputs, knowledge.files)
            edited = run.knowing(knowledge)
            publish(edited, previous)
            previous = edited
        except KnowledgeError as error:
            console.tell_diagnostics(error.diagnostics)
        except KbrError as error:
            if previous is None:  # The fault is in the data or the options, so no edit would mend it.
                raise
            console.tell_error(str(error))
        watched = set(seen)
        console.tell(f"Watching {', '.join(sorted(watched))}. Ctrl-C stops.", "")
        if not _wait_for_a_save(seen):
            return


def _wait_for_a_save(seen: Snapshot) -> bool:
    """Wait until the files differ from `seen` and have come to rest. Return False on Ctrl-C.

    Editors save in several steps, so a change counts only once two looks in a row agree.
    """
    try:
        last_look = seen
        while (look := _snapshot(seen)) == seen or look != last_look:
            last_look = look
            time.sleep(_SECONDS_BETWEEN_LOOKS)
    except KeyboardInterrupt:
        expect_stop()
        return False
    return True


def _snapshot(paths: Iterable[str]) -> Snapshot:
    return {path: _contents(Path(path)) for path in paths}


def _contents(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except OSError:
        return None
