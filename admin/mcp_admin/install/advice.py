"""The fix for a failure, from what was printed. Where nothing points to one, none is given."""

import os
import re
import shlex
import socket
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

from ..plugin.edit import PACE_KEYS, SIZE_KEYS
from ..plugin.manifest import Manifest, blocked_among
from ..system.config import CONFIG_DIR
from ..system.networks import profile_for
from .steps.common import AS_IS

MAX_NAME = 255
NO_CONNECTION = (
    r"ECONNREFUSED|ENETUNREACH|EHOSTUNREACH|ETIMEDOUT|connect E(PERM|ACCES)|Connection refused"
    r"|Network is unreachable|No route to host|tcp connect error|Failed to connect|Couldn't connect"
)
NO_NAME = r"ENOTFOUND|EAI_AGAIN|Could not resolve host|failed to lookup address|service not known|name resolution"
NO_SPACE = r"ENOSPC|EFBIG|No space left on device|File too large|raise (file-size|tmp)-mb"
# Each has a space, which the name of a branch cannot.
NO_LOGIN = r"code (E40[13]|ENEEDAUTH)|\b40[13]:? (Unauthorized|Forbidden)|Authentication failed|could not read Username"

FOR_DOWNLOADS = {
    NO_LOGIN: (
        f"the server wants a credential, or refused ours; see Registries in mcp-admin(8), and {CONFIG_DIR}/registries"
    ),
    r"(?i)self.signed|unable to (get|verify).*certificate|UnknownIssuer|certificate verif\w+ failed": (
        "its certificate is not trusted; if you know who issued it, add that CA to this host's trust store"
    ),
    r"(?i)EINTEGRITY|Hash mismatch": "a file is not the one that the lock file names; find out why before you go on",
    r"E404|ETARGET|not found in the package registry|there is no version of|repository .* not found": (
        "the registry or host has no such name or version; check the spelling, and which registry is set"
    ),
    r"(?i)Python version .* does not satisfy|requires Python|wheels with a matching Python": (
        "it needs another Python; install that, or give --runtime=PREFIX"
    ),
    r"(?s)\A(?>.*?following \S+\.(lock|toml)).*unsatisfiable": (
        "its dependencies do not fit each other, or its lock file; have its author mend that"
    ),
    r"Permission denied \(publickey|Host key verification failed|cannot run ssh": (
        f"a dependency comes over ssh, and the jail has no key; {AS_IS}"
    ),
}
FOR_ALL_STEPS = {
    r"\b(pnpm|yarn|bun): (command )?not found|EUNSUPPORTEDPROTOCOL": f"it needs a tool other than npm; {AS_IS}",
    r"not found: (make|g\+\+|cc)|\b(make|gcc|g\+\+|cc|c\+\+)'?:? (failed: )?((command )?not found|No such)": (
        "it compiles native code; install a compiler and make"
    ),
    r"Python\.h: No such file": "it compiles against Python; install that Python's headers",
    r"EBADENGINE": "it asks for another version of Node; give one with --runtime=PREFIX",
}


def first_match(table: dict[str, str], text: str) -> str:
    return next((fix for pattern, fix in table.items() if re.search(pattern, text)), "")


def is_on_lan(host: str) -> bool:
    try:
        return all(profile_for(str(one[4][0])) == "local" for one in socket.getaddrinfo(host, None))
    except (OSError, ValueError):
        return False


def proxies_behind(text: str, urls: Iterable[str], proxies: dict[str, str]) -> str:
    """A failure need not name the proxy that it went to. But it may name a host that is reached without one."""
    for url in map(urlsplit, urls):
        is_exempt = proxy_bypass_environment(url.hostname or "", {"no": proxies.get("no_proxy", "")})
        if url.hostname and url.hostname in text and (is_exempt or url.scheme == "git"):
            return ""
    return "".join(f"\n{url}" for url in proxies.values() if "://" in url)


def for_connection(text: str, urls: Iterable[str], profile: str) -> str:
    """Only the site's hosts and the source's are looked up, never one that a package names."""
    hosts = [host for url in urls if (host := urlsplit(url).hostname)]
    on_lan = [host for host in hosts if host in text and is_on_lan(host)]
    if re.search(NO_CONNECTION, text) and profile == "external" and on_lan:
        return f"{on_lan[0]} is on this host or the LAN; add --local-registry, which opens both to install scripts too"
    if re.search(NO_CONNECTION, text) and profile == "local" and not on_lan:
        return "it tried a host outside the LAN, which --local-registry does not allow"
    if re.search(NO_NAME, text):
        return "a host's name was not found; check it, and this host's DNS"
    return (
        "a host did not answer; check this host's network, or set https_proxy" if re.search(NO_CONNECTION, text) else ""
    )


