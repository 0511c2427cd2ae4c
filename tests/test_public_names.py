"""The command line and the service use only the public library, and the manual lists all of it."""

import ast
import re
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PUBLIC_MODULES = ["esdup", "esdup.output", "esdup.output.terminal", "esdup.reading"]
INTERFACES = ("esdup.cli", "esdup.service")


def names_used(source):
    """The full name of all that the source imports from esdup, or reaches through what it imports."""
    nodes, imported = list(ast.walk(ast.parse(source))), {}
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = "" if isinstance(node, ast.Import) else f"{'esdup.' * node.level}{node.module}."
            imported |= {each.asname or each.name: prefix + each.name for each in node.names}
    names = set(imported.values())
    for node in nodes:
        if isinstance(node, ast.Attribute) and (owner := imported.get(ast.unparse(node.value))):
            names |= {f"{owner}.{node.attr}"} if owner in PUBLIC_MODULES else set()
    return {name for name in names if name.startswith("esdup.") and not name.startswith(INTERFACES)}


def is_public(name):
    module, _, last = name.rpartition(".")
    is_listed = module in PUBLIC_MODULES and last in [*import_module(module).__all__, "__version__"]
    return is_listed or name in PUBLIC_MODULES


def test_the_rule_sees_each_way_to_reach_inside():
    source = "import esdup, esdup.spool; from esdup.text import words; esdup.Index; esdup.settings.FORMAT"
    inside = {name for name in names_used(source) if not is_public(name)}
    assert inside == {"esdup.spool", "esdup.text.words", "esdup.settings"}


@pytest.mark.parametrize("folder", ["cli", "service"])
def test_an_interface_uses_only_public_names(folder):
    for path in (ROOT / "esdup" / folder).glob("*.py"):
        source = path.read_text("utf-8")
        assert [name for name in names_used(source) if not is_public(name)] == [], path
        assert re.findall(r"\w+(?<!self)\._[a-z]\w*", source) == [], path


@pytest.mark.parametrize("name", PUBLIC_MODULES)
def test_each_public_name_exists_and_is_in_the_manual(name):
    module, manual = import_module(name), (ROOT / "docs/python.md").read_text("utf-8")
    assert all(getattr(module, each) is not None for each in module.__all__)
    assert [each for each in module.__all__ if not re.search(rf"`(\w+\.)*{each}\b", manual)] == []
