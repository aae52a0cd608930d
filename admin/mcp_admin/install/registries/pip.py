"""pip's settings, under the names that uv has for them."""

import configparser
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ...system import terminal
from . import settings
from .settings import Setting

LISTS = ("extra-index-url", "find-links", "allow-insecure-host")
KEYS = (*LISTS, "index-url", "no-index", "proxy", "cert", "client-cert", "keyring-provider")
ALIASES = {"trusted-host": "allow-insecure-host", "pypi-url": "index-url"}


def uv_name(name: str) -> str:
    key = name.lower().replace("_", "-").removeprefix("--")
    return ALIASES.get(key, key)


def parse(path: Path, text: str) -> list[tuple[str, Setting]]:
    """Each setting with its section."""
    number = 0

    def lines() -> Iterator[str]:
        nonlocal number
        for line in text.split("\n"):
            number += 1
            yield line

    class Parser(configparser.RawConfigParser):
        # configparser keeps no line numbers, so each key carries its own.
        def optionxform(self, optionstr: str) -> str:
            return f"{number} {optionstr}"

    parser = Parser(strict=False)
    try:
        parser.read_file(lines())
    except configparser.Error as error:
        line = getattr(error, "lineno", None) or getattr(error, "errors", [[number]])[0][0]
        raise terminal.Failure(f"{path}:{line}: pip cannot read this; write KEY = VALUE under [global]") from None
    found = []
    for section in parser.sections() or [parser.default_section]:
        for numbered, value in parser.items(section):
            line, _, name = numbered.partition(" ")
            found.append((section, Setting(uv_name(name), value.strip().strip("\"'"), f"{path}:{line}")))
    return found


def files() -> list[Path]:
    named = [settings.named_file(one) for one in settings.from_variables({"PIP_CONFIG_FILE": ""})]
    if named == [Path(os.devnull)]:
        return []
    paths = [folder / "pip/pip.conf" for folder in settings.config_folders()]
    paths.append(settings.ROOT / "etc/pip.conf")
    if not any(map(os.path.exists, named)):
        paths += [Path.home() / ".pip/pip.conf", settings.config_home() / "pip/pip.conf"]
    return [*paths, settings.ROOT / "usr/pip.conf", *named]


def words(setting: Setting) -> list[Setting]:
    if setting.key not in LISTS:
        return [setting]
    return [replace(setting, value=word) for word in setting.value.split()]


def read() -> tuple[list[Setting], list[Setting]]:
    """The settings of the files, and those of the environment. A later list replaces an earlier one."""
    sections: dict[str, dict[str, Setting]] = {"global": {}, "install": {}}
    for path in files():
        for section, one in parse(path, settings.read_text(path)):
            if re.search(r"\n[\w-]*index[\w-]* *[=:]", one.value):
                raise one.failure("an indented key below is taken for part of this value; do not indent it")
            if section in sections:
                sections[section][one.key] = one
            elif one.key in ("index-url", "extra-index-url", "find-links", "no-index"):
                one.warn(f"pip install does not read this section; move {one.key} to [global]")
    names = {name: uv_name(name[4:]) for name in os.environ if name.startswith("PIP_")}
    variables = settings.from_variables(names)
    filed = {key: one for section in sections.values() for key, one in section.items() if one.value}
    for one in variables:
        filed.pop(one.key, None)
    return (
        [word for one in filed.values() if one.key in KEYS for word in words(one)],
        [word for one in variables if one.key in KEYS for word in words(one)],
    )
