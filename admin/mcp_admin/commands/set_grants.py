"""Change a plugin's grants and limits, without installing it again. Comments and other
lines stay. The result is checked before it replaces the manifest.
Each ARG after -- replaces the server's arguments."""

from ..plugin import folder_defaults, folders, grants, plugins
from ..plugin.change import changing
from ..plugin.edit import REPEATING_KEYS, SHARE_KEYS, SINGLE_KEYS, ManifestEdit, subject
from ..system import kernel
from ..system.terminal import Failure, Misuse, say, sudo
from .arguments import Parser, split_at_dashes


def checked_unset(word: str) -> tuple[str, str | None]:
    key, sign, value = word.partition("=")
    key = "profiles" if key == "profile" else key
    if key not in (*REPEATING_KEYS, *SINGLE_KEYS):
        raise Misuse(f"--unset: there is no key '{key}'")
    if key in SHARE_KEYS and value and not value.startswith("/"):
        value = folders.in_full(key, value)
    return key, value if sign else None


def unset(edit: ManifestEdit, key: str, value: str | None) -> None:
    if not edit.remove(key, value):
        line = key if value is None else f"{key} line for {value.partition('=')[0]}"
        raise Failure(f"{edit.name} has no {line}, so nothing was changed; see its manifest")


def main(words: list[str]) -> None:
    kernel.replace_command_line("mcp-admin set")  # it may hold a secret
    parser = Parser("set NAME --KEY=VALUE... --unset=KEY[=VALUE]... [-- ARG...]", __doc__)
    parser.add_argument("name", metavar="NAME", type=plugins.checked_name, help="a plugin")
    grants.add_options(parser)
    parser.add_argument(
        "--unset",
        metavar="KEY[=VALUE]",
        type=checked_unset,
        action="append",
        default=[],
        help="remove that line, or every line with that key",
    )
    own_words, arguments = split_at_dashes(words)
    options = parser.read(own_words)
    wanted = grants.from_options(options, arguments)
    if wanted == grants.Grants() and not options.unset:
        raise Misuse("set needs something to change")
    with changing(options.name) as edit:
        before = edit.parsed()
        # A first project brings protect lines of its own, which the same command may take away.
        is_first_project = bool(wanted.values("project")) and not edit.has("project")
        brought = [("protect", name) for name in folder_defaults.PROTECTED if is_first_project]
        later = [
            (key, value) for key, value in options.unset if key == "protect" and subject(key, value or "") in brought
        ]
        for key, value in options.unset:
            if (key, value) not in later:
                unset(edit, key, value)
        wanted.apply(edit)
        for key, value in later:
            unset(edit, key, value)
    after = edit.parsed()
    if before.values("host") and not after.values("host") and after.profiles != ("disconnected",):
        fix = sudo("mcp-admin", "set", options.name, *after.options_to_disconnect)
        say(f"with no host line it may reach all that its profile allows; to allow nothing, run {fix}")
    say(f"changed {options.name}; a server that is running keeps what it had until it is started again")
