"""Which profile an address is meant for, before any rule of the site's."""

import contextlib
from ipaddress import ip_address, ip_network

LOCAL = "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10 127.0.0.0/8 fc00::/7 ::1"
NEITHER = "0.0.0.0/8 169.254.0.0/16 192.0.0.0/24 198.18.0.0/15 224.0.0.0/3 fe80::/10 ff00::/8 ::"


def is_among(address: str, ranges: str) -> bool:
    return any(ip_address(address) in ip_network(one) for one in ranges.split())


def profile_for(address: str) -> str | None:
    if is_among(address, LOCAL):
        return "local"
    return None if is_among(address, NEITHER) else "external"


def is_plainly_local(name: str) -> bool:
    """Without a look-up."""
    with contextlib.suppress(ValueError):
        return profile_for(name) == "local"
    return name == "localhost"


def can_match_wildcard(name: str) -> bool:
    with contextlib.suppress(ValueError):
        return not ip_address(name)
    return name.rpartition(".")[2] != "localhost"
