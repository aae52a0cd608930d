"""Install or upgrade a plugin, try it, and print its entry for an MCP client.
No code of the package runs as root or outside the jail.

SOURCE is npm:PACKAGE[@VERSION], pypi:PACKAGE[==VERSION],
git:URL[#REF], git:URL#[REF&]subdirectory=PATH, a folder, an executable file
or a .so file. Each ARG is passed to the server."""

import argparse
import re
from dataclasses import replace

from ..install import importers, request, source
from ..install.installer import install
from ..install.request import Options, Request
from ..plugin import grants, launch, plugins, transaction
from ..system import kernel
from ..system.run import unless_root
from ..system.terminal import Misuse, say
from .arguments import Parser, split_at_dashes
from .client_config import print_entries


def parse(words: list[str]) -> Request:
    if any(re.search(r"[\r\n]", word) for word in words):
        raise Misuse("an argument holds a line break, which a manifest cannot")
    parser = Parser("add NAME SOURCE [OPTION...] [-- ARG...]", __doc__)
    parser.add_argument("words", nargs="*", help=argparse.SUPPRESS)
    request.add_options(parser)
    parser.add_argument("--keep-homes", action="store_true", help="give it the homes of another package of this name")
    parser.add_argument("--imported-for", metavar="USER", type=grants.uid_of, help="as import advises")
    own_words, arguments = split_at_dashes(words)
    given = parser.read(own_words)
    if len(given.words) != 2:
        raise Misuse("add takes a NAME and a SOURCE; the server's arguments go after --")
    importer = int(given.imported_for or 0)
    name = plugins.checked_name(given.words[0])
    origin = source.parse(given.words[1], unless_root(importer))
    options = Options(**request.options_among(vars(given)))
    wanted = grants.from_options(given, arguments)
    return Request(name, origin, options, wanted, given.keep_homes, given.runtime, importer=importer)


def main(words: list[str]) -> None:
    kernel.replace_command_line("mcp-admin add")  # it may hold a secret
    wanted = parse(words)
    plugins.need_root()
    plugins.need_setup()
    with transaction.locked(wanted.name), importers.reminding(wanted.name, wanted.importer):
        importers.check_name(wanted)
        wanted = importers.with_noted_reader(wanted)
        # Even the operator's config may have come with a clone, whose author chose the names.
        variables = {} if wanted.options.imported_for else launch.own_variables(wanted.name)
        record, has_changed = install(replace(wanted, variables=variables))
    what = record.origin + ("" if record.origin.endswith(record.version) else f" {record.version}")
    outcome = f"added {wanted.name} from {what}" if has_changed else f"{wanted.name} is unchanged, at {what}"
    say(f"{outcome}. Its entry for your client:")
    print_entries([wanted.name])
