"""All that we tell the operator, and the ways in which a command fails."""

import errno
import os
import re
import shlex
import sys
import unicodedata

# Without its importer, or by the path that a link led to, a source that a user chose would be read as root.
AS_BEFORE = "with the options that it had, and with --imported-for=USER if it was imported, or else by the same links"


class Failure(Exception):
    """Ends the command with status 1. Its text is 'CAUSE; FIX'."""

    def __init__(self, text: str, *, advises_option: bool = False) -> None:
        super().__init__(text)
        self.advises_option = advises_option  # one that `import` and `upgrade --all` do not take


class Declined(Failure):
    """The operator did not answer yes."""


class Misuse(Exception):
    """Ends the command with status 2: the command line is wrong."""


def harmless(text: str) -> str:
    """One line that a terminal only displays. Text from a package or a server passes here."""
    if text.isprintable():
        return text
    return "".join(
        one if one.isprintable() else " " if one == "\t" or unicodedata.category(one) == "Zs" else "?" for one in text
    )


def show(line: str) -> None:
    """A line of a command's result."""
    print(harmless(line), flush=True)


def remark(line: str) -> None:
    """A log on a full disk must not stop a change halfway."""
    try:
        print(harmless(line), file=sys.stderr, flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


def say(line: str) -> None:
    remark("mcp-admin: " + line)


def quote(line: str) -> None:
    """Somebody else's words are indented, so that they cannot pass for ours."""
    remark("    " + line)


def shell_word(word: str) -> str:
    """What a terminal would not show as it is, is spelt out."""
    if word.isprintable():
        return shlex.quote(word)
    return "$'" + re.sub(rb"[^\w/.=-]", lambda byte: b"\\x%02x" % byte[0][0], os.fsencode(word)).decode() + "'"


def sudo(*words: object) -> str:
    """A command for a message to advise. It can be pasted into a shell from between its quotes."""
    return f"'sudo {' '.join(shell_word(str(word)) for word in words)}'"


def confirm(question: str, yes: bool) -> None:
    """Returns only if the operator agrees, or has given --yes."""
    if yes:
        return
    print(harmless(question), "[y/N] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline() if sys.stdin else ""
    if not answer or not sys.stdin.isatty():
        print(file=sys.stderr)
    if answer.strip().lower() not in ("y", "yes"):
        raise Declined("nothing was changed; to go ahead, answer y or add --yes")


def describe(error: Exception) -> str:
    if not isinstance(error, OSError):
        return str(error)
    place = f"{error.filename}: " if error.filename else ""
    fix = "; free some space there" if error.errno in (errno.ENOSPC, errno.EDQUOT) else ""
    return f"{place}{error.strerror or error}{fix}"
