"""What install scripts download into the home. It is kept in the tree, and each launch puts links to it
in the plugin's real home."""

import os
from pathlib import Path

from .common import APP, call, remove

KEPT = APP / ".mcp-home"
SEED = APP / ".mcp-seed"
BUILD_CACHES = ".npm", ".node-gyp", ".cache/node-gyp", ".cache/pip", ".cache/uv", ".cargo/registry"
LARGEST_SETTINGS_FILE = 64 * 1024


def is_setting(file: Path) -> bool:
    """The server may want to change such a file, so it gets a copy and not a link."""
    if file.is_symlink() or file.is_relative_to(KEPT / ".cache") or os.access(file, os.X_OK):
        return False
    return file.stat().st_size <= LARGEST_SETTINGS_FILE


def keep_downloads() -> None:
    home = Path.home()
    for path in KEPT, SEED, *(home / name for name in BUILD_CACHES):
        remove(path)
    if all(path.is_dir() for path in home.rglob("*")):
        return
    call(["cp", "-a", home, KEPT], APP)
    for path in sorted(KEPT.rglob("*")):
        seed = SEED / path.relative_to(KEPT)
        seed.parent.mkdir(parents=True, exist_ok=True)
        if path.is_symlink() and path.readlink().is_relative_to(home):
            target = KEPT / path.readlink().relative_to(home)
            path.unlink()
            path.symlink_to(target)
        if path.is_dir() and not path.is_symlink():
            seed.mkdir()
        elif is_setting(path):
            seed.hardlink_to(path)
        else:
            seed.symlink_to(path)


def restore_downloads() -> None:
    if SEED.is_dir():
        call(["cp", "-R", f"{SEED}/.", Path.home()], APP)
