"""What an entry's command line starts, in the terms of `add`. Paths are looked at as the config's user."""

import contextlib
import itertools
import os
import re
import shutil
import stat
from dataclasses import dataclass
from pathlib import Path

from ..system.run import SYSTEM_PATH


class Stays(Exception):
    """The entry is left as it is, for this reason."""


@dataclass(frozen=True)
class Server:
    source: str
    arguments: list[str]
    entry: str = ""
    as_is: bool = False


def take_options(words: list[str], harmless: str, with_value: str) -> tuple[dict[str, str], list[str]]:
    """Returns the options that have a value, and the words from the first that is no option."""
    options: dict[str, str] = {}
    words = list(words)
    while words and words[0].startswith("-") and (word := words.pop(0)) != "--":
        flag, sign, value = word.partition("=")
        if flag in with_value.split() and (sign or words) and flag not in options:
            options[flag] = value if sign else words.pop(0)
        elif flag not in harmless.split():
            raise Stays(f"add has nothing that stands for its option {flag}")
    if not words:
        raise Stays("its command line names no server")
    return options, words


def from_npx(words: list[str]) -> Server:
    options, (first, *rest) = take_options(words, "-y --yes -q --quiet --silent --prefer-online", "-p --package")
    package = options.get("-p") or options.get("--package")
    return Server(f"npm:{package or first}", rest, first if package else "")


def python_source(package: str) -> str:
    if found := re.fullmatch(r"git\+(https?://[^/#]+/[^#]*?)(?:@([^@#]+))?(?:#(subdirectory=.*))?", package):
        fragment = "&".join(filter(None, found.groups()[1:]))
        return f"git:{found[1]}" + (f"#{fragment}" if fragment else "")
    if "://" in package:  # it is not repeated, as it may hold a password
        raise Stays("its package is at a URL, which add takes only as git+https://HOST/PATH")
    return "pypi:" + package.removesuffix("@latest").replace("@", "==")


def from_python_tool(words: list[str], option: str) -> Server:
    options, (first, *rest) = take_options(words, "-q --quiet --isolated --no-cache --refresh", option)
    return Server(python_source(options.get(option, first)), rest, first if option in options else "")


def existing(word: str, cwd: Path | None) -> Path:
    if not os.path.isabs(word) and not cwd:
        raise Stays(f"'{word}' depends on the client's working directory; give its full path")
    path = Path(os.path.normpath((cwd or Path("/")) / word))
    if not os.path.exists(path):
        raise Stays(f"there is no {path}")
    return path


def is_open_to_additions(folder: Path) -> bool:
    """In a sticky folder others can put an interpreter beside a script that they cannot change."""
    with contextlib.suppress(OSError):
        mode = folder.stat().st_mode
        return bool(mode & stat.S_ISVTX and mode & (stat.S_IWGRP | stat.S_IWOTH))
    return False


def project_around(file: Path, markers: tuple[str, ...], home: Path) -> Path:
    """The dependencies of a package in node_modules lie beside it."""
    if "node_modules" in file.parts:
        return Path(*file.parts[: file.parts.index("node_modules")])
    nearest = file if os.path.isdir(file) else file.parent
    nearby = [folder for folder in (nearest, *nearest.parents[:2]) if not home.is_relative_to(folder)]
    nearby = list(itertools.takewhile(lambda folder: not is_open_to_additions(folder), nearby))
    return next((folder for folder in nearby if any(os.path.exists(folder / one) for one in markers)), nearest)


def built(folder: Path, file: Path, arguments: list[str]) -> Server:
    return Server(str(folder), arguments, "" if file == folder else str(file.relative_to(folder)), as_is=True)


def from_python(command: Path, words: list[str], cwd: Path | None, home: Path) -> Server:
    options, rest = take_options([*words, ""], "-u -B", "-m")
    has_environment = command.is_absolute() and os.path.exists(command.parent.parent / "pyvenv.cfg")
    project = command.parent.parent.parent if has_environment else None
    if "-m" in options:
        raise Stays("a module does not say which package it is from; use 'mcp-admin add'")
    file = existing(rest[0], cwd)
    if project and not file.is_relative_to(project):
        raise Stays("its script and its environment are not in one folder; use 'mcp-admin add'")
    return built(project or project_around(file, ("pyproject.toml", "requirements.txt"), home), file, rest[1:-1])


def from_uv(words: list[str], cwd: Path | None, home: Path) -> Server:
    flags = "-q --quiet --frozen --locked --no-dev --no-sync --script", "--directory --project"
    before, words = take_options(words, *flags)
    if words[:2] == ["tool", "run"]:
        return from_python_tool(words[2:], "--from")
    if words[0] != "run":
        raise Stays(f"'uv {words[0]}' starts no server that add knows")
    after, words = take_options(words[1:], *flags)
    options = before | after
    cwd = existing(options["--directory"], cwd) if "--directory" in options else cwd
    folder = existing(options["--project"], cwd) if "--project" in options else cwd
    if words[0] in ("python", "python3") and len(words) > 1:
        words = words[2:] if words[1] == "-m" and len(words) > 2 else words[1:]
    if not words[0].endswith(".py"):
        return Server(str(folder or existing(words[0], None)), words[1:], words[0])
    file = existing(words[0], cwd)
    folder = folder if folder and file.is_relative_to(folder) else project_around(file, ("pyproject.toml",), home)
    return Server(str(folder), words[1:], str(file.relative_to(folder)))


def understand(command: str, words: list[str], cwd: Path | None, home: Path) -> Server:
    name = os.path.basename(command)
    if name in ("docker", "podman"):
        raise Stays("it runs in a container")
    if name == "npx":
        return from_npx(words)
    if name == "uvx":
        return from_python_tool(words, "--from")
    if name == "pipx" and words[:1] == ["run"]:
        return from_python_tool(words[1:], "--spec")
    if name == "uv":
        return from_uv(words, cwd, home)
    if re.fullmatch(r"python(3(\.\d+)?)?", name):
        return from_python(Path(command), words, cwd, home)
    if name == "node":
        _, (first, *rest) = take_options(words, "--enable-source-maps --no-warnings", "")
        file = existing(first, cwd)
        return built(project_around(file, ("package.json",), home), file, rest)
    if name in ("sh", "bash", "zsh", "env", "cmd", "ssh", "sudo", "pipx", "deno", "bun", "bunx", "java", "dotnet"):
        raise Stays(f"what {name} starts is not known; use 'mcp-admin add'")
    found = command if "/" in command else shutil.which(command, path=f"{home}/.local/bin:{SYSTEM_PATH}")
    if not found:
        raise Stays(f"there is no program {command}; give its full path")
    if os.path.isdir(program := existing(found, cwd)):
        raise Stays(f"its command {program} is a folder")
    return Server(str(program), words)
