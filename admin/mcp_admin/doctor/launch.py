"""A real launch under each profile. Only that tests user namespaces: AppArmor grants them to the
launcher's path, so running bwrap by itself would prove nothing."""

import os
import re
import shutil

from ..plugin.plugins import library_path, manifest_path, tree_path
from ..system import kernel
from ..system.config import APPARMOR_DIR, HELPER_DIR, LAUNCHER, PLUGIN_DIR, PROFILES
from ..system.probes import is_root, on_own_thread, text_of
from ..system.run import User, run
from ..system.terminal import Failure
from ..system.user_paths import read_file
from ..system.users import find_user, groups_of, is_member, own_name
from .permissions import Permissions
from .report import SETUP, Report

APPARMOR_PROFILE = APPARMOR_DIR / "mcp-launcher"
OUR_WEATHER = HELPER_DIR / "weather.so"
MAX_WEATHER = 16 << 20


def sysctl(name: str) -> str:
    return text_of("/proc/sys/" + name.replace(".", "/")).strip()


def apparmor_restricts() -> bool:
    return sysctl("kernel.apparmor_restrict_unprivileged_userns") == "1"


def mount_our_weather() -> bool:
    """Gives this thread a plugin folder that only it sees, and that vanishes with it."""
    try:
        kernel.unshare_mounts()
        kernel.mount_tmpfs(PLUGIN_DIR, "mode=755")
        shutil.copyfile(OUR_WEATHER, library_path("weather"))
    except OSError:
        return False
    return True


def installed_weather_is_ours() -> bool:
    if os.path.exists(manifest_path("weather")) or os.path.exists(tree_path("weather")):
        return False
    try:
        return read_file(library_path("weather"), MAX_WEATHER) == OUR_WEATHER.read_bytes()
    except (OSError, Failure):
        return False


def explain_namespaces(report: Report, words: str) -> None:
    cause, keep = f"user namespaces: denied ({words})", "and keep that in /etc/sysctl.d"
    restricted = f"AppArmor: it restricts user namespaces, and {APPARMOR_PROFILE}"
    if sysctl("user.max_user_namespaces") == "0":
        report.fail(cause, f"run 'sudo sysctl user.max_user_namespaces=10000', {keep}")
    elif sysctl("kernel.unprivileged_userns_clone") == "0":
        report.fail(cause, f"run 'sudo sysctl kernel.unprivileged_userns_clone=1', {keep}")
    elif not apparmor_restricts():
        report.fail(cause, "allow them in the container's system-call filter or the host's security policy")
    elif os.path.exists(APPARMOR_PROFILE):
        report.fail(f"{restricted} is not in force ({words})", f"{SETUP}, which loads it; it must name {LAUNCHER}")
    else:
        report.fail(f"{restricted} is missing ({words})", f"{SETUP}, which installs and loads it")


def explain(report: Report, profile: str, error: str) -> None:
    bwrap_words = error.split("did not start (", 1)[-1].rsplit("); ", 1)[0]
    if "Can't mount proc" in error:
        report.fail(
            f"launch: the sandbox cannot have its own /proc ({bwrap_words})",
            "unmask /proc in this container (Docker: --security-opt systempaths=unconfined)",
        )
    elif re.search(r"uid map|RTM_NEWADDR|did not start \(.*namespace", error, re.DOTALL):
        explain_namespaces(report, bwrap_words)
    else:
        report.refusal(
            f"launch: under {profile}, {error}", "mend any fault above, or see DIAGNOSTICS in mcp-launcher(1)"
        )


def choose_caller(user: str, launcher: Permissions) -> User | None:
    """The user where we can, since root would not need the setuid bit. None means ourselves."""
    account = find_user(user)
    if not is_root() or not account:
        return None
    if launcher.everyone_may_launch or is_member(account, launcher.group):
        return User(account.pw_uid, account.pw_gid, groups_of(account))
    return None


def try_profiles(report: Report, user: str, caller: User | None) -> str | None:
    has_our_weather = (is_root() and mount_our_weather()) or installed_weather_is_ours()
    if not has_our_weather:
        report.skip("launch", "without our own weather plugin this needs sudo, and the right to mount")
        return None
    for profile in PROFILES:
        flags = f"--profile={profile}", "--plugin=weather", "--instance=doctor"
        result = run([LAUNCHER, *flags], user=caller, seconds=10)
        if result.status != 0:
            error = result.last_error if result.code else result.errors.rstrip("\n")
            explain(report, profile, error or f"it ended with status {result.status}")
            return error
    report.ok(f"launch: weather runs under each profile, called by {user if caller else own_name()}")
    if apparmor_restricts():
        report.ok("user namespaces: AppArmor restricts them, but lets the launcher through")
    else:
        report.ok("user namespaces: allowed")
    return None


def check(report: Report, user: str, launcher: Permissions) -> str | None:
    """Returns the launcher's words if it failed, so that no plugin is blamed for the same fault."""
    if not os.access(LAUNCHER, os.X_OK):
        report.skip("launch", f"{own_name()} cannot run the launcher")
        return None
    caller = choose_caller(user, launcher)
    return on_own_thread(lambda: try_profiles(report, user, caller))
