"""From pip's, uv's and our own settings, the preferred one first, to what uv is told."""

import contextlib
import netrc
import os
import posixpath
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from ...system.passwords import without_password
from ...system.user_paths import Closed, opened
from . import settings, uv
from .own import OwnSetting
from .settings import Setting

Options = dict[str, str | bool | list[str]]
STRATEGIES = ("first-index", "unsafe-first-match", "unsafe-best-match")
FALSE = ("0", "false", "f", "no", "n", "off")


@dataclass(frozen=True)
class Index:
    url: str
    name: str = ""
    default: bool = False
    explicit: bool = False


def netrc_login(host: str) -> tuple[str, str]:
    path = os.getenv("NETRC") or str(Path.home() / ".netrc")
    entry = None
    try:
        with contextlib.suppress(FileNotFoundError), opened(path, trusts_roots_links=True) as file:
            entry = netrc.netrc(file.handle).authenticators(host) if os.path.isfile(file.handle) else None
    except (netrc.NetrcParseError, Closed, OSError, ValueError) as error:
        settings.warn(f"{path}:{getattr(error, 'lineno', 1)}: this cannot be read, so it is not used; correct it")
    return (entry[0], entry[2] or "") if entry else ("", "")


def with_login(setting: Setting, name: str = "") -> str:
    """The jail has neither our variables nor our home, so the URL carries the credential."""
    path = posixpath.normpath(setting.value.removeprefix("file://"))
    if isinstance(setting, OwnSetting) and path.startswith("/usr/"):
        return setting.value  # The jail has the host's /usr.
    url = settings.checked_url(setting)
    parts = urlsplit(url)
    prefix = "UV_INDEX_" + re.sub("[^A-Z0-9]", "_", name.upper())
    user, password = os.getenv(f"{prefix}_USERNAME", ""), os.getenv(f"{prefix}_PASSWORD", "")
    if not user and not password and parts.password is None:
        user, password = netrc_login(parts.hostname or "")
        if parts.username and unquote(parts.username) != user:
            return url
    if not user and not password:
        return url
    login = ":".join(quote(os.fsencode(part), safe="") for part in (user, password))
    return without_password(url).replace("://", f"://{login}@", 1)


def index(setting: Setting) -> Index:
    if not isinstance(setting, uv.IndexSetting):
        return Index(with_login(setting), default=setting.key == "index-url")
    if not re.fullmatch(r"[\w.-]*", setting.name, re.ASCII):
        raise setting.failure("this index's name is not valid; use letters, digits and hyphens")
    for key in setting.others:
        setting.warn(f"add does not use this index's {key}; check that you can do without it")
    url = settings.checked_url(setting) if setting.anonymous else with_login(setting, setting.name)
    return Index(url, setting.name, setting.default, setting.explicit)


def choose(found: list[Setting]) -> tuple[Index, ...]:
    """Of two defaults, or two indexes with one name, only the first is looked at."""
    extras: list[Index] = []
    defaults: list[Setting] = []
    names = set()
    for one in found:
        if isinstance(one, uv.IndexSetting) and one.name:
            if one.name in names:
                continue
            names.add(one.name)
        if one.key == "index-url" or (isinstance(one, uv.IndexSetting) and one.default):
            defaults.append(one)
        elif one.key in ("index", "extra-index-url") and one.value:
            extras.append(index(one))
    if defaults and not defaults[0].value:
        defaults[0].warn("the index's URL is empty, so uv's default is used; give a URL, or remove it")
    elif defaults:
        extras.append(index(defaults[0]))
    return tuple(dict.fromkeys(extras))


def options(found: list[Setting]) -> Options:
    chosen: Options = {}
    if links := [with_login(one) for one in found if one.key == "find-links"]:
        chosen["find-links"] = list(dict.fromkeys(links))
    if hosts := [one.value for one in found if one.key == "allow-insecure-host"]:
        chosen["allow-insecure-host"] = list(dict.fromkeys(hosts))
    for key, one in {one.key: one for one in reversed(found)}.items():
        word = one.value.lower()
        if key == "no-index" and word not in FALSE:
            if word not in uv.TRUE:
                raise one.failure("no-index is neither true nor false; write one of them")
            chosen[key] = True
        elif key == "index-strategy":
            if one.value not in STRATEGIES:
                raise one.failure(f"uv has no such index-strategy; write one of {', '.join(STRATEGIES)}")
            chosen[key] = one.value
        elif key == "exclude-newer" and word not in FALSE:
            chosen[key] = one.value
        elif key in ("cert", "client-cert"):
            settings.warn_of_certificate(one)
        elif key == "keyring-provider" and word != "disabled":
            one.warn("add uses no keyring; put the password in the index's URL or in ~/.netrc")
        elif key == "offline" and word in uv.TRUE:
            one.warn("add has no cache, so it downloads although uv is set to be offline")
    return chosen
