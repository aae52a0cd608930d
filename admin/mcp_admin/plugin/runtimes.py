"""Root's copies of users' runtimes. Each is named for its digest, and stays while a plugin uses it."""

import contextlib
import fcntl
import re
from pathlib import Path

from ..system import kernel, processes
from ..system.config import PLUGIN_DIR
from ..system.files import Busy, digest, lock, mount_points, remove_trees
from ..system.roots_own import is_wholly_roots, need_only_roots
from ..system.terminal import Failure
from . import manifest, plugins

# helpers/jail/placement.c lets a manifest name what is in here.
COPIES = PLUGIN_DIR.resolve() / ".runtimes"
LOCK = "runtime.copies"
DIGEST = "[0-9a-f]{64}"
# A copy, one that is set aside, or one that is being made.
OUR_NAMES = re.compile(rf"{DIGEST}|\.\d+|\..+\.staging")


def is_copy(path: Path) -> bool:
    """Its name counts too, as a mount or a move may give it another path."""
    return path.is_relative_to(COPIES) or any(re.fullmatch(DIGEST, step) for step in path.parts)


def held() -> contextlib.AbstractContextManager[int]:
    """No copy is cleared meanwhile, as one may be about to get a manifest, or to get one back."""
    return lock(LOCK, fcntl.LOCK_SH)


def need_trusted_copies() -> None:
    """The launcher takes no path that has a link in it."""
    if COPIES.is_symlink():
        raise Failure(f"{COPIES} is a link; put the folder itself there")
    need_only_roots(COPIES, "[!.]*")


def set_aside(copy: Path) -> Path:
    """Under a name that no manifest has."""
    return copy.rename(COPIES / f".{copy.stat().st_ino}")


def keep(files: Path) -> Path:
    copy = COPIES / digest(files)
    if copy.exists() and not (is_wholly_roots(copy) and digest(copy) == copy.name):
        set_aside(copy)
    if not copy.exists():
        kernel.sync_file_system(files)
        try:
            files.rename(copy)
        except OSError:
            if not copy.exists():  # or else another add has just kept the same bytes
                raise
    return copy


def clear_unused() -> None:
    """One with a mount in it stays. So do all, while a manifest cannot be read."""
    if not COPIES.is_dir():
        return
    with contextlib.suppress(Busy, FileNotFoundError, manifest.Refused), lock(LOCK, fcntl.LOCK_EX | fcntl.LOCK_NB):
        named = b"".join(manifest.read_text(name) or b"" for name in plugins.names())
        named += " ".join(processes.code_in_use("/runtime")).encode()
        named += b" ".join(bytes(point) for point in mount_points() if point.is_relative_to(COPIES))
        ours = [one for one in COPIES.iterdir() if OUR_NAMES.fullmatch(one.name)]
        for copy in [one for one in ours if b"/" + one.name.encode() not in named]:
            # If we are killed, what is left of it must not pass for the whole.
            remove_trees(copy if copy.name.startswith(".") else set_aside(copy))
