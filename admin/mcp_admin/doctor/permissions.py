"""The owner, group and mode that the launcher should have."""

import os
import stat
from dataclasses import dataclass

from ..system.config import GROUP, LAUNCHER
from ..system.run import run
from ..system.users import group_name, user_name


@dataclass(frozen=True)
class Permissions:
    owner: str  # a number, for an id that has no name
    group: str
    mode: int

    @classmethod
    def of(cls, file: os.stat_result) -> "Permissions":
        return cls(user_name(file.st_uid), group_name(file.st_gid), stat.S_IMODE(file.st_mode))

    def __str__(self) -> str:
        return f"{self.owner}:{self.group} {self.mode:o}"

    @property
    def setuid_root(self) -> bool:
        return self.owner == "root" and bool(self.mode & stat.S_ISUID)

    @property
    def everyone_may_launch(self) -> bool:
        return bool(self.mode & stat.S_IXOTH)


def wanted() -> Permissions:
    """What the operator has told dpkg, if anything. This must agree with what setup applies: see
    choose_launcher_permissions in common.sh."""
    override = run(["dpkg-statoverride", "--list", LAUNCHER]).output.split()
    if not override:
        return Permissions("root", GROUP, 0o4750)
    owner, group, mode = override[:3]
    return Permissions(owner.removeprefix("#"), group.removeprefix("#"), int(mode, 8))
