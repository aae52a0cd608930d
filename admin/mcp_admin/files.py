"""Changing files so that a crash, or a reader at that moment, finds them whole."""

import os
import stat
import tempfile
from pathlib import Path

from .run import run
from .terminal import Failure


def replace_file(path: Path, content: bytes, mode: int, owners: tuple[int, int] = (-1, -1)) -> None:
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fchown(descriptor, *owners)
            os.fchmod(descriptor, mode)
            os.fsync(descriptor)
        os.replace(draft, path)
    except BaseException as error:
        os.unlink(draft)
        if isinstance(error, OSError):
            error.filename = str(path)
        raise


def others_can_read(file: os.stat_result) -> bool:
    """Of a file that root owns."""
    group_reads = file.st_mode & stat.S_IRGRP and file.st_gid != 0
    return bool(file.st_mode & stat.S_IROTH or group_reads)


def remove_trees(*paths: Path) -> None:
    """With rm, which follows no link and copes with any depth that a plugin may have made."""
    present = [path for path in paths if os.path.lexists(path)]
    result = run(["rm", "-rf", "--one-file-system", "--", *present]) if present else None
    if result and result.status != 0:
        raise Failure(result.last_error)
