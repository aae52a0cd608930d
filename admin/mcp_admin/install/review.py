"""What the operator is shown and asked about a new version. Until they agree, its code gets no grant."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..plugin import manifest, plugins, versions
from ..plugin.edit import ManifestEdit
from ..plugin.grants import LOOKS_SECRET
from ..plugin.listing import Listing, differences
from ..plugin.manifest import Manifest
from ..plugin.transaction import as_saved
from ..plugin.versions import Record
from ..system.config import PROFILES
from ..system.files import Mounted, all_paths_in, mount_table, overlap
from ..system.run import NOBODY
from ..system.shares import shares_folder
from ..system.terminal import Declined, Failure, confirm, quote, say, show
from ..system.user_paths import way_to
from .known import Known
from .request import Consent, Request
from .source import Kind, recorded_path
from .trial import Trial
from .ungranted import without_grants

# What this command has started with its grants. One that then failed has left no manifest.
TRIED: list[tuple[str, Manifest]] = []


class DryRunOver(Exception):
    pass


def writable_folders(name: str, found: Manifest | Failure, mounts: list[Mounted]) -> list[Path]:
    """A share's mount stays with its folder when that is moved. A manifest that is refused may grant any."""
    if isinstance(found, Failure):
        return [Path("/")]
    named = [one.source or "" for one in (*found.workspaces, *found.mounted_by_root) if one.kind == "bind"]
    folders = [Path(os.path.realpath(one)) for one in named if os.path.exists(one)]  # its links may have no end
    folders += [home.resolve() for home in plugins.homes(name)]
    places = [shares_folder(profile) / name for profile in PROFILES]
    folders += [one.point for one in mounts if not one.is_read_only and any(map(one.point.is_relative_to, places))]
    return [path for folder in folders for path in all_paths_in(folder, mounts)]


def plugins_that_can_write(source: Path) -> list[str]:
    mounts = mount_table()
    paths = all_paths_in(source, mounts)
    return [
        name
        for name, found in (*manifest.read_each(plugins.names()).items(), *TRIED)
        if overlap(paths, writable_folders(name, found, mounts))
    ]


