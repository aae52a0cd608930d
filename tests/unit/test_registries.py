"""How mcp-admin add reads registry settings."""

import contextlib
import io
import os
import pwd
import tempfile
import unittest
from pathlib import Path
from typing import Literal
from unittest import mock

from mcp_admin.install.registries import Index, Registries, read_registries, settings
from mcp_admin.system import config, run, terminal
from mcp_admin.system.passwords import without_password

A, B, C = (f"https://{name}.test/simple/" for name in "abc")
SECRET = "hunter2"
LOGIN = f"https://me:{SECRET}@a.test/simple/"
OWN, NPMRC, PIP, UV = "own/registries", "home/.npmrc", "etc/pip.conf", "etc/uv/uv.toml"
Tool = Literal["npm", "uv", "git"]


class Site(unittest.TestCase):
    root: Path
    said: list[str]

    def read(self, tool: Tool, files: dict[str, str], encoding: str = "utf-8", **variables: str) -> Registries:
        """Reads a new site. In its files and variables, ROOT stands for its folder."""
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(text.replace("ROOT", str(self.root)).encode(encoding))
        variables = {"HOME": "ROOT/home", **variables}
        variables = {name: value.replace("ROOT", str(self.root)) for name, value in variables.items()}
        settings.warn.cache_clear()
        with (
            mock.patch.dict(os.environ, variables, clear=True),
            mock.patch.object(settings, "ROOT", self.root),
            mock.patch.object(config, "CONFIG_DIR", self.root / "own"),
            contextlib.redirect_stderr(io.StringIO()) as errors,
        ):
            read_registries(tool)
            result = read_registries(tool)  # The second reading must repeat no warning.
        self.assertNotIn(SECRET, errors.getvalue())
        self.said = errors.getvalue().replace(f"{self.root}/", "").splitlines()
        return result

    def urls(self, files: dict[str, str], **variables: str) -> list[str]:
        return [one.url for one in self.read("uv", files, "utf-8", **variables).indexes]

    def warned(self, *places: str) -> None:
        self.assertCountEqual([line.split(": ")[1] for line in self.said], places, self.said)

    def refused(self, tool: Tool, name: str, text: str, line: int) -> None:
        with self.subTest(text):
            with self.assertRaises(terminal.Failure) as caught:
                self.read(tool, {name: text})
            self.assertRegex(str(caught.exception), f"^{self.root}/{name}:{line}: .+; .+")
            self.assertNotIn(SECRET, str(caught.exception))
            self.read("npm" if tool == "uv" else "uv", {name: text})
            self.read("git", {name: text})


class Npm(Site):
    def test_comments_and_quotes(self) -> None:
        for value in f"{A} ; ours", f"{A}#ours", f'"{A}"', f"'{A}'":
            self.assertEqual(self.read("npm", {NPMRC: f"; x\n registry = {value}"}).npm, {"registry": A})
        found = self.read("npm", {NPMRC: '//a/:_authToken=x\\;y\n//b/:_authToken="x#y"'})
        self.assertEqual(list(found.npm.values()), ["x;y", "x#y"])

    def test_a_mirror_whose_password_could_not_be_hidden_is_left_out(self) -> None:
        found = self.read("npm", {OWN: f"electron_mirror = me:{SECRET}@a.test/d\ndisturl = {LOGIN}"})
        self.assertEqual(found.public().npm, {"disturl": A})
        self.warned(f"{OWN}:1")

    def test_a_mirror_whose_password_is_cut_by_a_comment_is_left_out(self) -> None:
        found = self.read("npm", {OWN: f"a_mirror = https://me:{SECRET}#1@a.test/\ndisturl = {LOGIN}"})
        self.assertEqual(found.public().npm, {"disturl": A})
        self.warned(f"{OWN}:1")

    def test_variables(self) -> None:
        text = "registry=https://${H}/${NONE?}\n//${H}/:_authToken=${T}\n//b/:_authToken=${NONE}"
        found = self.read("npm", {NPMRC: text}, H="a.test", T=SECRET)
        self.assertEqual(found.npm, {"registry": "https://a.test/", "//a.test/:_authToken": SECRET})
        self.warned(f"{NPMRC}:3")

    def test_no_value_can_be_expanded_again(self) -> None:
        text = "//a/:_authToken=${T}\ndisturl=\\${T}\nnoproxy=${T}\nregistry=https://u:${T}@a.test/simple/"
        self.assertEqual(self.read("npm", {NPMRC: text}, T="${HOME}").npm, {"registry": A})

    def test_precedence(self) -> None:
        files = {"etc/npmrc": "registry=bad", NPMRC: f"registry={A}"}
        self.assertEqual(self.read("npm", files).urls(), [A])
        self.assertEqual(self.read("npm", files, Npm_Config_Registry=B).urls(), [B])
        self.assertEqual(self.read("npm", files | {OWN: f"registry={C}"}, npm_config_registry=B).urls(), [C])

    def test_named_files(self) -> None:
        files = {NPMRC: f"registry={A}", "u": "globalconfig=ROOT/g", "g": f"@s:registry={B}"}
        self.assertEqual(self.read("npm", files, NPM_CONFIG_USERCONFIG="ROOT/u").npm, {"@s:registry": B})
        self.read("npm", {}, npm_config_userconfig="ROOT/none")
        self.warned("npm_config_userconfig")

    def test_no_file_or_program_is_passed_on(self) -> None:
        text = "git=/x\nscript-shell=/x\ncafile=/x\n//a/:keyfile=/x\nnode-options=-r /x\nstrict-ssl=false"
        self.assertEqual(self.read("npm", {NPMRC: text}).npm, {"strict-ssl": "false"})
        self.warned(f"{NPMRC}:3", f"{NPMRC}:4")

    def test_what_npm_ignores_is_named(self) -> None:
        text = f"Registry={A}\nregistry: {LOGIN}\n_authToken={SECRET}\n[x]\nregistry={A}"
        self.assertEqual(self.read("npm", {NPMRC: text}).npm, {})
        self.warned(*(f"{NPMRC}:{line}" for line in (1, 2, 3, 5)))

    def test_a_minimum_age_becomes_a_date(self) -> None:
        self.enterContext(mock.patch("time.time", lambda: 10 * 86400))
        for before, wanted in ("", "1970-01-08T12:00:00Z"), ("1999", "1970-01-08T12:00:00Z"), ("1970-01", "1970-01"):
            found = self.read("npm", {NPMRC: f"min-release-age=2.5\nbefore={before}"})
            self.assertEqual(found.npm, {"before": wanted})
        self.assertRaisesRegex(terminal.Failure, "number of days", self.read, "npm", {NPMRC: "min-release-age=2d"})

    def test_refusals(self) -> None:
        for value in "${NONE}", "a.test", "/srv/npm", f"https://me:{SECRET}/x@a.test", A + "${a-b}":
            self.refused("npm", NPMRC, f"\n@s:registry={value}", 2)


