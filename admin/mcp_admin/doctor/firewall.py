"""Each family's rules: that they stop a packet, come first, and are those that a load would give."""

import os
import re
from dataclasses import dataclass

from ..system.config import CONFIG_DIR, HELPER_DIR, PROFILES
from ..system.probes import (
    IPV4,
    IPV6,
    NO_NAMESPACE,
    Family,
    can_make_network,
    in_empty_network,
    is_installed,
    is_root,
    send_packet,
    text_of,
    was_refused,
)
from ..system.run import run
from .report import SETUP, Report

FIREWALL = HELPER_DIR / "firewall"
SITE = CONFIG_DIR / "site.conf"
DISCARD_PORT = 9

# By table and chain. Only the order within a chain matters, and the back ends differ in the rest.
Chains = dict[tuple[str, str], list[str]]


@dataclass(frozen=True)
class Rules:
    """Our chains, by where their rules come from."""

    fixed: Chains
    site: Chains
    resolvers: Chains


def read_rules(saved: str) -> Rules:
    """From the output of iptables-save."""
    rules, table = Rules({}, {}, {}), ""
    for line in saved.splitlines():
        if line.startswith("*"):
            table = line[1:]
        if table not in ("filter", "mangle") or not line.startswith("-A MCP-"):
            continue
        chain = line.split()[1]
        if chain == "MCP-RESOLVERS":
            chains = rules.resolvers
        elif chain.startswith("MCP-SITE-"):
            chains = rules.site
        else:
            chains = rules.fixed
        chains.setdefault((table, chain), []).append(line)
    return rules


def rules_in_force(family: Family) -> Rules:
    return read_rules(run([f"{family.tool}-save"]).output)


def rules_once_loaded(family: Family, text: str) -> Rules | None:
    """iptables respells what it loads, so the wanted rules go through it too. None if it refuses."""

    def load() -> Rules | None:
        if run([f"{family.tool}-restore", "-w"], feed=text.encode()).status != 0:
            return None
        return rules_in_force(family)

    return in_empty_network(load)


def check_probe(report: Report, family: Family) -> None:
    """The launcher's own probe. It shows that our rules exist, but not that they are whole or first."""
    passed = [one for one in PROFILES if not was_refused(send_packet(one, family.loopback, DISCARD_PORT))]
    if passed:
        report.fail(
            f"{family.name} probe: the firewall does not refuse it under {' '.join(passed)}",
            f"{SETUP}, and see that the loopback interface is up with {family.loopback}",
        )
    else:
        report.ok(f"{family.name} probe: refused under each profile")


def may_let_past(rule: str) -> bool:
    has_target = re.search(r" -[jg] ", rule)
    return bool(has_target) and not re.search(r" -j (DROP|REJECT|LOG|NFLOG)( |$)", rule)


def check_order(report: Report, family: Family, table: str, chain: str) -> None:
    rules = run([family.tool, "-w", "-t", table, "-S", chain]).output.splitlines()
    ours = f"-A {chain} -j MCP-LAUNCHER"
    if ours not in rules:
        report.fail(f"{family.name} rules: {chain} in {table} does not lead to our chains", SETUP)
        return
    earlier = [rule for rule in rules[: rules.index(ours)] if may_let_past(rule)]
    if earlier:
        report.fail(
            f"{family.name} rules: '{earlier[0]}' comes before ours in {table}",
            f"{SETUP}, and have whatever adds that rule run '{FIREWALL} load' after it",
        )


def compare_rules(report: Report, family: Family, wanted: Rules) -> None:
    found, before = rules_in_force(family), report.failures
    if not (found.fixed or found.site or found.resolvers):
        report.fail(f"{family.name} rules: not loaded", SETUP)
        return
    check_order(report, family, "filter", "OUTPUT")
    check_order(report, family, "mangle", "POSTROUTING")
    if found.fixed != wanted.fixed:
        report.fail(f"{family.name} rules: those in force have been changed", SETUP)
        return
    if found.site != wanted.site:
        report.fail(f"{family.name} rules: those in force are not what {SITE} says", SETUP)
    if report.failures == before:
        report.ok(f"{family.name} rules: whole and first, in filter and mangle")
    if found.resolvers == wanted.resolvers:
        report.ok(f"{family.name} resolvers: as in /etc/resolv.conf")
    else:
        report.fail(
            f"{family.name} resolvers: stale, the rules do not match /etc/resolv.conf",
            f"{SETUP}, and have whatever changes that file run '{FIREWALL} load'",
        )


def check_family(report: Report, family: Family) -> None:
    if not is_installed(f"{family.tool}-restore"):
        report.fail(f"{family.name} rules: {family.tool} is missing", f"install iptables, then {SETUP}")
        return
    check_probe(report, family)
    printed = run([FIREWALL, family.print_command])
    if printed.status != 0:
        return  # check_site has said why
    if not can_make_network():
        report.skip(f"{family.name} rules and resolvers", NO_NAMESPACE)
    elif wanted := rules_once_loaded(family, printed.output):
        compare_rules(report, family, wanted)
    else:
        report.fail(f"{family.name} rules: {family.tool}-restore refuses them", f"{SETUP} to see why")


def check_site(report: Report) -> None:
    if os.path.exists(SITE) and not os.access(SITE, os.R_OK):
        report.skip("site.conf")
        return
    printed = run([FIREWALL, IPV4.print_command])
    if printed.status == 0:
        report.ok("site.conf: valid")
    else:
        report.refusal("site.conf: " + printed.errors.rstrip("\n").split("firewall: ", 1)[-1])
        report.skip("rules and resolvers", "mend site.conf first")


def check(report: Report) -> None:
    check_site(report)
    if not is_root():
        report.skip("rules and resolvers")
        return
    check_family(report, IPV4)
    if text_of("/proc/net/if_inet6"):
        check_family(report, IPV6)
    else:
        report.note("IPv6: turned off on this host")
