"""Where this host's tunnels send their outer packets."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .run import run

FIXED_KINDS = re.compile(r"vxlan|geneve|(ip6)?(gre|gretap|erspan)|ipip|sit|ip6tnl")
NOWHERE = None, "any", "0.0.0.0", "::"


class Unknown(Exception):
    """Something could not be found out, for this reason."""


@dataclass(frozen=True)
class Link:
    name: str
    kind: str
    remote: str | None
    port: int | None


@dataclass(frozen=True)
class Endpoint:
    interface: str
    address: str
    port: int | None  # None for a protocol without ports


def plain_address(address: str) -> str:
    """Without its zone, and as IPv4 if it is mapped, which is how site.conf takes it."""
    address = address.partition("%")[0].lower()
    return address.removeprefix("::ffff:") if "." in address else address


def ask(program: str, *words: str) -> list[dict[str, Any]]:
    """The answer of one of iproute2's programs. It is empty if what we ask about is not there."""
    try:
        return list(json.loads(run([program, "-j", *words]).output.strip() or "[]"))
    except ValueError:
        raise Unknown(f"{program} -j does not print valid JSON, so update iproute2") from None


def read_link(entry: dict[str, Any]) -> Link:
    details = entry.get("linkinfo", {})
    settings = details.get("info_data", {})
    remotes = (settings.get(key) for key in ("remote", "remote6", "group", "group6"))
    remote = next((one for one in remotes if one not in NOWHERE), None)
    return Link(entry["ifname"], details.get("info_kind", ""), remote, settings.get("port"))


def links() -> list[Link]:
    return [read_link(entry) for entry in ask("ip", "-d", "link", "show")]


def fixed_endpoints(links: list[Link]) -> Iterator[Endpoint]:
    for link in links:
        if link.remote and FIXED_KINDS.fullmatch(link.kind):
            yield Endpoint(link.name, link.remote, link.port)


def vxlan_peers(links: list[Link]) -> Iterator[Endpoint]:
    """A VXLAN with several peers has them in its forwarding table."""
    for link in links:
        if link.kind != "vxlan":
            continue
        for entry in ask("bridge", "fdb", "show", "dev", link.name):
            if entry.get("dst") not in NOWHERE:
                yield Endpoint(link.name, entry["dst"], entry.get("port", link.port))


def wireguard_peers(links: list[Link]) -> Iterator[Endpoint]:
    # A daemon behind a tun device sends the outer packet as its own.
    in_user_space = {link.name for link in links if link.kind == "tun"}
    name = ""
    for line in run(["wg", "show", "all", "endpoints"]).output.splitlines():
        words = line.split()
        if len(words) >= 3:  # some versions name the interface only before its first peer
            name = words[-3]
        peer = re.search(r"\s\[?([^]\s]+)\]?:(\d+)$", line)
        if peer and name not in in_user_space:
            yield Endpoint(name, plain_address(peer[1]), int(peer[2]))