class Pip(Site):
    def test_spellings(self) -> None:
        for line in "index-url = ", "index_url: ", "--Index-URL=", "index-url =\n  ":
            found = self.read("uv", {PIP: f"[global]\n{line}{A}"})
            self.assertEqual(found.indexes, (Index(A, default=True),))

    def test_sections(self) -> None:
        user = f"[global]\nindex-url={B}\n[download]\nindex-url={C}"
        self.assertEqual(self.urls({PIP: f"[install]\nindex-url={A}", "home/.pip/pip.conf": user}), [A])
        self.warned("home/.pip/pip.conf:4")

    def test_places(self) -> None:
        text = f"[global]\nindex-url={A}"
        for name in "etc/xdg/pip/pip.conf", "home/.config/pip/pip.conf", "usr/pip.conf":
            self.assertEqual(self.urls({name: text}), [A])
        for variable in "XDG_CONFIG_HOME", "XDG_CONFIG_DIRS":
            self.assertEqual(self.urls({"x/pip/pip.conf": text}, **{variable: "ROOT/x"}), [A])
        self.assertEqual(self.urls({"x": text, "home/.pip/pip.conf": "bad"}, PIP_CONFIG_FILE="ROOT/x"), [A])
        self.assertEqual(self.urls({PIP: text}, PIP_CONFIG_FILE=os.devnull), [])

    def test_lists(self) -> None:
        files = {PIP: f"[global]\nindex-url={A}\nextra-index-url=\n  {B}\n# x\n  {C}"}
        self.assertEqual(self.urls(files), [B, C, A])
        self.assertEqual(self.urls(files, PIP_EXTRA_INDEX_URL=C), [C, A])

    def test_options(self) -> None:
        text = f"[global]\nno-index=yes\nfind-links={A}\ntrusted-host=a b:1\ncert=/x\nindex-url={B}"
        options: dict[str, str | bool | list[str]] = {"no-index": True, "find-links": [A]}
        options["allow-insecure-host"] = ["a", "b:1"]
        self.assertEqual(self.read("uv", {PIP: text}), Registries(uv=options))
        self.warned(f"{PIP}:5", f"{PIP}:6")
        self.assertEqual(self.urls({PIP: text}, PIP_NO_INDEX="0"), [B])
        self.assertEqual(self.urls({PIP: text, OWN: f"pypi-index-url={C}"}), [C])
        self.assertIn("no-index", self.read("uv", {PIP: text, OWN: f"pypi-extra-index-url={C}"}).uv)

    def test_refusals(self) -> None:
        self.refused("uv", PIP, f"index-url={LOGIN}", 1)
        for line in (
            SECRET,
            "find-links=/srv",
            "no-index=maybe",
            f"index-url={LOGIN} # x",
            f"a=1\n index-url={A}",
        ):
            self.refused("uv", PIP, f"[global]\n{line}\n\n", 2)


