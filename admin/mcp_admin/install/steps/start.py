"""The script that the manifest names. It is the same path in every version, so that an upgrade leaves
the manifest alone."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from .common import APP, project_folder, write_afresh
from .home import SEED
from .order import Answer, Order

START = APP / ".mcp-start"
VIEW = Path("/tmp/app")


def how_to_run(file: Path) -> list[str]:
    """Some packages' bin is a program or a shell script."""
    with file.open("rb") as opened:
        first_line = opened.readline(256)
    if re.match(rb"\x7fELF|#!.*\b(ba)?sh\b", first_line):
        if file.is_relative_to(APP):
            file.chmod(0o755)
        return [str(file)]
    return ["node", str(file)]


def is_placeholder(folder: Path) -> bool:
    """Such as logs/ with only a .gitkeep in it."""
    is_listable = folder.is_dir() and os.access(folder, os.R_OK)
    return is_listable and all(one.name.startswith(".git") for one in folder.iterdir())


def quoted(words: Iterable[str | Path]) -> str:
    return " ".join("'" + str(word).replace("'", "'\\''") + "'" for word in words)


def enter_view(folder: Path) -> str:
    """A project expects to find its own files in its working directory, and to write there too."""
    entries = sorted(one for one in folder.iterdir() if not one.name.startswith(".mcp-") and one.name != ".git")
    folders = [VIEW / one.name for one in entries if is_placeholder(one)]
    links = [one for one in entries if not is_placeholder(one)]
    return f"mkdir {quoted([VIEW, *folders])} && ln -s {quoted([*links, VIEW])} && cd {VIEW}"


def write_script(words: list[str], *preparations: str) -> None:
    lines = ["#!/bin/sh", *preparations, f'exec {quoted(words)} "$@"']
    write_afresh(START, "\n".join(lines) + "\n")
    START.chmod(0o755)


def write_start(order: Order, words: list[str]) -> None:
    preparations = []
    if SEED.is_dir():
        preparations.append(f'cp -Rn {SEED}/. "$HOME" 2>/dev/null')
    if not order.package:
        preparations.append(f'if [ "$PWD" = /tmp ]; then {enter_view(project_folder(order))}; fi')
    write_script(words + order.arguments, *preparations)


def executable(order: Order) -> Answer:
    write_script([str(APP / order.entry), *order.arguments])
    return {}
