"""The script that the manifest names. It is the same path in every version, so that an upgrade leaves
the manifest alone."""

import os
import re
import shlex
import shutil
from collections.abc import Iterable
from pathlib import Path

from .common import APP, note, project_folder, upwards, write_afresh
from .home import SEED
from .order import Answer, Order

START = APP / ".mcp-start"
VIEW = Path("/tmp/app")
# `python -m` would look in the working folder first, which may be a user's project.
RUN_MODULE = (
    "import sys; sys.path[:] = {paths!r} + [one for one in sys.path if one]; "
    "import runpy; runpy.run_module({module!r}, run_name='__main__', alter_sys=True)"
)


def program_folders(order: Order) -> list[Path]:
    """Those that npx and uvx put on the PATH."""
    folder = project_folder(order)
    environments = [file.parent / "bin" for file in (*sorted(folder.glob("*/pyvenv.cfg")), APP / ".venv/pyvenv.cfg")]
    found = [*(above / "node_modules/.bin" for above in upwards(folder)), *environments]
    return [one for one in dict.fromkeys(found) if one.is_dir() and ":" not in str(one)]


def interpreter_in(first_line: str, path: str) -> list[str]:
    """With its flags. One that is not where the script says is sought on `path`, as Node always is."""
    line = re.sub(r"^#!\s*((\S*/)?env\s+(-S\s*|--split-string=)?)?", "", first_line)
    try:
        words = shlex.split(line) if first_line.startswith("#!") else []
    except ValueError:
        words = line.split()
    if not words or "=" in words[0]:
        return ["env", *words] if words else []
    name = os.path.basename(words[0])
    program = words[0] if name != "node" and os.path.isabs(words[0]) and os.path.exists(words[0]) else name
    if name != "node" and not shutil.which(program, path=path):
        note(f"its first line asks for {words[0]}, which the jail does not have")
        return []
    return [program, *words[1:]]


def how_to_run(order: Order, file: Path, otherwise: str) -> list[str]:
    """As its first line says, whatever the line ends with."""
    with file.open("rb") as opened:
        first_line = opened.readline(256)
    if first_line.startswith(b"\x7fELF"):
        if file.is_relative_to(APP):
            file.chmod(0o755)
        return [str(file)]
    path = ":".join([*map(str, program_folders(order)), os.environ["PATH"]])
    return [*(interpreter_in(first_line.decode("utf-8-sig", errors="replace"), path) or [otherwise]), str(file)]


def how_to_run_python(order: Order, python: str, arguments: list[str]) -> list[str]:
    """A wheel's program need not be in Python. For a long path, an installer starts a script through sh."""
    if arguments[0] == "-m":
        return [python, "-c", RUN_MODULE.format(paths=[str(VIEW), str(project_folder(order))], module=arguments[1])]
    file = Path(arguments[0])
    if file.parent not in program_folders(order) or b"\n'''exec'" in file.read_bytes()[:32]:
        return [python, *arguments]
    return how_to_run(order, file, python)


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
    if folders := program_folders(order):
        preparations.append(f'export PATH={quoted([":".join(map(str, folders))])}:"$PATH"')
    if SEED.is_dir():
        preparations.append(f'cp -Rn {SEED}/. "$HOME" 2>/dev/null')
    if not order.package:
        preparations.append(f'if [ "$PWD" = /tmp ]; then {enter_view(project_folder(order))}; fi')
    write_script(words + order.arguments, *preparations)


def executable(order: Order) -> Answer:
    write_script([str(APP / order.entry), *order.arguments])
    return {}
