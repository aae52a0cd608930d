"""Whether a profile could ever reach the hosts that a manifest lists."""

import contextlib
import functools
import ipaddress
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from ..system.networks import profile_for
from ..system.rule_check import is_open
from ..system.run import run
from ..system.terminal import sudo
from ..system.tunnels import Unknown
from .manifest import Host, Manifest

LOOK_UP_SECONDS = 1


@functools.cache
def addresses_of(name: str) -> list[str]:
    """None are known if the resolver is slow."""
    with contextlib.suppress(ValueError):
        return [str(ipaddress.ip_address(name))]
    output = run(["getent", "--no-addrconfig", "ahosts", name], seconds=LOOK_UP_SECONDS).output
    return list(dict.fromkeys(line.split()[0].partition("%")[0] for line in output.splitlines()))


@functools.cache
def may_reach(profile: str, address: str, port: int | None) -> bool:
    """Whether the site's own rules allow an address that is not meant for the profile."""
    try:
        return os.geteuid() == 0 and is_open(profile, address, port)
    except (Unknown, OSError):
        return False


def to_look_up(manifest: Manifest) -> list[Host]:
    """With a proxy, the hosts are the proxy's to judge."""
    if manifest.proxy:
        return [manifest.proxy]
    return [host for host in dict.fromkeys(manifest.hosts) if not host.is_wildcard]


def look_up_all(manifests: list[Manifest]) -> None:
    """Side by side, so that a slow resolver is waited for only a few times."""
    with ThreadPoolExecutor(32) as pool:
        list(pool.map(addresses_of, {host.name for manifest in manifests for host in to_look_up(manifest)}))


def is_only_for(profile: str, host: Host) -> bool:
    return not host.is_wildcard and set(map(profile_for, addresses_of(host.name))) == {profile}


def warnings(name: str, manifest: Manifest, profiles: Sequence[str], is_saved: bool = True) -> Iterator[str]:
    """Until the hosts are saved, a `set` of the profile alone would grant all that it can reach."""
    networked = [profile for profile in profiles if profile != "disconnected"]
    for host in to_look_up(manifest) if networked else []:
        profile, addresses = networked[0], addresses_of(host.name)
        tries = (may_reach(one, address, host.port) for one in networked for address in addresses)
        if not addresses or any(profile_for(address) in networked for address in addresses) or any(tries):
            continue
        other = profile_for(addresses[0])
        if host == manifest.proxy:
            fix = f"put 'allow {profile} {addresses[0]} {host.port}' in site.conf, and run 'sudo mcp-admin setup'"
        elif other == "external" and manifest.values("socket"):
            fix = "that needs the profile external, which may have no socket; see mcp-launcher-site(5)"
        elif other and not all(is_only_for(other, one) for one in manifest.hosts):
            fix = f"that needs --profile={other}, which does not suit its other hosts; see mcp-launcher-site(5)"
        elif other:
            where = f"as in {sudo('mcp-admin', 'set', name, f'--profile={other}')}" if is_saved else "beside that host"
            fix = f"that needs --profile={other}, {where}"
            if host.name not in (addresses[0], "localhost"):
                fix += ", if you expect it there: whoever runs its DNS has chosen that address"
        else:
            fix = "see mcp-launcher-site(5)"
        where = "" if host.name == addresses[0] else f", which is at {addresses[0]}"
        yield f"{profile} can never reach {host}{where}; {fix}"
