"""The examples of the README and docs/ run, and print what they show.

A `console` block holds `$ command` lines with their output, and a `pycon` block is a doctest; in both,
`...` stands for any text. A command must succeed, unless its output ends in a line such as `[exit 1]`.
 A block with `title="name"` is first saved as that file. They run in a folder
that holds `examples/` and, if they are here, the public data sets as `data/`.
"""

import doctest
import inspect
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import kbr

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def blocks_of(page):
    return BLOCK.findall(page.read_text("utf-8"))


def cases():
    """The blocks of each page, and those of them that come before any need for the public data."""
    for page in PAGES:
        blocks = blocks_of(page)
        needs_data = ["data/" in text for _, _, text in blocks]
        free = blocks[: needs_data.index(True)] if any(needs_data) else blocks
        if any(language in ("console", "pycon") for language, _, _ in blocks):
            yield pytest.param(blocks, free, id=page.name)


@pytest.mark.parametrize(("blocks", "free"), list(cases()))
def test_examples(blocks, free, tmp_path, monkeypatch, examples, request):
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in free:
        run_block(*block, names)
    if len(free) < len(blocks):
        (tmp_path / "data").symlink_to(request.getfixturevalue("data"))
        for block in blocks[len(free) :]:
            run_block(*block, names)


def run_block(language, title, text, names):
    if title:
        Path(title).write_text(text, "utf-8")
    elif language == "console":
        for example in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
            run_command(*re.split(r"(?<!\\)\n", example, maxsplit=1))
    elif language == "pycon":
        test = doctest.DocTestParser().get_doctest(text, names, "example", None, 0)
        report = []
        failed, _ = doctest.DocTestRunner(optionflags=FLAGS).run(test, out=report.append, clear_globs=False)
        names.update(test.globs)
        assert not failed, "".join(report)


def run_command(command, expected):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    result = subprocess.run(
        command,
        shell=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        env=environment,
    )
    printed = re.sub(r"Compiling kernels.*\n", "", result.stdout)
    expected, *status = re.split(r"^\[exit (\d+)\]\n\Z", expected, flags=re.MULTILINE)
    assert result.returncode == int(status[0] if status else 0), f"$ {command}\n{printed}"
    assert doctest.OutputChecker().check_output(expected, printed, FLAGS), f"$ {command}\n{printed}"


PUBLIC = {name: getattr(kbr, name) for name in kbr.__all__ if ">>> " in (getattr(kbr, name).__doc__ or "")}


@pytest.mark.parametrize("name", [name for name in kbr.__all__ if inspect.isfunction(getattr(kbr, name))])
def test_a_public_function_documents_its_parameters_and_has_an_example(name):
    function = getattr(kbr, name)
    documented = re.findall(r"^ +\**(\w+):", inspect.getdoc(function), re.MULTILINE)
    assert set(inspect.signature(function).parameters) <= set(documented)
    examples = doctest.DocTestParser().get_examples(function.__doc__)
    assert examples
    if name != "warmup":  # It compiles every kernel, which is too slow for an example.
        assert not any(example.options.get(doctest.SKIP) for example in examples)


@pytest.mark.filterwarnings("ignore::kbr.KbrWarning")
@pytest.mark.parametrize("name", PUBLIC)
def test_the_examples_in_docstrings(name, tmp_path, monkeypatch, examples):
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    run_block("pycon", "", PUBLIC[name].__doc__, {"kbr": kbr})


def test_the_paths_in_the_map_of_the_code_exist():
    text = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    paths = re.findall(r"`([\w.]+/[\w./]*|\w+\.py)`", text)
    assert paths
    assert [path for path in paths if not ((ROOT / path).exists() or (ROOT / "kbr" / path).exists())] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = BLOCK.sub("", page.read_text("utf-8"))
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", re.sub(r"`[^`]*`", "", text))
    assert [target for target in targets if not (page.parent / target).exists()] == []
