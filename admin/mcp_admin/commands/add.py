"""Install or upgrade a plugin, try it, and print its entry for an MCP client.
No code of the package runs as root or outside the jail.

SOURCE is npm:PACKAGE[@VERSION], pypi:PACKAGE[==VERSION],
git:URL[#REF], git:URL#[REF&]subdirectory=PATH, a folder, an executable file
or a .so file. Each ARG is passed to the server."""

import argparse
import os
import re
from dataclasses import fields

from .. import grants, kernel, plugins
from ..add import source
from ..add.install import install
from ..add.request import Options, Request
from ..cli import Parser
from ..terminal import Misuse, say
from .client_config import print_entries


def positive(word: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,5}", word):
        raise argparse.ArgumentTypeError("it takes a whole number above 0")
    return int(word)


def prefix(word: str) -> str:
    if not os.path.isdir(os.path.join(word, "bin")):
        raise Misuse(f"--runtime takes a prefix that has bin/, not '{word}'")
    return os.path.realpath(word)


def variable(word: str) -> str:
    if not re.match(r"[A-Za-z_][A-Za-z0-9_]*=", word):
        raise Misuse("--build-env takes NAME=VALUE")
    return word


def make_parser() -> Parser:
    parser = Parser("add NAME SOURCE [OPTION...] [-- ARG...]", __doc__)
    parser.add_argument("words", nargs="*", help=argparse.SUPPRESS)
    grants.add_options(parser)
    add = parser.add_argument
    add("--entry", metavar="SCRIPT|FILE", default="", help="what to start, where the package leaves that open")
    add("--runtime", metavar="PREFIX", type=prefix, help="use the Node or Python in PREFIX/bin")
    add("--as-is", action="store_true", help="the folder is already built: download and build nothing")
    add("--ignore-scripts", action="store_true", help="run no install script of a Node package")
    add("--allow-scripts", action="store_true", help="go on although a script fetches and runs code")
    add(
        "--build-env",
        metavar="NAME=VALUE",
        type=variable,
        action="append",
        default=[],
        help="for scripts and builds",
    )
    add("--local-registry", action="store_true", help="download from a registry on the LAN")
    add("--no-trial", action="store_true", help="do not start it first")
    add("--keep-homes", action="store_true", help="give it the homes of another package that had this name")
    add("--time-limit", metavar="SECONDS", type=positive, help="for each step, and for the trial (120)")
    add("--size-limit", metavar="MB", type=positive, help="for the installed files (300)")
    return parser


def parse(words: list[str]) -> Request:
    if any(re.search(r"[\r\n]", word) for word in words):
        raise Misuse("an argument holds a line break, which a manifest cannot")
    end = words.index("--") if "--" in words else None
    given = make_parser().read(words[:end])
    if len(given.words) != 2:
        raise Misuse("add takes a NAME and a SOURCE; the server's arguments go after --")
    name, origin = plugins.checked_name(given.words[0]), source.parse(given.words[1])
    if given.as_is and origin.kind in (source.Kind.NPM, source.Kind.PYPI):
        raise Misuse("--as-is is for a folder or a repository")
    if given.runtime:
        given.settings.append(("ro-bind", f"{given.runtime}:/runtime"))
    options = Options(**{one.name: getattr(given, one.name) for one in fields(Options) if one.name in given})
    wanted = grants.from_options(given, None if end is None else words[end + 1 :])
    return Request(name, origin, options, wanted, given.keep_homes)


def main(words: list[str]) -> None:
    kernel.replace_command_line("mcp-admin add")  # it may hold a secret
    request = parse(words)
    plugins.need_root()
    plugins.need_setup()
    record = install(request)
    version = "" if record.origin.endswith(record.version) else f" {record.version}"
    say(f"added {request.name} from {record.origin}{version}. Its entry for your client:")
    print_entries([request.name])
