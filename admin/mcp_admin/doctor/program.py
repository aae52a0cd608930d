"""Whether the jail that a dry run describes would have anything to run."""

import json
import os
import stat
from dataclasses import dataclass

from ..system.terminal import AS_BEFORE

JAIL_PATH = "/runtime/bin", "/usr/local/bin", "/usr/bin", "/bin"
MAX_LINKS = 40


@dataclass(frozen=True)
class Plan:
    command: str | None
    binds: dict[str, str]  # from a path in the jail to one on the host
    links: dict[str, str]  # from a path in the jail to its target there


def read_plan(text: str) -> Plan:
    found = json.loads(text)
    mounts = found["mounts"]
    return Plan(
        command=found["command"],
        binds={one["path"]: one["source"] for one in mounts if one["kind"] in ("bind", "ro-bind")},
        links={one["path"]: one["source"] for one in mounts if one["kind"] == "symlink"},
    )


def on_host(plan: Plan, path: str) -> str | None:
    """Where the host has this path of the jail. The path's folders must not be links."""
    mount = path
    while mount and mount not in plan.binds:
        mount = mount.rpartition("/")[0]
    return plan.binds[mount] + path.removeprefix(mount) if mount else None


def link_target(plan: Plan, path: str) -> str | None:
    if path in plan.links:
        return plan.links[path]
    file = on_host(plan, path)
    if file and path not in plan.binds and os.path.islink(file):
        return os.readlink(file)
    return None


def resolve(plan: Plan, path: str) -> str | None:
    """Links are followed here, because on the host one to /app or /runtime would lead astray."""
    at, rest, hops = "", path.split("/"), 0
    while rest and hops <= MAX_LINKS:
        part = rest.pop(0)
        if part in ("", "."):
            continue
        if part == "..":
            at = at.rpartition("/")[0]
        elif target := link_target(plan, f"{at}/{part}"):
            at = "" if target.startswith("/") else at
            rest = target.split("/") + rest
            hops += 1
        else:
            at = f"{at}/{part}"
    return None if rest else on_host(plan, at)


def is_file_with(plan: Plan, path: str, permission: int) -> bool:
    file = resolve(plan, path)
    try:
        mode = os.stat(file).st_mode if file else 0
    except PermissionError:
        raise
    except OSError:
        return False
    return stat.S_ISREG(mode) and bool(mode & permission)


def is_on_path(plan: Plan, command: str) -> bool:
    denied = None
    for folder in JAIL_PATH:
        try:
            if is_file_with(plan, f"{folder}/{command}", stat.S_IXOTH):
                return True
        except PermissionError as error:
            denied = error
    if denied:
        raise denied
    return False


def fault(plan: Plan) -> str | None:
    """'CAUSE; FIX', if there is nothing to run. Raises PermissionError if we may not look."""
    command = plan.command
    if not command:
        if not is_file_with(plan, "/app/plugin.so", stat.S_IROTH):
            # chmod would follow a package's link.
            is_link = os.path.islink(on_host(plan, "/app/plugin.so") or "")
            fix = "put a plain file in its place" if is_link else "add one, or run 'chmod o+r' on it"
            fix += f"; or if its manifest is lost, add the plugin again, {AS_BEFORE}"
            return f"it has no command, and no library that all can read; {fix}"
    elif command.startswith("/"):
        if not is_file_with(plan, command, stat.S_IXOTH):
            fix = f"mend the manifest, or add the plugin again, {AS_BEFORE}"
            return f"its command {command} is missing or not executable; {fix}"
    elif not is_on_path(plan, command):
        return f"its command {command} is not in the jail; install it under /usr, or see RUNTIMES in mcp-manifest(5)"
    return None
