"""Reads a requirements file as pip does. uv is never given the file itself: one of its options could
make uv run the project's code while a credential is there."""

import re
from pathlib import Path
from urllib.parse import parse_qs

from .common import Stop, note, read_text, shown
from .python_needs import Needs, in_tree

OPTION = re.compile(r"(--[a-z-]+|-[a-z])[\s=]*(.*)")
LONG_NAMES = {
    "-r": "--requirement",
    "-c": "--constraint",
    "-e": "--editable",
    "-i": "--index-url",
    "-f": "--find-links",
}
PATH = re.compile(r"(?:[\w.-]+\s*@\s*(?=file:|\.))?(?:file:(?://)?)?([^\s\[\]:;@]+)(\[[\w,. -]*\])?")


def logical_lines(file: Path) -> list[tuple[str, str]]:
    """Each with its FILE:LINE, and without comments."""
    found, pending = [], ""
    for number, raw in enumerate([*read_text(file).splitlines(), ""], 1):
        line = re.sub(r"(^|\s)#.*", "", raw)
        pending += line.removesuffix("\\")
        if not line.endswith("\\"):
            found.append((f"{shown(file)}:{number}", " ".join(pending.split())))
            pending = ""
    return [(place, line) for place, line in found if line]


def take_requirement(needs: Needs, line: str, base: Path, place: str) -> None:
    local = PATH.fullmatch(line)
    if local and re.search(r"^\.|/|\.whl$", local[1]):
        path = in_tree(base, local[1], place)
        if path.is_dir():
            needs.projects[path] = local[2] or ""
        else:
            needs.requirements.append(path.as_uri())
        return
    egg = parse_qs(line.partition("#")[2]).get("egg") if re.match(r"[a-z+]+://", line) else None
    needs.requirements.append(f"{egg[0]} @ {line}" if egg else line)


def read(needs: Needs, file: Path, base: Path, constrains: bool = False, depth: int = 0) -> None:
    """A project's path starts at `base`, and another file's at this one's folder."""
    if depth > 20:
        raise Stop(f"{shown(file)} includes itself; mend it")
    for place, line in logical_lines(file):
        option = OPTION.fullmatch(line)
        name, value = (LONG_NAMES.get(option[1], option[1]), option[2].strip("'\"")) if option else ("", line)
        if name in ("--requirement", "--constraint"):
            other = in_tree(file.parent, value, place)
            read(needs, other, base, constrains or name == "--constraint", depth + 1)
        elif not name and constrains:
            needs.constraints.append(value)
        elif name in ("", "--editable"):
            take_requirement(needs, value, base, place)
        elif name == "--index-url":
            needs.default_index = value
        elif name == "--extra-index-url":
            needs.indexes.append(value)
        elif name == "--find-links":
            needs.find_links.append(value if "://" in value else str(in_tree(file.parent, value, place)))
        elif name == "--no-index":
            needs.no_index = True
        else:
            note(f"{place}: {name} is not followed")
