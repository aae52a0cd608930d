"""Go back to the version before. It needs no network, and keeps the plugin's state and
grants. Servers that are running go on. A second rollback undoes the first."""

from pathlib import Path

from ..install import home_reuse
from ..plugin import manifest, plugins, transaction, versions
from ..plugin.change import check_and_commit
from ..plugin.edit import ManifestEdit
from ..plugin.versions import START, START_NAME
from ..system.terminal import Failure, say, sudo
from .arguments import Parser


def fit_command(edit: ManifestEdit, files: Path) -> None:
    """One version may be native, and the other have our start script."""
    if (files / START_NAME).is_file():
        edit.put_unless_there("command", START)
    elif edit.remove("command", START) and edit.has("arg"):
        fix = sudo("mcp-admin", "set", edit.name, "--unset=arg")
        raise Failure(f"the version before is native, and takes no arguments; first run {fix}")


def main(words: list[str]) -> None:
    parser = Parser("rollback NAME", __doc__)
    parser.add_argument("name", metavar="NAME", type=plugins.checked_name, help="a plugin")
    name = parser.read(words).name
    plugins.need_root()
    plugins.need_plugin(name)
    with transaction.locked(name):
        version = versions.previous(name)
        record = versions.read_record(version) if version else None
        if not version or not record or not versions.files_of(version).exists():
            raise Failure(f"no earlier version of {name} is kept; add the one that you want")
        versions.need_manifest(name)
        edit = ManifestEdit.read(name)
        edit.note(manifest.ORIGIN_MARK, f"{record.origin} {record.version}" if record.origin else "")
        fit_command(edit, versions.files_of(version))
        check_and_commit("rollback", edit, version)
        home_reuse.remember_origin(name)
    say(f"{name} is now {record.origin or 'what it was before'} {record.version}; restart its client for that to apply")
