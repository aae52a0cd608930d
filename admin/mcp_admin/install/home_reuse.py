"""A home may hold tokens, so a different package under an old name does not get it unasked."""

import contextlib
import os

from ..plugin import manifest, plugins, versions
from ..system.config import STATE_DIR
from ..system.files import replace_file
from ..system.roots_own import is_only_roots
from ..system.terminal import Failure, Misuse, say
from . import source
from .request import Request

# Where each plugin came from, for when its homes outlive it.
ORIGINS = STATE_DIR / "origins"


def installed_origin(name: str) -> str:
    """The manifest's comment lags behind the files if a change was killed, so it comes second."""
    with contextlib.suppress(OSError):  # a damaged plugin can still be removed or replaced
        return versions.installed_record(name).origin
    return manifest.origin_and_version(name)[0]


def remembered_origin(name: str) -> str:
    path = ORIGINS / name
    return os.fsdecode(path.read_bytes()) if path.exists() and is_only_roots(path) else ""


def remember_origin(name: str) -> None:
    """`add` does it too, as by the time of a `remove` the disk may be full."""
    if (origin := installed_origin(name)) and origin != remembered_origin(name):
        with contextlib.suppress(OSError):
            (ORIGINS / name).unlink(missing_ok=True)  # if there is no room, none is better than a wrong one
            ORIGINS.mkdir(0o700, exist_ok=True)
            replace_file(ORIGINS / name, os.fsencode(origin), 0o600)


def last_origin(name: str) -> str:
    if plugins.exists(name) and (origin := installed_origin(name)):
        return origin
    return remembered_origin(name)


def identity_of(origin: str) -> str:
    try:
        found = source.parse(origin)
    except (Misuse, Failure, OSError):  # a folder that is gone, or closed
        return origin
    return found.identity if found.path == source.recorded_path(origin) else origin  # it may be a link by now


def check(request: Request) -> None:
    name, new = request.name, request.source
    old = last_origin(name)
    if not plugins.homes(name) or request.keep_homes or old == new.origin or identity_of(old) == new.identity:
        return
    # One project is often added from several folders, but a registry or a URL says what a package is.
    if old and any(one.startswith(("npm:", "pypi:")) or "://" in one for one in (old, new.origin)):
        raise Failure(
            f"{name} was {old}, and its homes may hold that package's secrets; choose another name, "
            f"delete them, and any manifest with its grants and limits, with 'sudo mcp-admin remove --purge {name}', "
            "or hand them on with --keep-homes",
            advises_option=True,
        )
    say(f"this gets the homes that {name} had as {old or 'another plugin'}, with all that is stored in them")
