"""What the launcher needs of the host: setuid that works, a kernel, bwrap and cgroups."""

import os
import re
import stat

from ..system.config import BWRAP, CGROUPS, LAUNCHER
from ..system.probes import is_root, text_of
from ..system.run import run
from .permissions import Permissions
from .report import SETUP, Report


def major_and_minor(version: str) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"\d+", version)[:2])


def check_launcher(report: Report, wanted: Permissions) -> None:
    try:
        found = Permissions.of(LAUNCHER.stat())
    except OSError:
        report.fail(f"launcher: {LAUNCHER} is missing", "install mcp-launcher again")
        return
    if not wanted.setuid_root:
        report.fail(
            f"launcher: {LAUNCHER} lacks the setuid bit for root: a dpkg-statoverride says {wanted}",
            f"run 'sudo dpkg-statoverride --remove {LAUNCHER}', then {SETUP}",
        )
    elif found == wanted:
        report.ok(f"launcher: {LAUNCHER} is {found}")
    elif found.mode & stat.S_ISUID:
        report.fail(f"launcher: {LAUNCHER} is {found}, not {wanted}", SETUP)
    else:
        report.fail(f"launcher: {LAUNCHER} lacks the setuid bit: it is {found}, not {wanted}", SETUP)
    check_mount(report)


def check_mount(report: Report) -> None:
    mounts = run(["findmnt", "-no", "VFS-OPTIONS,TARGET", "-T", LAUNCHER]).output.splitlines()
    if not mounts:
        report.skip("mount", "findmnt cannot place the launcher")
        return
    # Of mounts stacked on one place, the last is in force.
    options, place = mounts[-1].split(maxsplit=1)
    if "nosuid" in options.split(","):
        report.fail(
            f"mount: {place} is nosuid, which disables the launcher's setuid bit",
            f"run 'sudo mount -o remount,suid {place}' and mend /etc/fstab, or install under another PREFIX",
        )
    else:
        report.ok(f"mount: {place} honours setuid")


def check_no_new_privs(report: Report) -> None:
    if re.search(r"^NoNewPrivs:\s*1", text_of("/proc/self/status"), re.MULTILINE):
        report.fail(
            "no_new_privs: set here, which disables setuid for all that this process starts",
            "drop NoNewPrivileges= or the container's no-new-privileges, or see serve in mcp-admin(8)",
        )
    else:
        report.ok("no_new_privs: not set here (a client may still set its own)")


def check_kernel(report: Report) -> None:
    release = run(["uname", "-r"]).output.strip()
    if major_and_minor(release) >= (5, 14):
        report.ok(f"kernel: {release}")
    else:
        report.fail(f"kernel: {release} is too old", "boot Linux 5.14 or later")


def check_bwrap(report: Report) -> None:
    install = "install bubblewrap 0.8 or later"
    answer = run([BWRAP, "--version"])
    if answer.status != 0:
        report.fail(f"bwrap: {BWRAP} is missing or does not run", install)
        return
    version = answer.output.strip().rpartition(" ")[2]
    usage = run([BWRAP, "--help"])
    if major_and_minor(version) < (0, 8):
        report.fail(f"bwrap: {version} is too old", install)
    elif "--ro-bind-fd" in usage.output + usage.errors:
        report.ok(f"bwrap: {version}, with --ro-bind-fd")
    else:
        report.fail(
            f"bwrap: {version} lacks --ro-bind-fd, which workspaces and 'mcp-admin add' need",
            "install your distribution's update of bubblewrap, or 0.10 or later",
        )


def check_cgroups(report: Report) -> None:
    controllers = text_of("/sys/fs/cgroup/cgroup.controllers").split()
    if os.path.isdir("/run/systemd/system"):
        fix = "run 'sudo systemctl restart mcp-launcher-cgroup.service'"
    else:
        fix = f"{SETUP}; if that makes no link, see CGROUPS in mcp-admin(8)"

    if os.path.isdir(CGROUPS):
        report.ok(f"cgroups: {CGROUPS} leads to {CGROUPS.resolve()}")
    elif "memory" not in controllers or "pids" not in controllers:
        report.note("cgroups: no cgroup v2 with memory and pids, so limits are weaker; see LIMITS in mcp-manifest(5)")
    elif not os.path.islink(CGROUPS):
        report.fail(f"cgroups: this host has cgroup v2, but {CGROUPS} is missing", fix)
    elif not is_root():
        report.skip("cgroups")
    else:
        report.fail(f"cgroups: {CGROUPS} leads nowhere", fix)
