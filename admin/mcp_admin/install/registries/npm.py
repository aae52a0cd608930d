"""npm's settings, by the rules of its packages `ini` and `@npmcli/config`."""

import contextlib
import json
import os
import re
import time
from dataclasses import replace
from pathlib import Path

from ...system.run import User
from ...system.terminal import Failure
from ...system.user_paths import opened
from . import settings
from .settings import Setting

REGISTRY = re.compile(r"(@[\w.~-]+:)?registry")
CREDENTIAL = re.compile(r"//[^\s=;#${}\\]+:(_auth|_authToken|username|_password)")
OTHER = re.compile(r"strict-ssl|nodedir|disturl|[a-z0-9_-]*mirror|before|min-release-age")
PROXY = re.compile(r"(https-)?proxy|noproxy")
CERTIFICATE = re.compile(r"ca|cafile|cert|key|//.*:(certfile|keyfile)")
VARIABLE = re.compile(r"(?<!\\)(\\*)\$\{([^${}?]+)(\?)?\}")


def unquote(text: str) -> str:
    text = text.strip()
    if not re.fullmatch(r"\".*\"|'.*'", text):
        before_comment = re.split(r"(?<!\\)[;#]", text)[0]
        return re.sub(r"\\([\\;#])", r"\1", before_comment).strip()
    with contextlib.suppress(ValueError):
        return str(json.loads(text))
    return text[1:-1]


def expand(text: str) -> str:
    """As in npm, an unset ${NAME} stays as it is, and an unset ${NAME?} is empty."""

    def value(match: re.Match[str]) -> str:
        slashes, name, optional = match.groups()
        if len(slashes) % 2:
            return match[0][(len(slashes) + 1) // 2 :]
        return slashes[len(slashes) // 2 :] + os.getenv(name, "" if optional else "${" + name + "}")

    return VARIABLE.sub(value, text)


def parse(path: Path, text: str) -> list[Setting]:
    """The keys under a [section] keep it as a prefix, so that they match nothing."""
    found: list[Setting] = []
    section = ""
    for number, line in enumerate(text.split("\n"), 1):
        name, _, value = line.partition("=")
        key, value = unquote(name), unquote(value)
        if re.fullmatch(r"\[[^\]]*\]\s*", line):
            section = "[] "
        elif key == "noproxy[]" and found and found[-1].key == "noproxy":
            found[-1] = replace(found[-1], value=f"{found[-1].value},{value}")
        elif key:
            found.append(Setting(section + key.removesuffix("[]"), value, f"{path}:{number}"))
    return found


def expanded(found: list[Setting]) -> list[Setting]:
    return [Setting(expand(one.key), expand(one.value).strip(), one.where) for one in found]


def read_file(path: Path, reader: User | None = None) -> list[Setting]:
    return expanded(parse(path, settings.read_text(path, reader)))


def writer_of(path: Path) -> User | None:
    with opened(path, trusts_roots_links=True) as file:
        return file.writer


def from_environment() -> list[Setting]:
    keys = {}
    for name in sorted(os.environ):
        if name.lower().startswith("npm_config_"):
            key = name[len("npm_config_") :]
            keys[name] = key if key.startswith("//") else re.sub("(?!^)_", "-", key).lower()
    return expanded(settings.from_variables(keys))


def from_files() -> list[Setting]:
    variables = {one.key: one for one in from_environment()}
    named = variables.get("userconfig")
    user_file = settings.named_file(named) if named else Path.home() / ".npmrc"
    user = read_file(user_file)
    chosen = {one.key: one for one in user} | variables
    paths = [settings.ROOT / prefix / "etc/npmrc" for prefix in ("", "usr", "usr/local")]
    if pointer := chosen.get("globalconfig"):
        paths, other = [], settings.named_file(pointer)
    elif pointer := chosen.get("prefix"):
        other = Path(os.path.expanduser(pointer.value), "etc/npmrc")
    found = [one for path in paths for one in read_file(path)]
    if pointer:  # like a link, it is followed as whoever could write it
        found += read_file(other, writer_of(user_file) if pointer in user else None)
    return found + user


def is_known(key: str) -> bool:
    return any(kind.fullmatch(key) for kind in (REGISTRY, CREDENTIAL, OTHER, PROXY, CERTIFICATE))


def date_before(days: str) -> str:
    """Only the newest npm knows min-release-age, and the others would ignore it."""
    if not re.fullmatch(r"\d{1,4}(\.\d+)?", days):
        raise Failure(f"min-release-age is '{days}'; write a number of days")
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - float(days) * 86400))


def may_hide_password(value: str) -> bool:
    """One with a # or a ; in it has lost its @ to the comment, and then reads as a bad port."""
    if "://" in value:
        return not settings.is_url(value) and not value.startswith("file://")
    return "@" in value and not re.match(r"/(?!/)", value)


def choose(found: list[Setting]) -> dict[str, str]:
    """Only keys that we know: the rest may name the operator's files, or a program to run."""
    chosen = {}
    for key, one in {one.key: one for one in found}.items():
        if CERTIFICATE.fullmatch(key):
            settings.warn_of_certificate(one)
        elif REGISTRY.fullmatch(key) and not one.value:
            one.warn(f"{key} is empty, so the default registry is used; give it a URL, or remove it")
        elif REGISTRY.fullmatch(key):
            chosen[key] = settings.checked_url(one)
        elif CREDENTIAL.fullmatch(key) or OTHER.fullmatch(key):
            if "${" in one.value:
                one.warn(f"this is not used, as a variable in it has no value; {settings.SET_VARIABLE}")
            elif OTHER.fullmatch(key) and may_hide_password(one.value):
                fix = "begin it with https://, and percent-encode the password"
                one.warn(f"this is not used, as a password in it would not be recognised; {fix}")
            elif one.value:
                chosen[key] = one.value
        elif re.search(r"(^|[\s:])(registry($|[\s:])|_auth|_password)", key, re.IGNORECASE):
            one.warn("npm ignores this; write registry=URL or //HOST/:_authToken=TOKEN, above any [section]")
    if age := chosen.pop("min-release-age", None):
        chosen["before"] = min(date_before(age), chosen.get("before", "never"))
    return chosen