def for_step(text: str, profile: str, urls: Iterable[str], runs_scripts: bool) -> str:
    needs_network = re.search(f"{NO_CONNECTION}|{NO_NAME}|ENOTCACHED", text)
    if profile == "disconnected":
        return f"a build has no network; {AS_IS}" if needs_network else first_match(FOR_ALL_STEPS, text)
    if runs_scripts and needs_network:
        return "a script could not reach a host; if the server can do without, add --ignore-scripts"
    if runs_scripts:
        return first_match(FOR_ALL_STEPS, text)
    return first_match(FOR_DOWNLOADS, text) or for_connection(text, urls, profile) or first_match(FOR_ALL_STEPS, text)


def is_absent_or_empty(files: Path, folder: PurePosixPath) -> bool:
    """The server has chosen that path, so it may not lead out of its files, nor through a link or a file."""
    if folder.is_absolute() or ".." in folder.parts or len(bytes(folder)) > MAX_NAME or str(folder).startswith(".mcp-"):
        return False
    if any((files / one).is_symlink() or (files / one).is_file() for one in (*reversed(folder.parents[:-1]), folder)):
        return False
    return all(one.name.startswith(".git") for one in (files / folder).glob("*"))


def for_scratch(text: str, files: Path) -> str:
    """A scratch folder hides what is in the folder, so one that holds anything is never suggested."""
    for line in filter(re.compile("EROFS|Read-only file system|ENOENT.*mkdir").search, text.splitlines()):
        if found := re.search(r"""['" ]/app/([\w@./+-]+)""", line):
            path = PurePosixPath(found[1])
            folder = path.parent if path.suffix and "mkdir" not in line else path
            if files.is_dir() and is_absent_or_empty(files, folder):
                return f"it writes beside its code; if it may lose that at each exit, add --scratch=/app/{folder}"
            return "it writes among its own files, which are read-only; see if it can be told to use its home"
    return ""


def for_variables(text: str, manifest: Manifest, dummies: list[str], is_upgrade: bool) -> str:
    """`add` would store a value that it was given, for every caller, where `upgrade` only lends it to the trial."""
    names = re.findall(r"\b[A-Z][A-Z0-9_]{0,50}_(?:KEY|TOKEN|SECRET|PASSWORD|URL|URI|ID|PAT)\b", text)
    missing = [name for name in names if name not in manifest.values("env") and not name.startswith("ERR_")]
    if missing and missing[0] in os.environ:  # the trial would get that value
        return f"it speaks of {missing[0]}; do not grant it that if its value here is the site's credential"
    if missing and not blocked_among(missing[:1]):
        return f"it speaks of {missing[0]}; if you trust it with that, add --env={missing[0]}"
    if dummies and re.search(rf"(?i)40[13]|unauthori[sz]ed|invalid|auth|dummy|{'|'.join(dummies)}", text):
        fix = "give that with --env-file, or" if is_upgrade else "as its client will pass that,"
        return f"it may want a real value for {', '.join(dummies)}; {fix} add --no-trial"
    return ""


def for_trial(
    text: str, manifest: Manifest, files: Path, dummies: list[str], has_network: bool, is_upgrade: bool
) -> str:
    if usage := re.search(r"(?im)^[ \t]*usage:", text):
        # A usage text speaks of everything. The cause is above it, or on a line of its own below.
        said = [*text[: usage.start()].splitlines(), *re.findall(r"(?im)^(?:\S+: )?error\b.*", text[usage.end() :])]
        text = "\n".join(said).strip()
        if not manifest.values("arg") and (not text or re.search(r"(?i)argument|flag|option|command", text)):
            return for_variables(text, manifest, [], is_upgrade) or "it printed its usage; its arguments go after --"
    if limit := re.search(rf"(?m)^mcp-launcher: .*raise ({'|'.join(SIZE_KEYS + PACE_KEYS)}) in ", text):
        return f"raise --{limit[1]}"
    if denied := re.search(r"(?m)^mcp-launcher: denied .* --host=([][a-z0-9._:-]+)' \[host-denied\]$", text):
        port = " (that is port 443; for another, end it with :PORT)" * (":" not in denied[1])
        return f"it was denied a host; to allow that, add {shlex.quote('--host=' + denied[1])}{port}"
    if re.search(f"{NO_CONNECTION}|{NO_NAME}", text) and not has_network:
        return "it tried to use a network, and has none; see --profile and --host"
    if re.search(r"ERR_REQUIRE_ESM|ERR_UNKNOWN_BUILTIN_MODULE|(?i:requires? node|upgrade .*node)", text):
        return "it may need a newer Node; give one with --runtime=PREFIX"
    return for_scratch(text, files) or for_variables(text, manifest, dummies, is_upgrade)
