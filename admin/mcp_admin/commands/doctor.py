"""Check that this host can run its plugins, and give the fix for each fault.
It changes nothing and runs no plugin but our own weather. Some checks need root.

USER should be able to launch plugins; the default is you, or whoever ran sudo.
Each line starts with ok, note or FAIL. The exit status is 1 if any check fails."""

import os

from ..doctor import accounts, firewall, host, launch, permissions, plugins, reach
from ..doctor.report import Report
from ..system.terminal import Misuse
from ..system.users import find_user, own_name
from .arguments import Parser


def read_user(words: list[str]) -> str:
    """Empty if root asks about nobody in particular."""
    if "--help" in words:
        Parser("doctor [USER]", __doc__).read(["--help"])
    if not words:
        return os.environ.get("SUDO_USER", "") if os.geteuid() == 0 else own_name()
    if len(words) > 1 or words[0].startswith("-"):
        raise Misuse("doctor takes at most the name of a user")
    if not find_user(words[0]):
        raise Misuse(f"no user '{words[0]}'")
    return words[0]


def main(words: list[str]) -> int:
    user = read_user(words)
    wanted = permissions.wanted()
    report = Report()
    accounts.check_accounts(report)
    accounts.check_group(report, user, wanted)
    accounts.check_folders(report)
    host.check_launcher(report, wanted)
    host.check_no_new_privs(report)
    host.check_kernel(report)
    host.check_bwrap(report)
    host.check_cgroups(report)
    firewall.check(report)
    reach.check(report)
    launch_error = launch.check(report, user, wanted)
    plugins.check(report, launch_error)
    return report.conclude()
