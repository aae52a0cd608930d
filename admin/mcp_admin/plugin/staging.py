"""Launching a plugin that is not in place yet, or under a manifest that is not."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ..system import kernel
from ..system.config import LAUNCHER, PLUGIN_DIR, RUN_DIR, SITE_LIMITS, STATE_DIR, UID_OF
from ..system.run import run
from ..system.terminal import Failure
from .edit import ManifestEdit
from .folders import run_mounter
from .manifest import usual_profile
from .runtimes import COPIES

WORK = RUN_DIR / "add"
INSTANCE = "add-trial"
NO_FILES = 127


@contextlib.contextmanager
def workshop() -> Iterator[None]:
    """Within it WORK is empty and ours alone. Nothing is left of it, even if we are killed."""
    WORK.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(kernel.private_mounts())
        except PermissionError:
            raise Failure("this needs CAP_SYS_ADMIN; see CONTAINERS in mcp-admin(8)") from None
        kernel.mount_tmpfs(WORK, "mode=755")
        yield


@contextlib.contextmanager
def stand_in(name: str, manifest: bytes, files: Path | None, has_homes: bool = False) -> Iterator[None]:
    """To a child that is started within it, the plugin has this manifest and these files."""
    folder = Path(tempfile.mkdtemp(dir=WORK))
    folder.chmod(0o755)
    (folder / f"{name}.conf").touch(0o600)
    (folder / f"{name}.conf").write_bytes(manifest)
    with kernel.private_mounts():
        if files:
            place = folder / (name if files.is_dir() else f"{name}.so")
            place.mkdir() if files.is_dir() else place.touch()
            kernel.bind(files, place)
        if COPIES.is_dir():
            (folder / COPIES.name).mkdir()
            kernel.bind(COPIES, folder / COPIES.name)
        kernel.bind(folder, PLUGIN_DIR)
        for profile, uid in UID_OF.items():
            if os.path.isdir(STATE_DIR / profile) and not has_homes:
                kernel.mount_tmpfs(STATE_DIR / profile, f"mode=700,uid={uid},gid={uid},size=1g")
        yield


@contextlib.contextmanager
def stand_in_for_step(name: str, manifest: bytes) -> Iterator[None]:
    """The site's limits are for servers. A step of an installation has its own."""
    with stand_in(name, manifest, None):
        if SITE_LIMITS.is_file():
            empty = WORK / "no-limits"
            empty.touch(0o644)
            kernel.bind(empty, SITE_LIMITS)
        yield


def launch_command(name: str, profile: str, instance: str = INSTANCE) -> list[str]:
    return [str(LAUNCHER), f"--profile={profile}", f"--plugin={name}", f"--instance={instance}"]


@contextlib.contextmanager
def staged(edit: ManifestEdit, files: Path | None) -> Iterator[list[str]]:
    """Gives the command that launches it. A stand-in has none of the host's mounts for shares, so it makes its own."""
    parsed = edit.parsed()
    with stand_in(edit.name, edit.text, files):
        try:
            if parsed.mounted_by_root:
                run_mounter("try", edit.name)
        except Failure as fault:
            raise edit.refusal(str(fault)) from None
        yield launch_command(edit.name, usual_profile(edit.name, parsed))


def check(edit: ManifestEdit, files: Path | None) -> None:
    """Refuses what the launcher would."""
    with staged(edit, files) as command:
        result = run([*command, "--dry-run"], cwd="/")  # what a plugin left in a project must not hold up a change
    if result.status != 0 and (files or result.status != NO_FILES):
        raise edit.refusal(result.last_error)
