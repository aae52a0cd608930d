"""Finds where each value stands in JSON with comments and trailing commas, so that one can be replaced
and all else stay as it was. The json module decodes the values."""

import json
import re
from dataclasses import dataclass, field

# Atomic groups, as Python 3.11.2 gets a possessive repeat of a group wrong.
FILLER = re.compile(r"(?>(?:\s+|//[^\r\n]*|/\*.*?\*/)*)", re.DOTALL)
SCALAR = re.compile(r'"(?>(?:[^"\\]++|\\.)*)"|[-+.\w]+')
MAX_DEPTH = 100


@dataclass
class Node:
    start: int
    end: int
    value: object
    members: dict[str, "Node"] = field(default_factory=dict)


def skip(text: str, at: int) -> int:
    filler = FILLER.match(text, at)
    return filler.end() if filler else at


def read_scalar(text: str, at: int) -> Node:
    found = SCALAR.match(text, at)
    try:
        return Node(at, found.end() if found else at, json.loads(found[0] if found else ""))
    except ValueError:
        raise json.JSONDecodeError("a value is missing or wrong", text, at) from None


def read_value(text: str, at: int, depth: int) -> Node:
    closing = {"{": "}", "[": "]"}.get(text[at : at + 1])
    if not closing:
        return read_scalar(text, at)
    if depth > MAX_DEPTH:
        raise json.JSONDecodeError("it nests too deeply", text, at)
    start, at = at, skip(text, at + 1)
    members: dict[str, Node] = {}
    while not text.startswith(closing, at):
        name = str(len(members))
        if closing == "}":
            key = read_scalar(text, at)
            at = skip(text, key.end)
            if not isinstance(key.value, str) or not text.startswith(":", at):
                raise json.JSONDecodeError("a name in quotes and a colon are expected", text, key.start)
            name, at = key.value, skip(text, at + 1)
        members[name] = read_value(text, at, depth + 1)
        at = skip(text, members[name].end)
        if text.startswith(",", at):
            at = skip(text, at + 1)
        elif not text.startswith(closing, at):
            raise json.JSONDecodeError(f"a comma or {closing} is missing", text, at)
    values = {name: node.value for name, node in members.items()}
    return Node(start, at + 1, values if closing == "}" else list(values.values()), members)


def parse(text: str) -> Node:
    start = skip(text, 0)
    if start == len(text):
        return Node(start, start, {})
    top = read_value(text, start, 0)
    if skip(text, top.end) < len(text):
        raise json.JSONDecodeError("something follows the end", text, skip(text, top.end))
    return top
