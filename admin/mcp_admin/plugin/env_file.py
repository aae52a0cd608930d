"""Files of variables. What other programs read in different ways is refused. No error repeats a value."""

import codecs
import re

from ..system.run import is_operator
from ..system.terminal import Failure, say
from ..system.user_paths import read_file_or_pipe

MAX_BYTES = 64 * 1024
LINE = re.compile(r"(?:export\s+)?([A-Za-z_][A-Za-z0-9_]*)\s*(?:=(.*))?")
QUOTED = re.compile(r"""(?:"((?:[^"\\]|\\.)*)"|'([^']*)')\s*(?:#.*)?""")
# systemd reads a file of such lines as we do.
PLAIN_FILE = re.compile(rb"(?:(?:#[ -\[\]-~]*|[A-Za-z_]\w*=[\w@%+=:,./-]*)?(?:\n|\Z))*")


def unquoted(value: str, place: str) -> str:
    if not value.lstrip().startswith(("'", '"')):
        return re.split(r"\s#", value)[0].strip()
    found = QUOTED.fullmatch(value.lstrip())
    if not found:
        raise Failure(f"{place}: a quote is not closed; a value must be on one line")
    if escapes := {"n", "r", "t"} & set(re.findall(r"\\(.)", found[1] or "")):
        raise Failure(
            f"{place}: \\{min(escapes)} in double quotes is a control character, which cannot be set here; "
            "use single quotes if you mean the backslash"
        )
    text = found[2] if found[1] is None else re.sub(r'\\(["\\$])', r"\1", found[1])
    if text != text.rstrip(" \t"):
        raise Failure(f"{place}: this value ends with a space, which cannot be set here; remove it")
    return text


def parse(data: bytes, path: str) -> list[str]:
    """NAME=value, or a bare NAME, for each line that has one."""
    try:
        text = data.decode("utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")
    except UnicodeError:
        raise Failure(f"{path} has a stray byte; save it as UTF-8") from None
    variables = []
    for number, raw in enumerate(re.split(r"\r\n|\r|\n", text), 1):
        line = raw.strip().strip("\u200b\ufeff")
        if not line or line.startswith("#"):
            continue
        found = LINE.fullmatch(line)
        if not found or re.search(r"[\0-\x08\x0b-\x1f\x7f]", line):
            raise Failure(f"{path}:{number}: this is no variable; write NAME=value, on one line")
        name, value = found.groups()
        variables.append(name if value is None else f"{name}={unquoted(value, f'{path}:{number}')}")
    return variables


def read(path: str) -> list[str]:
    data, writer = read_file_or_pipe(path, MAX_BYTES)
    variables = parse(data, path)
    if (bare := [one for one in variables if "=" not in one]) and not is_operator(writer):
        raise Failure(
            f"{path} is another user's, or a plugin can write it, and its bare {bare[0]} would take that "
            "variable from you; have it given a value there, or taken out"
        )
    if bare:  # a file of the operator's may have come with a clone
        say(f"{path} has no value for {', '.join(bare)}, so the plugin gets its caller's")
    return variables


def for_systemd(variables: list[str]) -> bytes:
    """It would log a line that it cannot read, secret and all."""
    pairs = (re.sub(r'["\\$`]', r"\\\g<0>", variable).partition("=") for variable in variables)
    return "".join(f'{name}="{value}"\n' for name, sign, value in pairs if sign).encode()
