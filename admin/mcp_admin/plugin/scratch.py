"""The mount points that `scratch` lines need among a plugin's files."""

import contextlib
import os
from pathlib import Path, PurePosixPath

from ..system.files import refuse_mounts
from ..system.terminal import Failure, sudo
from . import manifest
from .edit import ManifestEdit


def refusal(name: str, scratch: manifest.Mount) -> Failure:
    unset = f"first run {sudo('mcp-admin', 'set', name, f'--unset=scratch={scratch.path}')}"
    fix = unset if scratch in manifest.read(name).scratch else "name another"
    return Failure(f"--scratch: {scratch.path} is no folder, or has a link in it; {fix}")


def make_scratch_folders(edit: ManifestEdit, files: Path) -> contextlib.ExitStack:
    """Closing what it returns takes them away again."""
    with contextlib.ExitStack() as made:
        for scratch in edit.parsed().scratch if files.is_dir() else ():
            folder = files
            for name in PurePosixPath(scratch.path).relative_to("/app").parts:
                if folder.stat().st_uid != os.geteuid() or folder.stat().st_mode & 0o022:
                    break  # someone could swap what is in it, and the launcher will say so
                folder /= name
                if folder.is_symlink() or (folder.exists() and not folder.is_dir()):
                    raise refusal(edit.name, scratch)
                if not folder.exists():
                    refuse_mounts(files)
                    folder.mkdir()
                    made.callback(folder.rmdir)
        kept = made.pop_all()
    return kept
