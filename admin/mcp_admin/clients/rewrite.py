"""Pointing a config's entries at the launcher, and back. The backup is the config with none of ours."""

from typing import Any

from ..system.config import LAUNCHER
from ..system.terminal import Failure
from . import config_file
from .config_file import Config, Place, Start


def start_of(entry: dict[str, Any]) -> Start:
    return entry.get("command", ""), entry.get("args", [])


def imported(config: Config, backup: Config) -> dict[Place, Start]:
    before = backup.entries()
    return {
        place: start_of(entry)
        for place, entry in config.entries().items()
        if entry.get("command") == str(LAUNCHER)
        and before.get(place, entry).get("command") not in (None, str(LAUNCHER))
    }


def restored(config: Config) -> Config:
    """Byte for byte, unless something else has changed it since; then only our entries go back."""
    backup = config.backup()
    if not backup:
        return config
    ours = imported(config, backup)
    if backup.edited(ours).data == config.data:
        return backup
    return config.edited({place: start_of(entry) for place, entry in backup.entries().items() if place in ours})


def point_at_launcher(planned: Config, changes: dict[Place, Start]) -> None:
    """Adding took a while, and a client may have written its config meanwhile."""
    config = config_file.read(planned.path, planned.user, planned.is_toml)
    now, then = config.entries(), planned.entries()
    if any(start_of(now.get(place, {})) != start_of(then[place]) for place in changes):
        raise Failure(f"a server in {config.path} has just been changed; import again")
    result, original = config.edited(changes), restored(config)
    with config.own_folder() as folder:
        original.write(folder / config.backup_path.name, 0o600)
        result.write(folder / config.path.name, config.mode)


def undo(config: Config) -> None:
    """The backup stays if the two differ, as it may hold an entry that has been renamed since."""
    result, backup = restored(config), config.backup()
    with config.own_folder() as folder:
        result.write(folder / config.path.name, config.mode)
        if backup and backup.data == result.data:
            (folder / config.backup_path.name).unlink()
