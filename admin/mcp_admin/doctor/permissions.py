"""The owner, group and mode that the launcher should have."""

import os
import stat
from dataclasses import dataclass

from ..system.config import GROUP, LAUNCHER
from ..system.run import run
from ..system.terminal import sudo
from ..system.users import group_name, user_name
from .report import SETUP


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

    @property
    def is_kept_to_root(self) -> bool:
        """To join root's group would give much more than a launch."""
        return self.group == "root" or not self.mode & stat.S_IXGRP

    def how_to_admit(self, user: str) -> str:
        if self.is_kept_to_root:
            return f"run 'sudo dpkg-statoverride --remove {LAUNCHER}', then {SETUP}"
        more = "" if self.group == GROUP else "if it may have that group's other rights too, "
        return f"{more}run {sudo('usermod', '-aG', self.group, user)}, then log in again"


def wanted() -> Permissions:
    """What the operator has told dpkg, if anything. This must agree with what setup applies: see
    choose_launcher_permissions in common.sh."""
    override = run(["dpkg-statoverride", "--list", LAUNCHER]).output.split()
    if not override:
        return Permissions("root", GROUP, 0o4750)
    owner, group, mode = override[:3]
    return Permissions(owner.removeprefix("#"), group.removeprefix("#"), int(mode, 8))
