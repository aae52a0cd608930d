"""What `call` and `exec` share: launching a plugin that is in place, as its client would."""

import argparse
import os
from collections.abc import Mapping
from dataclasses import dataclass

from ..system.config import LAUNCHER, PROFILES
from ..system.run import User, is_operator, run, unless_root
from ..system.terminal import say
from ..system.user_paths import acting_as
from . import manifest, plugins
from .manifest import Manifest
from .staging import launch_command


@dataclass(frozen=True)
class Launch:
    command: list[str]
    variables: dict[str, str]
    user: User | None  # None for ourselves


def own_variables(name: str) -> Mapping[str, str]:
    """None of ours for a plugin that another user imported: that user chose their names, and might get their values."""
    if is_operator(unless_root(manifest.importer(name))):
        return os.environ
    say(f"{name} is another user's, so it gets none of your variables")
    return {}


def client_variables(manifest: Manifest, given: Mapping[str, str]) -> dict[str, str]:
    return {name: given[name] for name in manifest.passed_env if name in given and name not in manifest.blocked_env}


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", type=plugins.checked_name, help="a plugin")
    parser.add_argument("--profile", metavar="P", type=plugins.checked_profile, help="instead of its first")
    parser.add_argument("--instance", metavar="I", type=plugins.checked_instance, default="default", help="its home")


def may_launch(user: User) -> bool:
    """The site may have given the launcher another group or mode."""
    with acting_as(user):
        return os.access(LAUNCHER, os.X_OK, effective_ids=True)


def sudo_user(found: Manifest) -> User | None:
    """So that it has the home that it has under that user's client."""
    uid = os.environ.get("SUDO_UID", "")
    if not uid.isdecimal() or int(uid) == 0 or (found.callers and int(uid) not in found.callers):
        return None
    user = User.with_uid(int(uid))
    return user if may_launch(user) else None


def first_accepted(name: str) -> str:
    """A user cannot read the manifest, but can ask the launcher."""
    for profile in PROFILES:
        if run([LAUNCHER, f"--profile={profile}", f"--plugin={name}", "--dry-run"]).status == 0:
            return profile
    return PROFILES[0]


def plan(options: argparse.Namespace) -> Launch:
    name = options.name
    plugins.need_plugin(name)
    plugins.need_setup()
    if os.geteuid() != 0:  # the launcher is setuid to us, and takes only the variables that it should
        has_manifest = plugins.manifest_path(name).exists()
        profile = options.profile or (
            first_accepted(name) if has_manifest else manifest.usual_profile(name, Manifest())
        )
        return Launch(launch_command(name, profile, options.instance), dict(os.environ), None)
    found = manifest.read(name)
    command = launch_command(name, options.profile or manifest.usual_profile(name, found), options.instance)
    return Launch(command, client_variables(found, own_variables(name)), sudo_user(found))
