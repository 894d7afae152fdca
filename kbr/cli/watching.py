"""`--watch`: run again whenever a knowledge file is saved."""

import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from kbr.cli import console
from kbr.cli.destinations import check_destinations
from kbr.cli.ending import expect_stop
from kbr.io.knowledge import Loader
from kbr.messages.errors import KbrError, KnowledgeError
from kbr.run import Run

_SECONDS_BETWEEN_LOOKS = 0.1

Snapshot = dict[str, bytes | None]


def watch_knowledge(
    run: Run, paths: Sequence[str], outputs: Sequence[str | None], publish: Callable[[Run, Run | None], None]
) -> None:
    """Until Ctrl-C. `publish` gets each run, and the last one that it published. It writes `outputs`."""
    check_destinations(outputs, paths)
    previous: Run | None = None
    watched = set(paths)
    while True:
        seen = _snapshot(watched)  # before reading, so that a save during the work is not missed
        try:
            loader = Loader()
            for path in paths:
                loader.add_file(path)
            seen = _snapshot(set(loader.knowledge.files) - watched) | seen  # those with errors too
            knowledge = loader.finished()
            check_destinations(outputs, knowledge.files)
            edited = run.knowing(knowledge)
            publish(edited, previous)
            previous = edited
        except KnowledgeError as error:
            console.tell_diagnostics(error.diagnostics)
        except KbrError as error:
            if previous is None:  # no edit of the knowledge would mend it
                raise
            console.tell_error(str(error))
        watched = set(seen)
        console.tell(f"Watching {', '.join(sorted(watched))}. Ctrl-C stops.", "")
        if not _wait_for_a_save(seen):
            return


def _wait_for_a_save(seen: Snapshot) -> bool:
    """False on Ctrl-C. Editors save in several steps, so the files must have come to rest."""
    try:
        last = seen
        while (now := _snapshot(seen)) == seen or now != last:
            last = now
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
