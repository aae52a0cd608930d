"""What all the steps use."""

import codecs
import contextlib
import fcntl
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from .order import NOTE, Order

APP = Path("/app")
AS_IS = "build it yourself, not as root and only if you trust it, then add the folder with --as-is --entry=FILE"


class Stop(Exception):
    """Ends the step. Its text is 'CAUSE; FIX'."""


def note(line: str) -> None:
    print(NOTE + line, file=sys.stderr, flush=True)


def project_folder(order: Order) -> Path:
    folder = (APP / order.subdirectory).resolve()
    if not folder.is_dir() or not folder.is_relative_to(APP):
        raise Stop(f"the repository has no folder '{order.subdirectory}'; check subdirectory= and the ref")
    return folder


def upwards(folder: Path) -> list[Path]:
    """The folder, and those above it as far as /app."""
    return [one for one in (folder, *folder.parents) if one.is_relative_to(APP)]


def shown(path: Path) -> str:
    return os.path.relpath(path, APP)


def read_text(path: Path) -> str:
    """However it was saved. PowerShell writes UTF-16."""
    data = path.read_bytes()
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")


def remove(path: Path) -> None:
    """A package may have left anything there, a link included."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_afresh(path: Path, text: str) -> None:
    remove(path)
    path.write_bytes(os.fsencode(text))


@contextlib.contextmanager
def readable_once(text: str) -> Iterator[int]:
    """A pipe for settings that may hold a credential, so that a package cannot name them as a file to fetch."""
    reader, writer = os.pipe()
    with open(reader, "rb"):
        with open(writer, "wb") as pipe:
            if len(data := os.fsencode(text)) > fcntl.fcntl(pipe, fcntl.F_GETPIPE_SZ):
                raise Stop("the settings for the download are too long; name fewer indexes or registries")
            pipe.write(data)
        yield reader


def call(
    command: Sequence[str | Path],
    cwd: Path,
    variables: Mapping[str, str] | None = None,
    keep_fds: Sequence[int] = (),
) -> None:
    """If it fails, the step ends with its status."""
    environment = {**os.environ, **(variables or {})}
    subprocess.run(command, cwd=cwd, env=environment, pass_fds=keep_fds, stdin=subprocess.DEVNULL, check=True)


def ask(
    command: Sequence[str | Path],
    cwd: Path,
    variables: Mapping[str, str] | None = None,
    keep_fds: Sequence[int] = (),
) -> str | None:
    """Its output, or None if it fails."""
    result = subprocess.run(
        command,
        cwd=cwd,
        env={**os.environ, **(variables or {})},
        pass_fds=keep_fds,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    return os.fsdecode(result.stdout).strip() if result.returncode == 0 else None


def need_program(name: str, fix: str) -> None:
    if not shutil.which(name):
        raise Stop(f"{name} is not in /usr; {fix}")
