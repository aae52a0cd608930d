"""The mount points that `scratch` lines need among a plugin's files."""

from pathlib import Path, PurePosixPath

from ..system.terminal import Failure
from .manifest import Manifest


def make_scratch_folders(parsed: Manifest, files: Path) -> None:
    for scratch in parsed.scratch if files.is_dir() else ():
        make_scratch_folder(files, scratch.path)


def make_scratch_folder(tree: Path, jail_path: str) -> None:
    folder = tree
    for name in PurePosixPath(jail_path).relative_to("/app").parts:
        folder /= name
        if folder.is_symlink() or (folder.exists() and not folder.is_dir()):
            raise Failure(f"--scratch: {jail_path} is no folder, or has a link in it; name another")
        folder.mkdir(exist_ok=True)
