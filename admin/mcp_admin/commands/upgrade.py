"""Upgrade plugins from their recorded sources and options. If a new version's tools,
instructions or prompts differ, it shows how, and asks first. Until you agree, the new
version gets no variable, folder or network. An option is kept as if add had been given it,
except --no-trial, and a value for a variable that the client passes."""

import argparse
from dataclasses import replace

from ..install import home_reuse, importers, request, source
from ..install.installer import install
from ..install.request import Consent, Options, Request
from ..install.review import DryRunOver
from ..install.source import Source
from ..plugin import grants, launch, manifest, plugins, transaction, versions
from ..plugin.grants import Grants
from ..plugin.versions import Record
from ..system import kernel
from ..system.roots_own import is_wholly_roots
from ..system.terminal import Declined, Failure, Misuse, describe, say, shell_word, sudo
from ..system.user_paths import Closed, ClosedBehindLink
from .arguments import Parser, split_at_dashes


def source_of(record: Record, options: Options, named: str) -> Source:
    """The recorded one, or the one that --source names in its place. Either is read as the recorded user."""
    place = "git:PATH" if record.origin.startswith("git:") else "PATH"
    named = source.with_rest_of(record.origin, named)
    try:
        found = source.parse(named or record.origin, options.reading_user, options.link_name)
    except Closed as fault:
        if isinstance(fault, ClosedBehindLink) and not named:  # what is recorded had no link in it
            raise Failure(f"{fault.cause}; find out who made that link before you name another source") from None
        raise Failure(f"{fault}; upgrade takes another with --source={place}", advises_option=True) from None
    except Misuse:
        if named:
            raise
        fix = f"say where it is now with --source={place}"
        raise Failure(f"its source {record.origin} is gone, or is of no use; {fix}", advises_option=True) from None
    if found.origin in (record.origin, record.origin.replace("git:file://", "git:")):
        return found
    if not named:
        fix = f"if that is right, add {shell_word('--source=' + record.origin)}"
        raise Failure(f"{record.origin} now means {found.origin}; {fix}", advises_option=True)
    if found.kind == source.Kind.GIT and found.origin.partition("#")[0] == record.origin.partition("#")[0]:
        if found.identity == home_reuse.identity_of(record.origin):
            return found  # with another ref
        raise Misuse("--source names another package of that repository; keep the recorded subdirectory")
    if record.origin.startswith("git:") and not named.startswith("git:"):  # its ref would be lost
        raise Misuse("its source is a repository, so --source starts with git:")
    if not found.path or not source.recorded_path(record.origin):
        raise Misuse("--source is for one that has moved on this host, or wants a password; for another, use add")
    return found


def take_clients_values(name: str, wanted: Grants) -> tuple[dict[str, str], Grants]:
    """A value for a variable that each client passes is only for the trial."""
    passed = [*manifest.read(name).passed_env, *wanted.values("env")] if wanted.values("env") else []
    values, settings = {}, []
    for key, setting in wanted.settings:
        variable, sign, value = setting.partition("=")
        if key == "env" and sign and variable in passed:
            values[variable] = value
        else:
            settings.append((key, setting))
    return values, replace(wanted, settings=settings)


def upgrade(name: str, given: argparse.Namespace, wanted: Grants) -> None:
    plugins.need_plugin(name)
    old, installed = versions.installed_record(name), versions.current(name)
    if not old.origin:
        raise Failure(f"{name} has no recorded source; add it again with {sudo('mcp-admin', 'add', name, 'SOURCE')}")
    if not versions.is_whole(name):  # its options say whom to read it as, and what may run
        raise Failure(f"the files of {name}, or the record of its options, are lost; {versions.ADD_AGAIN}")
    versions.need_manifest(name)
    if not old.options:
        say(f"no options of {name} are on record, so it is built with only those that you give now")
    recorded, asked = request.options_among(old.options), request.options_among(vars(given))
    build_env = *recorded.get("build_env", []), *asked.get("build_env", [])
    asked["build_env"] = list({variable.partition("=")[0]: variable for variable in build_env}.values())
    options = Options(**recorded | asked)
    values, wanted = take_clients_values(name, wanted)
    variables = {**launch.own_variables(name), **values}
    consent = Consent.DRY_RUN if given.dry_run else Consent.YES if given.yes else Consent.ASK
    origin = source_of(old, options, given.source)
    keeps_homes = True  # the installed files, which came from this source, have them already
    new, has_changed = install(Request(name, origin, options, wanted, keeps_homes, given.runtime, variables, consent))
    if not has_changed:
        say(f"{name} stays at {old.version}, unchanged: that is what {new.origin} gives")
    elif versions.current(name) == installed:
        say(f"changed the manifest of {name}; its files are as they were")
    else:
        undo = f"; {sudo('mcp-admin', 'rollback', name)} brings the old files back"
        # The old files may not fit a line that has changed.
        before = versions.previous(name) if wanted == Grants() and not given.runtime else None
        can_undo = before is not None and is_wholly_roots(versions.files_of(before))
        say(f"upgraded {name} from {old.version} to {new.version}" + undo * can_undo)


def command_for_one(name: str, given: argparse.Namespace) -> str:
    flags = request.as_flags({"dry_run": given.dry_run, "yes": given.yes} | request.options_among(vars(given)))
    return sudo("mcp-admin", "upgrade", name, *flags)


def main(words: list[str]) -> int:
    kernel.replace_command_line("mcp-admin upgrade")  # it may hold a secret
    parser = Parser("upgrade NAME... | --all [--yes | --dry-run] [OPTION...] [-- ARG...]", __doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", type=plugins.checked_name, help="a plugin")
    parser.add_argument("--all", action="store_true", help="every plugin that add has installed")
    parser.add_argument("--yes", action="store_true", help="do not ask")
    parser.add_argument("--dry-run", action="store_true", help="try it, and show what would change")
    parser.add_argument("--source", default="", help="where it has moved to, or its URL with the password")
    request.add_options(parser)
    own_words, arguments = split_at_dashes(words)
    given = parser.read(own_words)
    if arguments and not given.names and not given.all:  # upgrade -- NAME
        given.names, arguments = list(map(plugins.checked_name, arguments)), None
    if bool(given.names) == given.all:
        raise Misuse("upgrade takes the names of plugins, or --all")
    wanted, is_for_one = grants.from_options(given, arguments), len(given.names) == 1
    ways = given.runtime, given.entry, given.build_env, given.as_is, given.allow_scripts, given.local_registry
    if not is_for_one and (wanted != Grants() or given.source or any(ways)):
        raise Misuse("a grant, a source or a way to build is for one plugin; name just that")
    plugins.need_root()
    plugins.need_setup()
    for name in given.names:
        plugins.need_plugin(name)
    status = 0
    for name in given.names or filter(home_reuse.installed_origin, plugins.names()):
        try:
            with transaction.locked(name), importers.reminding(name):
                upgrade(name, given, wanted)
        except DryRunOver as outcome:
            say(f"{name}: {outcome}")
        except Failure as fault:
            advises_option = fault.advises_option or isinstance(fault, Declined)  # --yes would agree to them all
            where = f" (to {command_for_one(name, given)})" if advises_option and not is_for_one else ""
            say(f"{name}: {fault}{where}")
            status = 1
        except Misuse as misuse:
            if is_for_one:
                raise
            say(f"{name}: {misuse}")
            status = 2
        except OSError as error:
            say(f"{name}: {describe(error)}")
            status = 1
    return status
