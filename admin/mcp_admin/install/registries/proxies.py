"""The proxies, which are for every tool. Here they have npm's names."""

from dataclasses import replace

from . import settings
from .settings import Setting

NAMES = {"proxy": "http_proxy", "https-proxy": "https_proxy", "noproxy": "no_proxy"}
SCHEMES = ("http", "https", "socks", "socks4", "socks4a", "socks5", "socks5h")


def from_environment() -> list[Setting]:
    return settings.from_variables({name: key for key in NAMES for name in (NAMES[key].upper(), NAMES[key])})


def from_python(found: list[Setting]) -> list[Setting]:
    """pip's and uv's come with the preferred one first. pip's `proxy` serves HTTPS too."""
    keys = {"proxy": ("proxy", "https-proxy"), "http-proxy": ("proxy",), "https-proxy": ("https-proxy",)}
    proxies = [replace(one, key=key) for one in reversed(found) for key in keys.get(one.key, ())]
    if hosts := [one for one in found if one.key == "no-proxy"]:
        proxies.append(Setting("noproxy", ",".join(one.value for one in hosts), hosts[0].where))
    return proxies


def catch_all() -> list[Setting]:
    """uv and git use this where nothing else names a proxy. npm does not."""
    return from_python(settings.from_variables({"all_proxy": "proxy", "ALL_PROXY": "proxy"}))


def choose(found: list[Setting]) -> dict[str, str]:
    chosen = {}
    for key, one in {one.key: one for one in found if one.key in NAMES}.items():
        if one.value in ("", "false", "null"):
            continue
        scheme = "" if key == "noproxy" or "://" in one.value else "http://"
        value = settings.without_unset_password(replace(one, value=scheme + one.value))
        if "${" in value:
            one.warn(f"{key} is not used, as a variable in it has no value; {settings.SET_VARIABLE}")
        elif key == "noproxy" or settings.is_url(value, SCHEMES):
            chosen[key] = value
        else:
            one.warn(f"{key} is not a valid URL, so it is not used; write http://HOST:PORT")
    return chosen


def variables(chosen: dict[str, str]) -> dict[str, str]:
    return {NAMES[key]: value for key, value in chosen.items()}
