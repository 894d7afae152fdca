"""The source keeps the conventions that make it easy to find one's way in."""

import ast
import re
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "kbr"


@pytest.fixture(scope="module")
def modules():
    """The syntax tree of each module, by its path within the package."""
    return {path.relative_to(PACKAGE): ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py")}


def test_no_class_name_is_defined_twice(modules):
    places = defaultdict(list)
    for path, tree in modules.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.ClassDef):
                places[node.name].append(str(path))
    assert "Run" in places
    assert {name: paths for name, paths in places.items() if len(paths) > 1} == {}


def test_each_package_opens_with_a_paragraph(modules):
    openings = {path: ast.get_docstring(tree) for path, tree in modules.items() if path.stem == "__init__"}
    assert [path for path, text in openings.items() if len((text or "").split()) < 20] == []


def test_no_pattern_repeats_a_group_possessively():
    """Python before 3.11.5, as in Debian 12, matches `(?:x)*+` wrongly. `(?>(?:x)*)` means the same."""
    paths = [*PACKAGE.rglob("*.py"), PACKAGE.parent / "grammar/kbr.lark"]
    possessive = re.compile(r"(?<!\\)\)[*+?]\+")
    assert [path.name for path in paths if possessive.search(path.read_text(encoding="utf-8"))] == []


def imported_names(tree):
    """All that a module imports, also inside functions and for type checking."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_the_modules_of_the_api_import_each_other_in_no_circle(modules):
    api = {f"kbr.api.{path.stem}": tree for path, tree in modules.items() if path.parent == Path("api")}
    imports = {name: api.keys() & imported_names(tree) for name, tree in api.items()}
    assert any(imports.values())
    assert set(TopologicalSorter(imports).static_order()) == set(api)  # A circle raises CycleError.
