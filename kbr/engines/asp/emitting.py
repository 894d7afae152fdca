"""Writing out a run, so that clingo alone can repeat it."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from kbr.core.items import format_rule
from kbr.core.itemsets import EMPTY
from kbr.core.rules import RuleTable
from kbr.engines.asp.engine import ClingoEngine
from kbr.engines.asp.expansion import EXPANSION, WrittenFacts
from kbr.engines.asp.facts import quoted, rule_facts
from kbr.engines.asp.solver import encoding
from kbr.engines.proving import sides_of
from kbr.knowledge.theory import Theory
from kbr.messages.errors import OutputError
from kbr.options.pruning import Criterion
from kbr.runtime import progress
from kbr.runtime.arrays import Indices
from kbr.runtime.files import PathLike, replacing

_MARK = b"% Written by kbr verify --emit."
_HEADER = _MARK + b" Fact format 2.\n"


def emit_program(
    theory: Theory, rules: RuleTable, criterion: Criterion, folder: PathLike, engine: type[ClingoEngine]
) -> None:
    """Fill `folder` so that `python -m clingo FOLDER/*.lp` prints the redundant rules."""
    batches, written = engine(theory).batches(rules, criterion), WrittenFacts(theory)
    digits = len(str(len(batches)))
    _clear(Path(folder))

    def write(name: str, text: str) -> None:
        with replacing(Path(folder, f"{name}.lp")) as file:
            file.write(_HEADER + text.encode())

    for name in (*EXPANSION, *engine.encodings[criterion], "show"):
        write(name, encoding(name))
    write("knowledge", str(written))
    write("names", "".join(_names(theory, rules, written)))
    with progress.task("Writing facts", len(batches)) as advance:
        at_least_one_batch = batches or [np.empty(0, np.int32)]
        for number, batch in enumerate(at_least_one_batch, 1):
            judged = batch[rules.antecedent[batch] != EMPTY]  # No rule without conditions is pruned.
            write(f"rules-{number:0{digits}}", rule_facts(rules, judged) + _texts(rules, judged))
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


def _names(theory: Theory, rules: RuleTable, written: WrittenFacts) -> Iterator[str]:
    """The facts that give statements and items their text.

    An item that is in no rule and no statement stays a number, so that no other cell of the data is written.
    """
    for number, statement in enumerate(theory.knowledge):
        yield f"statement({number},{quoted(statement.label)},{quoted(statement)}).\n"
    in_rules = rules.sets.take(rules.sets.used_by(rules.union)).values
    for atom in sorted(written.named.union(np.unique(in_rules).tolist())):
        yield f"name({atom},{quoted(written.items[atom])}).\n"


def _texts(rules: RuleTable, chosen: Indices) -> str:
    """The facts that give the `chosen` rules their text."""
    spelled = rules.vocabulary.spellings.__getitem__
    return "".join(
        f"text({number},{quoted(format_rule(map(spelled, x), map(spelled, y), negated))}).\n"
        for number, (x, y, negated) in zip(chosen.tolist(), sides_of(rules.take(chosen)), strict=True)
    )