@dataclass
class Review:
    request: Request
    server: Known
    old: Record
    source_digest: str = ""
    source_owners: list[int] | None = None
    has_run_with_grants: bool = False
    agreed: set[Path] = field(default_factory=set)  # although a plugin can write there

    def ask(self, question: str) -> None:
        if self.request.consent == Consent.DRY_RUN:
            raise DryRunOver(f"an upgrade would ask: {question}")
        try:
            confirm(question, self.request.consent != Consent.ASK)
        except Declined:
            if self.has_run_with_grants:
                cause = "it was not installed, though it has run once with its grants"
                raise Declined(f"{cause}; to go ahead, answer y or add --yes") from None
            raise

    def check_build_variables(self) -> None:
        names = [variable.partition("=")[0] for variable in self.request.options.build_env]
        if secrets := list(filter(LOOKS_SECRET.search, names)):
            self.ask(f"The build of {self.request.name} gets {', '.join(secrets)}, and a network. Go on?")

    def check_source(self, digest: str, owners: dict[Path, set[int]], way: tuple[Path, ...]) -> None:
        """This comes before the build, whose network a plugin with none could otherwise borrow."""
        self.source_digest, self.source_owners = digest, sorted({uid for uids in owners.values() for uid in uids})
        strangers = set(self.source_owners) - {0, *self.old.source_owners} if self.old.source_owners else set()
        name = self.request.name
        if strangers == {NOBODY.uid}:
            self.ask(f"Several users, or a plugin, can now change the source of {name}, or a link leads there. Go on?")
        elif strangers:
            self.ask(f"The source of {name} is now uid {min(strangers)}'s, wholly or in part. Go on?")
        if digest != self.old.source_digest:
            self.check_writers([self.request.source.path, *owners, *way])
            self.check_move()
        self.check_becomes_project()

    def check_move(self) -> None:
        """A plugin that can write the source can make an upgrade fail, so that a copy is named in its place."""
        path = self.request.source.path
        if self.request.is_upgrade and path != recorded_path(self.old.origin):
            self.ask(f"{path} differs from what is installed. If it is a copy, a plugin may have changed it. Go on?")

    def check_becomes_project(self) -> None:
        """Its owner could then have any package fetched with the site's credentials."""
        request, name = self.request, self.request.name
        is_built = request.source.kind == Kind.FOLDER and not request.source.is_native and not request.options.as_is
        if not request.is_upgrade or not is_built:
            return
        was_one_file = self.old.version.startswith("sha256:")
        has_start_script = (plugins.tree_path(name) / versions.START_NAME).is_file()
        if was_one_file or not has_start_script or not manifest.read(name).values("command"):
            self.ask(f"The source of {name} has become a project, whose packages would be fetched. Go on?")

    def check_imported_source(self) -> None:
        """Before the copy too, as its failure would advise an add, which does not ask."""
        source = self.request.source
        if self.request.ask_about_risk and source.path:
            self.check_writers([source.path, *way_to(Path(source.location))])

    def check_runtime(self, runtime: Path | None) -> None:
        """It runs the downloads and the install scripts."""
        request = self.request
        if request.runtime and request.is_upgrade and runtime != manifest.read(request.name).runtime:
            self.check_writers(request.runtime_way)

    def check_writers(self, paths: Iterable[Path | None]) -> None:
        """One question stands for them all."""
        name = self.request.name
        for path in dict.fromkeys(filter(None, paths)):
            # With no files, its own manifest is only what a killed import has left.
            if writers := [one for one in plugins_that_can_write(path) if one != name or versions.link_path(name)]:
                self.ask_about_writer(path, writers[0])
                return

    def ask_about_writer(self, path: Path, writer: str) -> None:
        if path in self.agreed:
            return
        if self.request.ask_about_risk:
            self.request.ask_about_risk(f"copy {path}, which the plugin {writer} can change")
        else:
            self.ask(f"{path} may have been changed by the plugin {writer}, which may write there. Go on?")
        self.agreed.add(path)

    def trial(self, edit: ManifestEdit, files: Path, has_grants: bool) -> Trial:
        limit, given = self.request.options.time_limit, self.request.variables
        if has_grants:
            TRIED.append((edit.name, edit.parsed()))
        else:
            edit, given = without_grants(edit, self.server), {}
        return Trial(edit, files, given, limit or self.server.time_limit, bool(limit))

    def list_installed(self, has_grants: bool) -> Listing | None:
        name = self.request.name
        try:
            edit, files = ManifestEdit.read(name), versions.installed_files(name)
        except Failure:
            return None
        if not files:
            return None
        say("asking the installed version what it offers" + ", with its grants" * has_grants)
        return self.trial(edit, files, has_grants).run_quietly()

    @property
    def has_current_listing(self) -> bool:
        return bool(self.old.listing) and self.old.manifest_digest == as_saved(self.request.name).digest

    def granted_listing(self) -> Listing | None:
        """The installed version's."""
        if self.has_current_listing:
            return self.old.listing
        return None if self.old.options.get("no_trial") else self.list_installed(True) or self.old.listing

    def is_all_that_it_lists(self, ungranted: Listing) -> bool:
        if not self.old.is_matched_by(ungranted):
            return False
        if self.has_current_listing:
            return True
        granted = self.list_installed(True)
        return granted is not None and granted.entries() == ungranted.entries()

    def list_without_grants(self, edit: ManifestEdit, files: Path) -> tuple[Listing | None, Listing] | None:
        """None if that shows too little: some servers say less until they have a key."""
        say("starting it with dummy values, empty folders and no network")
        if not (new := self.trial(edit, files, False).run_quietly()):
            return None
        if self.old.options.get("no_trial"):
            return None, new
        old = self.list_installed(False)  # grants can change what is listed, so like is compared with like
        return (old, new) if old and self.is_all_that_it_lists(old) else None

    def list_both(self, edit: ManifestEdit, files: Path) -> tuple[Listing | None, Listing, bool]:
        """The installed version's listing, the new one's, and whether they had their grants."""
        is_agreed = self.request.consent in (Consent.IMPLIED, Consent.YES)
        if not is_agreed and (edit.parsed().passed_env or without_grants(edit, self.server).text != edit.text):
            if both := self.list_without_grants(edit, files):
                return *both, False
            self.ask(f"The new {edit.name} does not list all that it offers without its grants. Start it with them?")
            self.has_run_with_grants = True
        new = self.trial(edit, files, True).run_and_report(is_upgrade=self.request.is_upgrade)
        return self.granted_listing(), new, True

    def approve(self, edit: ManifestEdit, files: Path, record: Record) -> Record:
        """Returns the record with what was listed, unless it raises."""
        name, is_add, old = self.request.name, not self.request.is_upgrade, None
        if self.request.options.no_trial:
            say("not starting it, so whether it works is not known")
        else:
            old, listing, had_grants = self.list_both(edit, files)
            record = replace(record, listing=listing, manifest_digest=edit.digest if had_grants else "")
        if not old or not record.listing:
            self.ask(f"The tools of {name} cannot be compared. Upgrade to {record.version}?")
        elif lines := differences(old, record.listing):
            if is_add:
                say("it differs from the installed version:")
            for line in lines:
                quote(line) if is_add else show(line)
            self.ask(f"What {name} tells the model changes as above. Upgrade to {record.version}?")
        if self.request.consent == Consent.DRY_RUN:
            raise DryRunOver(f"it would be upgraded to {record.version}, and tells the model nothing new")
        return record
