"""What doctor says about each plugin."""

import itertools
import os

from ..plugin import reachable, stranded
from ..plugin.plugins import homes, manifest_path, names, tree_path
from ..system.config import LAUNCHER, STATE_DIR, UID_OF
from ..system.files import others_can_read
from ..system.terminal import AS_BEFORE, sudo
from ..system.users import find_user
from .dry_runs import DryRun, Plugin, examine_all
from .report import Report


def check_secrets(report: Report, plugin: Plugin) -> None:
    if plugin.manifest is None:
        report.skip(f"plugin {plugin.name}: the profiles and env of its manifest")
        return
    if not plugin.manifest.set_env:
        return
    path = manifest_path(plugin.name)
    if others_can_read(path):
        report.fail(
            f"plugin {plugin.name}: its manifest holds a value in env, and others can read it",
            f"run 'sudo chmod 600 {path}', and replace any secret that it holds",
        )


def check_command_was_seen(report: Report, plugin: Plugin) -> None:
    if any(one.command_hidden for one in plugin.dry_runs):
        report.skip(f"plugin {plugin.name}: its command")


def check_hosts(report: Report, plugin: Plugin) -> None:
    """A host is worth a note only if none of the plugin's profiles can reach it."""
    profiles = [one.profile for one in plugin.dry_runs if not one.problem]
    for warning in reachable.warnings(plugin.name, plugin.manifest, profiles) if plugin.manifest else ():
        report.note(f"plugin {plugin.name}: {warning}")


def check_uids(report: Report, plugin: Plugin) -> None:
    """Manifests and homes name users by uid, and a restore on another host may change those."""
    topic = f"plugin {plugin.name}"
    callers = [str(uid) for uid in plugin.manifest.callers] if plugin.manifest else []
    for uid in itertools.filterfalse(find_user, callers):
        fix = sudo("mcp-admin", "set", plugin.name, "--callers=" + ",".join([*filter(find_user, callers), "USER"]))
        if plugin.manifest and plugin.manifest.mounted_by_root:
            fix += ", with an --unset for that user's shares and their protects, and then set those again"
        report.fail(f"{topic}: its caller, uid {uid}, has no account", f"run {fix}")
    for home in homes(plugin.name):
        caller, _, rest = home.name.partition(".")
        if not find_user(caller):
            fix = f"run {sudo('mv', '-T', home, home.with_name(f'UID.{rest}'))} with the user's new uid, or delete it"
            report.fail(f"{topic}: its home {home} is for uid {caller}, which has no account", fix)
        elif home.is_symlink():  # chown and remove would reach only the link
            report.fail(f"{topic}: its home {home} is a link", "put the folder itself there")
        elif home.lstat().st_uid != UID_OF[home.parent.name]:
            fix = f"run {stranded.owning_commands(home, home)}"
            report.fail(f"{topic}: its home {home} is not mcp-{home.parent.name}'s", fix)
    for note in stranded.about_homes(plugin.name, plugin.manifest) if plugin.manifest else ():
        report.note(f"{topic}: {note}")


def check_host_records(report: Report) -> None:
    """A restore under another uid leaves them where the relay cannot write."""
    for profile, uid in UID_OF.items():
        folder = STATE_DIR / profile / ".hosts"
        if os.path.islink(folder):
            report.fail(f"hosts: {folder} is a link", "put the folder itself there")
        elif os.path.exists(folder) and folder.stat().st_uid != uid:
            report.fail(f"hosts: {folder} is not mcp-{profile}'s", f"run {stranded.owning_commands(folder, folder)}")


# What is said about a plugin before the verdict on it.
REMARKS = (check_secrets, check_command_was_seen, check_hosts, check_uids)


def most_telling(refused: list[DryRun]) -> DryRun:
    """If we cannot read the manifest, we also try the profiles that it rules out."""
    telling = [one for one in refused if one.code != "wrong-profile"]
    return telling[0] if telling else refused[-1]


def check_plugin(report: Report, plugin: Plugin, launch_error: str | None) -> None:
    topic, before = f"plugin {plugin.name}", report.failures
    for remark in REMARKS:
        remark(report, plugin)

    refused = [one for one in plugin.dry_runs if one.problem]
    working = [one.profile for one in plugin.dry_runs if not one.problem]
    # A manifest that names no profile promises only that one of them works.
    all_must_work = plugin.manifest is not None and bool(plugin.manifest.profiles)
    if plugin.leads_nowhere:
        report.fail(
            f"{topic}: the link {tree_path(plugin.name)} leads nowhere",
            f"add the plugin again, {AS_BEFORE}; or run 'sudo mcp-admin remove {plugin.name}'",
        )
    elif any(one.problem == launch_error for one in refused):
        report.skip(topic, "mend the launch first")
    elif any(one.code == "not-a-caller" for one in refused):
        report.skip(topic)
    elif refused and (all_must_work or not working):
        worst = most_telling(refused)
        report.refusal(f"{topic}: under {worst.profile}, {worst.problem}")
    elif report.failures == before:
        report.ok(f"{topic}: accepted under {' '.join(working)}")


def check(report: Report, user: str, launch_error: str | None) -> None:
    if not os.access(LAUNCHER, os.X_OK):
        report.skip("plugins", "they need the launcher")
        return
    try:
        installed = names()
    except PermissionError:
        report.skip("plugins")
        return
    check_host_records(report)
    examined = list(examine_all(installed))
    reachable.look_up_all([plugin.manifest for plugin in examined if plugin.manifest])
    uid = account.pw_uid if (account := find_user(user)) else 0
    for plugin in examined:
        if uid and plugin.manifest and plugin.manifest.callers and uid not in plugin.manifest.callers:
            report.note(f"plugin {plugin.name}: {user} is left out of its callers")
        check_plugin(report, plugin, launch_error)
