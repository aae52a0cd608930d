"""Our own file, `registries`. It has npmrc's form, and the keys that start with pypi- are for uv."""

import re

from ...system import config
from . import npm, settings
from .settings import Setting

PYPI_KEYS = ("pypi-index-url", "pypi-extra-index-url")
ALIASES = {"http-proxy": "proxy", "no-proxy": "noproxy"}


class OwnSetting(Setting):
    """One of this file's settings for uv."""


def usual_key(key: str) -> str:
    if key.startswith("//"):
        place, _, name = key.rpartition(":")
        place = re.sub("^//[^/]*", lambda host: host[0].lower(), place)
        return f"{place}:{name.lower().replace('token', 'Token')}"
    key = key.lower()
    if key.startswith("@") or key.endswith("mirror"):
        return key
    key = key.replace("_", "-")
    return ALIASES.get(key, key)


def bare_value(key: str, text: str) -> str:
    if quoted := re.fullmatch(r"\s*([\"'])(.*?)\1\s*([#;].*)?", text):
        return quoted[2]
    if key in PYPI_KEYS or npm.PROXY.fullmatch(key):
        # These are not for npm alone, and their passwords may hold a semicolon.
        return re.split(r"\s[#;]", text)[0]
    return npm.unquote(text)


def read() -> list[Setting]:
    path = config.CONFIG_DIR / "registries"
    found = []
    for number, line in enumerate(settings.read_text(path).split("\n"), 1):
        if re.match(r"\s*([#;]|$)", line):
            continue
        name, equals, text = line.partition("=")
        key = usual_key(npm.expand(name.strip()))
        one = Setting(key, npm.expand(bare_value(key, text)).strip(), f"{path}:{number}")
        if equals and (key in PYPI_KEYS or npm.is_known(key)):
            found.append(one)
            if key.startswith("@"):
                # npm compares scopes exactly, and some old ones have capitals.
                found.append(Setting(name.strip().partition(":")[0] + ":registry", one.value, one.where))
        else:
            one.warn("this line is not a known KEY = VALUE, so it is not used; see Registries in mcp-admin(8)")
    return found


def before(own: list[Setting], others: list[Setting]) -> list[Setting]:
    """Our settings for uv, and then the others that they do not replace."""
    ours: list[Setting] = []
    last = {one.key.removeprefix("pypi-"): one for one in own if one.key in PYPI_KEYS}
    for key, one in last.items():
        for url in one.value.split() if key == "extra-index-url" else [one.value]:
            ours.append(OwnSetting(key, url, one.where))
    replaced = set(last)
    if "index-url" in last and last["index-url"].value:
        replaced.add("no-index")
    return ours + [one for one in others if one.key not in replaced]
