"""Sandbox the servers in your clients' configs. It shows what each will be granted and
asks, adds and tries each, and rewrites only those entries to run through the launcher.
With no FILE, it finds the configs of the user who ran sudo."""

import argparse
import os
import pwd
import re
from dataclasses import replace
from pathlib import Path

from ..clients import config_file, plan, rewrite
from ..clients.command_lines import Stays
from ..clients.config_file import Config, Place, Start
from ..clients.formats import CLIENTS
from ..clients.plan import Candidate
from ..doctor.permissions import Permissions
from ..install import home_reuse, importers
from ..install.installer import install
from ..install.request import Request, as_command
from ..plugin import launch, manifest, plugins, transaction, versions
from ..system.config import LAUNCHER
from ..system.files import lock
from ..system.passwords import without_password
from ..system.run import User
from ..system.terminal import Declined, Failure, Misuse, confirm, describe, say, show, sudo
from ..system.user_paths import acting_as
from ..system.users import user_name
from .arguments import Parser

MAX_SERVERS = 200
CONFIGS_LOCK = "client.configs"
# The launcher's fix for a line is for one that the operator has chosen, and may be a wider grant.
REFUSED_LINE = re.compile(r"(?s)((?:the manifest would be refused: )?(?:--share|\S+\.conf:\d+): .*); [^;]*")
WITHOUT_YES = "it would {}; import without --yes to decide on that"


def home_of(user: User) -> Path:
    try:
        return Path(os.path.realpath(pwd.getpwuid(user.uid).pw_dir))
    except KeyError:
        raise Failure(f"uid {user.uid} has no account; run it with sudo as the config's user") from None


def find_configs(files: list[Path]) -> dict[Path, Config]:
    """By the paths that name them. Without sudo, a file that is named is its owner's. The owner of a link is
    whoever made the link."""
    uid = os.environ.get("SUDO_UID", "")
    user = User.with_uid(int(uid)) if uid.isdecimal() and int(uid) != 0 else None
    if not files and not user:
        raise Misuse("run it with sudo as the client's user, or name the config")
    if not files and user:
        usual = [home_of(user) / file for client in CLIENTS.values() for file in client.files]
        with acting_as(user):
            files = [file for file in usual if os.path.lexists(file)]
        if not files:
            raise Failure(f"no client's config was found in {home_of(user)}; name it")
    configs = [config_file.read(file, user or User.with_uid(file.lstat().st_uid)) for file in files]
    for config in configs:
        if len(config.entries()) > MAX_SERVERS:
            raise Failure(f"{config.path} has more than {MAX_SERVERS} servers; split it")
    return dict(zip(files, configs, strict=True))


def show_plan(config: Config, others: list[Path], taken: dict[str, Request], yes: bool) -> dict[Place, Candidate]:
    show(f"{config.path}:")
    found, needs_add = {}, False
    for place, entry in config.entries().items():
        try:
            candidate = plan.candidate_for(entry, config.user, home_of(config.user), others)
            if candidate.risks and yes:
                raise Stays(WITHOUT_YES.format(candidate.risks[0]))
        except Stays as reason:
            show(f"  {place[-1]}: stays as it is: {reason}")
            needs_add |= entry.get("command") not in (None, str(LAUNCHER))
            continue
        found[place] = replace(candidate, request=plan.named(candidate.request, place[-1], taken))
        show(f"  {place[-1]}: {found[place]}")
        if versions.is_whole(found[place].request.name):
            show("      it is installed already, and is used as it is, with the grants that it has")
        elif candidate.obstacle:
            show(f"      it will be refused: {candidate.obstacle}")
            needs_add = True
        for risk in candidate.risks:
            show(f"      it would {risk}; you will be asked")
        if candidate.grants.has_secret_argument:
            show("      an argument looks like a secret, which every user can see while it runs; prefer a variable")
    if needs_add:
        importers.remind(config.user.uid)
    return found


def point_to_add(candidate: Candidate) -> None:
    """Only `add` takes the options that a failure advises."""
    request, more = candidate.request, ""
    request = replace(request, options=replace(request.options, imported_for=request.grants.values("callers")[0]))
    if candidate.grants.has_secret_argument:
        request, more = replace(request, grants=replace(request.grants, arguments=None)), " with its arguments after --"
    # As the config names it, since a link on the way decides whom it is read as.
    origin = request.source.location if request.source.path else request.source.origin
    if without_password(request.source.location) != request.source.location:
        origin = origin.replace("://", "://USER:PASSWORD@", 1)
    say(f"give that option to {as_command(request, origin)}{more}, and import again")
    if request.source.path:  # a later entry, too, may yet get that folder
        say("add asks nothing, so look at these files first: their user, or a server in its trial, may change them")
    say("other arguments, or another script, go in the config instead")


