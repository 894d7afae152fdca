"""`kbr prune --watch`: prune again whenever a knowledge file is saved."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from kbr.cli import console
from kbr.core.ranking import best_rules
from kbr.core.rules import RuleTable
from kbr.io.knowledge import read_knowledge
from kbr.knowledge.statements import Knowledge
from kbr.messages.errors import KbrError, KnowledgeError
from kbr.messages.text import counted
from kbr.pruning.verdicts import Pruning
from kbr.render.summary import pruning_lines

_SECONDS_BETWEEN_LOOKS = 0.1
_MOST_CHANGES_SHOWN = 10

Snapshot = dict[str, bytes | None]


def watch_knowledge(
    paths: Sequence[str], prune: Callable[[Knowledge], Pruning], publish: Callable[[Pruning, bool], None]
) -> None:
    """Runs until Ctrl-C. `publish` is told whether to print the table, which it does the first time only."""
    previous: Pruning | None = None
    watched = set(paths)
    while True:
        seen = _snapshot(watched)  # before reading, so that a save during the work is not missed
        try:
            knowledge = read_knowledge(*paths)
            seen = _snapshot(set(knowledge.files) - watched) | seen
            outcome = prune(knowledge)
            console.tell_diagnostics(outcome.premises.warnings)
            publish(outcome, previous is None)
            for line in changes(previous, outcome) if previous else ():
                console.show(line)
            console.tell(*pruning_lines(outcome))
            previous = outcome
        except KnowledgeError as error:
            console.tell_diagnostics(error.diagnostics)
            seen = _snapshot(found.span.file for found in error.diagnostics) | seen
        except KbrError as error:
            console.tell_error(str(error))
        watched = set(seen)
        console.tell(f"Watching {', '.join(sorted(watched))}. Ctrl-C stops.", "")
        if not _wait_for_a_save(seen):
            return


def changes(before: Pruning, after: Pruning) -> Iterator[str]:
    """The rules that went, and those that came back."""
    gone, back = _only_in(before, after), _only_in(after, before)
    for rules, sign, words in ((gone, "-", "newly pruned"), (back, "+", "newly kept")):
        if len(rules):
            yield f"{counted(len(rules), 'rule')} {words}:"
            yield from (
                f"{sign} {rule}" for rule in rules.take(best_rules(rules, _MOST_CHANGES_SHOWN)).rules()
            )
            if len(rules) > _MOST_CHANGES_SHOWN:
                yield f"{sign} and {len(rules) - _MOST_CHANGES_SHOWN:,} more"
    if not len(gone) and not len(back):
        yield "The same rules are kept."


def _only_in(first: Pruning, second: Pruning) -> RuleTable:
    """What `first` keeps and `second` does not."""
    if not first.options.rewrite:  # then both judged the very same table
        return first.rules.take(first.kept & ~second.kept)
    kept = first.rules.take(first.kept)
    places = second.rules.places_of(kept)
    return kept.take((places < 0) | ~np.append(second.kept, False)[places])


def _wait_for_a_save(seen: Snapshot) -> bool:
    """False on Ctrl-C. Editors save in several steps, so the files must have come to rest."""
    try:
        last = seen
        while (now := _snapshot(seen)) == seen or now != last:
            last = now
            time.sleep(_SECONDS_BETWEEN_LOOKS)
    except KeyboardInterrupt:
        return False
    return True


def _snapshot(paths: Iterable[str]) -> Snapshot:
    return {path: _contents(Path(path)) for path in paths}


def _contents(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except OSError:
        return None
