"""How we call uv. It reads no file of the project's: all that it is told has been checked here."""

import base64
import html
import json
import os
import re
import urllib.request
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, unquote, urljoin, urlsplit

from .common import Stop, ask, call, note, readable_once, remove
from .order import Order
from .python_needs import Needs

WORK = Path("/tmp/uv")
VARIABLES = {
    "UV_PYTHON_DOWNLOADS": "never",
    "UV_LINK_MODE": "copy",
    "UV_NO_PROGRESS": "1",
    "UV_NO_CONFIG": "0",
}
# Despite --no-build, uv builds an editable requirement, so no option but --hash gets through.
PLAIN_REQUIREMENT = re.compile(r"[A-Za-z0-9](?:(?!\s-)[ -\[\]-~])*( --hash=\w+:[0-9a-fA-F]+)*")


def host_of(url: SplitResult) -> str:
    return url.netloc.rpartition("@")[2]


def without_login(url: str) -> str:
    return urlsplit(url)._replace(netloc=host_of(urlsplit(url))).geturl()


def with_site_login(url: str, order: Order) -> str:
    """The project's index gets the site's credential only if it is the same server."""
    parts = urlsplit(url)
    for site in (urlsplit(index["url"]) for index in order.indexes):
        if "@" in site.netloc and (site.scheme, host_of(site)) == (parts.scheme, parts.netloc):
            return parts._replace(netloc=site.netloc).geturl()
    return url


class Redirects(urllib.request.HTTPRedirectHandler):
    """urllib would take the proxy's password along, even to a server that it reaches with no proxy."""

    def redirect_request(self, *words: Any, **named: Any) -> urllib.request.Request | None:
        if request := super().redirect_request(*words, **named):
            request.remove_header("Proxy-authorization")
        return request


def links_on_page(url: str, order: Order) -> str:
    parts = urlsplit(with_site_login(url, order))
    request = urllib.request.Request(without_login(url), headers={"Accept": "text/html"})
    if "@" in parts.netloc:
        login = f"{unquote(parts.username or '')}:{unquote(parts.password or '')}"
        request.add_unredirected_header("Authorization", "Basic " + base64.b64encode(login.encode()).decode())
    proxies = {name.removesuffix("_proxy"): value for name, value in order.proxies.items()}
    bypass = urllib.request.proxy_bypass_environment(host_of(parts), proxies)  # type: ignore[attr-defined]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({} if bypass else proxies), Redirects)
    try:
        with opener.open(request, timeout=30) as response:
            page, base = response.read().decode(errors="replace"), response.url
    except OSError as error:
        raise OSError(f"{request.full_url}: {error}") from None
    return re.sub(
        r"""href=(["'])(.*?)\1""",
        lambda link: f'href="{html.escape(urljoin(base, html.unescape(link[2])))}"',
        page,
    )


def index_of_pinned(needs: Needs, order: Order) -> str:
    """uv takes a package from the first index that has it. So an index of our own comes first, with a
    copy of each pinned package's page from the one index that it may come from."""
    for name, index in needs.pinned.items():
        page = WORK / "pinned" / name / "index.html"
        if not re.fullmatch(r"[a-z0-9-]+", name):
            raise Stop(f"'{name[:200]}' is no package's name; mend it")
        if not index.startswith(("https://", "http://")):
            raise Stop(f"{name[:200]} is to come from '{without_login(index)}', which is no http or https URL")
        if not page.exists():
            text = links_on_page(f"{index.rstrip('/')}/{name}/", order)
            page.parent.mkdir(parents=True, exist_ok=True)
            page.write_text(text)
    return (WORK / "pinned").as_uri()


def indexes_for(needs: Needs, order: Order) -> list[dict[str, Any]]:
    """The project's come before the site's, as they do for uv and pip."""
    found: list[dict[str, Any]] = [{"url": index_of_pinned(needs, order)}] if needs.pinned else []
    if any(urlsplit(url).hostname in order.hosts_without_login for url in needs.indexes):
        raise Stop("without its credential, another index might answer for one that the project names; see above")
    found += [{"url": with_site_login(url, order)} for url in needs.indexes]
    if needs.default_index:
        found.append({"url": with_site_login(needs.default_index, order), "default": True})
    for index in order.indexes:
        is_replaced = index["default"] and bool(needs.default_index)
        # An explicit index is never searched, but uv still learns its credential.
        is_explicit = index["explicit"] or is_replaced
        found.append(
            {"url": index["url"], "default": index["default"] and not is_replaced, "explicit": is_explicit}
            | ({"name": f"site-{len(found)}"} if is_explicit else {})
        )
    return found


