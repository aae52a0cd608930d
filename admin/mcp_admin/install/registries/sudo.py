"""sudo usually changes HOME, so the registry that the operator uses every day may not be ours."""

import os
import pwd
from pathlib import Path

from ...system import bounds, config, run, terminal
from ...system.passwords import without_password
from . import npm, pip, settings, uv
from .settings import Setting

FILES = {"npm": (".npmrc",), "uv": (".pip/pip.conf", ".config/pip/pip.conf", ".config/uv/uv.toml")}


def registries_in(path: Path, user: run.User) -> list[Setting]:
    try:
        text = settings.read_text(path, user)
        with bounds.parsing(path):
            if path.name == ".npmrc":
                return [one for one in npm.parse(path, text) if npm.REGISTRY.fullmatch(one.key)]
            found = uv.parse(path, text) if path.name == "uv.toml" else [one for _, one in pip.parse(path, text)]
    except (terminal.Failure, RecursionError, ValueError):
        settings.warn(f"{path}: add does not use this file under sudo, and cannot tell if it names a registry")
        return []
    return [one for one in found if one.key in ("index", "index-url", "extra-index-url", "find-links")]


def warn_of_unused(tool: str, urls: list[str]) -> None:
    try:
        entry = pwd.getpwuid(int(os.environ["SUDO_UID"]))
    except (KeyError, ValueError, OverflowError):
        return
    home = Path(entry.pw_dir)
    if home == Path.home():
        return
    used = {url.rstrip("/") for url in urls}
    for name in FILES[tool]:
        for one in registries_in(home / name, run.User.with_uid(entry.pw_uid)):
            if {without_password(url).rstrip("/") for url in one.value.split()} - used:
                one.warn(
                    f"this registry of {entry.pw_name}'s is not used under sudo; "
                    f"to use it, name it in {config.CONFIG_DIR}/registries"
                )
                break
