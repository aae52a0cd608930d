"""What a change of profile or of uid leaves behind: entries, sockets and homes name them both."""

from pathlib import Path

from ..system.config import STATE_DIR
from ..system.files import mount_of, mount_table, mounts_in
from ..system.terminal import say, sudo
from ..system.users import find_user
from . import plugins, serving
from .manifest import Manifest, usual_profile

MAX_TOLD = 5


def owning_commands(home: Path, place: Path) -> str:
    """They give a home to the profile of its place, which may be new. chown would cross a mount."""
    commands = [sudo("umount", point) for point in mounts_in(home.resolve())]
    rest = ", and then mount there again what you unmounted, with that owner" if commands else ""
    commands += [sudo("mv", "-T", home, place)] if place != home else []
    return " and ".join([*commands, sudo("chown", "-hR", f"mcp-{place.parent.name}:", place)]) + rest


def is_one_volume(*folders: Path) -> bool:
    """Between others, mv copies. A subvolume has a device of its own, and a bind mount has not."""
    mounts = mount_table()
    return len({(mount_of(one.resolve(), mounts), one.exists() and one.stat().st_dev) for one in folders}) == 1


def about_homes(name: str, manifest: Manifest) -> list[str]:
    """A home may hold what the old profile could not have sent anywhere, so it is never moved unasked."""
    notes = {}  # of several that would go to one place, only one can
    for home in plugins.homes(name):
        place = STATE_DIR / usual_profile(name, manifest) / home.name
        if home.parent.name not in manifest.usable_profiles and not place.exists() and not home.is_symlink():
            fix = f"to go on with it, run {owning_commands(home, place)}"
            if not is_one_volume(home.parent, place.parent):
                fix = "it is on another mount, and root must not copy it, so see STATE in mcp-manifest(5)"
            notes[place] = f"its home {home} is no longer used; {fix}"
    return list(notes.values())[:MAX_TOLD]


def tell(name: str, before: Manifest, after: Manifest) -> None:
    lost = [one for one in before.usable_profiles if one not in after.usable_profiles]
    if not lost:
        return
    fix = sudo("mcp-admin", "client-config", name)
    say(f"a client's entry with --profile={' or '.join(lost)} is now refused; {fix} prints the new one")
    for one in [one for one in serving.served(name) if one.profile in lost]:
        again = "mcp-admin", "serve", name, f"--user={one.uid}", f"--instance={one.instance}"
        if find_user(str(one.uid)):
            fix = sudo(*again, f"--profile={usual_profile(name, after)}") + ", with any --env-file that it had"
        else:
            fix = sudo(*again, "--stop") + ", as that user is gone"
        say(f"its socket names that profile too; run {fix}")
    for note in about_homes(name, after):
        say(note)
