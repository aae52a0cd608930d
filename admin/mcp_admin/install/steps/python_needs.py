"""What a Python project asks to have installed. It is hostile data, and none of it is run here."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .common import APP, Stop, read_text, shown


@dataclass
class Needs:
    requires_python: str = ""
    requirements: list[str] = field(default_factory=list)
    constraints: list[str] = field(default_factory=list)
    overrides: list[str] = field(default_factory=list)
    # Folders of the tree that are built into wheels, each with its "[extras]" or nothing.
    projects: dict[Path, str] = field(default_factory=dict)
    # Indexes that the project names. A pinned package may come from its own index alone.
    indexes: list[str] = field(default_factory=list)
    default_index: str = ""
    pinned: dict[str, str] = field(default_factory=dict)
    find_links: list[str] = field(default_factory=list)
    no_index: bool = False
    lock_file: str = ""


def read_toml(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(file)) if file.is_file() else {}
    except tomllib.TOMLDecodeError as error:
        raise Stop(f"{shown(file)}: {error}; mend it") from None


def dig(table: Any, *keys: str) -> Any:
    """The value below those keys, or an empty table."""
    for key in keys:
        table = table.get(key, {}) if isinstance(table, dict) else {}
    return table


def in_tree(base: Path, path: str, place: str) -> Path:
    found = (base / path).resolve()
    if not found.is_relative_to(APP) or not found.exists():
        raise Stop(
            f"{place}: '{path}' is not among the project's files; "
            "if the plugin may have all of it, add the repository that holds both, as git:URL#subdirectory=PATH"
        )
    return found
