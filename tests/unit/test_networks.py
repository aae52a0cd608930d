"""Which profile an address is meant for."""

import pytest

from mcp_admin.system import networks

ADDRESSES = {
    "local": "10.0.0.1 172.16.0.0 172.31.255.255 192.168.1.1 100.127.255.255 127.0.0.2 fd00::1 ::1",
    "external": "172.15.255.255 172.32.0.0 100.128.0.0 223.255.255.255 2001:db8::1",
    None: "0.0.0.0 169.254.0.1 198.19.0.1 224.0.0.1 255.255.255.255 fe80::1 ff02::1 ::",
}


@pytest.mark.parametrize("profile", ADDRESSES)
def test_addresses(profile):
    for address in ADDRESSES[profile].split():
        assert networks.profile_for(address) == profile, address
        assert networks.is_plainly_local(address) == (profile == "local"), address
        assert not networks.can_match_wildcard(address), address


@pytest.mark.parametrize(
    ("name", "is_local", "can_match"),
    [("localhost", True, False), ("a.localhost", False, False), ("10.0.0.1.test", False, True)],
)
def test_names(name, is_local, can_match):
    assert (networks.is_plainly_local(name), networks.can_match_wildcard(name)) == (is_local, can_match)
