"""Asks a copy of the rules in force whether they would let a packet out. The copy is in an empty
network that holds both ends of its one link, so nothing is sent."""

import re

from .probes import IPV4, IPV6, Family, in_empty_network, send_packet, was_refused
from .run import Result, run
from .tunnels import Unknown, ask

OUR_LINES = re.compile(r"\*|COMMIT$|:MCP-|-A MCP-|-A OUTPUT -j MCP-LAUNCHER$")
NEEDS_ZONE = re.compile(r"(fe[89ab].|ff.[12]):")


def our_filter_table(family: Family) -> str:
    saved = run([f"{family.tool}-save", "-t", "filter"]).output
    rules = "".join(f"{line}\n" for line in saved.splitlines() if OUR_LINES.match(line))
    if "-A OUTPUT" not in rules:
        raise Unknown(f"our rules are not loaded in {family.tool}")
    return rules


def unnamed_port(rules: str) -> int:
    named = {int(port) for port in re.findall(r"--dport (\d+) ", rules)}
    return next((port for port in range(65535, 1, -1) if port not in named), 1)


def is_own_address(address: str) -> bool:
    return any(route.get("type") == "local" for route in ask("ip", "route", "get", address))


def network_steps(family: Family, address: str) -> list[list[str]]:
    """Arguments for ip. The sources are addresses that are reserved for no host to have."""
    version, source = ("-4", ["192.0.0.8"]) if family is IPV4 else ("-6", ["100::1", "nodad"])
    steps = [
        ["link", "add", "near", "type", "veth", "peer", "name", "far"],
        *(["link", "set", link, "up"] for link in ("lo", "near", "far")),
        ["address", "add", "dev", "near", *source],
        [version, "route", "add", "default", "dev", "near"],
    ]
    if family is IPV6:
        # The kernel adds its own such route only later, and until then our rules call the source forged.
        steps.append([version, "route", "add", "local", source[0], "dev", "lo"])
    if is_own_address(address):
        steps.append([version, "route", "add", "local", address, "dev", "lo"])
    return steps


def need_success(result: Result) -> None:
    if result.status != 0:
        raise Unknown(f"the trial in an empty network failed ({result.last_error})")


def is_open(profile: str, address: str, port: int | None) -> bool:
    """Raises Unknown if the rules cannot be asked."""
    family = IPV6 if ":" in address else IPV4
    rules = our_filter_table(family)
    steps = network_steps(family, address)
    destination = f"{address}%near" if NEEDS_ZONE.match(address) else address

    def rehearse() -> Result:
        need_success(run([f"{family.tool}-restore", "-w"], feed=rules.encode()))
        for step in steps:
            need_success(run(["ip", *step]))
        # A protocol without ports fares as a port that no rule names.
        return send_packet(profile, destination, port or unnamed_port(rules))

    packet = in_empty_network(rehearse)
    if was_refused(packet):
        return False
    need_success(packet)
    return True
