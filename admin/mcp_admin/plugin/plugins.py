"""The installed plugins: their names, homes and locks."""

import contextlib
import os
import pwd
import re
from pathlib import Path

from ..system.config import PLUGIN_DIR, PROFILES, STATE_DIR
from ..system.terminal import Failure, Misuse

NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,47}")


def checked_name(word: str) -> str:
    if not NAME.fullmatch(word):
        raise Misuse(f"bad plugin name '{word}'; match {NAME.pattern}")
    return word


def checked_instance(word: str) -> str:
    if not NAME.fullmatch(word):
        raise Misuse(f"bad instance name '{word}'; match {NAME.pattern}")
    return word


def checked_profile(word: str) -> str:
    if word not in PROFILES:
        raise Misuse(f"no profile '{word}'; use disconnected, local or external")
    return word


def need_root() -> None:
    if os.geteuid() != 0:
        raise Failure("this needs root; run it with sudo")


def need_setup() -> None:
    try:
        pwd.getpwnam(f"mcp-{PROFILES[0]}")
    except KeyError:
        raise Failure("this host is not set up; run 'sudo mcp-admin setup'") from None


def tree_path(name: str) -> Path:
    return PLUGIN_DIR / name


def library_path(name: str) -> Path:
    return PLUGIN_DIR / f"{name}.so"


def manifest_path(name: str) -> Path:
    return PLUGIN_DIR / f"{name}.conf"


def names() -> list[str]:
    """A link counts for a folder, as only root can see where one of ours leads."""
    found = set()
    with contextlib.suppress(FileNotFoundError):
        for entry in os.scandir(PLUGIN_DIR):
            stem, suffix = os.path.splitext(entry.name)
            if suffix in (".so", ".conf") or (not suffix and (entry.is_symlink() or entry.is_dir())):
                found.add(stem)
    return sorted(filter(NAME.fullmatch, found))


def exists(name: str) -> bool:
    return any(map(os.path.lexists, (tree_path(name), library_path(name), manifest_path(name))))


def need_plugin(name: str) -> None:
    if not exists(name):
        raise Failure(f"no plugin '{name}'; see mcp-admin list")


def homes(name: str) -> list[Path]:
    """Each is named CALLER.PLUGIN.INSTANCE."""
    return [home for profile in PROFILES for home in (STATE_DIR / profile).glob(f"[0-9]*.{name}.*")]