def toml_lines(table: dict[str, Any]) -> list[str]:
    """uv quotes a line that it cannot read, so the project's links share none with the site's."""
    return [f"{key} = {json.dumps(value, indent=0, ensure_ascii=False)}" for key, value in table.items()]


def config_for(needs: Needs, order: Order) -> str:
    """Not variables, which a requirement's URL can quote, and no plain file, which an index's URL can name."""
    settings = dict(order.uv)
    settings["find-links"] = [*needs.find_links, *settings.get("find-links", [])]
    if needs.no_index:
        settings["no-index"] = True
    if needs.pinned:
        settings["index-strategy"] = "first-index"
    for name, value in order.proxies.items():
        if "@" in value:
            settings[name.replace("_", "-")] = value
            settings["no-proxy"] = list(filter(None, re.split(r"[,\s]", order.proxies.get("no_proxy", ""))))
    lines = toml_lines(settings)
    for index in indexes_for(needs, order):
        lines += ["[[index]]", *toml_lines(index)]
    return "\n".join(lines) + "\n"


def write_requirements(name: str, lines: list[str]) -> Path:
    plain = [" ".join(str(line).split()) for line in lines]
    for line in plain:
        if not PLAIN_REQUIREMENT.fullmatch(line):
            raise Stop(f"'{line[:200]}' is more than a plain requirement; mend it")
    WORK.mkdir(exist_ok=True)
    (WORK / name).write_text("".join(line + "\n" for line in plain))
    return WORK / name


def flags_for(needs: Needs, config: int) -> list[str]:
    flags = [f"--config-file=/dev/fd/{config}"]
    if needs.constraints:
        flags.append(f"--constraint={write_requirements('constraints.txt', needs.constraints)}")
    if needs.overrides:
        flags.append(f"--override={write_requirements('overrides.txt', needs.overrides)}")
    return flags


def variables_for(order: Order) -> dict[str, str]:
    variables = VARIABLES | {name: value for name, value in order.proxies.items() if "@" not in value}
    if order.has_credentials:  # despite --no-build, uv clones a git requirement, and git can run hooks
        variables["PATH"] = f"/mcp-add/no-git:{os.environ['PATH']}"
    return variables


def wheels_only(needs: Needs, order: Order, python: str, *flags: str) -> dict[str, str] | None:
    """The versions that would be installed if nothing could be built, or None. No package's code runs."""
    wanted = write_requirements("wanted.txt", needs.requirements)
    with readable_once(config_for(needs, order)) as config:
        words = ["uv", "pip", "compile", *flags_for(needs, config), *flags, f"--python={python}", "--quiet"]
        words += ["--no-build", "--no-sources", "--no-header", "--no-annotate"]
        output = ask([*words, wanted], WORK, variables_for(order), [config])
    return None if output is None else dict(re.findall(r"(?m)^(\S+)==([^\s;]+)", output))


def fill(environment: Path, needs: Needs, order: Order, python: str) -> None:
    """The environment is new, and filled by one call: uv starts its Python, which would run whatever
    an earlier step or package had left there."""
    wanted = write_requirements("wanted.txt", needs.requirements)
    if any(one.is_symlink() for one in environment.parents):  # through /proc, it may lead uv elsewhere than us
        raise Stop("the build has put a link in the place of its tools")
    remove(environment)
    call(
        ["uv", "venv", "--quiet", "--no-config", "--no-project", f"--python={python}", environment],
        WORK,
        VARIABLES,
    )
    if not needs.requirements:
        return
    with readable_once(config_for(needs, order)) as config:
        flags = [*flags_for(needs, config), f"--python={environment}", f"--requirement={wanted}"]
        flags += ["--no-build", "--no-sources"] if order.has_credentials else []
        call(["uv", "pip", "install", *flags], WORK, variables_for(order), [config])


def tell_of_indexes(needs: Needs) -> None:
    for url in dict.fromkeys(filter(None, [*needs.pinned.values(), *needs.indexes, needs.default_index])):
        note(f"the project takes packages from {without_login(url)}")
