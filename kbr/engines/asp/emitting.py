"""Writing out a run, so that clingo alone can repeat it."""

from collections.abc import Iterator
from pathlib import Path

import clingo
import numpy as np

from kbr.core.rules import RuleTable
from kbr.engines.asp.engine import VERDICT_ATOMS, ClingoEngine
from kbr.engines.asp.facts import rule_facts
from kbr.engines.asp.solver import CRITERIA, encoding, program
from kbr.knowledge.theory import Theory
from kbr.messages.errors import OutputError
from kbr.messages.text import printable
from kbr.options.pruning import Criterion
from kbr.runtime import progress
from kbr.runtime.files import PathLike, replacing

_MARK = b"% Written by kbr verify --emit."
_HEADER = _MARK + b" Fact format 1.\n"


def emit_program(theory: Theory, rules: RuleTable, criterion: Criterion, folder: PathLike) -> None:
    """Fill `folder` so that `python -m clingo FOLDER/*.lp` prints the verdicts."""
    batches = ClingoEngine(theory).batches(rules, criterion)
    _clear(Path(folder))

    def write(name: str, text: str) -> None:
        with replacing(Path(folder, f"{name}.lp")) as file:
            file.write(_HEADER + text.encode())

    for name in CRITERIA[criterion]:
        write(name, encoding(name))
    write("knowledge", program([], ClingoEngine(theory).knowledge_facts, *VERDICT_ATOMS) + "\n")
    write("names", "".join(_names(theory)))
    with progress.task("Writing facts", len(batches)) as advance:
        for number, batch in enumerate(batches or [np.empty(0, np.int32)], 1):
            write(f"rules-{number:0{len(str(len(batches)))}}", rule_facts(rules, batch))
            advance(1)


def _clear(folder: Path) -> None:
    """Remove what an earlier run wrote. Any other program there would change the result of `*.lp`."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        programs = sorted(folder.glob("*.lp"))
        for path in programs:
            with path.open("rb") as file:
                if file.read(len(_MARK)) != _MARK:
                    raise OutputError(f"{path} was not written by kbr. Give --emit a folder of its own.")
        for path in programs:
            path.unlink()
    except OSError as error:
        raise OutputError(f"Cannot write to the folder {folder}: {error.strerror}.") from error


def _names(theory: Theory) -> Iterator[str]:
    """For the reader: no encoding looks at these."""
    for number, statement in enumerate(theory.knowledge):
        yield f"statement({number},{_quoted(statement.label)},{_quoted(statement)}).\n"
    for atom in range(theory.atom_count):
        yield f"name({atom},{_quoted(theory.item(atom))}).\n"


def _quoted(text: object) -> clingo.Symbol:
    return clingo.String(printable(str(text)))
