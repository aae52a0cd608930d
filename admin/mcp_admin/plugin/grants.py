"""The options that stand for lines of a manifest: --KEY=VALUE for each key, and --env-file."""

import argparse
import pwd
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ..system.terminal import Failure, Misuse, say
from ..system.users import is_uid
from . import env_file, folder_defaults, folders, manifest
from .edit import REPEATING_KEYS, SHARE_KEYS, SINGLE_KEYS, ManifestEdit, subject, written
from .plugins import checked_profile

LOOKS_SECRET = re.compile(r"KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH|_PAT$|DSN", re.IGNORECASE)
EXPLAINED = {
    "env": ("VAR[=VALUE]", "pass the client's VAR to the server, or set it"),
    "host": ("NAME[:PORT]", "reach only such hosts; *.NAME and * are wildcards"),
    "project": ("TREE", "let it work in the folder below TREE that it is started in; likewise --ro-project"),
    "share": ("HOST[:JAIL]", "let it work in a user's folder as that user; --ro-share also takes one file"),
    "instance-share": ("TREE[:JAIL]", "give each instance only TREE/INSTANCE; likewise --ro-instance-share"),
    "protect": ("PATH", "keep a name in the project, such as .git, or a folder in a workspace read-only"),
    "callers": ("NAME,...", "only these users may launch it"),
    "bind": ("HOST[:JAIL]", "a workspace that the profile may write; likewise --ro-bind and --socket"),
}


@dataclass
class Grants:
    settings: list[tuple[str, str]] = field(default_factory=list)
    arguments: list[str] | None = None  # None leaves the server's arguments as they are

    def values(self, key: str) -> list[str]:
        return [value for other, value in self.settings if other == key]

    def apply(self, edit: ManifestEdit) -> None:
        for key, value in self.settings:
            edit.put(key, value)
        if self.arguments is not None:
            edit.put_all("arg", self.arguments)
        owners = {value: folders.owner_of(value) for key, value in self.settings if key in SHARE_KEYS}
        if owners and not edit.has("callers"):
            # An importer could have put another user's folder at that path.
            edit.put("callers", str(manifest.importer_in(edit.text) or folders.undisputed_owner(next(iter(owners)))))
        folder_defaults.apply(edit, self.settings)


class TakeSetting(argparse.Action):
    """All go in one list, so that they keep their order. Before Python 3.13, the value -- comes as []."""

    def __call__(
        self,
        _parser: object,
        options: argparse.Namespace,
        value: str | Sequence[Any] | None,
        _flag: str | None = None,
    ) -> None:
        options.settings = [*options.settings, (self.const, "--" if value == [] else str(value))]


def add_options(parser: argparse.ArgumentParser) -> None:
    others = ", ".join(f"--{key}" for key in (*REPEATING_KEYS, *SINGLE_KEYS) if key not in EXPLAINED)
    parser.epilog = "Every other key of mcp-manifest(5) is an option too:\n" + re.sub(
        r"(.{,76})(?: |$)", r"  \1\n", others
    )
    parser.set_defaults(settings=[])

    def add(flag: str, key: str, metavar: str, explanation: str, **more: Any) -> None:
        parser.add_argument(flag, action=TakeSetting, const=key, metavar=metavar, help=explanation, **more)

    add("--profile", "profiles", "P", "disconnected, local or external", type=checked_profile)
    add("--env-file", "env-file", "FILE", "set the variables in FILE, which keeps them off the command line")
    for key in (*REPEATING_KEYS, *SINGLE_KEYS):
        add(f"--{key}", key, *EXPLAINED.get(key, ("VALUE", argparse.SUPPRESS)))


def uid_of(name: str) -> str:
    try:
        return str(int(name) if is_uid(name) else pwd.getpwnam(name).pw_uid)
    except KeyError:
        raise Misuse(f"there is no user '{name}'") from None


def from_options(options: argparse.Namespace, arguments: list[str] | None) -> Grants:
    grants = Grants(arguments=arguments)
    for key, value in options.settings:
        if key == "env-file":
            grants.settings += [("env", variable) for variable in env_file.read(value)]
        elif key == "callers":
            grants.settings.append((key, " ".join(map(uid_of, value.replace(",", " ").split()))))
        elif key in SHARE_KEYS:
            grants.settings.append((key, folders.in_full(key, value)))
        elif key == "arg":
            grants.arguments = [*(grants.arguments or []), value]
        else:
            grants.settings.append((key, value))
        name, _, secret = value.partition("=")
        if key == "env" and secret and LOOKS_SECRET.search(name):
            say(f"other users and your shell's history can see {name} on a command line; --env-file hides it")
    for key, value in [*grants.settings, *(("arg", word) for word in grants.arguments or [])]:
        written(key, value)
    if sum({subject(*one): len(written(*one)) + 1 for one in grants.settings}.values()) > manifest.LIMIT:
        raise Failure(f"these lines would make the manifest larger than {manifest.LIMIT >> 10} KiB; give fewer")
    return grants
