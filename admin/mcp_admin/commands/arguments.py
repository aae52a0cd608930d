"""Reading a command's words."""

import argparse
import re
from typing import NoReturn

from ..system.terminal import Misuse


class Parser(argparse.ArgumentParser):
    def __init__(self, usage: str, description: str | None) -> None:
        super().__init__(
            usage="mcp-admin " + usage,
            description=description,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
            add_help=False,
        )
        self.add_argument("--help", action="help", help=argparse.SUPPRESS)

    def error(self, message: str) -> NoReturn:
        raise Misuse(message)

    def read(self, words: list[str]) -> argparse.Namespace:
        """Options and other words may come in any order. An unknown option may hold a secret."""
        if dashes := [word for word in words if re.fullmatch(r"--(?!arg=)[a-z-]+=--", word)]:  # argparse drops them
            raise Misuse(f"{dashes[0].removesuffix('=--')} cannot be --")
        options, unknown = self.parse_known_intermixed_args(words)
        if unknown and unknown[0].startswith("-"):
            raise Misuse(f"unknown option '{unknown[0].partition('=')[0]}'")
        if unknown:
            raise Misuse(f"'{unknown[0]}' is one word too many")
        return options


def split_at_dashes(words: list[str]) -> tuple[list[str], list[str] | None]:
    """Our own words, and those after -- if there is one."""
    end = words.index("--") if "--" in words else None
    return words[:end], None if end is None else words[end + 1 :]