def add_one(candidate: Candidate, title: str, yes: bool) -> None:
    """A plugin that is there already is used if it is the same."""

    def ask(risk: str) -> None:
        if yes:
            raise Failure(WITHOUT_YES.format(risk))
        confirm(f"That could lead out of the jail: for {title}, {risk}?", False)

    request = candidate.request
    if plugins.exists(request.name) and not plan.is_same_plugin(request.name, request):
        raise Failure(f"another plugin has just been named {request.name}; import again")
    is_installed = versions.is_whole(request.name)
    if candidate.obstacle and not is_installed:
        raise Failure(candidate.obstacle)
    for risk in candidate.risks:
        ask(risk)
    if not is_installed:
        say(f"adding {request.name}")
        try:
            install(replace(request, ask_about_risk=ask))
        except Failure as fault:
            if refusal := REFUSED_LINE.fullmatch(str(fault)):
                raise Failure(f"{refusal[1]}; name another in its config") from None
            raise
        return
    versions.need_manifest(request.name)
    home_reuse.remember_origin(request.name)  # an import may have been killed before that
    importers.note_unless_known(request.name, request.importer)


def add_each(candidates: dict[Place, Candidate], failed: set[str], yes: bool) -> dict[Place, Start]:
    """Several configs may have one server, which is tried only once."""
    changes = {}
    for place, candidate in candidates.items():
        request = candidate.request
        try:
            if request.name in failed:
                raise Failure("see above")
            with transaction.locked(request.name), importers.reminding(request.name, request.importer):
                add_one(candidate, place[-1], yes)
                profile = manifest.usual_profile(request.name, manifest.read(request.name))
        except (Failure, Misuse, OSError) as fault:
            failed.add(request.name)
            cause = "you did not agree" if isinstance(fault, Declined) else describe(fault)
            say(f"{place[-1]} stays as it is: {cause}")
            if isinstance(fault, Failure) and fault.advises_option:
                point_to_add(candidate)
        else:
            changes[place] = str(LAUNCHER), [f"--profile={profile}", f"--plugin={request.name}"]
    return changes


def import_all(configs: list[Config], named: list[Path], options: argparse.Namespace) -> int:
    taken: dict[str, Request] = {}
    plans = [show_plan(config, named, taken, options.yes) for config in configs]
    if options.dry_run or not any(plans):
        return 0
    for config, candidates in zip(configs, plans, strict=True):
        user = config.user
        if candidates and not launch.may_launch(user):
            found = Permissions.of(LAUNCHER.stat())
            doctor = f"see {sudo('mcp-admin', 'doctor', user.uid)}"
            fix = doctor if found.is_kept_to_root else f"{found.how_to_admit(user_name(user.uid))}, and import"
            raise Failure(f"the user of {config.path} could not launch these; {fix}")
    confirm("Add these, and rewrite their entries?", options.yes)
    failed: set[str] = set()
    for config, candidates in zip(configs, plans, strict=True):
        if changes := add_each(candidates, failed, options.yes):
            with lock(CONFIGS_LOCK):
                rewrite.point_at_launcher(config, changes)
            say(f"rewrote {len(changes)} of the entries in {config.path}; restart its client, or --undo")
    added = {one.request.name for found in plans for one in found.values()} - failed
    for name in sorted(name for name in added if "*" in manifest.read(name).values("host")):
        say(f"{name} may reach any host; once it has been used, narrow that with 'sudo mcp-admin hosts {name} --keep'")
    return 1 if failed else 0


def undo_all(configs: list[Config], is_dry_run: bool) -> None:
    for config in configs:
        backup = config.backup()
        names = [place[-1] for place in rewrite.imported(config, backup)] if backup else []
        show(f"{config.path}: " + (f"back as they were: {', '.join(names)}" if names else "nothing to put back"))
        if backup and (names or backup.data == config.data) and not is_dry_run:  # it may have been killed
            rewrite.undo(config)
            say("their plugins stay installed; see 'mcp-admin list' and 'mcp-admin remove'")


def main(words: list[str]) -> int:
    parser = Parser("import [FILE...] [--yes | --dry-run] [--undo]", __doc__)
    parser.add_argument("files", nargs="*", metavar="FILE", type=Path, help="a client's config, in JSON or TOML")
    parser.add_argument("--yes", action="store_true", help="do not ask, and leave what would need a question")
    parser.add_argument("--dry-run", action="store_true", help="only show the plan")
    parser.add_argument("--undo", action="store_true", help="put the entries back as they were")
    options = parser.read(words)
    plugins.need_root()
    plugins.need_setup()
    found = find_configs(options.files)
    configs = list({config.path: config for config in found.values()}.values())
    if not options.undo:
        return import_all(configs, list(found), options)
    with lock(CONFIGS_LOCK):  # an import may have written them since
        undo_all([config_file.read(one.path, one.user, one.is_toml) for one in configs], options.dry_run)
    return 0
