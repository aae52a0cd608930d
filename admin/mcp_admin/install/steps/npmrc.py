"""Which lines of a project's own .npmrc are safe beside a credential. The others could name a
program to run, or a proxy that gets to see it."""

import re

SAFE = re.compile(
    r"""\s*( (@[\w.~-]+:)?registry \s*=\s* ["']?https?://[^\s@$\\]+
           | (legacy-peer-deps|strict-peer-deps|engine-strict|install-strategy|package-lock|omit|before
              |min-release-age|fetch-retries) \s*=\s* ["'\w:.-]+
           )\s*([#;].*)?""",
    re.VERBOSE | re.ASCII,
)
NAMES_A_REGISTRY = re.compile(r"\s*(@[^=]*:)?registry\s*=")


def safe_part(text: str) -> tuple[str, list[int]]:
    """Also the numbers of the lines that were left out although they say where packages come from."""
    lines = text.splitlines()
    kept = [found[1] + "\n" for found in map(SAFE.fullmatch, lines) if found]
    lost = [number for number, line in enumerate(lines, 1) if NAMES_A_REGISTRY.match(line) and not SAFE.fullmatch(line)]
    return "".join(kept), lost
