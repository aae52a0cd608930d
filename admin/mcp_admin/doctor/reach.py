"""What the rules keep from a profile that an operator may not expect: a tunnel, whose outer packet
still belongs to the plugin, and DNS under local. Either may be meant, so these are only notes."""

import re

from ..system import tunnels
from ..system.probes import NO_NAMESPACE, can_make_network, is_installed, is_root, text_of
from ..system.rule_check import is_open
from ..system.tunnels import Endpoint, Unknown
from .firewall import SITE
from .report import SETUP, Report


def how_to_open(profile: str, address: str, port: int | None) -> str:
    line = f"allow {profile} {address} {port}" if port else f"allow {profile} {address}"
    return f"to open it, put '{line}' at the top of {SITE} and {SETUP}"


def find_endpoints(report: Report) -> list[Endpoint]:
    links = tunnels.links()
    kinds = {link.kind for link in links}
    found = set(tunnels.fixed_endpoints(links))
    if is_installed("bridge"):
        found.update(tunnels.vxlan_peers(links))
    elif "vxlan" in kinds:
        report.skip("VXLAN peers", "bridge is missing, so install iproute2")
    if is_installed("wg"):
        found.update(tunnels.wireguard_peers(links))
    elif "wireguard" in kinds:
        report.skip("WireGuard peers", "wg is missing, so install wireguard-tools")
    return sorted(found, key=lambda one: (one.interface, one.address, one.port or 0))


def check_endpoint(report: Report, endpoint: Endpoint) -> None:
    name, address, port = endpoint.interface, endpoint.address, endpoint.port
    try:
        for profile in "local", "external":
            if not is_open(profile, address, port):
                report.note(
                    f"tunnel {name}: {profile} cannot use it, as its endpoint {address} is closed to "
                    f"that profile; {how_to_open(profile, address, port)}"
                )
    except Unknown as reason:
        report.skip(f"tunnel {name} to {address}", str(reason))


def check_tunnels(report: Report) -> None:
    try:
        for endpoint in find_endpoints(report):
            check_endpoint(report, endpoint)
    except Unknown as reason:
        report.skip("tunnels", str(reason))


def resolvers() -> list[str]:
    """libc asks only the first three, or this host if there is none."""
    listed = re.findall(r"^nameserver[ \t]+([0-9a-fA-F:.]+)", text_of("/etc/resolv.conf"), re.MULTILINE)
    return [tunnels.plain_address(address) for address in listed[:3]] or ["127.0.0.1"]


def check_local_dns(report: Report) -> None:
    addresses, unknown = resolvers(), ""
    for address in addresses:
        try:
            if is_open("local", address, 53):
                report.ok(f"DNS: local may ask {address}")
                return
        except Unknown as reason:
            unknown = str(reason)
    if unknown:
        report.skip("DNS under local", unknown)
    else:
        report.note(
            f"DNS: local has none, as every resolver is closed to it ({' '.join(addresses)}). "
            f"That may be right, since DNS is a way out; {how_to_open('local', addresses[0], 53)}"
        )


def check(report: Report) -> None:
    topic = "tunnels and DNS"
    if not is_root():
        report.skip(topic)
    elif not is_installed("ip"):
        report.skip(topic, "ip is missing, so install iproute2")
    elif not can_make_network():
        report.skip(topic, NO_NAMESPACE)
    else:
        check_tunnels(report)
        check_local_dns(report)
