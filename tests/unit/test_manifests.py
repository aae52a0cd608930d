"""Manifests and files of variables. The launcher's own parser reads what is written here."""

import codecs
import subprocess

import pytest

from mcp_admin.plugin import env_file, manifest
from mcp_admin.plugin.edit import ManifestEdit, written
from mcp_admin.plugin.manifest import Host
from mcp_admin.system.terminal import Failure, Misuse

OLD = b"# ours\r\n\n  STATE=yes\r\nhost = a.test\nenv = A=1\nbind = /srv/a:/work\n# last\n"


def test_the_parser_reads_back_any_argument(dice):
    values = [dice.text().strip(" \t") for _ in range(100)]
    edit = ManifestEdit("p", OLD)
    edit.put("command", "/app/x")
    edit.put_all("arg", values)
    assert edit.parsed().values("arg") == values
    assert edit.text.startswith(OLD)


def test_each_put_is_read_back_and_other_lines_stay(dice):
    text, wanted = OLD, {}
    for _ in range(25):
        name, edit = dice.choice("BCD"), ManifestEdit("p", text)
        key, value = dice.choice(
            [
                ("command", "/app/x" + dice.text(without="/:") + "x"),
                ("env", f"{name}={dice.text()}x"),
                ("tmp-mb", str(dice.randrange(1, 99))),
            ]
        )
        edit.put(key, value)
        # The parser never repeats the value of a variable.
        wanted[key, name * (key == "env")] = key, name if key == "env" else value
        text = edit.text
        assert text.startswith(OLD)
        assert [(one.key, one.value) for one in edit.parsed().settings[4:]] == list(wanted.values())


@pytest.mark.parametrize("value", ["a\nbind = /", "a\r", " a", "a\t"])
def test_what_a_line_cannot_hold_is_refused(value):
    with pytest.raises(Misuse, match="cannot hold"):
        written("arg", value)


@pytest.mark.parametrize(
    ("key", "value", "old"),
    [
        ("state", "no", b"  STATE=yes\r"),
        ("host", "A.test:443", b"host = a.test"),
        ("env", "A", b"env = A=1"),
        ("ro-bind", "/srv/b:/work/", b"bind = /srv/a:/work"),
    ],
)
def test_a_setting_replaces_the_one_with_its_subject(key, value, old):
    edit = ManifestEdit("p", codecs.BOM_UTF8 + OLD)
    edit.put(key, value)
    assert edit.text == OLD.replace(old, f"{key} = {value}".encode())


@pytest.mark.parametrize(
    ("key", "value", "gone"),
    [
        ("bind", "/srv/a/", b"bind = /srv/a:/work\n"),
        ("bind", "/work", b"bind = /srv/a:/work\n"),
        ("env", None, b"env = A=1\n"),
        ("host", "a.test:80", b""),
        ("state", "no", b""),
    ],
)
def test_remove(key, value, gone):
    edit = ManifestEdit("p", OLD)
    assert (edit.remove(key, value), edit.text) == (bool(gone), OLD.replace(gone, b""))


def test_an_origin_stays_one_comment():
    edit = ManifestEdit("p", OLD)
    edit.note(manifest.ORIGIN_MARK, "old")
    edit.note(manifest.ORIGIN_MARK, "new\nbind = /")
    assert edit.text == OLD + b"# Added from new?bind = /\n"


def test_a_refusal_names_the_option_or_the_line():
    edit = ManifestEdit("p", OLD)
    edit.put("tmp-mb", "lots")
    with pytest.raises(Failure, match="refused: --tmp-mb: "):
        edit.parsed()
    with pytest.raises(Failure, match=r"/p\.conf:8: "):
        ManifestEdit("p", edit.text)


@pytest.mark.parametrize(
    ("text", "host"),
    [("A.Test", Host("a.test", 443)), ("*.a.test:80", Host("*.a.test", 80)), ("[::1]:81", Host("::1", 81))],
)
def test_a_host_is_written_as_it_is_read(text, host):
    assert manifest.host_of(text) == manifest.host_of(host.as_line()) == manifest.host_of(str(host)) == host


@pytest.mark.parametrize(
    ("rule", "allowed", "denied"),
    [
        (Host("a.test", 443), Host("a.test", 443), Host("a.test", 80)),
        (Host("a.test", None), Host("a.test", 80), Host("b.a.test", 80)),
        (Host("*.a.test", 443), Host("c.b.a.test", 443), Host("a.test", 443)),
        (Host("*.a.test", 443), Host("b.a.test", 443), Host("ba.test", 443)),
        (Host("*", None), Host("a.test", 1), Host("10.0.0.1", 1)),
        (Host("*", None), Host("localhost.test", 1), Host("a.localhost", 1)),
    ],
)
def test_what_a_host_allows(rule, allowed, denied):
    assert rule.allows(allowed) and not rule.allows(denied)


@pytest.mark.parametrize(
    ("line", "variable"),
    [
        ("export A = b c # note", "A=b c"),
        ("A=b#c", "A=b#c"),
        ("A= # note", "A="),
        ("\u200bA", "A"),
        (r'A="b \"#\\n\$ \d" # note', r'A=b "#\n$ \d'),
        (r"A='b\n\"'", r"A=b\n\""),
    ],
)
def test_lines_of_variables(line, variable):
    assert env_file.parse(line.encode(), "f") == [variable]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_variables_however_they_were_saved(encoding, ending):
    text = ending.join(["\ufeffA=é", "", "# note", 'B="c"', ""])
    assert env_file.parse(text.encode(encoding), "f") == ["A=é", "B=c"]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        *((b'A="hunter2\\%c"' % letter, rf"f:2: \\{chr(letter)} in double quotes") for letter in b"nrt"),
        (b'A="hunter2', "f:2: a quote is not closed"),
        (b"A='hunter2 '", "f:2: .* ends with a space"),
        (b"A: hunter2", "f:2: this is no variable"),
        (b"A=hunter2\x1b", "f:2: this is no variable"),
        (b"A=hunter2\xff", "f has a stray byte"),
    ],
)
def test_no_refusal_repeats_a_value(line, said):
    with pytest.raises(Failure, match=said) as caught:
        env_file.parse(b"B=1\r\n" + line, "f")
    assert "hunter2" not in str(caught.value)


def test_a_file_for_systemd_is_read_back_by_a_shell(dice):
    values = [dice.text() for _ in range(200)]
    script = env_file.for_systemd(["BARE", *(f"V{number}={value}" for number, value in enumerate(values))])
    script += b"printf '%s\\0' " + b" ".join(b'"$V%d"' % number for number in range(len(values)))
    # Should the quoting break, the shell finds no program to run.
    output = subprocess.check_output(["/bin/sh"], input=script, env={"PATH": "/nonexistent"})
    assert output.decode().split("\0")[:-1] == values
    assert b"BARE" not in script
