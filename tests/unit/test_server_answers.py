"""What a server says, and what the relay records of it."""

import json

import pytest

from mcp_admin.plugin import host_record, listing, mcp_client
from mcp_admin.plugin.listing import Listing
from mcp_admin.plugin.manifest import Host
from mcp_admin.plugin.mcp_client import METHOD_NOT_FOUND, UNSUPPORTED_VERSION, BadAnswer, Ended, Session
from mcp_admin.system.pipes import TooLong


class FakePipes:
    """A message without an id answers the latest request."""

    unsent = b""

    def __init__(self, *lines):
        self.lines, self.sent = iter(lines), []

    def send(self, data):
        self.sent.append(json.loads(data))

    def read_line(self, _limit):
        line = next(self.lines, None)
        if line is TooLong:
            raise line
        if not isinstance(line, dict):
            return line
        latest = [one for one in self.sent if "params" in one][-1]
        return json.dumps({"id": latest["id"]} | line).encode()


def page(names, cursor=None):
    return {"result": {"tools": [{"name": name} for name in names], "nextCursor": cursor}}


def error(code):
    return {"error": {"code": code, "message": f"no {code}"}}


@pytest.mark.parametrize(
    ("answers", "names", "cursors"),
    [
        ([page("ab", "1"), page("", "2"), page("c")], "abc", [None, "1", "2"]),
        ([page("a", ""), page("b", "")], "ab", [None, ""]),
        ([page("a", ""), page("a", "")], "a", [None, ""]),
        ([page("a", ""), error(1)], "a", [None, ""]),
        ([error(METHOD_NOT_FOUND)], "", [None]),
    ],
)
def test_paging(answers, names, cursors):
    pipes = FakePipes(*answers)
    assert [tool["name"] for tool in Session(pipes).list_all("tools")] == list(names)
    assert [one["params"].get("cursor") for one in pipes.sent] == cursors


@pytest.mark.parametrize(
    ("answers", "said"),
    [
        ([page("a", "1"), page("b", "1")], "does not end"),
        ([page("a", str(number)) for number in range(9)], "does not end"),
        ([page("a", "1"), error(METHOD_NOT_FOUND)], "no -32601"),
        ([{"result": {"tools": [{}]}}], "no list of tools"),
        ([{"result": []}], "no result"),
        ([TooLong], "more than 64 MB"),
    ],
)
def test_bad_lists(answers, said, monkeypatch):
    monkeypatch.setattr(mcp_client, "MAX_PAGES", 5)
    with pytest.raises(BadAnswer, match=said):
        Session(FakePipes(*answers)).list_all("tools")


def test_what_comes_before_the_greeting_is_dealt_with():
    asked = {"id": "p", "method": "ping"}, {"id": "r", "method": "roots/list"}
    pipes = FakePipes(b"Starting\n", b"[]\n", *asked, {"id": 99, "result": {}}, {"result": {"a": 1}})
    client = Session(pipes)
    assert (client.begin(), client.stray_line) == ({"a": 1}, "Starting")
    _, pong, refusal, last = pipes.sent
    assert (pong["id"], pong["result"], refusal["id"], refusal["error"]["code"]) == ("p", {}, "r", METHOD_NOT_FOUND)
    assert last["method"] == "notifications/initialized"


@pytest.mark.parametrize(
    "answers",
    [
        [error(1), {"result": {"supportedVersions": []}}],
        [error(METHOD_NOT_FOUND), error(1)],
        [error(UNSUPPORTED_VERSION), error(1)],
    ],
)
def test_a_server_without_initialize_is_told_the_revision_each_time(answers):
    client = Session(FakePipes(*answers, page("a")))
    client.begin()
    assert client.list_all("tools") == [{"name": "a"}]
    assert (client.pipes.sent[-1]["params"], client.refusal) == ({"_meta": mcp_client.STATELESS}, None)


@pytest.mark.parametrize(("then", "fault"), [(error(2), BadAnswer), ({"result": {}}, BadAnswer), (None, Ended)])
def test_any_other_refusal_of_initialize_stands(then, fault):
    client = Session(FakePipes(error(1), then))
    with pytest.raises(fault):
        client.begin()
    assert str(client.refusal) == "it answered initialize with: no 1"


A, B = {"name": "a", "description": "one"}, {"name": "b", "inputSchema": {"x": 1, "y": 2}}


@pytest.mark.parametrize(
    ("new", "lines"),
    [
        (Listing([B | {"inputSchema": {"y": 2, "x": 1}}, A], {}, []), []),
        (Listing([B], {}, [A]), ["new      prompt a: one", "gone     a"]),
        (Listing([A, B, A], {}, []), ["new      a (listed again): one"]),
        (Listing([A | {"title": "t"}, B], {}, []), ["changed  a: its title", "    was null", '    now "t"']),
        (Listing([A, B], {"title": 1}, []), ["changed  the server: its title", "    was null", "    now 1"]),
        (Listing([A, B]), ["unknown  its prompts, which it did not list"]),
    ],
)
def test_differences(new, lines):
    assert listing.differences(Listing([A, B], {}, []), new) == lines


def test_a_change_cannot_hide_in_a_long_text(dice):
    for _ in range(20):
        padding = "x" * dice.randrange(9000), "x" * dice.randrange(9000)
        old, new = (Listing([A | {"description": word.join(padding)}], {}, []) for word in ("", "HIDDEN"))
        shown = listing.differences(old, new)[-1]
        assert "HIDDEN" in shown and len(shown) < listing.MAX_SHOWN + 50


def recorded(monkeypatch, **profiles):
    """Each entry is a count, a time, a port, an outcome and a name. The file ends with a torn one."""
    files = {name: b"".join(host_record.ENTRY.pack(*one) for one in found) for name, found in profiles.items()}
    monkeypatch.setattr(host_record, "read_bytes", lambda _, profile: files.get(profile, b"") + b"torn")
    return host_record.read("p")


def test_records_of_all_profiles_are_merged(monkeypatch):
    local = [(1, 5, 0, 3, b"a.test"), (2, 9, 443, 1, b"b.test\0stale")]
    assert recorded(monkeypatch, local=local, external=[(3, 7, 443, 1, b"b.test"), (1, 1, 80, 2, b"::1")]) == [
        host_record.Entry(Host("b.test", 443), "reached", 5, 9),
        host_record.Entry(Host("::1", 80), "failed", 1, 1),
        host_record.Entry(Host("a.test", None), "denied", 1, 5),
    ]


@pytest.mark.parametrize("name", [b"", b"*", b"-a", b"a\n", b"a b", b"\xe9", b"fe80::1%x", b"a" * 254])
def test_an_unsound_name_is_dropped(monkeypatch, name):
    assert recorded(monkeypatch, local=[(1, 1, 1, 1, name)]) == []


@pytest.mark.parametrize(("time", "outcome"), [(-1, 1), (1 << 40, 1), (1, 0), (1, 5)])
def test_an_unsound_number_is_dropped(monkeypatch, time, outcome):
    assert recorded(monkeypatch, local=[(1, time, 1, outcome, b"a.test")]) == []
