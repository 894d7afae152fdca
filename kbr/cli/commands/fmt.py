"""`kbr fmt`."""

import sys
from difflib import unified_diff
from io import StringIO
from typing import TYPE_CHECKING, Annotated

import typer

from kbr.cli import console
from kbr.cli.options import GroupsEncoding, switch
from kbr.messages.diagnostics import Diagnostic
from kbr.messages.errors import KnowledgeError, OptionError
from kbr.messages.text import counted
from kbr.runtime.files import replacing

if TYPE_CHECKING:
    from kbr.knowledge.statements import Knowledge

PANEL = "Write knowledge"


def command(
    knowledge: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="Knowledge files; - for stdin.", show_default=False)
    ],
    check: Annotated[bool, switch("--check", "Change nothing; exit with 1 if a file would change.")] = False,
    diff: Annotated[bool, switch("--diff", "As --check, and print the changes.")] = False,
    minimize: Annotated[bool, switch("--minimize", "Print an equivalent minimal cover.")] = False,
    encoding: GroupsEncoding = None,
) -> None:
    """Put knowledge files in canonical layout."""
    if minimize and (check or diff):
        raise OptionError("--minimize prints its result and changes no file. Leave out --check and --diff.")
    if minimize:
        _minimize(knowledge, encoding or "utf-8")
        return
    changed = 0
    errors: list[Diagnostic] = []
    for path in knowledge:
        try:
            changed += _format(path, write=not (check or diff), diff=diff)
        except KnowledgeError as error:
            errors += error.diagnostics
    if errors:
        raise KnowledgeError(errors)
    if not changed and knowledge != ["-"]:
        console.tell(f"{counted(len(knowledge), 'file')} already formatted")
    if changed and (check or diff):
        raise typer.Exit(1)


def _format(path: str, write: bool, diff: bool) -> bool:
    """Format one file, or only report unless `write`. Return whether its layout was not canonical."""
    from kbr.knowledge.layout import laid_out

    text = _read(path)
    result = laid_out(text, _name(path))
    if write and path == "-":
        console.show_exactly(result)
    elif result != text:
        if write:
            with replacing(path) as stream:
                stream.write(result.encode())
        elif diff:
            console.show_exactly("".join(_differences(text, result, _name(path))))
        console.tell(f"{'Formatted' if write else 'Would format'} {_name(path)}")
    return result != text


def _minimize(paths: list[str], encoding: str) -> None:
    """Print a minimal cover of the statements in some files, and say how much shorter it is."""
    from kbr.authoring.checking.implied import minimal_cover
    from kbr.io.knowledge import parse_knowledge, read_knowledge
    from kbr.knowledge.layout import spell_knowledge

    if paths == ["-"]:
        knowledge = parse_knowledge(_read("-"), _name("-"), encoding=encoding)
    else:
        knowledge = read_knowledge(*paths, encoding=encoding)
    cover = minimal_cover(knowledge)
    console.show_exactly(spell_knowledge(cover, paths[0]))
    console.tell(f"{_size(knowledge)} became {_size(cover)}")


def _size(knowledge: "Knowledge") -> str:
    items = sum(len(statement.left + statement.right) for statement in knowledge)
    return f"{counted(len(knowledge), 'statement')} of {counted(items, 'item')}"


def _differences(before: str, after: str, name: str) -> list[str]:
    """The lines of a unified diff that `patch` can apply, whatever the line endings."""
    old, new = (StringIO(text, newline="").readlines() for text in (before, after))
    lines = unified_diff(old, new, name, name)
    return [line if line.endswith("\n") else line + "\n\\ No newline at end of file\n" for line in lines]


def _read(path: str) -> str:
    from kbr.io.knowledge import decoded, read_text

    return decoded(sys.stdin.buffer.read(), _name(path)) if path == "-" else read_text(path)


def _name(path: str) -> str:
    return "<stdin>" if path == "-" else path
