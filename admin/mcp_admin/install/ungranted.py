"""The manifest for code that the operator has not approved: dummy values, empty folders and no network."""

import os
import tempfile
from pathlib import Path

from ..plugin import manifest
from ..plugin.edit import GIT_KEYS, PROJECT_KEYS, WORKSPACE_KEYS, ManifestEdit
from ..plugin.staging import WORK
from ..system import kernel
from ..system.config import UID_OF
from .known import Known

# These say how to start it, and hold no secret. A dummy would only break the start.
STEERING = "PWD", "PATH", "HOME", "LD_LIBRARY_PATH", "LD_PRELOAD", "NODE_OPTIONS", "NODE_PATH", "PYTHONPATH"


def empty_like(source: str, profile: str = "disconnected") -> Path:
    folder = Path(tempfile.mkdtemp(dir=WORK))
    kernel.mount_tmpfs(folder, "mode=755,size=100m")
    empty = folder / "empty"
    empty.touch() if os.path.isfile(source) else empty.mkdir()
    os.chown(empty, UID_OF[profile], UID_OF[profile])
    return empty


def without_instance_shares(granted: ManifestEdit) -> ManifestEdit:
    """A trial is no instance of the caller's, so it gets empty folders, and leaves none in their trees."""
    edit, parsed = ManifestEdit(granted.name, granted.text), granted.parsed()
    for place in parsed.instance_shares:
        empty = empty_like(place.source or "", manifest.usual_profile(edit.name, parsed))
        edit.put(place.kind, f"{empty}:{place.path}")
    return edit


def without_grants(granted: ManifestEdit, server: Known) -> ManifestEdit:
    """The same text, if it grants nothing."""
    edit, parsed = ManifestEdit(granted.name, granted.text), granted.parsed()
    if manifest.usual_profile(edit.name, parsed) != "disconnected":
        edit.put("profiles", "disconnected")
    for key in "host", "proxy", "listen", "protect", *PROJECT_KEYS, *GIT_KEYS:
        edit.remove(key, None)
    for line in [line for line in edit.lines if line.key in WORKSPACE_KEYS]:
        if not (line.key == "ro-bind" and line.value.rstrip("/").endswith(":/runtime")):
            edit.replace([line], line.key, [])
    for place in *parsed.workspaces, *parsed.shares, *parsed.instance_shares:
        if not edit.matching("bind", place.path):
            edit.put(place.kind, f"{empty_like(place.source or '')}:{place.path}")
    for line in [line for line in edit.lines if line.key == "env" and line.value in parsed.set_env]:
        if line.value not in STEERING and os.fsdecode(line.text) not in server.settings:
            edit.put("env", f"{line.value}=dummy")
    return edit