class Uv(Site):
    def test_order(self) -> None:
        system = f'[[index]]\nurl="{A}"\ndefault=true\n[[index]]\nname="b"\nurl="{B}"\nexplicit=true'
        found = self.read("uv", {UV: system, "home/.config/uv/uv.toml": f'extra-index-url=["{C}"]'})
        self.assertEqual(found.indexes, (Index(B, "b", explicit=True), Index(C), Index(A, default=True)))
        self.assertEqual(self.urls({UV: f'index-url="{A}"\n[pip]\nindex-url="{B}"'}), [B])

    def test_variables(self) -> None:
        files = {UV: f'[[index]]\nname="x"\nurl="{A}"'}
        self.assertEqual(self.urls(files, UV_INDEX=f"x={B} {C}"), [B, C])
        self.assertEqual(self.urls(files, UV_DEFAULT_INDEX=B, UV_INDEX_URL=C, PIP_INDEX_URL=C), [A, B])
        self.assertEqual(self.urls(files, UV_EXTRA_INDEX_URL=B), [B, A])
        self.assertEqual(self.read("uv", files, UV_DEFAULT_INDEX="x").indexes, (Index(A, "x", default=True),))
        self.assertEqual(self.urls(files | {"x": f'index-url="{B}"'}, UV_CONFIG_FILE="ROOT/x"), [B])
        self.assertEqual(self.urls(files, UV_NO_CONFIG="1"), [])
        self.assertEqual(self.urls(files, UV_NO_SYSTEM_CONFIG="1"), [])
        self.assertRaises(terminal.Failure, self.urls, {}, UV_CONFIG_FILE="ROOT/none")

    def test_logins(self) -> None:
        files = {UV: f'index-url="{B}"\n[[index]]\nname="my-a"\nurl="{A}"'}
        files["home/.netrc"] = f"machine a.test login me password {SECRET}"
        self.assertEqual(self.urls(files), [LOGIN, B])
        found = self.urls(files, UV_INDEX_MY_A_USERNAME="u", UV_INDEX_MY_A_PASSWORD="p/@")
        self.assertEqual(found, ["https://u:p%2F%40@a.test/simple/", B])
        self.assertEqual(self.urls(files | {UV: files[UV] + '\nauthenticate="never"'}), [A, B])
        self.assertEqual(self.urls(files | {"home/.netrc": SECRET}), [A, B])
        self.warned("home/.netrc:1")

    def test_options(self) -> None:
        text = 'cache-dir="/x"\nkeyring-provider="subprocess"\nindex-strategy="unsafe-best-match"'
        found = self.read("uv", {UV: text}, UV_EXCLUDE_NEWER="7 days")
        self.assertEqual(found.uv, {"index-strategy": "unsafe-best-match", "exclude-newer": "7 days"})
        self.warned(f"{UV}:2")

    def test_refusals(self) -> None:
        for text in (
            f"\nindex-url={LOGIN}\n",
            f'\nindex_url="{LOGIN}"',
            f'[tool.uv]\nindex-url="{A}"',
            f'\n[[tool.uv.index]]\nurl="{A}"',
            '[[index]]\nurl="./wheels"',
            '\n[[index]]\nname="x"',
            f'[[index]]\nurl="{A}"\nformat="flat"',
            '\nindex-strategy="best"',
        ):
            self.refused("uv", UV, text, 2)


class Own(Site):
    def test_as_people_write_it(self) -> None:
        for value in A, f"{A} # ours", f"'{A}' ; ours", f'"{A}"':
            files = {OWN: f"PyPI-Index-URL = {value}\nREGISTRY={value}"}
            self.assertEqual(self.urls(files), [A])
            self.assertEqual(self.read("npm", files).npm, {"registry": A})
        found = self.read("npm", {OWN: f"@S:Registry={A}\n//A.test/X/:_AUTHTOKEN=t"})
        self.assertEqual(found.npm, {"@s:registry": A, "@S:registry": A, "//a.test/X/:_authToken": "t"})

    def test_what_was_accepted_still_is(self) -> None:
        for url in "https://u:a;b@a.test/", "file:///usr/share/wheels", "http://[::1]:1/":
            self.assertEqual(self.urls({OWN: f"pypi-index-url=bad\npypi-index-url={url}"}), [url])
        text = f"[x]\n{SECRET}==\nproxy=${{NONE}}\npypi-index-url=https://u:${{NONE}}@a.test/simple/"
        self.assertEqual(self.urls({OWN: text}), [A])
        self.warned(*(f"{OWN}:{line}" for line in (1, 2, 3, 4)))
        self.assertEqual(self.urls({OWN: "pypi-index-url="}, UV_DEFAULT_INDEX=A), [])
        self.warned(f"{OWN}:1")

    def test_it_comes_last(self) -> None:
        files = {OWN: f"pypi-index-url={A}\npypi-extra-index-url={B} {C}"}
        self.assertEqual(self.urls(files, UV_DEFAULT_INDEX="/x", PIP_EXTRA_INDEX_URL="/x"), [B, C, A])

    def test_refusals(self) -> None:
        self.refused("npm", OWN, "registry=${NONE}", 1)
        for value in "${NONE}", "/srv/wheels", "file:///usr/../root":
            self.refused("uv", OWN, f"pypi-index-url={value}", 1)


