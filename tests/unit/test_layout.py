"""No package of mcp-admin imports one above it."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

ADMIN = Path(__file__).resolve().parents[2] / "admin"
FROM_THE_TOP = ["commands", "doctor", "clients", "install", "plugin", "system"]


def packages_imported(text, package):
    imports = (node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.ImportFrom) and node.level)
    names = (
        f"{resolve_name('.' * one.level + (one.module or ''), package)}.{alias.name}"
        for one in imports
        for alias in one.names
    )
    return {name.split(".")[1] for name in names}


def test_both_forms_of_import_are_seen():
    text = "from ..install.source import Kind\nfrom .. import commands"
    assert packages_imported(text, "mcp_admin.plugin") == {"install", "commands"}


@pytest.mark.parametrize("package", FROM_THE_TOP)
def test_a_package_imports_only_those_below_it(package):
    files = list((ADMIN / "mcp_admin" / package).rglob("*.py"))
    assert files
    for file in files:
        imported = packages_imported(file.read_text(), ".".join(file.relative_to(ADMIN).parent.parts))
        assert imported <= set(FROM_THE_TOP[FROM_THE_TOP.index(package) :]), file
