"""The site's registry settings: the tools' own files, then the environment, then `registries`."""

import base64
import contextlib
import json
from dataclasses import dataclass, field, replace
from typing import Literal
from urllib.parse import quote, unquote

from ...system import terminal
from ...system.passwords import CREDENTIAL, without_password
from . import indexes, npm, own, pip, proxies, settings, sudo, uv
from .indexes import Index
from .settings import Setting

__all__ = ["Index", "Registries", "read_registries"]


@dataclass(frozen=True)
class Registries:
    npm: dict[str, str] = field(default_factory=dict)  # npmrc's keys; no value holds "${"
    indexes: tuple[Index, ...] = ()  # in the order of search; a default is the last
    uv: dict[str, str | bool | list[str]] = field(default_factory=dict)  # more keys for uv.toml
    proxies: dict[str, str] = field(default_factory=dict)  # http_proxy, https_proxy, no_proxy

    def public(self) -> "Registries":
        """The same without any credential."""
        return Registries(
            {key: without_password(value) for key, value in self.npm.items() if not key.startswith("//")},
            tuple(replace(one, url=without_password(one.url)) for one in self.indexes),
            {
                key: [without_password(one) for one in value] if isinstance(value, list) else value
                for key, value in self.uv.items()
            },
            {key: without_password(value) for key, value in self.proxies.items()},
        )

    def secrets(self) -> list[str]:
        """Each credential in every form that output may have, the longest first."""
        found = set()
        for key, value in self.npm.items():
            if key.endswith((":_auth", ":_authToken", ":_password")):
                found.add(value)
            if key.endswith((":_auth", ":_password")):
                with contextlib.suppress(ValueError):
                    plain = base64.b64decode(value).decode()
                    found.add(plain.partition(":")[2] if key.endswith(":_auth") else plain)
        for value in self._values():
            for login in CREDENTIAL.findall(value):
                user, _, password = login.partition(":")
                found.add(password or user)
                if len(user) >= 20:  # Some registries take the token in the name's place.
                    found.add(user)
        found |= {unquote(one) for one in found}
        found |= {quote(one, safe="%!$&'()*+,", errors="replace") for one in found}  # as a URL's parser has a login
        found |= {json.dumps(one, ensure_ascii=False)[1:-1] for one in found}
        return sorted(found - {""}, key=lambda one: (-len(one), one))

    def urls(self) -> list[str]:
        """Those of the registries, indexes and proxies, without credentials."""
        return list(dict.fromkeys(one for one in self.public()._values() if settings.is_url(one, proxies.SCHEMES)))

    def _values(self) -> list[str]:
        links = self.uv.get("find-links")
        values = [*self.npm.values(), *(one.url for one in self.indexes)]
        return [*values, *(links if isinstance(links, list) else []), *self.proxies.values()]


def read_registries(tool: Literal["npm", "uv", "git"]) -> Registries:
    """Only what `tool` needs is checked. A proxy in an npmrc serves every tool."""
    try:
        filed = npm.from_files()
    except terminal.Failure as failure:
        if tool == "npm":
            raise
        settings.warn(str(failure))
        filed = []
    variables = proxies.from_environment() + npm.from_environment()
    ours = own.read()
    found = filed + variables + ours
    if tool == "git":
        return Registries(proxies=proxies.variables(proxies.choose(proxies.catch_all() + found)))
    if tool == "npm":
        proxy = proxies.choose(found)
        result = Registries(npm=npm.choose(found) | proxy, proxies=proxies.variables(proxy))
    else:
        result = for_uv(filed, variables, ours)
    sudo.warn_of_unused(tool, result.urls())
    return result


def for_uv(npm_files: list[Setting], variables: list[Setting], ours: list[Setting]) -> Registries:
    for one in npm_files:
        if one.key in own.PYPI_KEYS:
            one.warn(f"{one.key} is not read from an npmrc; move it to the file registries")
    for one in ours:
        if one.key in ("before", "min-release-age"):
            one.warn(f"{one.key} holds back only npm's packages; for Python's, set exclude-newer in uv.toml")
    pip_files, pip_variables = pip.read()
    uv_files, uv_variables = uv.read()
    found = own.before(ours, uv_variables + pip_variables + uv_files + pip_files)
    options = indexes.options(found)
    filed = proxies.catch_all() + npm_files + proxies.from_python(uv_files + pip_files)
    proxy = proxies.choose(filed + variables + proxies.from_python(pip_variables) + ours)
    if "no-index" not in options:
        return Registries({}, indexes.choose(found), options, proxies.variables(proxy))
    for one in found:
        if one.key in ("index", "index-url", "extra-index-url"):
            one.warn("this index is not used, as no-index is set for pip or uv; remove one of the two")
    return Registries({}, (), options, proxies.variables(proxy))