class All(Site):
    def test_nothing_set(self) -> None:
        for tool in "npm", "uv", "git":
            self.assertEqual(self.read(tool, {}), Registries())  # type: ignore[arg-type]
            self.warned()

    def test_encodings(self) -> None:
        texts = {OWN: "pypi-index-url", PIP: "[global]\r\nindex-url", UV: "index-url", NPMRC: "registry"}
        for encoding in "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be":
            for name, key in texts.items():
                files = {name: f'# caf\xe9\r\n{key}\xa0=\xa0"{A}"\r\n'}
                self.assertEqual(self.read("npm" if name == NPMRC else "uv", files, encoding).urls(), [A])

    def test_proxies(self) -> None:
        files = {NPMRC: "proxy=p.test:1\nnoproxy[]=a\nnoproxy[]=b", PIP: f"[global]\nproxy={B}"}
        found = self.read("git", files, HTTPS_PROXY=A)
        self.assertEqual(found.proxies, {"http_proxy": "http://p.test:1", "https_proxy": A, "no_proxy": "a,b"})
        self.assertEqual(self.read("uv", files).proxies["https_proxy"], B)
        self.assertEqual(self.read("git", {}, http_proxy=A).proxies, {"http_proxy": A})
        self.assertEqual(self.read("git", {}, http_proxy=A, ALL_PROXY=B).urls(), [A, B])
        self.assertEqual(self.read("npm", {OWN: "proxy="}, http_proxy=A, https_proxy=B).npm, {"https-proxy": B})

    def test_credentials(self) -> None:
        found = Registries(
            {"registry": LOGIN, "//a/:_authToken": "token", "//a/:_auth": "dTpwdw==", "//a/:username": "u"},
            (Index("https://only@b.test/simple/"),),
            {"find-links": ["https://u:p%40ss@c.test/simple/"]},
            {"http_proxy": "http://u:x@y@p.test", "no_proxy": "a"},
        )
        encoded = ["x%40y", "dTpwdw%3D%3D"]
        self.assertCountEqual(
            found.secrets(), [SECRET, "token", "dTpwdw==", "pw", "only", "p%40ss", "p@ss", "x@y", *encoded]
        )
        self.assertEqual(found.public().secrets(), [])
        self.assertEqual(found.public().npm, {"registry": A})
        self.assertEqual(found.urls(), [A, B, C, "http://p.test"])

    def test_without_password(self) -> None:
        self.assertEqual(
            without_password("://a:" * 9 + " git:https://u:p@a.test/x @"), "://a:" * 9 + " git:https://a.test/x @"
        )
        self.assertEqual(without_password("https://u:a/b@a.test/simple/"), A)
        for url in "https://a.test:1/@s/x", "http://[::1]/x@1", "/a@b":
            self.assertEqual(without_password(url), url)


class Sudo(Site):
    def setUp(self) -> None:
        def entry(uid: int) -> pwd.struct_passwd:
            return pwd.struct_passwd(("ann", "", uid, uid, "", str(self.root / "ann"), ""))

        self.enterContext(mock.patch.object(pwd, "getpwuid", entry))
        self.enterContext(mock.patch.object(run.User, "with_uid", lambda _: None))

    def test_the_users_registry_is_named_and_not_used(self) -> None:
        files = {"ann/.npmrc": f"\nregistry={LOGIN}", "ann/.config/uv/uv.toml": f'index-url="{LOGIN}"'}
        files["ann/.pip/pip.conf"] = SECRET
        self.assertEqual(self.read("npm", files, "utf-16", SUDO_UID="1234"), Registries())
        self.warned("ann/.npmrc:2")
        self.assertEqual(self.read("uv", files, SUDO_UID="1234"), Registries())
        self.warned("ann/.config/uv/uv.toml:1", "ann/.pip/pip.conf")

    def test_no_needless_warning(self) -> None:
        self.read("npm", {"ann/.npmrc": f"registry={LOGIN}", OWN: f"registry={A[:-1]}"}, SUDO_UID="1234")
        self.warned()
        self.read("npm", {"ann/.npmrc": f"registry={A}"}, SUDO_UID="ann")
        self.warned()
