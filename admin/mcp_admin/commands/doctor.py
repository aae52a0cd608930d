"""Check that this host can run its plugins, and give the fix for each fault.
It changes nothing and runs no plugin but our own weather. Some checks need root.

USER should be able to launch plugins; the default is you, or whoever ran sudo.
Each line starts with ok, note or FAIL. The exit status is 1 if any check fails."""

import argparse
import os

from ..doctor import accounts, firewall, host, launch, permissions, plugins, reach
from ..doctor.report import Report
from ..system.terminal import Misuse
from ..system.users import find_user, own_name
from .arguments import Parser


def account(word: str) -> str:
    if not (user := find_user(word)):
        raise Misuse(f"no user '{word}'")
    return user.pw_name


def main(words: list[str]) -> int:
    parser = Parser("doctor [USER] [--json]", __doc__)
    parser.add_argument("user", nargs="?", metavar="USER", type=account, help=argparse.SUPPRESS)
    parser.add_argument("--json", action="store_true", help="print an array of objects")
    options = parser.read(words)
    # Empty if root asks about nobody in particular.
    user = options.user or (os.environ.get("SUDO_USER", "") if os.geteuid() == 0 else own_name())
    wanted = permissions.wanted()
    report = Report(options.json)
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
    plugins.check(report, user, launch_error)
    return report.conclude()
